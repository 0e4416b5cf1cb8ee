//! The effects of statements.

use alloc::{vec, vec::Vec};

use super::{Frame, Interpreter, Problem, Result, UNKNOWN_SIZE, Value, races::Watch};
use crate::{Buffer, Execution, Expr, ExprKind, For, Loop, Place, Stmt, StmtKind, VarId, VarKind};

/// Where control goes after a statement.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Value>),
}

impl Interpreter<'_> {
    fn step(&mut self) -> Result<()> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Problem::TooManySteps)?;
        Ok(())
    }

    pub(super) fn block(&mut self, block: &[Stmt], frame: &mut Frame) -> Result<Flow> {
        let (mut flow, mut n_run) = (Flow::Next, 0);
        while let (Flow::Next, Some(stmt)) = (&flow, block.get(n_run)) {
            self.n_blocks += 1;
            let outcome = self.stmt(stmt, frame);
            self.n_blocks -= 1;
            flow = outcome.map_err(|fault| fault.within(stmt.span))?;
            n_run += 1;
        }
        for stmt in &block[..n_run] {
            if let StmtKind::Declare(var) = stmt.kind {
                if frame.variables[var].kind != VarKind::Register {
                    self.free(var, frame);
                }
                frame.values[var.index()].clear();
            }
        }
        Ok(flow)
    }

    /// Frees the object or buffer whose address a variable holds.
    fn free(&mut self, var: VarId, frame: &Frame) {
        if let [Some(Value::Int(address))] = frame.values[var.index()][..] {
            self.memory.free(address as u64);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, frame: &mut Frame) -> Result<Flow> {
        self.step()?;
        match &stmt.kind {
            StmtKind::Declare(var) => match frame.variables[*var].kind {
                VarKind::Local { bytes } => {
                    let address = self.memory.allocate(bytes.unwrap_or(UNKNOWN_SIZE));
                    frame.set(*var, Value::Int(address.into()));
                }
                _ => frame.values[var.index()].clear(),
            },
            StmtKind::Assign(place, value) => self.assign(place, value, frame)?,
            StmtKind::If(condition, then, otherwise) => {
                let arm = if self.holds(condition, frame)? { then } else { otherwise };
                return self.block(arm, frame);
            }
            StmtKind::Loop(source) => return self.repeat(source, frame),
            StmtKind::For(counted) => return self.count(counted, frame),
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|it| self.scalar(it, frame)).transpose()?;
                return Ok(Flow::Return(value));
            }
            StmtKind::Call { result, function, arguments } => {
                let arguments = arguments.iter().map(|argument| self.scalar(argument, frame));
                let arguments = arguments.collect::<Result<Vec<_>>>()?;
                let value = self.call(*function, &arguments)?;
                if let Some(result) = result {
                    frame.values[result.index()] = vec![value];
                }
            }
            StmtKind::Expect(condition) => {
                if !self.holds(condition, frame)? {
                    return Err(Problem::Panic.into());
                }
            }
            StmtKind::Opaque(opaque) => {
                return Err(Problem::Unsupported(opaque.what.clone()).into());
            }
            StmtKind::Fragment(fragment) => return self.block(&fragment.body, frame),
            StmtKind::Scratch(buffers, body) => self.scratch(buffers, body, frame)?,
            StmtKind::Prefetch(address) => _ = self.scalar(address, frame)?,
            StmtKind::CountThreads(var) => frame.set(*var, Value::Int(self.n_threads.into())),
            StmtKind::ThreadNumber(var) => frame.set(*var, Value::Int(self.thread.into())),
        }
        Ok(Flow::Next)
    }

    fn scratch(&mut self, buffers: &[Buffer], body: &[Stmt], frame: &mut Frame) -> Result<()> {
        let sizes = buffers.iter().map(|buffer| self.integer(&buffer.bytes, frame));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        if sizes.iter().any(|size| !(0..=1 << 62).contains(size)) {
            return Err(Problem::Overflow.into());
        } else if sizes.iter().any(|size| *size > self.max_scratch_bytes.into()) {
            return Ok(());
        }
        for (buffer, size) in buffers.iter().zip(sizes) {
            frame.set(buffer.pointer, self.memory.allocate(size as u64).into());
        }
        self.block(body, frame)?;
        for buffer in buffers {
            self.free(buffer.pointer, frame);
            frame.values[buffer.pointer.index()].clear();
        }
        Ok(())
    }

    fn assign(&mut self, place: &Place, value: &Expr, frame: &mut Frame) -> Result<()> {
        // A mere copy of what is unset is unset too; compilers do not mind it.
        let is_copy =
            matches!(value.kind, ExprKind::Load(_) | ExprKind::Var(_)) && !value.ty.is_vector();
        let lanes = if is_copy {
            vec![self.one_lane(value, frame).map_err(|fault| fault.within(value.span))?]
        } else {
            self.vector(value, frame)?
        };
        let (address, active) = match place {
            Place::Var(var) if frame.variables[*var].ty != value.ty => {
                return Err(Problem::IllTyped.into());
            }
            Place::Var(var) => {
                frame.values[var.index()] = lanes;
                return Ok(());
            }
            Place::Memory(address) | Place::Masked(address, _) => (address, None),
            Place::Lanes(address, active) => (address, Some(active)),
        };
        let mask = match place {
            Place::Masked(_, mask) => Some(self.vector(mask, frame)?),
            _ => None,
        };
        for (lane, address) in self.lane_addresses(address, active, value.ty, frame)? {
            match mask.as_ref().map(|mask| mask[lane]) {
                Some(None) => return Err(Problem::Unset.into()),
                Some(Some(Value::Int(0))) => {}
                _ => self.write(address, value.ty.scalar, lanes[lane])?,
            }
        }
        Ok(())
    }

    fn repeat(&mut self, source: &Loop, frame: &mut Frame) -> Result<Flow> {
        loop {
            self.step()?;
            let mut flow = self.block(&source.head, frame)?;
            if let Flow::Next = flow {
                let goes_on = self.holds(&source.condition, frame)?;
                flow = if goes_on { self.block(&source.body, frame)? } else { Flow::Break };
            }
            if let Flow::Next | Flow::Continue = flow {
                flow = self.block(&source.latch, frame)?;
            }
            match flow {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                Flow::Return(_) => return Ok(flow),
            }
        }
    }

    fn count(&mut self, counted: &For, frame: &mut Frame) -> Result<Flow> {
        let (first, last) =
            (self.integer(&counted.first, frame)?, self.integer(&counted.last, frame)?);
        let step = i128::from(counted.step);
        let n_trips = (last - first).checked_div_euclid(step).ok_or(Problem::IllTyped)? + 1;
        if n_trips > 0 && first + n_trips * step > i64::MAX.into() {
            return Err(Problem::Overflow.into());
        }
        let is_parallel = match &counted.execution {
            Execution::Parallel { worthwhile, .. } => self.holds(worthwhile, frame)?,
            _ => false,
        };
        let outer_thread = self.thread;
        let is_claimed = is_parallel || counted.execution == Execution::Independent;
        let mut watch = is_claimed.then(|| Watch::begin(&mut self.memory));
        for trip in 0..n_trips {
            self.step()?;
            let trip = if is_parallel { n_trips - 1 - trip } else { trip };
            if is_parallel {
                self.thread = (trip % i128::from(self.n_threads.max(1))) as u32;
            }
            if let Some(watch) = &mut watch {
                watch.turn(if is_parallel { self.thread.into() } else { trip }, &self.memory);
            }
            frame.set(counted.counter, Value::Int(first + trip * step));
            let flow = self.block(&counted.body, frame)?;
            self.thread = outer_thread;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        watch.map_or(Ok(()), |watch| watch.end(&mut self.memory))?;
        frame.values[counted.counter.index()].clear();
        Ok(Flow::Next)
    }
}
