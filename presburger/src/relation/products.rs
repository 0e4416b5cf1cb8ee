//! Maps between nested tuples: products, their factors, and currying.

use alloc::vec::Vec;

use super::{Map, Set};
use crate::conjunction::Placement;
use crate::row::Row;
use crate::{Result, Tuple};

impl Map {
    /// The set `[a -> b]` of the pairs `a -> b`.
    pub fn wrap(&self) -> Set {
        self.relabelled(self.space.wrap())
    }

    /// `[a -> c] -> [b -> d]` for `a -> b` in this map and `c -> d` in `other`.
    pub fn product(&self, other: &Self) -> Self {
        let (left, right) = self.aligned(other);
        let ((n_params, n_a, n_b), (_, n_c, n_d)) = (left.shape(), right.shape());
        let (c, b) = (n_params + n_a, n_params + n_a + n_c);
        let first = Placement::of_blocks(&[(c, 0), (n_b, b)]);
        let second = Placement::of_blocks(&[(n_params, 0), (n_c, c), (n_d, b + n_b)]);
        let input = Tuple::pair(left.space.input_or_unit(), right.space.input_or_unit());
        let output = Tuple::pair(left.space.output_or_unit(), right.space.output_or_unit());
        left.joined(&first, &right, &second, left.space.map_space(input, output))
    }

    /// `a -> [b -> c]` for `a -> b` in this map and `a -> c` in `other`.
    pub fn range_product(&self, other: &Self) -> Result<Self> {
        self.space.require(&other.space, self.space.input == other.space.input)?;
        let (left, right) = self.aligned(other);
        let (n_params, n_a, n_c) = right.shape();
        let c = left.space.n_vars();
        let second = Placement::of_blocks(&[(n_params + n_a, 0), (n_c, c)]);
        let output = Tuple::pair(left.space.output_or_unit(), right.space.output_or_unit());
        let space = left.space.map_space(left.space.input_or_unit(), output);
        Ok(left.joined(&Placement::identity(c), &right, &second, space))
    }

    /// `[a -> b] -> c` for `a -> c` in this map and `b -> c` in `other`.
    pub fn domain_product(&self, other: &Self) -> Result<Self> {
        Ok(self.reverse().range_product(&other.reverse())?.reverse())
    }

    /// Like `product`, with flat tuples.
    pub fn flat_product(&self, other: &Self) -> Self {
        self.product(other).flatten_domain().flatten_range()
    }

    /// Like `range_product`, with a flat output tuple.
    pub fn flat_range_product(&self, other: &Self) -> Result<Self> {
        Ok(self.range_product(other)?.flatten_range())
    }

    /// The same pairs with a flat input tuple without a name.
    pub fn flatten_domain(&self) -> Self {
        self.between(self.domain_tuple().flattened(), self.space.output_or_unit())
    }

    /// The same pairs with a flat output tuple without a name.
    pub fn flatten_range(&self) -> Self {
        self.between(self.space.input_or_unit(), self.range_tuple().flattened())
    }

    /// `a -> [b -> c]` for `[a -> b] -> c`.
    pub fn curry(&self) -> Result<Self> {
        let (a, b) = self.space.halves(self.space.input())?;
        Ok(self.between(a, Tuple::pair(b, self.space.output_or_unit())))
    }

    /// `[a -> b] -> c` for `a -> [b -> c]`.
    pub fn uncurry(&self) -> Result<Self> {
        let (b, c) = self.space.halves(self.space.output())?;
        Ok(self.between(Tuple::pair(self.space.input_or_unit(), b), c))
    }

    /// `[a -> c] -> [b -> d]` for `[a -> b] -> [c -> d]`.
    pub fn zip(&self) -> Result<Self> {
        let (a, b) = self.space.halves(self.space.input())?;
        let (c, d) = self.space.halves(self.space.output())?;
        let (start, n_b, n_c) = (self.space.n_params() + a.n_dims(), b.n_dims(), c.n_dims());
        let blocks =
            [(start, 0), (n_b, start + n_c), (n_c, start), (d.n_dims(), start + n_b + n_c)];
        let space = self.space.map_space(Tuple::pair(a, c), Tuple::pair(b, d));
        Ok(self.placed(&Placement::of_blocks(&blocks), space))
    }

    /// `a -> c` for `[a -> b] -> c`.
    pub fn domain_factor_domain(&self) -> Result<Self> {
        let (a, b) = self.space.halves(self.space.input())?;
        Ok(self.without_factor(a.n_dims(), &b, a, self.space.output_or_unit()))
    }

    /// `b -> c` for `[a -> b] -> c`.
    pub fn domain_factor_range(&self) -> Result<Self> {
        let (a, b) = self.space.halves(self.space.input())?;
        Ok(self.without_factor(0, &a, b, self.space.output_or_unit()))
    }

    /// `a -> b` for `a -> [b -> c]`.
    pub fn range_factor_domain(&self) -> Result<Self> {
        let (b, c) = self.space.halves(self.space.output())?;
        Ok(self.without_factor(self.space.n_in() + b.n_dims(), &c, self.space.input_or_unit(), b))
    }

    /// `a -> c` for `a -> [b -> c]`.
    pub fn range_factor_range(&self) -> Result<Self> {
        let (b, c) = self.space.halves(self.space.output())?;
        Ok(self.without_factor(self.space.n_in(), &b, self.space.input_or_unit(), c))
    }

    /// `a -> c` for `[a -> b] -> [c -> d]`.
    pub fn factor_domain(&self) -> Result<Self> {
        self.domain_factor_domain()?.range_factor_domain()
    }

    /// `b -> d` for `[a -> b] -> [c -> d]`.
    pub fn factor_range(&self) -> Result<Self> {
        self.domain_factor_range()?.range_factor_range()
    }

    /// `[a -> b] -> a` for `a -> b`.
    pub fn domain_map(&self) -> Self {
        self.onto_copy(self.space.n_params(), self.space.input_or_unit())
    }

    /// `[a -> b] -> b` for `a -> b`.
    pub fn range_map(&self) -> Self {
        self.onto_copy(self.space.n_params() + self.space.n_in(), self.space.output_or_unit())
    }

    fn between(&self, input: Tuple, output: Tuple) -> Self {
        self.relabelled(self.space.map_space(input, output))
    }

    /// Projects out `factor`, which starts `offset` dimensions after the parameters.
    fn without_factor(&self, offset: usize, factor: &Tuple, input: Tuple, output: Tuple) -> Self {
        let start = self.space.n_params() + offset;
        self.projected(start..start + factor.n_dims(), self.space.map_space(input, output))
    }

    /// The map from each pair to a copy, in `output`, of its columns from `first` on.
    fn onto_copy(&self, first: usize, output: Tuple) -> Self {
        let n_vars = self.space.n_vars();
        let copies: Vec<Row> =
            (0..output.n_dims()).map(|k| Row::difference(n_vars + k, first + k)).collect();
        let space = self.space.map_space(self.space.wrap().output_or_unit(), output);
        self.placed(&Placement::identity(n_vars), space).constrained(&copies, &[])
    }
}
