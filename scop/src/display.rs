//! Models and regions as text for people.

use alloc::{string::ToString, vec::Vec};
use core::fmt::{self, Display, Formatter};

use motzkin_ir::{ExprKind, Printer, VarId};

use crate::{AccessKind, Array, Index, MAX_PARAMETER, Region, Scop, Statement, Step, Storage};

/// The items with commas between them.
fn list<T: Display>(items: impl IntoIterator<Item = T>) -> impl Display {
    let items: Vec<T> = items.into_iter().collect();
    fmt::from_fn(move |f| {
        let separators = core::iter::once("").chain(core::iter::repeat(", "));
        separators.zip(&items).try_for_each(|(separator, item)| write!(f, "{separator}{item}"))
    })
}

impl Display for Scop {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "context {}", self.context)?;
        self.arrays.iter().try_for_each(|array| self.write_array(array, f))?;
        self.statements.iter().try_for_each(|statement| self.write_statement(statement, f))?;
        writeln!(f, "schedule")?;
        self.schedule.to_string().lines().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

impl Scop {
    fn write_array(&self, array: &Array, f: &mut Formatter) -> fmt::Result {
        let printer = Printer(&self.variables);
        write!(f, "array {}: {}", array.name, array.element)?;
        match &array.storage {
            Storage::Memory { base, strides } if array.storage.has_table() => {
                let (offset, table) = (printer.expr(base), printer.expr(&strides[0]));
                let strides = list(strides[1..].iter().map(|stride| printer.expr(stride)));
                writeln!(f, " at {offset} in the rows of {table}, with strides [{strides}]")
            }
            Storage::Memory { base, strides } => {
                let strides = list(strides.iter().map(|stride| printer.expr(stride)));
                writeln!(f, " at {} with strides [{strides}]", printer.expr(base))
            }
            Storage::Register { live_out: true, .. } => writeln!(f, " register, read afterwards"),
            Storage::Register { live_out: false, .. } => writeln!(f, " register"),
            Storage::Temporary { extents, private_to } => {
                write!(f, " temporary with extents [{}]", list(extents))?;
                private_to.iter().try_for_each(|label| write!(f, ", private to {label}"))?;
                writeln!(f)
            }
        }
    }

    fn write_statement(&self, statement: &Statement, f: &mut Formatter) -> fmt::Result {
        let printer = Printer(&self.variables);
        let name = |var: &VarId| &self.variables[*var].name;
        let counters = list(statement.counters.iter().map(name));
        writeln!(f, "statement {}[{counters}]", statement.name)?;
        writeln!(f, "  domain {}", statement.domain)?;
        for access in &statement.accesses {
            let kind = match access.kind {
                AccessKind::Read => "read",
                AccessKind::MayRead => "may read",
                AccessKind::MustWrite => "write",
                AccessKind::MayWrite => "may write",
            };
            write!(f, "  {kind} {}", name(&access.handle))?;
            // The domain is stated above. If it cannot be taken out, it is only repeated.
            let relation = self.relation(statement, access).map_err(|_| fmt::Error)?;
            let brief = relation.gist_domain(&statement.domain, None);
            write!(f, " {}", brief.unwrap_or(relation).drop_unused_params())?;
            for (position, index) in access.subscripts.iter().enumerate() {
                if let Index::Dynamic(value) = index {
                    write!(f, ", subscript {position} is {}", printer.expr(value))?;
                }
            }
            writeln!(f)?;
        }
        printer.block(&statement.body, 2).fmt(f)
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let printer = Printer(&self.scop.variables);
        let name = |var: &VarId| &self.scop.variables[*var].name;
        writeln!(f, "{}check", self.scop)?;
        for step in &self.assumptions.steps {
            match step {
                Step::Read { register, value, when: None } => {
                    // Copying a variable under its own name is not worth a line.
                    let mut source = value;
                    if let ExprKind::Cast(operand) = &value.kind {
                        source = operand;
                    }
                    if source.as_var().is_none_or(|var| name(&var) != name(register)) {
                        writeln!(f, "  {} = {}", name(register), printer.expr(value))?;
                    }
                }
                Step::Read { register, value, when: Some(when) } => {
                    writeln!(f, "  {} = {} if {when}", name(register), printer.expr(value))?;
                }
                Step::Compute(register, value) => {
                    writeln!(f, "  {} = {}", name(register), printer.expr(value))?;
                }
                Step::Apply(register, function) => {
                    writeln!(f, "  {} = {function}", name(register))?
                }
                Step::Decide(register, set) => writeln!(f, "  {} = {set}", name(register))?,
                Step::Limit(register, least) => {
                    writeln!(f, "  assume {least} <= {} <= {MAX_PARAMETER}", name(register))?;
                }
                Step::Within(set) => writeln!(f, "  assume {}", set.drop_unused_params())?,
                Step::Outside(set) => writeln!(f, "  assume not {}", set.drop_unused_params())?,
                Step::Require(condition) => writeln!(f, "  assume {}", printer.expr(condition))?,
                Step::Inspect { passes, loops, .. } => {
                    write!(f, "  assume {} after\n{}", name(passes), printer.block(loops, 4))?;
                }
                Step::Distinct(it) => writeln!(f, "  assume the rows of {} apart", it.name)?,
                Step::Apart(a, b) => writeln!(f, "  assume {} apart from {}", a.name, b.name)?,
            }
        }
        if !self.epilogue.is_empty() {
            write!(f, "epilogue\n{}", printer.block(&self.epilogue, 2))?;
        }
        Ok(())
    }
}
