//! The shape of a point: how many dimensions it has, its name, and how it nests.

use alloc::string::String;
use alloc::sync::Arc;
use core::borrow::Borrow;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::Deref;

/// The name of a parameter or a tuple: a shared string.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Arc<str>);

impl Name {
    /// The text of the name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

macro_rules! name_from {
    ($($text:ty),*) => {$(
        impl From<$text> for Name {
            fn from(text: $text) -> Self {
                Self(Arc::from(&text[..]))
            }
        }
    )*};
}
name_from!(&str, &&str, String, &String);

impl From<&Name> for Name {
    fn from(name: &Name) -> Self {
        name.clone()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The shape of a point, such as `S[i, j]`, `[i]` or `[S[i] -> A[x, y]]`.
///
/// Dimensions are known by position and have no names. Tuples are ordered by name first.
#[derive(Clone)]
pub struct Tuple {
    n_dims: usize,
    /// A digest of `label`, which tells most unequal tuples apart without following a pointer.
    digest: u64,
    /// `None` for a flat tuple without a name.
    label: Option<Arc<Label>>,
}

#[derive(PartialEq, Eq)]
struct Label {
    name: Option<Name>,
    pair: Option<(Tuple, Tuple)>,
}

impl Tuple {
    /// The tuple `name[...]` of `n_dims` dimensions.
    pub fn named(name: impl Into<Name>, n_dims: usize) -> Self {
        Self::new(Some(name.into()), None, n_dims)
    }

    /// The tuple `[...]` of `n_dims` dimensions.
    pub const fn anonymous(n_dims: usize) -> Self {
        Self { n_dims, digest: 0, label: None }
    }

    /// The tuple `[first -> second]`.
    pub fn pair(first: Self, second: Self) -> Self {
        let n_dims = first.n_dims + second.n_dims;
        Self::new(None, Some((first, second)), n_dims)
    }

    /// The same shape under the name `name`.
    pub fn with_name(&self, name: impl Into<Name>) -> Self {
        Self::new(Some(name.into()), self.cloned_pair(), self.n_dims)
    }

    /// The same shape with no name.
    pub fn without_name(&self) -> Self {
        Self::new(None, self.cloned_pair(), self.n_dims)
    }

    /// The name, if there is one.
    pub fn name(&self) -> Option<&Name> {
        self.label.as_ref()?.name.as_ref()
    }

    /// The number of dimensions, nested ones included.
    #[inline]
    pub fn n_dims(&self) -> usize {
        self.n_dims
    }

    /// The two halves of `[first -> second]`.
    pub fn as_pair(&self) -> Option<(&Self, &Self)> {
        self.label.as_ref()?.pair.as_ref().map(|(first, second)| (first, second))
    }

    fn cloned_pair(&self) -> Option<(Self, Self)> {
        self.label.as_ref()?.pair.clone()
    }

    fn new(name: Option<Name>, pair: Option<(Self, Self)>, n_dims: usize) -> Self {
        if name.is_none() && pair.is_none() {
            return Self::anonymous(n_dims);
        }
        let letters = name.iter().flat_map(|name| name.bytes()).map(u64::from);
        let halves = pair.iter().flat_map(|(a, b)| [a.digest, a.n_dims as u64, b.digest]);
        let mix =
            |digest: u64, word: u64| (digest.rotate_left(5) ^ word).wrapping_mul(0x100_0000_01b3);
        let digest = letters.chain(halves).fold(1, mix);
        Self { n_dims, digest, label: Some(Arc::new(Label { name, pair })) }
    }
}

impl PartialEq for Tuple {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.n_dims == other.n_dims && self.label == other.label
    }
}

impl Eq for Tuple {}

impl Hash for Tuple {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.n_dims, self.digest).hash(state);
    }
}

impl Ord for Tuple {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.name().cmp(&other.name()))
            .then_with(|| self.as_pair().cmp(&other.as_pair()))
            .then(self.n_dims.cmp(&other.n_dims))
    }
}

impl PartialOrd for Tuple {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
