//! Storage for temporary arrays: registers for scalars, and the heap for the rest.
//!
//! All buffers are allocated once, before the first store, so that the original loops can still
//! run if that fails. A private array has one slice for each thread.

use alloc::{boxed::Box, vec, vec::Vec};

use motzkin_ir::{
    Address, Binary, Block, Buffer, Expr, ExprKind, Scalar, StmtKind, Subscript, Type, VarId,
    Variable,
};
use motzkin_presburger::PwAff;
use motzkin_scop::{Array, ArrayId, Storage, tree::Annotation};

use super::{
    CACHE_LINE, Failure, Lowered, Lowering, both, guarded, in_step,
    lanes::zero,
    linear::Linear,
    lockstep::{Lockstep, Private},
    regroup::SLOT_BYTES,
};
use crate::{Result, ast};

/// No buffer is larger, so that rounding its size up cannot overflow.
const MOST_BYTES: i64 = 1 << 60;

/// The storage of the temporaries that are not private scalars.
#[derive(Default)]
pub(super) struct Buffers {
    layouts: Vec<(ArrayId, Layout)>,
    /// The address of the threads' parts of accumulators, and the number of threads.
    slots: Option<(Expr, Expr)>,
}

pub(super) struct Layout {
    /// The register of a scalar, or the address of an array.
    pub var: VarId,
    /// In bytes, for each subscript.
    pub strides: Vec<Expr>,
    /// The distance between the slices of two threads.
    bytes: Expr,
}

impl Buffers {
    pub(super) fn layout(&self, array: ArrayId) -> Option<&Layout> {
        self.layouts.iter().find(|(own, _)| *own == array).map(|(_, layout)| layout)
    }

    pub(super) fn slots(&self) -> Option<(Expr, Expr)> {
        self.slots.clone()
    }
}

impl Lowering<'_> {
    /// The code of `tree` and then `finish`, with all temporaries in place.
    pub(super) fn with_buffers(&mut self, tree: &ast::Node, finish: Block) -> Result<Block> {
        let (mut head, mut fits) = (Block::new(), Expr::truth(true));
        let has_loop = |annotation| {
            tree.any(&|node| matches!(node, ast::Node::For(it) if it.annotation == annotation))
        };
        let reduces = has_loop(Annotation::ReducingParallel);
        let n_threads = (reduces || has_loop(Annotation::Parallel))
            .then(|| self.query(StmtKind::CountThreads, &mut head));
        let mut heap = Vec::new();
        if let Some(n_threads) = n_threads.clone().filter(|_| reduces) {
            heap.push(self.place_slots(n_threads, &mut fits, &mut head));
        }
        for array in self.scop.arrays.indices() {
            heap.extend(self.place_array(array, n_threads.as_ref(), &mut fits, &mut head)?);
        }

        let mut body = Block::new();
        in_step(self.node(tree, &Lockstep::alone(self.scop), &mut body))?;
        body.extend(finish);
        if !heap.is_empty() {
            body = vec![StmtKind::Scratch(heap, body).into()];
        }
        head.extend(guarded(fits, body));
        Ok(head)
    }

    /// The buffer in which each thread has a slot for each scalar that it may accumulate.
    fn place_slots(&mut self, n_threads: Expr, fits: &mut Expr, out: &mut Block) -> Buffer {
        let pointer = self.variables.push(Variable::register("parts", Scalar::Pointer));
        let n_scalars = self.scop.arrays.iter().filter(|array| array.n_dims == 0).count();
        let each = Expr::int(SLOT_BYTES * n_scalars as i64);
        let bytes = self.product(each, n_threads.clone(), fits, out);
        self.buffers.slots = Some((Expr::var(pointer, Scalar::Pointer), n_threads));
        Buffer { pointer, bytes }
    }

    /// Gives a layout to the array if it is a temporary in use, and returns its buffer if it needs one.
    fn place_array(
        &mut self,
        id: ArrayId,
        n_threads: Option<&Expr>,
        fits: &mut Expr,
        out: &mut Block,
    ) -> Result<Option<Buffer>> {
        let array = &self.scop.arrays[id];
        let Storage::Temporary { extents, private_to } = &array.storage else { return Ok(None) };
        let mut accesses = self.scop.statements.iter().flat_map(|it| &it.accesses);
        let is_private_scalar = extents.is_empty() && private_to.is_some();
        if is_private_scalar || !accesses.any(|access| access.array == id) {
            return Ok(None);
        }
        if extents.is_empty() {
            let var = self.define(&array.name, zero(array.element.into()), out);
            let layout = Layout { var, strides: Vec::new(), bytes: Expr::int(0) };
            self.buffers.layouts.push((id, layout));
            return Ok(None);
        }
        let pointer = self.variables.push(Variable::register(&*array.name, Scalar::Pointer));
        let layout = self.lay_out(pointer, array.element, extents, fits, out)?;
        let mut bytes = layout.bytes.clone();
        if let Some(n_threads) = n_threads.filter(|_| private_to.is_some()) {
            bytes = self.product(bytes, n_threads.clone(), fits, out);
        }
        self.buffers.layouts.push((id, layout));
        Ok(Some(Buffer { pointer, bytes }))
    }

    fn lay_out(
        &mut self,
        var: VarId,
        element: Scalar,
        extents: &[PwAff],
        fits: &mut Expr,
        out: &mut Block,
    ) -> Result<Layout> {
        let mut strides = Vec::new();
        let mut bytes = Expr::int(element.bytes().into());
        for extent in extents.iter().rev() {
            strides.insert(0, bytes.clone());
            let extent = Linear::atom(self.of_parameters(extent)?);
            let extent = Linear::extreme(Binary::Max, [extent, 1.into()]).to_ir();
            let extent = self.hold("extent", extent, out);
            bytes = self.product(bytes, extent, fits, out);
        }
        let lines = Linear::atom(bytes).offset(CACHE_LINE - 1).floor_div(CACHE_LINE);
        let bytes = self.hold("bytes", lines.times(CACHE_LINE).to_ir(), out);
        Ok(Layout { var, strides, bytes })
    }

    /// The product of two positive values. If it is too large, `fits` becomes false.
    fn product(&mut self, a: Expr, b: Expr, fits: &mut Expr, out: &mut Block) -> Expr {
        let known = a.as_int().zip(b.as_int()).and_then(|(a, b)| i64::try_from(a * b).ok());
        if let Some(product) = known.filter(|product| *product <= MOST_BYTES) {
            return Expr::int(product);
        }
        let overflows = ExprKind::Overflows(Binary::Mul, Box::new(a.clone()), Box::new(b.clone()));
        let exact = Expr::new(overflows, Scalar::Bool).negated();
        let product = a.binary(Binary::Mul, b);
        let small =
            Linear::from(MOST_BYTES).minus(&Linear::atom(product.clone())).is_non_negative();
        let valid = both(fits.clone(), exact.and(small));
        *fits = self.hold("fits", valid, out);
        self.hold("bytes", fits.clone().select(product, Expr::int(1)), out)
    }

    pub(super) fn query(&mut self, question: fn(VarId) -> StmtKind, out: &mut Block) -> Expr {
        let var = self.variables.push(Variable::register("thread", Scalar::I64));
        out.extend([StmtKind::Declare(var).into(), question(var).into()]);
        Expr::var(var, Scalar::I64)
    }

    /// Whether `body` has the mark of a private array that is no scalar. On one thread all visits to
    /// the mark use the same buffer, so iterations that the model keeps apart touch the same memory.
    pub(super) fn reuses_buffer(&self, body: &ast::Node) -> bool {
        let has_buffer = |label: &str| {
            self.scop.arrays.iter().any(|array| array.n_dims > 0 && is_private_to(array, label))
        };
        body.any(&|node| matches!(node, ast::Node::Mark { label, .. } if has_buffer(label)))
    }

    /// The team below a mark, where each strand has its own version of the mark's arrays.
    pub(super) fn enter_mark(
        &mut self,
        label: &str,
        team: &Lockstep,
        out: &mut Block,
    ) -> Lowered<Lockstep> {
        let mut inner = team.clone();
        for (id, array) in self.scop.arrays.iter_enumerated() {
            if !is_private_to(array, label) {
                continue;
            }
            let value = match self.buffers.layout(id) {
                _ if array.n_dims == 0 => zero(Type { scalar: array.element, lanes: team.lanes }),
                Some(_) if !team.is_alone() => return Err(Failure::Irregular),
                Some(layout) if self.in_parallel_loop => {
                    let (base, stride) =
                        (Expr::var(layout.var, Scalar::Pointer), layout.bytes.clone());
                    let index = self.query(StmtKind::ThreadNumber, out);
                    address(base, vec![Subscript { index, stride }])
                }
                _ => continue,
            };
            for strand in &mut inner.strands {
                let var = self.define(&array.name, value.clone(), out);
                strand.privates.push(Private { array: id, var, mask: strand.mask.clone() });
            }
        }
        Ok(inner)
    }
}

fn is_private_to(array: &Array, label: &str) -> bool {
    matches!(&array.storage, Storage::Temporary { private_to: Some(own), .. } if own == label)
}

pub(super) fn address(base: Expr, subscripts: Vec<Subscript>) -> Expr {
    if subscripts.is_empty() {
        return base;
    }
    Expr::new(ExprKind::Address(Box::new(Address { base, subscripts, offset: 0 })), Scalar::Pointer)
}
