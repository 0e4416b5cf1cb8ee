//! Objects that a run declares and touches only at fixed places, as one register for each place.
//!
//! These are small structures and arrays, above all those that carry arguments and results. As
//! registers, their integers and pointers can be substituted, and their copies folded away.

use alloc::{collections::BTreeMap, format, vec, vec::Vec};

use crate::{
    Block, Expr, ExprKind, Place, Scalar, Stmt, StmtKind, VarId, VarKind, Variable, Variables,
};

/// The most registers for one object.
const MAX_PLACES: usize = 32;

/// What is seen of an object.
#[derive(Default)]
struct Uses {
    /// The mentions that are not the base of an access to a fixed place.
    n_other: isize,
    /// The types that are accessed at each offset.
    places: Vec<(i128, Scalar)>,
}

/// The register for each place of each object that is dissolved.
type Registers = BTreeMap<VarId, BTreeMap<i128, VarId>>;

pub(super) fn dissolve(body: &mut Block, variables: &mut Variables) {
    let mut registers = Registers::new();
    for (object, uses) in survey(body, variables) {
        let VarKind::Local { bytes: Some(size) } = variables[object].kind else { continue };
        let Some(places) = uses.separate_places(size.into()) else { continue };
        let name = variables[object].name.clone();
        let register = |(position, (offset, scalar))| {
            (offset, variables.push(Variable::register(format!("{name}{position}"), scalar)))
        };
        registers.insert(object, places.into_iter().enumerate().map(register).collect());
    }
    if !registers.is_empty() {
        replace(body, &registers);
    }
}

/// The uses of each object that `body` declares.
fn survey(body: &[Stmt], variables: &Variables) -> BTreeMap<VarId, Uses> {
    let mut objects = BTreeMap::<VarId, Uses>::new();
    let mut note = |stmt: &Stmt| {
        if let StmtKind::Declare(var) = stmt.kind
            && variables[var].kind != VarKind::Register
        {
            objects.entry(var).or_default();
        }
        if objects.is_empty() {
            return;
        }
        let mut accesses = Vec::new();
        if let StmtKind::Assign(Place::Memory(address), value) = &stmt.kind {
            accesses.push((address, value.ty.scalar));
        }
        for expr in stmt.exprs() {
            expr.visit(&mut |part| match &part.kind {
                ExprKind::Load(address) => accesses.push((address, part.ty.scalar)),
                ExprKind::Var(var) => _ = objects.get_mut(var).map(|uses| uses.n_other += 1),
                _ => {}
            });
        }
        for (address, scalar) in accesses {
            if let Some((object, offset)) = fixed_place(address)
                && let Some(uses) = objects.get_mut(&object)
            {
                uses.n_other -= 1;
                uses.places.push((offset, scalar));
            }
        }
    };
    body.iter().for_each(|stmt| stmt.visit(&mut note));
    objects
}

impl Uses {
    /// The places in order, if they are all the uses, lie within `size` bytes and do not overlap.
    fn separate_places(mut self, size: i128) -> Option<Vec<(i128, Scalar)>> {
        self.places.sort();
        self.places.dedup();
        let next = |end, &(offset, scalar): &(i128, Scalar)| {
            (offset >= end).then(|| offset + i128::from(scalar.bytes()))
        };
        let end = self.places.iter().try_fold(0, next)?;
        (self.n_other == 0 && end <= size && self.places.len() <= MAX_PLACES).then_some(self.places)
    }
}

/// The variable from which `address` is a constant number of bytes, and that number.
fn fixed_place(mut address: &Expr) -> Option<(VarId, i128)> {
    let mut offset = 0i128;
    while let ExprKind::Address(step) = &address.kind {
        offset = offset.checked_add(step.offset.into())?;
        for subscript in &step.subscripts {
            let bytes = subscript.index.fold()?.checked_mul(subscript.stride.fold()?)?;
            offset = offset.checked_add(bytes)?;
        }
        address = &step.base;
    }
    Some((address.as_var()?, offset)).filter(|_| i64::try_from(offset).is_ok())
}

fn replace(block: &mut Block, registers: &Registers) {
    let register_at = |address: &Expr| {
        let (object, offset) = fixed_place(address)?;
        Some(registers.get(&object)?[&offset])
    };
    let mut read = |part: &Expr| match &part.kind {
        ExprKind::Load(address) => {
            Some(Expr::var(register_at(address)?, part.ty).in_place_of(part))
        }
        _ => None,
    };
    let mut replaced = |mut stmt: Stmt| {
        match &mut stmt.kind {
            StmtKind::Declare(var) if let Some(places) = registers.get(var) => {
                let declare = |&it| Stmt { kind: StmtKind::Declare(it), span: stmt.span };
                return places.values().map(declare).collect();
            }
            StmtKind::Assign(place, _) => {
                if let Place::Memory(address) = place
                    && let Some(register) = register_at(address)
                {
                    *place = Place::Var(register);
                }
            }
            _ => {}
        }
        stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(&mut read));
        stmt.blocks_mut().into_iter().for_each(|inner| replace(inner, registers));
        vec![stmt]
    };
    *block = core::mem::take(block).into_iter().flat_map(&mut replaced).collect();
}
