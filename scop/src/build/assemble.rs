//! The model itself, written down once all parameters are known.

use alloc::{boxed::Box, collections::BTreeSet, format, string::String, vec, vec::Vec};

use index_vec::IndexVec;
use motzkin_ir::{Address, Expr, ExprKind, Scalar, Span, Subscript};
use motzkin_presburger::{Aff, Dim, PwAff, Set, Space, Tuple, UnionSet};

use super::{
    Builder, Result,
    body::{Base, Draft, DraftAccess},
    bounds::Verdict,
    polynomial::Polynomial,
    sets::Scopes,
    shape::Shaped,
    symbols::readable,
};
use crate::{
    Access, AccessKind, Array, ArrayId, Assumptions, Index, Parameter, Reason, Schedule, Scop,
    Statement, StatementId, Step, Storage,
    tree::{Band, Member, Node},
};

impl Builder<'_> {
    pub(super) fn assemble(
        mut self,
        mut shapes: Vec<Shaped>,
        span: Span,
    ) -> Result<(Scop, Assumptions)> {
        for dimension in shapes.iter_mut().flat_map(|shape| &mut shape.dimensions) {
            for subscript in &mut dimension.subscripts {
                *subscript = self.linearise(subscript, Scopes::ROOT);
            }
        }
        let space = self.parameter_space()?;
        let arrays = shapes.iter().map(|shape| self.array(shape, &space)).collect::<Result<_>>()?;
        // How many of each array's references the statements so far have taken.
        let mut n_taken = vec![0; shapes.len()];
        let mut statements = IndexVec::new();
        let mut paths = Vec::new();
        for draft in core::mem::take(&mut self.drafts) {
            if draft.is_inspection {
                draft.accesses.iter().for_each(|it| n_taken[array_of(it, &shapes)] += 1);
                continue;
            }
            paths.push(self.scopes[draft.scope].loops.clone());
            let id = statements.next_idx();
            statements.push(self.finish_statement(id, draft, &shapes, &mut n_taken, &space)?);
        }
        let placed: Vec<_> = statements.iter().zip(paths).collect();
        let domain = statements.iter().map(|it: &Statement| it.domain.clone()).collect();
        let schedule = Schedule { domain, root: self.sequence(&placed, 0) };
        let (assumptions, context) = self.finish_check()?;
        let parameters = self.symbols.parameters.into_iter();
        let parameters =
            parameters.map(|it| Parameter { name: it.name, register: it.held.register }).collect();
        let variables = self.symbols.variables;
        Ok((
            Scop { parameters, context, arrays, statements, schedule, variables, span },
            assumptions,
        ))
    }

    fn array(&mut self, shape: &Shaped, space: &Space) -> Result<Array> {
        let hint = String::from(self.base_name(shape.key.base));
        let name = self.symbols.fresh_name(&hint);
        let storage = match shape.key.base {
            Base::Register(var) if !self.declared.contains(&var) => {
                Storage::Register { var, live_out: self.live_out.contains(&var) }
            }
            Base::Register(_) | Base::Object(_) => {
                let unfit = || Reason::Shape(hint.clone()).at(shape.references[0].span);
                let extents = self.extents(shape, space)?.ok_or_else(unfit)?;
                Storage::Temporary { extents, private_to: None }
            }
            Base::Rows(table) => {
                let offset = &shape.offset + i128::from(shape.key.member);
                let base = self.in_register(&format!("{name}_offset"), &offset)?;
                let mut strides = vec![self.table_address(table)?];
                for dimension in &shape.dimensions {
                    strides.push(self.in_register(&format!("{name}_stride"), &dimension.stride)?);
                }
                Storage::Memory { base, strides }
            }
            Base::Root(root) => {
                let mut base = Expr::var(self.symbols.input(root).held.register, Scalar::Pointer);
                let offset = &shape.offset + i128::from(shape.key.member);
                if !offset.is_zero() {
                    let index = self.in_register(&format!("{name}_offset"), &offset)?;
                    base = self.moved(&format!("{name}_base"), base, index, shape)?;
                }
                let hint = format!("{name}_stride");
                let strides = shape.dimensions.iter().map(|it| self.in_register(&hint, &it.stride));
                Storage::Memory { base, strides: strides.collect::<Result<_>>()? }
            }
        };
        let n_dims = shape.dimensions.len() + usize::from(storage.has_table());
        Ok(Array { name, element: shape.key.element, n_dims, storage })
    }

    /// A register with `base` moved by `bytes`. The pointer may be null unless the array is touched.
    fn moved(&mut self, name: &str, base: Expr, bytes: Expr, array: &Shaped) -> Result<Expr> {
        let mut is_touched = Set::empty(self.parameter_space()?);
        for scope in BTreeSet::from_iter(array.references.iter().map(|it| it.scope)) {
            is_touched = is_touched.union(&self.reached(scope)?)?;
        }
        let when = Some(is_touched.coalesce(self.budget)?);
        let subscripts = vec![Subscript { index: bytes, stride: Expr::int(1) }];
        let address = ExprKind::Address(Box::new(Address { base, subscripts, offset: 0 }));
        let register = self.symbols.named_register(name, Scalar::Pointer);
        let value = Expr::new(address, Scalar::Pointer);
        self.check.last.push(Step::Read { register, value, when });
        Ok(Expr::var(register, Scalar::Pointer))
    }

    /// An invariant polynomial as a constant or a register.
    fn in_register(&mut self, name: &str, value: &Polynomial) -> Result<Expr> {
        let value = self.exact_expr(value)?;
        let is_plain = value.as_int().is_some() || value.as_var().is_some();
        Ok(if is_plain { value } else { Expr::var(self.computed(name, value), Scalar::I64) })
    }

    /// Extents that cover the subscripts of a temporary, which are assumed not to be negative.
    fn extents(&mut self, shape: &Shaped, space: &Space) -> Result<Option<Vec<PwAff>>> {
        let mut extents = Vec::new();
        for dimension in &shape.dimensions {
            let scopes = shape.references.iter().map(|reference| reference.scope);
            let Some(extremes) = self.ranges(dimension.subscripts.iter().zip(scopes))? else {
                return Ok(None);
            };
            for (scope, low) in extremes.lows {
                match self.verdict(&low, scope, None)? {
                    Verdict::Always => {}
                    Verdict::Sometimes => self.assume(&low, scope)?,
                    Verdict::Never => return Ok(None),
                }
            }
            let mut extent = PwAff::constant(space.clone(), 1);
            for (_, high) in extremes.highs {
                if high.degree() > 1 {
                    return Ok(None);
                }
                let end = self.function(&(&high + 1), space)?;
                extent = extent.union_max(&end, self.budget)?.coalesce(self.budget)?;
            }
            extents.push(extent.align_params(space));
        }
        Ok(Some(extents))
    }

    fn finish_statement(
        &mut self,
        id: StatementId,
        draft: Draft,
        shapes: &[Shaped],
        n_taken: &mut [usize],
        space: &Space,
    ) -> Result<Statement> {
        let name = self.symbols.fresh_name(&format!("S{}", id.index()));
        let loops = &self.scopes[draft.scope].loops;
        let counters: Vec<_> =
            loops.iter().map(|index| self.symbols.counters[*index].register).collect();
        let mut tuple = Tuple::named(&name, counters.len());
        for (depth, counter) in counters.iter().enumerate() {
            tuple = tuple.with_dim_name(depth, readable(&self.symbols.variables[*counter].name));
        }
        let domain = self.instances(draft.scope)?.align_params(space).with_tuple(tuple)?;
        let mut accesses = Vec::new();
        for access in draft.accesses {
            let (kind, handle, span) = (access.kind, access.handle, access.reference.span);
            let array = array_of(&access, shapes);
            let subscripts =
                shapes[array].dimensions.iter().map(|it| &it.subscripts[n_taken[array]]);
            let row = access.reference.entry.iter().map(|entry| &entry.position);
            let subscripts =
                row.chain(subscripts).map(|it| self.index(it, &domain)).collect::<Result<_>>()?;
            n_taken[array] += 1;
            let mut access = Access { array: ArrayId::new(array), kind, subscripts, handle, span };
            if access.is_write()
                && access.subscripts.iter().any(|it| matches!(it, Index::Dynamic(_)))
            {
                access.kind = AccessKind::MayWrite;
            }
            accesses.push(access);
        }
        let span = draft.body.span;
        Ok(Statement {
            name,
            origin: Some(id),
            domain,
            counters,
            accesses,
            body: vec![draft.body],
            span,
        })
    }

    fn index(&self, subscript: &Polynomial, domain: &Set) -> Result<Index> {
        let is_affine =
            subscript.degree() <= 1 && !subscript.is_dynamic() && self.is_moderate(subscript);
        if !is_affine {
            return Ok(Index::Dynamic(self.symbols.expr(subscript)));
        }
        let mut function = self.function(subscript, domain.space())?;
        if function.n_pieces() > 1 {
            function = function.gist(domain, self.budget)?.coalesce(self.budget)?;
        }
        Ok(match function.single_value() {
            Some(value) => Index::Affine(value.clone()),
            None => Index::Piecewise(function),
        })
    }

    /// The order of statements, each given with the loops around it, that share `depth` loops.
    fn sequence(&self, placed: &[(&Statement, Vec<usize>)], depth: usize) -> Node {
        let share_loop = |a: &(_, Vec<usize>), b: &(_, Vec<usize>)| {
            a.1.get(depth).is_some() && a.1.get(depth) == b.1.get(depth)
        };
        let groups: Vec<_> = placed.chunk_by(share_loop).collect();
        if let [only] = groups[..] {
            return self.band(only, depth);
        }
        let child = |group: &[(&Statement, Vec<usize>)]| {
            let filter: UnionSet =
                group.iter().map(|it| Set::universe(it.0.domain.space().clone())).collect();
            (filter, self.band(group, depth))
        };
        Node::Sequence(groups.into_iter().map(child).collect())
    }

    fn band(&self, placed: &[(&Statement, Vec<usize>)], depth: usize) -> Node {
        let Some(&index) = placed[0].1.get(depth) else { return Node::Leaf };
        let time = |(statement, _): &(&Statement, _)| {
            let dimension = Aff::var(statement.domain.space().clone(), Dim::Out(depth));
            PwAff::from(dimension.scale(self.loops[index].direction))
        };
        let members = vec![Member::new(placed.iter().map(time).collect())];
        Node::Band(Band { members, ..Band::default() }, Box::new(self.sequence(placed, depth + 1)))
    }
}

fn array_of(access: &DraftAccess, shapes: &[Shaped]) -> usize {
    let is_it = |shape: &Shaped| shape.key == access.reference.array;
    shapes.iter().position(is_it).expect("each reference has its array")
}
