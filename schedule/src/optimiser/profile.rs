//! What the cost model needs to know of a statement, whatever its loops.

mod work;

use alloc::{vec, vec::Vec};

use motzkin_ir::{Expr, VarId};
use motzkin_presburger::{Aff, Dim, Int, PwAff, Set};
use motzkin_scop::{Access, ArrayId, Index, Scop, Statement, StatementId, Storage};

use self::work::Work;
use crate::scheduler::Row;

/// The side assumed for the filter of a convolution in one dimension, and in several.
const LINEAR_FILTER: f64 = 64.0;
const SQUARE_FILTER: f64 = 5.0;
/// A slope for subscripts that jump about.
const ERRATIC: f64 = 97.0;

pub(super) struct Profile {
    /// One for each access.
    pub touches: Vec<Touch>,
    /// Cycles of arithmetic in an instance, if nothing waits.
    pub throughput: f64,
    /// The part of those that goes to products and comparisons of 64-bit integers.
    pub long_integers: f64,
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
    /// The same for the subscript before it.
    pub row_pitch: Option<f64>,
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
        let fed_back = fed_back(statement, scop);
        let Work { throughput, long_integers, latency, widest, straight, .. } =
            Work::of(&statement.body, &fed_back);
        let is_float = |touch: &Touch| scop.arrays[touch.array].element.is_float();
        let dims = 0..statement.domain.n_dims();
        let n_filters = dims.clone().filter(|&dim| walks_filter(&touches, dim)).count();
        let side = if n_filters > 1 { SQUARE_FILTER } else { LINEAR_FILTER };
        let trips = |dim| if walks_filter(&touches, dim) { side } else { nominal_trips };
        Self {
            throughput,
            long_integers,
            latency,
            widest: touches.iter().map(|touch| touch.bytes).fold(widest, u32::max),
            lanewise: scop.lanewise(statement).is_some(),
            straight,
            integral: !touches.iter().any(|touch| touch.writes && is_float(touch)),
            nominal_trips: dims.map(trips).collect(),
            touches,
        }
    }

    /// The writes to arrays whose layout is not ours to choose.
    pub(super) fn fixed_writes(&self) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|touch| touch.writes && !touch.placeable)
    }
}

/// The handles of the statement's accesses to arrays that it writes, and to memory that a statement
/// of its depth writes.
fn fed_back(statement: &Statement, scop: &Scop) -> Vec<VarId> {
    let peers = scop.statements.iter().filter(|it| it.domain.n_dims() == statement.domain.n_dims());
    let in_memory = |it: &&Access| matches!(scop.arrays[it.array].storage, Storage::Memory { .. });
    let nearby = peers.flat_map(|it| &it.accesses).filter(in_memory).chain(&statement.accesses);
    let written: Vec<ArrayId> = nearby.filter(|it| it.is_write()).map(|it| it.array).collect();
    statement.accesses.iter().filter(|it| written.contains(&it.array)).map(|it| it.handle).collect()
}

/// Whether the counter walks the filter of a convolution: it is added to an outer one in some
/// subscript, stands alone in another, and moves nothing that is written.
fn walks_filter(touches: &[Touch], dim: usize) -> bool {
    let slides = |slopes: &Vec<f64>| slopes[..dim].iter().any(|&it| it != 0.0);
    let moved = || touches.iter().flat_map(|it| &it.slopes).filter(|slopes| slopes[dim] != 0.0);
    let mut written = touches.iter().filter(|it| it.writes).flat_map(|it| &it.slopes);
    moved().any(slides) && !moved().all(slides) && written.all(|slopes| slopes[dim] == 0.0)
}

impl Touch {
    /// Whether the two move through one array alike, at a constant distance from each other.
    pub(super) fn moves_with(&self, other: &Self) -> bool {
        self.array == other.array && self.slopes == other.slopes
    }

    /// Whether a subscript depends on a counter of the row.
    pub(super) fn follows(&self, row: &Row) -> bool {
        let shares =
            |slopes: &Vec<f64>| slopes.iter().zip(&row.dims).any(|(a, b)| *a != 0.0 && *b != 0);
        self.slopes.iter().any(shares)
    }

    fn of(access: &Access, statement: &Statement, scop: &Scop) -> Self {
        let array = &scop.arrays[access.array];
        let bytes = array.element.bytes();
        let (pitch, row_pitch) = match &array.storage {
            Storage::Memory { strides, .. } => {
                let elements = |stride: &Expr| Some(stride.as_int()? as f64 / f64::from(bytes));
                let mut pitches = strides.iter().rev().map(elements);
                (pitches.next().flatten(), pitches.next().flatten())
            }
            _ => (Some(1.0), None),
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
        let users = scop.statements.indices().filter(|id| placeable && uses(id)).collect();
        // Whether an integer has changed tells whether it was stored to, so its copy can wait.
        let may_keep_value = |(position, other): (usize, &Access)| {
            other.is_same_element(access)
                && statement.may_skip_store(position)
                && !(array.element.is_integer() && other.is_certain())
        };
        let mut touch = Self {
            array: access.array,
            writes: access.is_write(),
            bytes,
            placeable,
            users,
            is_pinned: !placeable && statement.accesses.iter().enumerate().any(may_keep_value),
            pitch,
            row_pitch,
            slopes: Vec::new(),
            offsets: Vec::new(),
            uneven: vec![false; statement.domain.n_dims()],
        };
        access.subscripts.iter().for_each(|index| touch.add_subscript(index));
        touch
    }

    fn add_subscript(&mut self, index: &Index) {
        if let Some(row) = Row::of_index(index) {
            self.offsets.push(row.constant as f64);
            self.slopes.push(row.dims.iter().map(|&slope| slope as f64).collect());
            return;
        }
        let function = match index {
            Index::Affine(function) => Some(function),
            Index::Piecewise(function) => usual_piece(function).map(|(_, value)| value),
            Index::Dynamic(_) => None,
        };
        let mut slopes = Vec::new();
        for (dim, uneven) in self.uneven.iter_mut().enumerate() {
            let involves = |it: &Aff| it.involves_dims(Dim::Out(dim), 1);
            *uneven |= match index {
                Index::Affine(own) if own.n_divs() > 0 => own.divs().iter().any(involves),
                _ => function.is_none_or(involves),
            };
            slopes.push(function.map_or(ERRATIC, |function| mean_slope(function, dim)));
        }
        self.offsets.push(0.0);
        self.slopes.push(slopes);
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

/// The piece that follows the most counters forwards, and the fewest parameters.
pub(super) fn usual_piece(function: &PwAff) -> Option<(&Set, &Aff)> {
    function.pieces().max_by_key(|(domain, value)| {
        let space = domain.space();
        let rising = (0..space.n_out()).filter(|&i| value.coefficient(Dim::Out(i)).is_positive());
        let absent = (0..space.n_params()).filter(|&i| value.coefficient(Dim::Param(i)).is_zero());
        (rising.count(), absent.count())
    })
}
