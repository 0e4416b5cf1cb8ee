//! What the cost model needs to know of a statement, whatever its loops.

use alloc::{vec, vec::Vec};

use motzkin_ir::{Binary, Block, Expr, ExprKind, Scalar, StmtKind};
use motzkin_presburger::{Aff, BasicSet, Dim, Int, PwAff, Set};
use motzkin_scop::{
    Access, ArrayId, Index, Scop, Statement, StatementId, Storage, is_one_instruction,
};

use crate::scheduler::Row;

/// Cycles for a call to the maths library.
const CALL_CYCLES: f64 = 20.0;
/// Cycles between two divisions or square roots.
const DIVISION_CYCLES: f64 = 6.0;
/// Cycles between two simple operations.
const SIMPLE_CYCLES: f64 = 0.35;
/// The side assumed for the window of a convolution in one dimension, and in several.
const LINEAR_WINDOW: f64 = 64.0;
const SQUARE_WINDOW: f64 = 5.0;
/// A slope for subscripts that jump about.
const ERRATIC: f64 = 97.0;

/// How far back equal expressions are looked for.
const MOST_REMEMBERED: usize = 64;

pub(super) struct Profile {
    /// One for each access.
    pub touches: Vec<Touch>,
    /// Cycles of arithmetic in an instance, if nothing waits.
    pub throughput: f64,
    /// Cycles from reading a value that an earlier instance may have produced to the result.
    pub latency: f64,
    /// The size of the widest value computed.
    pub widest: u32,
    /// Whether instances can be the lanes of a vector.
    pub lanewise: bool,
    /// Whether a C compiler could vectorise it, with masks if need be.
    pub straight: bool,
    /// Whether it writes an integer, so that a compiler may regroup a sum of it.
    pub integral: bool,
    /// For each dimension, the trip count to assume if it is unknown.
    pub nominal_trips: Vec<f64>,
}

/// An access.
pub(super) struct Touch {
    pub array: ArrayId,
    pub writes: bool,
    pub bytes: u32,
    /// Whether the array is a scalar or a temporary, whose place and layout are ours to choose.
    pub placeable: bool,
    /// The statements that use the array, if it is placeable.
    pub users: Vec<StatementId>,
    /// Whether its element cannot move to a register or a buffer, since that would add stores.
    pub is_pinned: bool,
    /// How many elements apart neighbours in the last subscript lie, if that is a constant.
    pub pitch: Option<f64>,
    /// For each subscript, its mean increase with each dimension.
    pub slopes: Vec<Vec<f64>>,
    /// For each subscript, its constant term.
    pub offsets: Vec<f64>,
    /// For each dimension, whether a subscript depends on it in a way that is not linear.
    pub uneven: Vec<bool>,
}

impl Profile {
    pub(super) fn of(statement: &Statement, scop: &Scop, nominal_trips: f64) -> Self {
        let touches: Vec<Touch> =
            statement.accesses.iter().map(|access| Touch::of(access, statement, scop)).collect();
        let peers =
            scop.statements.iter().filter(|it| it.domain.n_dims() == statement.domain.n_dims());
        let writes: Vec<&Access> = peers
            .flat_map(|it| &it.accesses)
            .filter(|it| {
                it.is_write() && matches!(scop.arrays[it.array].storage, Storage::Memory { .. })
            })
            .collect();
        let written = |array| {
            touches.iter().any(|touch| touch.writes && touch.array == array)
                || writes.iter().any(|it| it.array == array)
        };
        let fed_back =
            statement.accesses.iter().zip(&touches).filter(|(_, touch)| written(touch.array));
        let fed_back: Vec<_> = fed_back.map(|(access, _)| access.handle).collect();

        let widest = touches.iter().map(|touch| touch.bytes).max().unwrap_or(1);
        let mut work = Work { cycles: 0.0, widest, straight: true, seen: Vec::new() };
        let mut latency = 0.0;
        work.block(&statement.body, &mut |value| {
            let starts =
                |expr: &Expr| matches!(expr.kind, ExprKind::Var(var) if fed_back.contains(&var));
            latency += longest_chain(value, &starts).unwrap_or(0.0);
        });
        let is_float = |touch: &Touch| scop.arrays[touch.array].element.is_float();
        // A counter that is added to an outer one in a subscript walks a window.
        let is_window = |dim: &usize| {
            let dim = *dim;
            let slides =
                |slopes: &Vec<f64>| slopes[dim] != 0.0 && slopes[..dim].iter().any(|&it| it != 0.0);
            let only_read =
                touches.iter().all(|it| !it.writes || it.slopes.iter().all(|it| it[dim] == 0.0));
            let alone = touches
                .iter()
                .flat_map(|it| &it.slopes)
                .any(|slopes| slopes[dim] != 0.0 && !slides(slopes));
            let sliding = touches.iter().flat_map(|touch| &touch.slopes).any(slides);
            sliding && only_read && alone
        };
        let n_windows = (0..statement.domain.n_dims()).filter(is_window).count();
        let window = if n_windows > 1 { SQUARE_WINDOW } else { LINEAR_WINDOW };
        let trips = |dim| if is_window(&dim) { window } else { nominal_trips };
        Self {
            throughput: work.cycles,
            latency,
            widest: work.widest,
            lanewise: scop.lanewise(statement).is_some(),
            straight: work.straight,
            integral: !touches.iter().any(|touch| touch.writes && is_float(touch)),
            nominal_trips: (0..statement.domain.n_dims()).map(trips).collect(),
            touches,
        }
    }
}

impl Touch {
    fn of(access: &Access, statement: &Statement, scop: &Scop) -> Self {
        let array = &scop.arrays[access.array];
        let bytes = array.element.bytes();
        let n_dims = statement.domain.n_dims();
        let pitch = match &array.storage {
            Storage::Memory { strides, .. } => {
                strides.last().and_then(Expr::as_int).map(|it| it as f64 / f64::from(bytes))
            }
            _ => Some(1.0),
        };
        let placeable = match &array.storage {
            Storage::Memory { .. } => false,
            Storage::Register { .. } => true,
            Storage::Temporary { extents, private_to } => {
                extents.is_empty() || private_to.is_some()
            }
        };
        let uses = |id: &StatementId| {
            scop.statements[*id].accesses.iter().any(|it| it.array == access.array)
        };
        let mut touch = Self {
            users: if placeable {
                scop.statements.indices().filter(uses).collect()
            } else {
                Vec::new()
            },
            array: access.array,
            writes: access.is_write(),
            bytes,
            placeable,
            is_pinned: !placeable
                && statement.accesses.iter().enumerate().any(|(i, it)| {
                    it.is_same_element(access)
                        && statement.may_skip_store(i)
                        && !(array.element.is_integer() && it.is_certain())
                }),
            pitch,
            slopes: Vec::new(),
            offsets: Vec::new(),
            uneven: vec![false; n_dims],
        };
        for index in &access.subscripts {
            let function = match index {
                Index::Affine(function) => Some(function),
                Index::Piecewise(function) => usual_piece(function).map(|(_, value)| value),
                Index::Dynamic(_) => None,
            };
            let row = function.and_then(Row::of).filter(|_| matches!(index, Index::Affine(_)));
            for (dim, uneven) in touch.uneven.iter_mut().enumerate() {
                let involves = |it: &Aff| it.involves_dims(Dim::Out(dim), 1);
                *uneven |= match index {
                    Index::Affine(function) if row.is_none() && function.n_divs() > 0 => {
                        function.divs().iter().any(involves)
                    }
                    _ => row.is_none() && function.is_none_or(involves),
                };
            }
            touch.offsets.push(row.as_ref().map_or(0.0, |row| row.constant as f64));
            touch.slopes.push(match (row, function) {
                (Some(row), _) => row.dims.iter().map(|&slope| slope as f64).collect(),
                (None, Some(function)) => {
                    (0..n_dims).map(|dim| mean_slope(function, dim)).collect()
                }
                (None, None) => vec![ERRATIC; n_dims],
            });
        }
        touch
    }
}

/// A trip count at which the model's largest arrays outgrow the caches.
pub(super) fn nominal_trips(scop: &Scop) -> f64 {
    let rank = |statement: &Statement, access: &Access| {
        let touch = Touch::of(access, statement, scop);
        let moves = |slopes: &&Vec<f64>| slopes.iter().any(|&slope| slope != 0.0);
        if touch.placeable { 0 } else { touch.slopes.iter().filter(moves).count() }
    };
    let ranks = scop
        .statements
        .iter()
        .flat_map(|it| it.accesses.iter().map(move |access| rank(it, access)));
    [1e5, 1e5, 1536.0, 256.0].get(ranks.max().unwrap_or(0)).copied().unwrap_or(96.0)
}

/// The slope over a stretch that small periods divide, so that a remainder has none.
fn mean_slope(function: &Aff, dim: usize) -> f64 {
    const STRETCH: i64 = 720_720;
    let space = function.domain_space();
    let mut point = vec![Int::ZERO; space.n_vars()];
    let start = function.eval(&point);
    point[space.n_params() + dim] = STRETCH.into();
    let rise = (function.eval(&point) - start).to_integer().to_i64();
    rise.map_or(ERRATIC, |rise| rise as f64 / STRETCH as f64)
}

/// The functions of a set's dimensions that two of its constraints confine to a constant range.
pub(super) fn windows(domain: &Set) -> Vec<(Row, i64)> {
    let common = |mut kept: Vec<(Row, i64)>, others: Vec<(Row, i64)>| {
        kept.retain(|window| others.contains(window));
        kept
    };
    domain.basic_sets().map(|part| convex_windows(&part)).reduce(common).unwrap_or_default()
}

fn convex_windows(part: &BasicSet) -> Vec<(Row, i64)> {
    let mut found = Vec::new();
    let mut lower: Vec<Row> = Vec::new();
    for constraint in part.constraints() {
        let Some(row) = Row::of_constraint(&constraint) else { continue };
        if row.dims.iter().all(|&coefficient| coefficient == 0) {
            continue;
        }
        let opposite = lower.iter().map(|other| other.plus(&row, 1)).find(Row::is_constant);
        match opposite {
            _ if constraint.is_equality() => found.push((row, 1)),
            Some(sum) => found.push((row, sum.constant + 1)),
            None => lower.push(row),
        }
    }
    found
}

struct Work<'a> {
    /// A compiler computes equal expressions once.
    seen: Vec<&'a Expr>,
    cycles: f64,
    widest: u32,
    straight: bool,
}

impl<'a> Work<'a> {
    fn block(&mut self, block: &'a Block, see: &mut impl FnMut(&Expr)) {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Assign(_, value) => {
                    self.expr(value);
                    see(value);
                }
                StmtKind::If(condition, then, otherwise) => {
                    self.expr(condition);
                    see(condition);
                    self.block(then, see);
                    self.block(otherwise, see);
                }
                StmtKind::Loop(_) => {
                    self.cycles += 10.0 * CALL_CYCLES;
                    self.straight = false;
                }
                _ => {}
            }
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        if self.seen.iter().rev().take(MOST_REMEMBERED).any(|it| *it == expr) {
            return;
        }
        self.seen.push(expr);
        let (cycles, _) = price(expr);
        self.cycles += cycles;
        self.straight &= cycles < CALL_CYCLES;
        // A counter is an `I64` only until it is cast to the source's type.
        if !matches!(expr.kind, ExprKind::Var(_)) || expr.ty.scalar != Scalar::I64 {
            self.widest = self.widest.max(expr.ty.scalar.bytes());
        }
        expr.operands().into_iter().for_each(|operand| self.expr(operand));
    }
}

/// The cycles between two such operations, and from operands to result.
fn price(expr: &Expr) -> (f64, f64) {
    let latency = if expr.ty.scalar.is_float() { 3.0 } else { 1.0 };
    match &expr.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Var(_) => (0.0, 0.0),
        ExprKind::Binary(Binary::Div | Binary::Rem, _, divisor) if divisor.as_int().is_none() => {
            (DIVISION_CYCLES, 2.0 * DIVISION_CYCLES)
        }
        ExprKind::Math(call) if call.name.starts_with("sqrt") => {
            (DIVISION_CYCLES, 3.0 * DIVISION_CYCLES)
        }
        ExprKind::Math(call) if !is_one_instruction(&call.name) => (CALL_CYCLES, 2.0 * CALL_CYCLES),
        _ => (SIMPLE_CYCLES, latency),
    }
}

/// The most cycles from an operand that `starts` accepts to the value of `expr`.
fn longest_chain(expr: &Expr, starts: &impl Fn(&Expr) -> bool) -> Option<f64> {
    if starts(expr) {
        return Some(0.0);
    }
    let chains = expr.operands().into_iter().filter_map(|operand| longest_chain(operand, starts));
    chains.reduce(f64::max).map(|cycles| cycles + price(expr).1)
}

/// The piece that follows the most counters forwards, and the fewest parameters.
pub(super) fn usual_piece(function: &PwAff) -> Option<(&Set, &Aff)> {
    function.pieces().max_by_key(|(domain, value)| {
        let space = domain.space();
        let rising = (0..space.n_out()).filter(|&i| value.coefficient(Dim::Out(i)).is_positive());
        let absent = (0..space.n_params()).filter(|&i| value.coefficient(Dim::Param(i)).is_zero());
        (rising.count(), absent.count())
    })
}
