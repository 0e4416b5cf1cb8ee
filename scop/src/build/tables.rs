//! Arrays whose rows are reached through a table of pointers, as in `a[i][j]` for a `double **a`.
//!
//! The position in the table is the array's first subscript. That is a model of the memory if the
//! region does not change the table, and if no two rows share a byte that is written. The check
//! reads the table to see that, from the first entry that the source reads to the last.

use alloc::{format, string::String, vec, vec::Vec};

use motzkin_ir::{Binary, Expr, ExprKind, Scalar, VarId};

use super::{
    Builder, Result,
    body::{Base, Reference},
    check::extreme,
    polynomial::{Atom, Polynomial},
    premature::Risk,
    shape::Shaped,
    translate::Site,
};
use crate::{Footprint, Reason, Rows, Step};

/// Beyond any affine value, and still small enough to be scaled to an address.
const FAR: i64 = 1 << 58;

/// A table of pointers: an `Atom::Root`, and the offset of a structure's member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Table {
    pub root: Atom,
    member: i64,
}

/// The entry of a table from which a reference takes its row.
#[derive(Clone)]
pub(super) struct Entry {
    /// Quasi-affine.
    pub position: Polynomial,
    /// Whether it is read at every instance of the reference's scope.
    is_sure: bool,
}

impl Builder<'_> {
    /// The table from which `pointer` is loaded, if that stays in one place.
    pub(super) fn table_entry(&mut self, pointer: &Expr, site: Site) -> Option<(Table, Entry)> {
        let ExprKind::Load(address) = &pointer.kind else { return None };
        if !self.normal.is_invariant(address.root().0) {
            return None;
        }
        let reference = self.reference(address, pointer, site).ok()?;
        let Base::Root(root) = reference.array.base else { return None };
        let position = reference.offset().divide_exactly(&entry_bytes().into())?;
        let position = self.as_affine(&position, site)?;
        Some((
            Table { root, member: reference.array.member },
            Entry { position, is_sure: self.is_foreseen(site) },
        ))
    }

    /// Fails unless the check can read the entries of the `array`, which is one of `arrays`.
    pub(super) fn admit_table(&mut self, array: &Shaped, arrays: &[Shaped]) -> Result<()> {
        let Base::Rows(table) = array.key.base else { return Ok(()) };
        let conflicts = |other: &Shaped| match other.key.base {
            Base::Root(root) => {
                other.is_written && root == table.root && other.key.member == table.member
            }
            base => {
                base == array.key.base
                    && other.key != array.key
                    && (other.is_written || array.is_written)
                    && !self.are_apart(array, other)
            }
        };
        if arrays.iter().any(conflicts) {
            return Err(Reason::VaryingBase.at(array.references[0].span));
        }
        for (reference, entry) in entries(array) {
            let vouches = |(other, its): (&Reference, &Entry)| {
                its.is_sure
                    && its.position == entry.position
                    && self.scopes.encloses(other.scope, reference.scope)
            };
            if !entries(array).any(vouches) {
                return Err(Reason::GuardedBase.at(reference.span));
            }
            // Which entries the source reads rests on all that the check has loaded.
            let expr = Expr { span: reference.span, ..Expr::int(0) };
            let (scope, n_loads) = (reference.scope, self.check.preloads.len());
            let follows_exit = self.check.may_have_left;
            self.check.risks.push(Risk {
                expr,
                scope,
                n_statements: usize::MAX,
                n_loads,
                follows_exit,
            });
        }
        Ok(())
    }

    /// The address of the table's first entry, as a register.
    pub(super) fn table_address(&mut self, table: Table) -> Result<Expr> {
        let address =
            self.exact_expr(&(&Polynomial::from(table.root) + i128::from(table.member)))?;
        let root = self.symbols.input(table.root);
        let (mut register, name) = (root.held.register, format!("{}_table", root.name));
        if table.member != 0 {
            register = self.computed(&name, address.cast(Scalar::Pointer));
        }
        Ok(Expr::var(register, Scalar::Pointer))
    }

    /// Has the check compute which entries the source reads.
    pub(super) fn rows(&mut self, name: &str, array: &Shaped) -> Result<Option<Rows>> {
        let Base::Rows(table) = array.key.base else { return Ok(None) };
        let sure = entries(array).filter(|(_, entry)| entry.is_sure);
        let extremes =
            self.ranges(sure.map(|(reference, entry)| (&entry.position, reference.scope)))?;
        let extremes = extremes.expect("the position of an entry is never dynamic");
        let mut bound = |candidates: Vec<_>, op, none: i64, suffix: &str| -> Result<_> {
            let mut values = vec![];
            for (scope, value) in candidates {
                let reached = self.reached(scope)?;
                let is_used = self.decided("is_used", reached);
                values.push(is_used.select(self.exact_expr(&value)?, Expr::int(none)));
            }
            values.extend(values.is_empty().then(|| Expr::int(none)));
            Ok(self.computed(&format!("{name}_{suffix}"), extreme(values, op)))
        };
        let first = bound(extremes.lows, Binary::Min, FAR, "first_row")?;
        let last = bound(extremes.highs, Binary::Max, -FAR, "last_row")?;
        Ok(Some(Rows { table: self.table_address(table)?, first, last }))
    }

    /// The tests that make models of those `arrays` that have rows: the rows of a table are distinct
    /// if they are written, and none of the arrays that are written reaches the table.
    pub(super) fn table_tests(&mut self, arrays: &[(&Shaped, Footprint)]) -> Vec<Step> {
        let written: Vec<_> = arrays.iter().filter(|(array, _)| array.is_written).collect();
        let mut tests = Vec::new();
        for (position, (array, footprint)) in arrays.iter().enumerate() {
            let shares_rows = |other: &&(&Shaped, _)| other.0.key.base == array.key.base;
            if footprint.rows.is_none() || arrays[..position].iter().any(|it| shares_rows(&it)) {
                continue;
            }
            // The members of structures are apart within a row, so whole rows must be distinct.
            let members = arrays[position + 1..].iter().filter(shares_rows);
            let whole = members.fold(footprint.clone(), |whole, it| self.hull(whole, &it.1));
            let entries = self.entries_of(&whole);
            tests.extend(written.iter().any(shares_rows).then_some(Step::Distinct(whole)));
            tests.extend(written.iter().map(|it| Step::Apart(entries.clone(), it.1.clone())));
        }
        tests
    }

    /// A footprint that holds two others in the rows of one table.
    fn hull(&mut self, a: Footprint, b: &Footprint) -> Footprint {
        let mut outer = |op, suffix: &str, registers: [VarId; 2]| {
            let values = registers.map(|register| Expr::var(register, Scalar::I64));
            self.computed(&format!("{}_{suffix}", a.name), extreme(values.into(), op))
        };
        let start = outer(Binary::Min, "start", [a.start, b.start]);
        let end = outer(Binary::Max, "end", [a.end, b.end]);
        let rows = a.rows.as_ref().zip(b.rows.as_ref()).map(|(own, other)| Rows {
            table: own.table.clone(),
            first: outer(Binary::Min, "first_row", [own.first, other.first]),
            last: outer(Binary::Max, "last_row", [own.last, other.last]),
        });
        Footprint { start, end, rows, ..a }
    }

    /// The part of its table that leads to the rows of an `array`.
    fn entries_of(&mut self, array: &Footprint) -> Footprint {
        let Rows { table, first, last } = array.rows.as_ref().expect("the array has rows");
        let name: String = format!("{}_table", array.name);
        let [start, end] = [(first, 0, "start"), (last, 1, "end")].map(|(row, later, suffix)| {
            let position = Expr::var(*row, Scalar::I64).folded(Binary::Add, Expr::int(later));
            let offset = position.binary(Binary::Mul, Expr::int(entry_bytes() as i64));
            let address = table.clone().cast(Scalar::I64).binary(Binary::Add, offset);
            self.computed(&format!("{name}_{suffix}"), address)
        });
        Footprint { name: name.as_str().into(), start, end, rows: None }
    }
}

fn entries(array: &Shaped) -> impl Iterator<Item = (&Reference, &Entry)> {
    array.references.iter().filter_map(|reference| Some((reference, reference.entry.as_ref()?)))
}

fn entry_bytes() -> i128 {
    Scalar::Pointer.bytes().into()
}
