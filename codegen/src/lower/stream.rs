//! Innermost vector loops that stream along rows: aligned stores, and neighbours from registers.
//!
//! A wide vector that is not aligned lies in two cache lines and costs two accesses. So a loop
//! first runs up to where its store is aligned. A row that it reads at several offsets is then
//! loaded once, a vector ahead, and each neighbour is a shuffle of two consecutive vectors.

use alloc::vec::Vec;

use motzkin_ir::{Binary, Block, Expr, Scalar, Stmt, Type, VarId};
use motzkin_scop::{ArrayId, Storage};

use super::{
    Lowered, Lowering,
    call::{Home, Instance, element_address},
    called_statement,
    lanes::window,
    linear::Linear,
    lockstep::Strand,
    vector::{Site, Spread},
};
use crate::ast;

/// Narrower vectors seldom cross a cache line, and their processors shuffle slowly.
const LEAST_SHUFFLED_BYTES: u32 = 64;

/// What a streaming loop keeps in registers from one iteration to the next.
#[derive(Default)]
pub(super) struct Stream {
    /// The array that each statement of the body writes.
    targets: Vec<ArrayId>,
    /// Runs before the loop, with the counter at its first value.
    pub prelude: Block,
    /// Ends each iteration.
    pub latch: Block,
}

/// The accesses of one statement, in any strands, to one row.
struct Row {
    array: ArrayId,
    /// The subscripts of the first of them.
    subscripts: Vec<Linear>,
    readers: Vec<Reader>,
}

/// One access of one strand, by their positions.
#[derive(Clone, Copy)]
struct Reader {
    strand: usize,
    position: usize,
    /// Its distance from the first reader along the row.
    offset: i64,
}

impl<'a> Lowering<'a> {
    /// The statements of a loop body that holds nothing else, if they all have a vector form.
    pub(super) fn straight_line<'n>(&self, body: &'n ast::Node) -> Option<Vec<Instance<'n>>>
    where
        'a: 'n,
    {
        match body {
            ast::Node::Call(call) => {
                let statement = called_statement(call, self.scop).ok()?;
                self.scop.lanewise(statement).map(|_| alloc::vec![Instance { call, statement }])
            }
            ast::Node::Block(_) | ast::Node::Mark { .. } => {
                let parts: Option<Vec<_>> =
                    body.children().into_iter().map(|it| self.straight_line(it)).collect();
                parts.map(|parts| parts.concat())
            }
            _ => None,
        }
    }

    /// The number of iterations from that of `strand` to the next one whose last store is aligned,
    /// if that goes along a row of an array that is not laid out for this loop.
    pub(super) fn misalignment(
        &self,
        body: &[Instance<'_>],
        strand: &Strand,
        lanes: u32,
    ) -> Option<Linear> {
        let instance = *body.last().filter(|instance| instance.statement.origin.is_some())?;
        let position = instance.statement.assignment()?.target;
        let array = &self.scop.arrays[instance.statement.accesses[position].array];
        let site = Site { instance, position, strand, lanes };
        let Ok(Home::Memory { base, strides }) = &site.home(self) else { return None };
        if matches!(array.storage, Storage::Temporary { private_to: Some(_), .. })
            // The loop may be empty, and its row not in the table.
            || array.storage.has_table()
            || site.spread(strides, array.element) != Spread::Consecutive
        {
            return None;
        }
        let unsigned = |value: u32| Expr::int(value.into()).cast(Scalar::U64);
        let address = site.address(base, strides, &0.into()).ok()?.cast(Scalar::U64);
        let gap = unsigned(0)
            .binary(Binary::Sub, address)
            .binary(Binary::Div, unsigned(array.element.bytes()));
        Some(Linear::atom(gap.binary(Binary::Rem, unsigned(lanes)).cast(Scalar::I64)))
    }

    /// The values of the reads that have neighbours, as (strand, access, value). `target` is the
    /// position of the access that the statement writes.
    ///
    /// The loop is parallel, so an element that several of its iterations read is written by none.
    /// It must stop a vector short of its end, so that the vector ahead exists.
    pub(super) fn load_neighbours(
        &mut self,
        instance: Instance<'_>,
        target: usize,
        strands: &[Strand],
        lanes: u32,
        out: &mut Block,
    ) -> Lowered<Vec<(usize, usize, Expr)>> {
        let mut values = Vec::new();
        let Some(mut stream) = self.stream.take() else { return Ok(values) };
        for row in self.rows(instance, strands, lanes)? {
            let offsets = || row.readers.iter().map(|reader| reader.offset);
            let (least, most) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
            let n_writers = stream.targets.iter().filter(|&&array| array == row.array).count();
            let ty = Type { scalar: self.scop.arrays[row.array].element, lanes };
            if least == most
                || most - least >= lanes.into()
                || n_writers > usize::from(instance.statement.accesses[target].array == row.array)
                || ty.scalar.bytes() * lanes < LEAST_SHUFFLED_BYTES
            {
                continue;
            }
            // The vectors are in step with the store, and so aligned if the arrays are alike.
            let Reader { strand, position, .. } = row.readers[0];
            let stored = instance.linear_subscripts(target, &strands[strand]).unwrap_or_default();
            let in_step =
                stored.last().zip(row.subscripts.last()).and_then(|(a, b)| a.distance_from(b));
            let centre = in_step.unwrap_or(least).clamp(least, most);

            let site = Site { instance, position, strand: &strands[strand], lanes };
            let Home::Memory { base, strides } = site.home(self)? else { continue };
            let load = |offset: i64| {
                let lane_zero = row.subscripts.iter().map(|it| it.at_lane(&offset.into()).to_ir());
                element_address(&base, &strides, lane_zero).load(ty)
            };
            let edge = self.hold("edge", load(least), &mut stream.prelude);
            // Rotated, it ends in the elements just before the centre.
            let before = window(edge.clone(), edge, centre - least);
            let before = self.define("before", before, &mut stream.prelude);
            let here = self.define("here", load(centre), &mut stream.prelude);
            let after = self.define("after", load(centre + i64::from(lanes)), out);
            let value = |var: VarId| Expr::var(var, ty);
            stream.latch.extend([Stmt::set(before, value(here)), Stmt::set(here, value(after))]);
            for Reader { strand, position, offset } in row.readers {
                let shuffled = match offset - centre {
                    0 => value(here),
                    shift if shift < 0 => {
                        window(value(before), value(here), i64::from(lanes) + shift)
                    }
                    shift => window(value(here), value(after), shift),
                };
                values.push((strand, position, shuffled));
            }
        }
        self.stream = Some(stream);
        Ok(values)
    }

    fn rows(&self, instance: Instance<'_>, strands: &[Strand], lanes: u32) -> Lowered<Vec<Row>> {
        let mut rows: Vec<Row> = Vec::new();
        for (i, strand) in strands.iter().enumerate() {
            for (position, access) in
                instance.statement.accesses.iter().enumerate().filter(|it| it.1.is_read())
            {
                let site = Site { instance, position, strand, lanes };
                let Home::Memory { strides, .. } = site.home(self)? else { continue };
                if site.spread(&strides, site.element(self)) != Spread::Consecutive {
                    continue;
                }
                let subscripts = instance.linear_subscripts(position, strand)?;
                let offset_in = |row: &Row| {
                    let moves_last = row.array == access.array && subscripts.last()?.lane() == 1;
                    Linear::distance_along_row(&subscripts, &row.subscripts).filter(|_| moves_last)
                };
                let reader = |offset| Reader { strand: i, position, offset };
                match rows.iter_mut().find_map(|row| Some((offset_in(row)?, row))) {
                    Some((offset, row)) => row.readers.push(reader(offset)),
                    None => {
                        let readers = alloc::vec![reader(0)];
                        rows.push(Row { array: access.array, subscripts, readers });
                    }
                }
            }
        }
        Ok(rows)
    }
}

impl Stream {
    pub(super) fn of(body: &[Instance<'_>]) -> Self {
        let writes =
            body.iter().flat_map(|it| &it.statement.accesses).filter(|access| access.is_write());
        Self { targets: writes.map(|access| access.array).collect(), ..Self::default() }
    }
}
