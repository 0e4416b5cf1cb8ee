//! Strides. A loop whose pieces all have `c ≡ o + r (mod s)`, with one form `o` and a constant
//! `0 ≤ r < s` each, scans `t` instead, where `c = s·t + o + r`. Its body runs the pieces by
//! ascending *phase* `r`.

use alloc::vec::Vec;

use motzkin_presburger::Int;

use crate::affine::{Context, Form, Level, Var};
use crate::piece::{Piece, Row, Stride};

/// The pieces of a loop, after the change of counter.
pub(super) struct Lattice {
    /// The change for phase zero, if there is one.
    pub stride: Option<Stride>,
    /// By ascending phase.
    pub pieces: Vec<Piece>,
    /// The phase of each piece, if there is a stride.
    pub phases: Vec<Int>,
}

impl Lattice {
    /// Changes the counter of `level`. What the shared stride leaves of a piece's own becomes one of
    /// its rows.
    pub fn new(mut pieces: Vec<Piece>, level: Level, context: &Context) -> Self {
        if !Self::has_stride(&pieces, level) {
            return Self { stride: None, pieces, phases: Vec::new() };
        }
        let counter = Form::from(Var::counter(level));
        let own: Vec<Stride> = pieces.iter_mut().map(|piece| own_stride(piece, level)).collect();
        let model = &own
            .iter()
            .find(|stride| !stride.modulus.is_zero())
            .expect("a piece has a stride")
            .offset;
        let modulus = own
            .iter()
            .fold(Int::ZERO, |all, own| own.offset.minus(model).content(&all.gcd(&own.modulus)));
        let lowest =
            own.iter().map(|own| own.offset.constant.mod_floor(&modulus)).min().unwrap_or_default();
        let mut offset = model.modulo(&modulus);
        offset.constant = lowest;

        let mut phased = Vec::new();
        for (mut piece, own) in pieces.into_iter().zip(&own) {
            if own.modulus > modulus {
                piece
                    .own
                    .push(Row::required(counter.minus(&own.offset).divisibility(&own.modulus)));
            }
            let phase = (&own.offset.constant - &offset.constant).mod_floor(&modulus);
            let value = offset.add_scaled(&modulus, &counter).plus(&phase);
            let piece = piece
                .substituted(level, &value)
                .filter(|piece| !context.refutes(piece.known().cloned()));
            phased.extend(piece.map(|piece| (phase, piece)));
        }
        phased.sort_by(|a, b| a.0.cmp(&b.0));
        let (phases, pieces) = phased.into_iter().unzip();
        Self {
            stride: (!modulus.is_one()).then_some(Stride { level, modulus, offset }),
            pieces,
            phases,
        }
    }

    /// Whether one of `pieces` has a stride at `level`.
    pub fn has_stride(pieces: &[Piece], level: Level) -> bool {
        pieces.iter().any(|piece| piece.strides.last().is_some_and(|stride| stride.level == level))
    }

    /// A bound on the scaled counter as one on the original, for all phases.
    pub fn unscaled(&self, row: Form, level: Level) -> Form {
        let Some(Stride { modulus, offset, .. }) =
            self.stride.as_ref().filter(|_| row.bounds_counter(level))
        else {
            return row;
        };
        let beyond =
            Form::from(Var::counter(level)).minus(&offset.add_scaled(modulus, &row.limit()));
        if row.is_lower() { beyond } else { beyond.negated().plus(&(modulus - 1)) }.tightened()
    }

    /// Whether the code is shorter with the schedule's own counter, which steps by the stride, than
    /// with the scaled one: no argument would then need a division.
    pub fn keeps_counter(&self, stride: &Stride) -> bool {
        let counter = Var::counter(stride.level);
        let arguments =
            self.pieces.iter().flat_map(|piece| &piece.values[..piece.origin.statement.n_dims()]);
        let mut coefficients = arguments.filter_map(|argument| argument.coefficient(&counter));
        !stride.offset.has_floor() && coefficients.all(|a| a.is_multiple_of(&stride.modulus))
    }
}

/// Takes the stride of `piece` at `level`. A fixed value counts as a modulus of zero.
fn own_stride(piece: &mut Piece, level: Level) -> Stride {
    piece.take_stride(level).unwrap_or_else(|| {
        let is_fixed = |lower: &&Form| {
            lower.last().is_some_and(|(_, a)| a.is_one())
                && piece.bounds(level).any(|upper| lower.is_negative_of(upper))
        };
        match piece.bounds(level).find(is_fixed) {
            Some(lower) => Stride { level, modulus: Int::ZERO, offset: lower.limit() },
            None => Stride { level, modulus: Int::ONE, offset: Form::default() },
        }
    })
}
