//! Statement instances inside vector loops.
//!
//! A value that is the same in all lanes stays a scalar until it meets one that is not.

use alloc::{boxed::Box, vec::Vec};

use motzkin_ir::{
    Block, Compare, Expr, ExprKind, Lanes, Place, Scalar, Stmt, StmtKind, Type, VarId,
};
use motzkin_scop::Storage;

use super::{
    Failure, Lowered, Lowering,
    call::{Home, Instance, element_address},
    guarded,
    idle::{active_and, is_square_root, spare_idle_lanes},
    lanes::{active_lanes, extract, mirrored, ramp, reversed, splat},
    linear::Linear,
    lockstep::{Lockstep, Strand},
    spaced,
};

/// One access of one strand.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub instance: Instance<'a>,
    pub position: usize,
    pub strand: &'a Strand,
    pub lanes: u32,
}

/// How the lanes of an access lie in memory.
#[derive(PartialEq)]
pub(super) enum Spread {
    OneElement,
    Consecutive,
    /// Consecutive, from the last lane to the first.
    Reversed,
    /// This many elements apart.
    Spaced(u32),
    Scattered,
}

impl Site<'_> {
    pub(super) fn element(&self, lowering: &Lowering<'_>) -> Scalar {
        lowering.scop.arrays[self.instance.statement.accesses[self.position].array].element
    }

    pub(super) fn home(&self, lowering: &Lowering<'_>) -> Lowered<Home> {
        lowering.home(self.instance.statement.accesses[self.position].array, self.strand)
    }

    /// Which lanes are active, unless all are.
    fn active_lanes(&self) -> Option<Expr> {
        self.strand.mask.as_ref().map(|mask| active_lanes(mask, self.lanes))
    }

    pub(super) fn spread(&self, strides: &[Expr], element: Scalar) -> Spread {
        let Ok(subscripts) = self.instance.linear_subscripts(self.position, self.strand) else {
            return Spread::Scattered;
        };
        let mut moving =
            subscripts.iter().zip(strides).filter(|(subscript, _)| subscript.lane() != 0);
        match (moving.next(), moving.next()) {
            (None, _) => Spread::OneElement,
            (Some((subscript, stride)), None) => {
                let bytes = stride.as_int().map(|it| it * i128::from(subscript.lane()));
                let size = i128::from(element.bytes());
                match bytes.filter(|bytes| bytes % size == 0).map(|bytes| bytes / size) {
                    Some(1) => Spread::Consecutive,
                    Some(-1) => Spread::Reversed,
                    Some(spacing @ 2..=spaced::MOST_SPACING) => Spread::Spaced(spacing as u32),
                    _ => Spread::Scattered,
                }
            }
            _ => Spread::Scattered,
        }
    }

    pub(super) fn address(&self, base: &Expr, strides: &[Expr], lane: &Linear) -> Lowered<Expr> {
        let subscripts =
            self.instance.linear_subscripts(self.position, &self.strand.at_lane(lane))?;
        Ok(element_address(base, strides, subscripts.iter().map(Linear::to_ir)))
    }
}

impl Lowering<'_> {
    pub(super) fn vector_call(
        &mut self,
        instance: Instance<'_>,
        strands: &[Strand],
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered {
        let assignment = self.scop.lanewise(instance.statement).ok_or(Failure::Irregular)?;
        let target = &instance.statement.accesses[assignment.target];
        let lanes = team.lanes;
        self.prefetch(instance, strands, lanes, out)?;
        let mut loaded = alloc::vec![Vec::new(); strands.len()];
        for (strand, position, value) in
            self.load_neighbours(instance, assignment.target, strands, lanes, out)?
        {
            loaded[strand].push((position, value));
        }
        for (position, access) in instance.statement.accesses.iter().enumerate() {
            // Loading ahead is right unless an earlier strand may store to the element.
            if position != assignment.target && (team.independent || access.array != target.array) {
                let site = |strand| Site { instance, position, strand, lanes };
                let sites: Vec<_> = strands.iter().map(site).collect();
                for (strand, value) in self.load_transposed(&sites, out)? {
                    loaded[strand].push((position, value));
                }
            }
        }

        // With the stores last, a compiler can share loads between strands.
        let mut stores = Block::new();
        for (strand, loaded) in strands.iter().zip(&loaded) {
            let site = Site { instance, position: assignment.target, strand, lanes };
            let condition =
                assignment.condition.map(|it| self.widen(it, site, loaded, Evaluation::Certain));
            let mut condition = condition.transpose()?.map(|condition| splat(condition, lanes));
            let mut active = site.active_lanes();
            if let Some(condition) = &mut condition {
                spare_idle_lanes(condition, active.as_ref());
                active = Some(active_and(active.as_ref(), condition.clone()));
            }
            let when =
                if condition.is_some() { Evaluation::Speculative } else { Evaluation::Certain };
            let mut value = splat(self.widen(assignment.value, site, loaded, when)?, lanes);
            spare_idle_lanes(&mut value, active.as_ref());
            // A masked store is many times slower than a plain one on some processors.
            if let Some(old) = self.own_old_value(site)
                && let Some(condition) = condition.take()
            {
                let old = self.varying(old, site, loaded)?.expect("it is a handle");
                value = condition.select(value, splat(old, lanes));
            }
            self.store(site, condition, value, out, &mut stores)?;
            if !team.independent {
                out.append(&mut stores);
            }
        }
        out.append(&mut stores);
        Ok(())
    }

    /// The handle of a certain read of the element that `site` writes, if that is in a buffer of ours,
    /// and may thus be stored again.
    fn own_old_value(&self, site: Site<'_>) -> Option<VarId> {
        let accesses = &site.instance.statement.accesses;
        let target = &accesses[site.position];
        let is_buffer = matches!(self.scop.arrays[target.array].storage, Storage::Temporary { .. })
            && matches!(site.home(self), Ok(Home::Memory { .. }));
        let mut reads = accesses.iter().filter(|it| is_buffer && it.is_read() && it.is_certain());
        reads.find(|it| it.is_same_element(target)).map(|it| it.handle)
    }

    /// `expr` in all lanes: a vector, or a scalar if the lanes agree.
    fn widen(
        &self,
        expr: &Expr,
        site: Site<'_>,
        loaded: &[(usize, Expr)],
        when: Evaluation,
    ) -> Lowered<Expr> {
        if let Some(var) = expr.as_var()
            && let Some(value) = self.varying(var, site, loaded)?
        {
            return Ok(value);
        }
        let mut result = expr.clone();
        let is_choice = matches!(expr.kind, ExprKind::Select(..));
        let (mut inner, mut varies) = (when, false);
        for (i, operand) in result.operands_mut().into_iter().enumerate() {
            *operand = self.widen(operand, site, loaded, inner)?;
            varies |= operand.ty.is_vector();
            if is_choice && i == 0 && varies {
                inner = Evaluation::Speculative;
            }
        }
        // Where the source does not evaluate it, scalar integer arithmetic may overflow and a square
        // root may fail. In a vector the one wraps, and the other spares its idle lanes.
        let is_operation = matches!(
            expr.kind,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Cast(_) | ExprKind::Math(_)
        );
        let is_risky = (is_operation && !expr.ty.scalar.is_float()) || is_square_root(expr);
        if varies || (when == Evaluation::Speculative && is_risky) {
            result.ty.lanes = site.lanes;
            for operand in result.operands_mut().into_iter().skip(usize::from(is_choice)) {
                *operand = splat(operand.clone(), site.lanes);
            }
        }
        Ok(result)
    }

    /// The value of `var`, if it is the handle of an access or a counter.
    fn varying(
        &self,
        var: VarId,
        site: Site<'_>,
        loaded: &[(usize, Expr)],
    ) -> Lowered<Option<Expr>> {
        let Instance { call, statement } = site.instance;
        if let Some(position) = statement.accesses.iter().position(|it| it.handle == var) {
            return match loaded.iter().find(|(own, _)| *own == position) {
                Some((_, value)) => Ok(Some(value.clone())),
                None => self.load(Site { position, ..site }).map(Some),
            };
        }
        let Some(dim) = statement.counters.iter().position(|counter| *counter == var) else {
            return Ok(None);
        };
        let value = site.strand.linear(&call.arguments[dim])?;
        Ok(Some(match value.lane() {
            0 => value.to_ir(),
            step => ramp(value.to_ir(), step, site.lanes),
        }))
    }

    fn load(&self, site: Site<'_>) -> Lowered<Expr> {
        let scalar = site.element(self);
        let ty = Type { scalar, lanes: site.lanes };
        let (base, strides) = match site.home(self)? {
            Home::Register(var) => return Ok(Expr::var(var, self.variables[var].ty)),
            Home::Memory { base, strides } => (base, strides),
        };
        let at = |lane: &Linear| site.address(&base, &strides, lane);
        let whole = |address: Expr, mask: Option<Lanes>| match mask {
            Some(mask) => Expr::new(ExprKind::LoadLanes(Box::new(address), Box::new(mask)), ty),
            None => address.load(ty),
        };
        let mask = &site.strand.mask;
        Ok(match site.spread(&strides, scalar) {
            Spread::OneElement => at(&0.into())?.load(scalar),
            Spread::Consecutive => whole(at(&0.into())?, mask.clone()),
            Spread::Reversed => {
                let lowest = at(&i64::from(site.lanes - 1).into())?;
                reversed(whole(lowest, mask.as_ref().map(|mask| mirrored(mask, site.lanes))))
            }
            Spread::Spaced(spacing) if self.may_load_gaps(site) => {
                spaced::load(&at(&0.into())?, spacing, ty)
            }
            Spread::Spaced(_) | Spread::Scattered => {
                let lane = |lane| Ok(at(&site.strand.nearest_active(lane))?.load(scalar));
                Expr::new(ExprKind::Gather((0..site.lanes).map(lane).collect::<Lowered<_>>()?), ty)
            }
        })
    }

    /// Computes `value` in `out`, and stores it where `condition` holds. What changes memory goes
    /// to `stores`.
    fn store(
        &mut self,
        site: Site<'_>,
        condition: Option<Expr>,
        value: Expr,
        out: &mut Block,
        stores: &mut Block,
    ) -> Lowered {
        let (mask, ty) = (&site.strand.mask, value.ty);
        let (base, strides) = match site.home(self)? {
            Home::Register(var) if self.variables[var].ty == ty => {
                out.push(set_register(site, var, condition, value));
                return Ok(());
            }
            Home::Register(_) => return Err(Failure::Irregular),
            Home::Memory { base, strides } => (base, strides),
        };
        let at = |lane: u32| site.address(&base, &strides, &i64::from(lane).into());
        let chosen = condition.map(|condition| active_and(site.active_lanes().as_ref(), condition));
        let spread = site.spread(&strides, ty.scalar);
        let (start, in_memory_order, lanes): (u32, fn(Expr) -> Expr, _) = match spread {
            Spread::Reversed => {
                (site.lanes - 1, reversed, mask.as_ref().map(|it| mirrored(it, site.lanes)))
            }
            _ => (0, |value| value, mask.clone()),
        };
        let chosen = chosen.map(|chosen| self.hold("chosen", in_memory_order(chosen), out));
        let value = self.hold("value", in_memory_order(value), out);
        if matches!(spread, Spread::Consecutive | Spread::Reversed) {
            let place = match (chosen, lanes) {
                (Some(chosen), _) => Place::Masked(at(start)?, chosen),
                (None, Some(lanes)) => Place::Lanes(at(start)?, lanes),
                (None, None) => Place::Memory(at(start)?),
            };
            stores.push(StmtKind::Assign(place, value).into());
            return Ok(());
        }
        if let (Spread::Spaced(spacing), None, None) = (&spread, &chosen, mask)
            && ty.scalar != Scalar::Bool
        {
            spaced::store(&at(0)?, *spacing, &value, stores);
            return Ok(());
        }
        for lane in 0..site.lanes {
            let store = StmtKind::Assign(Place::Memory(at(lane)?), extract(&value, lane)).into();
            let distance = site.strand.nearest_active(lane).offset(-i64::from(lane));
            let active = match (&chosen, distance.as_constant()) {
                (Some(chosen), _) => extract(chosen, lane),
                (None, Some(distance)) => Expr::truth(distance == 0),
                (None, None) => distance.to_ir().compare(Compare::Eq, Expr::int(0)),
            };
            stores.extend(guarded(active, alloc::vec![store]));
        }
        Ok(())
    }
}

/// Sets a vector register where `condition` holds, and spares the idle lanes that may still be read.
fn set_register(site: Site<'_>, var: VarId, condition: Option<Expr>, value: Expr) -> Stmt {
    let private = site.strand.privates.iter().rfind(|private| private.var == var);
    let idle_lanes_live = private.is_none_or(|private| private.mask != site.strand.mask);
    let active = site.active_lanes().filter(|_| idle_lanes_live);
    let old = Expr::var(var, value.ty);
    match condition.map(|condition| active_and(active.as_ref(), condition)).or(active) {
        Some(chosen) => Stmt::set(var, chosen.select(value, old)),
        None => Stmt::set(var, value),
    }
}

/// Whether the source evaluates an expression whenever the vector code does.
#[derive(Clone, Copy, PartialEq)]
enum Evaluation {
    Certain,
    Speculative,
}
