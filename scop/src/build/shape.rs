//! One shape for each array.
//!
//! Let the subscripts `x₀ … xₙ` have strides with `sₖ₋₁ = sₖ · sizeₖ`. If each inner `xₖ` stays in
//! one window of `|sizeₖ|` consecutive integers, different subscripts have different addresses.
//! That is all the model needs, and it is assumed where it cannot be proved.
//!

//! A declared shape is kept if it passes. Otherwise the offsets are delinearised, after Grosser,
//! Ramanujam, Pouchet, Sadayappan and Pop (ICS 2015): the counters' coefficients in all accesses
//! suggest a row length, each offset is divided by it, and the quotients are split in turn. If no
//! rows fit, there is one dimension for each product of parameters that multiplies a counter.
//!
//! An array that is only read has no dependences, so nothing is assumed of its shape.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Compare, Expr, Scalar};
use num_integer::Integer;

use super::{
    Builder, Result,
    body::{ArrayKey, Reference},
    inputs::intern,
    polynomial::{Atom, Polynomial, cofactor},
    rows::Need,
};
use crate::{AccessKind, Reason, Step};

/// An array with its shape.
pub(super) struct Shaped {
    pub key: ArrayKey,
    pub is_written: bool,
    pub references: Vec<Reference>,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
    /// The bytes from the member's first element to the one whose subscripts are zero.
    pub offset: Polynomial,
}

pub(super) struct Dimension {
    pub stride: Polynomial,
    /// Whether the stride may be negative when the array is touched.
    pub may_descend: bool,
    /// One for each reference.
    pub subscripts: Vec<Polynomial>,
}

/// Dimensions, outermost first, and for each but the first what keeps it in its window.
struct Layout {
    dimensions: Vec<Dimension>,
    needs: Vec<Vec<Need>>,
}

impl Layout {
    /// The dimensions, where a row length that nothing vouches for may be negative.
    fn unenforced(mut self) -> Vec<Dimension> {
        let n_unsure =
            self.needs.iter().rposition(|needs| !needs.is_empty()).map_or(0, |it| it + 1);
        self.dimensions[..n_unsure].iter_mut().for_each(|dimension| dimension.may_descend = true);
        self.dimensions
    }
}

impl Builder<'_> {
    /// The arrays, in the order of their first accesses.
    pub(super) fn shape_arrays(&mut self) -> Result<Vec<Shaped>> {
        let (mut keys, mut groups) = (Vec::new(), Vec::new());
        for access in self.drafts.iter().flat_map(|draft| &draft.accesses) {
            let index = intern(&mut keys, access.reference.array);
            groups.resize(keys.len(), (false, Vec::new()));
            groups[index].0 |= matches!(access.kind, AccessKind::MustWrite | AccessKind::MayWrite);
            groups[index].1.push(access.reference.clone());
        }
        let shape = |(key, (is_written, references)): (ArrayKey, (bool, Vec<Reference>))| {
            let layout = match self.declared_shape(&references)? {
                Some(layout) => Some(layout),
                None => self.flat_shape(&references, is_written)?,
            };
            let mut dimensions = match layout {
                Some(layout) if is_written => self.enforce(layout)?,
                Some(layout) => layout.unenforced(),
                None => {
                    let dimensions = by_factors(&references);
                    if is_written && !self.enforce_any_order(&dimensions, &references)? {
                        return Err(
                            Reason::Shape(self.base_name(key.base).into()).at(references[0].span)
                        );
                    }
                    dimensions
                }
            };
            // A subscript that is the same everywhere tells no elements apart.
            let mut offset = Polynomial::default();
            dimensions.retain(|Dimension { stride, subscripts, .. }| {
                let is_fixed = subscripts.iter().all(|it| !it.varies() && *it == subscripts[0]);
                if is_fixed {
                    offset = &offset + &(stride * &subscripts[0]);
                }
                !is_fixed
            });
            Ok(Shaped { key, is_written, references, dimensions, offset })
        };
        keys.into_iter().zip(groups).map(shape).collect()
    }

    /// Assumes what keeps the subscripts in their windows.
    fn enforce(&mut self, layout: Layout) -> Result<Vec<Dimension>> {
        let Layout { mut dimensions, needs } = layout;
        for (position, needs) in needs.into_iter().enumerate() {
            for Need { slack, scope, size } in needs {
                // The outermost stride is a factor of no other, so its sign is free.
                match size.filter(|size| position == 0 && self.symbols.interval(size).low < 0) {
                    Some(size) => {
                        dimensions[0].may_descend = true;
                        self.assume_any(&[&slack - &(&size * 2), slack], scope)?;
                    }
                    None => self.assume(&slack, scope)?,
                }
            }
        }
        Ok(dimensions)
    }

    /// Assumes that each stride clears all that the lesser ones span, whichever those are at run
    /// time. Declines unless all references move in the same dimensions, as it would then fail.
    fn enforce_any_order(
        &mut self,
        dimensions: &[Dimension],
        references: &[Reference],
    ) -> Result<bool> {
        // For each dimension, the stride's magnitude and the greatest difference of subscripts.
        let mut measures = Vec::new();
        for Dimension { stride, subscripts, .. } in dimensions {
            let scopes = references.iter().map(|reference| reference.scope);
            let is_even = subscripts.iter().all(|it| it.varies() == subscripts[0].varies());
            let Some(extremes) = self.ranges(subscripts.iter().zip(scopes))?.filter(|_| is_even)
            else {
                return Ok(false);
            };
            let magnitude = self.extreme_expr([stride, &-stride], Binary::Max)?;
            let low = self.extreme_expr(extremes.lows.iter().map(|it| &it.1), Binary::Min)?;
            let high = self.extreme_expr(extremes.highs.iter().map(|it| &it.1), Binary::Max)?;
            let measure = [("pitch", magnitude), ("reach", high.folded(Binary::Sub, low))];
            measures.push(
                measure.map(|(name, value)| Expr::var(self.computed(name, value), Scalar::I64)),
            );
        }
        for (position, [pitch, reach]) in measures.iter().enumerate() {
            let mut spanned = Expr::int(references[0].array.element.bytes().into());
            for (other, [lesser, its_reach]) in
                measures.iter().enumerate().filter(|it| it.0 != position)
            {
                let order = if other > position { Compare::Le } else { Compare::Lt };
                let span = lesser.clone().binary(Binary::Mul, its_reach.clone());
                let span = lesser.clone().compare(order, pitch.clone()).select(span, Expr::int(0));
                spanned = spanned.binary(Binary::Add, span);
            }
            let is_still = reach.clone().compare(Compare::Eq, Expr::int(0));
            self.check
                .later
                .push(Step::Require(is_still.or(spanned.compare(Compare::Le, pitch.clone()))));
        }
        Ok(true)
    }

    fn declared_shape(&mut self, references: &[Reference]) -> Result<Option<Layout>> {
        let subscripts = || references.iter().flat_map(|reference| &reference.subscripts);
        let mut strides: Vec<&Polynomial> = subscripts().map(|(stride, _)| stride).collect();
        strides.sort_by_key(|stride| (stride.degree(), stride.leading().map(|it| it.1), *stride));
        strides.dedup();
        let element = i128::from(references[0].array.element.bytes());
        let is_usable = strides.len() > 1
            && strides[0].as_constant().is_some_and(|stride| stride >= element)
            && subscripts().all(|(_, index)| index.has_constant_slopes());
        if !is_usable {
            return Ok(None);
        }
        let (mut dimensions, mut needs) = (Vec::new(), Vec::new());
        for (position, &stride) in strides.iter().enumerate() {
            let index = |reference: &Reference| {
                let indices = reference.subscripts.iter().filter(|(other, _)| other == stride);
                indices.fold(Polynomial::default(), |sum, (_, index)| &sum + index)
            };
            let subscripts: Vec<_> = references.iter().map(index).collect();
            if let Some(outer) = strides.get(position + 1) {
                let Some(size) = outer.divide_exactly(stride) else { return Ok(None) };
                let Some(more) = self.window(&subscripts, references, &size, 1)? else {
                    return Ok(None);
                };
                // A declared length is positive.
                needs.insert(0, more.into_iter().map(|need| Need { size: None, ..need }).collect());
            }
            dimensions
                .insert(0, Dimension { stride: stride.clone(), may_descend: false, subscripts });
        }
        Ok(Some(Layout { dimensions, needs }))
    }

    fn flat_shape(&mut self, references: &[Reference], is_written: bool) -> Result<Option<Layout>> {
        let element = i128::from(references[0].array.element.bytes());
        let offsets: Vec<_> = references.iter().map(Reference::offset).collect();
        let strides = references.iter().flat_map(|it| &it.subscripts).map(|it| it.0.content());
        let unit = match strides.fold(0, |unit, stride| unit.gcd(&stride)) {
            unit if unit >= element => unit,
            _ => offsets.iter().fold(element, |unit, offset| unit.gcd(&offset.content())),
        };
        // The units that an element covers: more than one if the pitch is counted in bytes.
        let mut width = Integer::div_ceil(&element, &unit);
        let mut stride = Polynomial::from(unit);
        let Some(mut rest) = divide_all(&offsets, unit) else { return Ok(None) };
        let (mut dimensions, mut needs) = (Vec::new(), Vec::new());
        while let Some((split, more)) = self.split(&rest, references, width, is_written)? {
            let Some(subscripts) = divide_all(&split.inner, width) else { return Ok(None) };
            dimensions
                .insert(0, Dimension { stride: &stride * width, may_descend: false, subscripts });
            needs.insert(0, more);
            (stride, rest, width) = (&stride * &split.size, split.outer, 1);
        }
        let is_affine = rest.iter().all(Polynomial::has_constant_slopes);
        if width > 1 || !(is_affine || offsets.iter().any(Polynomial::is_dynamic)) {
            return Ok(None);
        }
        dimensions.insert(0, Dimension { stride, may_descend: false, subscripts: rest });
        Ok(Some(Layout { dimensions, needs }))
    }
}

/// One dimension for each product of parameters in the offsets, the longest products first.
fn by_factors(references: &[Reference]) -> Vec<Dimension> {
    let offsets: Vec<_> = references.iter().map(Reference::offset).collect();
    let mut factors = vec![&[][..]];
    offsets
        .iter()
        .flat_map(Polynomial::varying_terms)
        .for_each(|term| _ = intern(&mut factors, term.0));
    factors.sort_by_key(|factor| core::cmp::Reverse(factor.len()));
    let mut subscripts = vec![vec![Polynomial::default(); offsets.len()]; factors.len()];
    for (position, offset) in offsets.iter().enumerate() {
        for (atoms, coefficient) in offset.terms() {
            let mut rests = factors.iter().map(|factor| cofactor(atoms, factor)).enumerate();
            let (dimension, rest) = rests
                .find_map(|(dimension, rest)| Some((dimension, rest?)))
                .expect("the last factor is 1");
            let subscript = &mut subscripts[dimension][position];
            *subscript = &*subscript + &Polynomial::term(&rest, coefficient);
        }
    }
    let element = i128::from(references[0].array.element.bytes());
    let dimension = |(factor, subscripts): (&[Atom], Vec<Polynomial>)| {
        let (unit, subscripts) =
            divide_all(&subscripts, element).map_or((1, subscripts), |it| (element, it));
        Dimension { stride: Polynomial::term(factor, unit), may_descend: true, subscripts }
    };
    factors.into_iter().zip(subscripts).map(dimension).collect()
}

fn divide_all(values: &[Polynomial], divisor: i128) -> Option<Vec<Polynomial>> {
    values.iter().map(|value| value.divide_exactly(&divisor.into())).collect()
}
