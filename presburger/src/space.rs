//! Where a set, map or function lives: its parameters and its tuples.
//!
//! Constraints number their columns in the order parameters, inputs, outputs, local variables.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::{Error, Name, Result, Tuple};

/// A parameter or a dimension, by position. The dimensions of a set are `Out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dim {
    /// A symbolic constant.
    Param(usize),
    /// A dimension of the input tuple of a map.
    In(usize),
    /// A dimension of a set, or of the output tuple of a map.
    Out(usize),
}

impl Dim {
    /// The position among the dimensions of the same kind.
    pub fn position(self) -> usize {
        let (Self::Param(position) | Self::In(position) | Self::Out(position)) = self;
        position
    }
}

/// A shared list of distinct parameter names.
pub(crate) type Params = Arc<[Name]>;

/// Parameters with no tuple (a parameter space), one tuple (a set space) or two (a map space).
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Space {
    pub(crate) params: Params,
    /// Present only if `output` is.
    pub(crate) input: Option<Tuple>,
    pub(crate) output: Option<Tuple>,
}

impl Space {
    /// The space `[names] -> { : }`. A repeated name counts once.
    pub fn params(names: impl IntoIterator<Item = impl Into<Name>>) -> Self {
        let mut params: Vec<Name> = Vec::new();
        for name in names.into_iter().map(Into::into) {
            if !params.contains(&name) {
                params.push(name);
            }
        }
        Self { params: params.into(), input: None, output: None }
    }

    /// The space `{ : }`, with no parameters and no tuple.
    pub fn unit() -> Self {
        Self { params: Params::default(), input: None, output: None }
    }

    /// The space `[params] -> { tuple }`.
    pub fn set(params: impl IntoIterator<Item = impl Into<Name>>, tuple: Tuple) -> Self {
        Self::params(params).set_space(tuple)
    }

    /// The space `[params] -> { input -> output }`.
    pub fn map(
        params: impl IntoIterator<Item = impl Into<Name>>,
        input: Tuple,
        output: Tuple,
    ) -> Self {
        Self::params(params).map_space(input, output)
    }

    /// The parameter space with the same parameters.
    pub fn params_space(&self) -> Self {
        self.with_tuples(None, None)
    }

    /// The space of `tuple` with the same parameters.
    pub fn set_space(&self, tuple: Tuple) -> Self {
        self.with_tuples(None, Some(tuple))
    }

    /// The space `input -> output` with the same parameters.
    pub fn map_space(&self, input: Tuple, output: Tuple) -> Self {
        self.with_tuples(Some(input), Some(output))
    }

    /// The names of the parameters, in order.
    pub fn param_names(&self) -> &[Name] {
        &self.params
    }

    /// The parameter called `name`.
    pub fn find_param(&self, name: &str) -> Option<Dim> {
        self.params.iter().position(|param| param.as_str() == name).map(Dim::Param)
    }

    /// The name of `dim`. A dimension that was given none goes by its position: `i0, i1, …` in a set
    /// or an input tuple, and `o0, o1, …` in an output tuple. Those very names are not stored when
    /// text is read, so they follow the position when dimensions are added or removed.
    pub fn dim_name(&self, dim: Dim) -> Name {
        let (column, position) = (self.column(dim), dim.position());
        let (tuple, letter) = match dim {
            Dim::Param(_) => return self.params[column].clone(),
            Dim::In(_) => (self.input(), 'i'),
            Dim::Out(_) => (self.output(), if self.is_map() { 'o' } else { 'i' }),
        };
        let given = tuple.and_then(|tuple| tuple.dim_name(position));
        given.cloned().unwrap_or_else(|| format!("{letter}{position}").into())
    }

    /// The first parameter or dimension whose [`dim_name`](Self::dim_name) is `name`.
    pub fn find_dim(&self, name: &str) -> Option<Dim> {
        self.dims().find(|&dim| self.dim_name(dim).as_str() == name)
    }

    /// The same space with `name` for `dim`. Fails if that gives two parameters one name.
    pub fn with_dim_name(&self, dim: Dim, name: impl Into<Name>) -> Result<Self> {
        let (mut space, column, name) = (self.clone(), self.column(dim), name.into());
        match dim {
            Dim::Param(_) if self.find_param(&name).is_some_and(|other| other != dim) => {
                return Err(Error::NameTaken(name));
            }
            Dim::Param(_) => Arc::make_mut(&mut space.params)[column] = name,
            Dim::In(at) => space.input = Some(self.input_or_unit().with_dim_name(at, name)),
            Dim::Out(at) => space.output = Some(self.output_or_unit().with_dim_name(at, name)),
        }
        Ok(space)
    }

    /// The input tuple of a map space.
    pub fn input(&self) -> Option<&Tuple> {
        self.input.as_ref()
    }

    /// The tuple of a set space, or the output tuple of a map space.
    pub fn output(&self) -> Option<&Tuple> {
        self.output.as_ref()
    }

    /// The number of parameters.
    #[inline]
    pub fn n_params(&self) -> usize {
        self.params.len()
    }

    /// The number of input dimensions.
    #[inline]
    pub fn n_in(&self) -> usize {
        self.input.as_ref().map_or(0, Tuple::n_dims)
    }

    /// The number of set or output dimensions.
    #[inline]
    pub fn n_out(&self) -> usize {
        self.output.as_ref().map_or(0, Tuple::n_dims)
    }

    /// The number of parameters and dimensions together.
    #[inline]
    pub fn n_vars(&self) -> usize {
        self.n_params() + self.n_in() + self.n_out()
    }

    /// All parameters and dimensions, in the order in which rows of coefficients list them.
    pub fn dims(&self) -> impl Iterator<Item = Dim> + use<> {
        let params = (0..self.n_params()).map(Dim::Param);
        params.chain((0..self.n_in()).map(Dim::In)).chain((0..self.n_out()).map(Dim::Out))
    }

    /// Whether there is no tuple.
    pub fn is_params(&self) -> bool {
        self.output.is_none()
    }

    /// Whether there are two tuples.
    pub fn is_map(&self) -> bool {
        self.input.is_some()
    }

    /// Whether the tuples are the same, whatever the parameters.
    #[inline]
    pub fn has_equal_tuples(&self, other: &Self) -> bool {
        self.input == other.input && self.output == other.output
    }

    /// The space of the input tuple; a parameter space if there is none.
    pub fn domain(&self) -> Self {
        self.with_tuples(None, self.input.clone())
    }

    /// The space of the output tuple.
    pub fn range(&self) -> Self {
        self.with_tuples(None, self.output.clone())
    }

    /// `b -> a` for `a -> b`. Other spaces stay as they are.
    pub fn reverse(&self) -> Self {
        match self.input {
            Some(_) => self.with_tuples(self.output.clone(), self.input.clone()),
            None => self.clone(),
        }
    }

    /// `a -> a` for the set space `a`.
    pub fn map_from_set(&self) -> Self {
        self.map_space(self.output_or_unit(), self.output_or_unit())
    }

    /// `[a -> b]` for `a -> b`. Other spaces stay as they are.
    pub fn wrap(&self) -> Self {
        match &self.input {
            Some(input) => self.set_space(Tuple::pair(input.clone(), self.output_or_unit())),
            None => self.clone(),
        }
    }

    /// `a -> b` for `[a -> b]`.
    pub fn unwrap(&self) -> Result<Self> {
        let (first, second) = self.halves(self.output())?;
        Ok(self.map_space(first, second))
    }

    /// The same tuples, with the parameters of `model` first and then the remaining own ones.
    pub fn align_params(&self, model: &Self) -> Self {
        self.with_params(&merge_params(&model.params, &self.params))
    }

    pub(crate) fn with_params(&self, params: &Params) -> Self {
        Self { params: params.clone(), input: self.input.clone(), output: self.output.clone() }
    }

    #[inline]
    pub(crate) fn with_tuples(&self, input: Option<Tuple>, output: Option<Tuple>) -> Self {
        Self { params: self.params.clone(), input, output }
    }

    pub(crate) fn input_or_unit(&self) -> Tuple {
        self.input.clone().unwrap_or(Tuple::anonymous(0))
    }

    pub(crate) fn output_or_unit(&self) -> Tuple {
        self.output.clone().unwrap_or(Tuple::anonymous(0))
    }

    /// The halves of `tuple`, which is one of this space's.
    pub(crate) fn halves(&self, tuple: Option<&Tuple>) -> Result<(Tuple, Tuple)> {
        match tuple.and_then(Tuple::as_pair) {
            Some((first, second)) => Ok((first.clone(), second.clone())),
            None => Err(Error::NotWrapped(Box::new(self.clone()))),
        }
    }

    /// Fails, naming both spaces, unless they `fit`.
    #[inline]
    pub(crate) fn require(&self, other: &Self, fit: bool) -> Result<()> {
        if fit { Ok(()) } else { Err(Error::mismatch(self, other)) }
    }

    /// The column of `dim`.
    pub(crate) fn column(&self, dim: Dim) -> usize {
        self.columns(dim, 1).start
    }

    /// The columns of `count` dimensions from `first` on.
    pub(crate) fn columns(&self, first: Dim, count: usize) -> core::ops::Range<usize> {
        let (offset, n_dims) = match first {
            Dim::Param(_) => (0, self.n_params()),
            Dim::In(_) => (self.n_params(), self.n_in()),
            Dim::Out(_) => (self.n_params() + self.n_in(), self.n_out()),
        };
        assert!(first.position() + count <= n_dims, "{first:?} is out of range in {self}");
        offset + first.position()..offset + first.position() + count
    }

    /// The space without `count` dimensions from `first` on. A tuple that changes loses its label.
    pub(crate) fn without_dims(&self, first: Dim, count: usize) -> Self {
        let mut space = self.clone();
        match first {
            _ if count == 0 => {}
            Dim::Param(at) => {
                let kept = self.params[..at].iter().chain(&self.params[at + count..]);
                space.params = kept.cloned().collect();
            }
            Dim::In(at) => space.input = self.input().map(|own| own.spliced(at..at + count, 0)),
            Dim::Out(at) => space.output = self.output().map(|own| own.spliced(at..at + count, 0)),
        }
        space
    }

    /// The space with `count` more dimensions in the tuple of `at`, which loses its label.
    pub(crate) fn with_more_dims(&self, at: Dim, count: usize) -> Self {
        let mut space = self.clone();
        match at {
            Dim::Param(_) => panic!("a parameter needs a name: use `align_params`"),
            Dim::Out(at) if count > 0 || self.is_params() => {
                space.output = Some(self.output_or_unit().spliced(at..at, count));
            }
            Dim::In(at) if count > 0 => {
                assert!(self.is_map(), "{self} has no input tuple");
                space.input = Some(self.input_or_unit().spliced(at..at, count));
            }
            _ => {}
        }
        space
    }
}

/// Whether two lists have the same names in the same order.
#[inline]
pub(crate) fn same_params(left: &Params, right: &Params) -> bool {
    Arc::ptr_eq(left, right) || left == right
}

/// The parameters of `first`, followed by those that only `second` has.
pub(crate) fn merge_params(first: &Params, second: &Params) -> Params {
    if same_params(first, second) || second.iter().all(|name| first.contains(name)) {
        return first.clone();
    }
    if second.starts_with(first) {
        return second.clone();
    }
    first.iter().chain(second.iter().filter(|name| !first.contains(name))).cloned().collect()
}
