//! The shape of a point: how many dimensions it has, its name, and how it nests.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::borrow::Borrow;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::ops::{Deref, Range};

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
/// Dimensions are known by position. They may have names too, which are printed and can be looked
/// up, but play no part in comparisons. Tuples are ordered by their own name first.
#[derive(Clone)]
pub struct Tuple {
    n_dims: usize,
    /// A digest of `label`, which tells most unequal tuples apart without following a pointer.
    digest: u64,
    /// `None` for a flat tuple without any names.
    label: Option<Arc<Label>>,
}

#[derive(Clone, Default)]
struct Label {
    name: Option<Name>,
    pair: Option<(Tuple, Tuple)>,
    /// For a flat tuple, nothing or one entry for each dimension.
    dim_names: Vec<Option<Name>>,
}

impl Tuple {
    /// The tuple `name[...]` of `n_dims` dimensions.
    pub fn named(name: impl Into<Name>, n_dims: usize) -> Self {
        Self::anonymous(n_dims).with_name(name)
    }

    /// The tuple `[...]` of `n_dims` dimensions.
    pub const fn anonymous(n_dims: usize) -> Self {
        Self { n_dims, digest: 0, label: None }
    }

    /// The tuple `[first -> second]`.
    pub fn pair(first: Self, second: Self) -> Self {
        let n_dims = first.n_dims + second.n_dims;
        Self::new(Label { pair: Some((first, second)), ..Label::default() }, n_dims)
    }

    /// The same shape under the name `name`.
    pub fn with_name(&self, name: impl Into<Name>) -> Self {
        Self::new(Label { name: Some(name.into()), ..self.cloned_label() }, self.n_dims)
    }

    /// The same shape with no name.
    pub fn without_name(&self) -> Self {
        Self::new(Label { name: None, ..self.cloned_label() }, self.n_dims)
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

    /// The name that dimension `position` was given, if any.
    pub fn dim_name(&self, position: usize) -> Option<&Name> {
        match self.as_pair() {
            Some((first, _)) if position < first.n_dims => first.dim_name(position),
            Some((first, second)) => second.dim_name(position - first.n_dims),
            None => self.label.as_ref()?.dim_names.get(position)?.as_ref(),
        }
    }

    /// The same tuple with `name` for dimension `position`.
    pub fn with_dim_name(&self, position: usize, name: impl Into<Name>) -> Self {
        assert!(position < self.n_dims, "{position} is out of range in {self}");
        let mut label = self.cloned_label();
        match &mut label.pair {
            Some((first, _)) if position < first.n_dims => {
                *first = first.with_dim_name(position, name);
            }
            Some((first, second)) => *second = second.with_dim_name(position - first.n_dims, name),
            None => {
                label.dim_names.resize(self.n_dims, None);
                label.dim_names[position] = Some(name.into());
            }
        }
        Self::new(label, self.n_dims)
    }

    /// The flat tuple without a name whose dimensions have `dim_names`.
    pub(crate) fn from_dim_names(dim_names: Vec<Option<Name>>) -> Self {
        match dim_names.len() {
            n_dims if dim_names.iter().all(Option::is_none) => Self::anonymous(n_dims),
            n_dims => Self::new(Label { dim_names, ..Label::default() }, n_dims),
        }
    }

    /// The same dimensions in a flat tuple without a name.
    pub(crate) fn flattened(&self) -> Self {
        self.spliced(0..0, 0)
    }

    /// Like `flattened`, with `n_new` dimensions in place of those at `positions`.
    pub(crate) fn spliced(&self, positions: Range<usize>, n_new: usize) -> Self {
        if !self.has_dim_names() {
            return Self::anonymous(self.n_dims - positions.len() + n_new);
        }
        let mut names: Vec<_> = (0..self.n_dims).map(|at| self.dim_name(at).cloned()).collect();
        names.splice(positions, core::iter::repeat_n(None, n_new));
        Self::from_dim_names(names)
    }

    pub(crate) fn has_dim_names(&self) -> bool {
        match self.as_pair() {
            Some((first, second)) => first.has_dim_names() || second.has_dim_names(),
            None => self.label.as_ref().is_some_and(|label| !label.dim_names.is_empty()),
        }
    }

    fn cloned_label(&self) -> Label {
        self.label.as_deref().cloned().unwrap_or_default()
    }

    fn new(label: Label, n_dims: usize) -> Self {
        let is_plain = label.name.is_none() && label.pair.is_none();
        if is_plain && label.dim_names.is_empty() {
            return Self::anonymous(n_dims);
        }
        let letters = label.name.iter().flat_map(|name| name.bytes()).map(u64::from);
        let halves = label.pair.iter().flat_map(|(a, b)| [a.digest, a.n_dims as u64, b.digest]);
        let mix =
            |digest: u64, word: u64| (digest.rotate_left(5) ^ word).wrapping_mul(0x100_0000_01b3);
        let digest = letters.chain(halves).fold(u64::from(!is_plain), mix);
        Self { n_dims, digest, label: Some(Arc::new(label)) }
    }
}

impl PartialEq for Tuple {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let is_shared =
            || self.label.as_ref().map(Arc::as_ptr) == other.label.as_ref().map(Arc::as_ptr);
        self.digest == other.digest
            && self.n_dims == other.n_dims
            && (is_shared() || self.name() == other.name() && self.as_pair() == other.as_pair())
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
