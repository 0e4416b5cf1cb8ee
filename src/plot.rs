//! Pictures of iteration spaces, as SVG.
//!
//! A panel shows a window on two loops. Each dot is a statement instance, coloured by when it runs;
//! arrows are dependences, and shaded patches are tiles. Further loops are projected away: a dot
//! then stands for all instances at its place, and has the time of the first.
//!
//! ```
//! use motzkin::plot::{Subject, View, svg};
//!
//! let text = "[n] -> { S[t, i] -> S[t + 1, i - 1] : 0 <= t < n and 0 < i < n }";
//! let panels = Subject::from_notation(text)?.panels(&View::default())?;
//! assert_eq!(panels.len(), 2, "before and after");
//! assert!(svg(&[("A stencil", &panels)]).starts_with("<svg"));
//! # Ok::<(), motzkin::schedule::scheduler::ScheduleError>(())
//! ```

mod notation;
mod order;
mod render;
mod window;

use std::collections::BTreeMap;

use motzkin_deps::{DependenceKind, Dependences};
use motzkin_presburger::{Budget, Int, Map, Name, Result, Set, Tuple};
use motzkin_schedule::{Optimised, Step};
use motzkin_scop::{Schedule, Scop, tree::Timeline};

pub use render::svg;
use window::{Axis, Cell, Window};

/// The most statements in a picture. Those in the fewest loops are left out first.
const MAX_STATEMENTS: usize = 6;
/// The most arrows in a picture. Flow dependences come first.
const MAX_ARROWS: usize = 1500;
/// The steps that the dependences may take, and then the panels: a few seconds.
const STEPS: u64 = 20_000_000;

/// Statement instances with their dependences, in one order or two.
#[derive(Clone, Debug)]
pub struct Subject {
    /// In source order.
    statements: Vec<Statement>,
    /// How many there are, with those that are not drawn.
    n_statements: usize,
    context: Set,
    dependences: Vec<(DependenceKind, Map)>,
    before: Schedule,
    after: Option<Schedule>,
    /// Whether `after` has private temporaries, and so is free of some anti and output dependences.
    is_expanded: bool,
}

#[derive(Clone, Debug)]
struct Statement {
    domain: Set,
    /// The name of each dimension.
    counters: Vec<String>,
    /// The tuples of its instances in the second order.
    successors: Vec<Tuple>,
}

/// What part of a [`Subject`] to show.
#[derive(Clone, Debug)]
pub struct View {
    /// Values of parameters, by name. The others get values that fill the picture.
    pub values: Vec<(String, i64)>,
    /// The loops that run down and across, by their names in [`Subject::loops`]. By default, or
    /// if these are not two of them, two that have dependences to show.
    pub axes: Option<[String; 2]>,
    /// The most iterations to show of each loop, up to [`View::MAX_SIZE`].
    pub size: u32,
}

impl View {
    /// The limit on [`View::size`].
    pub const MAX_SIZE: u32 = 64;
}

impl Default for View {
    fn default() -> Self {
        Self { values: Vec::new(), axes: None, size: 10 }
    }
}

/// One picture, ready for [`svg`].
#[derive(Clone, Debug)]
pub struct Panel {
    title: &'static str,
    /// Down and across.
    axes: [Axis; 2],
    /// The statements, as they are called in the legend.
    labels: Vec<String>,
    dots: Vec<Dot>,
    /// Between positions in `dots`.
    arrows: BTreeMap<(usize, usize), DependenceKind>,
    /// Positions in `dots`, in the order in which the tiles run.
    tiles: Vec<Vec<usize>>,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
struct Dot {
    /// A position in `labels`.
    statement: usize,
    cell: Cell,
    instance: Vec<Int>,
    /// How many dots run earlier.
    rank: usize,
}

impl Panel {
    /// The names of the loops that run down and across; empty where there is none.
    pub fn axes(&self) -> [&str; 2] {
        [&self.axes[0].name, &self.axes[1].name]
    }
}

impl Subject {
    /// A nest in its source's order, and in that of its plan if it has one. Fails if its dependences
    /// are too hard to find.
    pub fn of_nest(scop: &Scop, plan: Option<&Optimised>) -> Result<Self> {
        let dependences = Dependences::of(scop, &Budget::steps(STEPS))?;
        let statements = scop.statements.iter_enumerated().map(|(id, statement)| {
            let heirs = plan.iter().flat_map(|plan| &plan.scop.statements);
            let heirs = heirs.filter(|heir| heir.origin == Some(id));
            let name = |&counter: &_| scop.variables[counter].name.clone();
            Statement {
                domain: statement.domain.clone(),
                counters: statement.counters.iter().map(name).collect(),
                successors: heirs.filter_map(|heir| heir.domain.tuple().cloned()).collect(),
            }
        });
        Ok(Self {
            statements: deepest(statements.collect()),
            n_statements: scop.statements.len(),
            context: plan.map_or(scop, |plan| &plan.scop).context.clone(),
            dependences: dependences.list.iter().map(|it| (it.kind, it.relation.clone())).collect(),
            before: scop.schedule.clone(),
            after: plan.map(|plan| plan.scop.schedule.clone()),
            is_expanded: plan.is_some_and(|plan| plan.steps.contains(&Step::Expansion)),
        })
    }

    /// The counters of the loops around the deepest statement, outermost first.
    pub fn loops(&self) -> &[String] {
        self.main().map_or(&[], |main| &self.statements[main].counters)
    }

    /// The parameters to which a [`View`] may give values.
    pub fn parameters(&self) -> &[Name] {
        self.context.space().param_names()
    }

    /// The pairs of instances that must keep their order.
    pub fn dependences(&self) -> &[(DependenceKind, Map)] {
        &self.dependences
    }

    /// The first order.
    pub fn before(&self) -> &Schedule {
        &self.before
    }

    /// The second order, if there is one.
    pub fn after(&self) -> Option<&Schedule> {
        self.after.as_ref()
    }

    /// What is known of the parameters.
    pub fn context(&self) -> &Set {
        &self.context
    }

    /// One panel for each order. Fails if the sets are too hard to enumerate.
    pub fn panels(&self, view: &View) -> Result<Vec<Panel>> {
        let budget = &Budget::steps(STEPS);
        let window = Window::new(self, view, budget)?;
        let dots = window.dots(budget)?;
        let mut notes = window.notes(self);
        let arrows = window.arrows(self, &dots, budget)?;
        if arrows.len() == MAX_ARROWS {
            notes.push(format!("Only the first {MAX_ARROWS} arrows are drawn."));
        }
        let labels = self.statements.iter().map(Statement::label).collect();
        let axes = window.axes.clone();
        let plain = Panel { title: "", axes, labels, dots, arrows, tiles: Vec::new(), notes };

        let own: Vec<Vec<Tuple>> = self.statements.iter().map(Statement::tuples).collect();
        let timeline = Timeline::of_tree(&self.before, budget)?;
        let before = order::arrange(plain.clone(), &timeline, &own, &window.values, budget)?;
        let Some(after) = &self.after else { return Ok(vec![before]) };

        let heirs: Vec<Vec<Tuple>> =
            self.statements.iter().map(|it| it.successors.clone()).collect();
        let timeline = Timeline::of_tree(after, budget)?;
        let mut after = order::arrange(plain, &timeline, &heirs, &window.values, budget)?;
        if self.is_expanded && after.arrows.values().any(|&kind| kind != DependenceKind::Raw) {
            after.arrows.retain(|_, kind| *kind == DependenceKind::Raw);
            after.notes.push("Temporaries are private, so only flow is drawn.".into());
        }
        Ok(vec![Panel { title: "Before", ..before }, Panel { title: "After", ..after }])
    }

    /// The position of the first of the deepest statements.
    fn main(&self) -> Option<usize> {
        let depth = self.statements.iter().map(|it| it.counters.len()).max()?;
        self.statements.iter().position(|it| it.counters.len() == depth)
    }
}

impl Statement {
    fn tuples(&self) -> Vec<Tuple> {
        self.domain.tuple().cloned().into_iter().collect()
    }

    fn label(&self) -> String {
        let name = self.domain.tuple().and_then(Tuple::name).map_or("", |name| name);
        format!("{name}[{}]", self.counters.join(", "))
    }
}

/// The statements to draw, in their order.
fn deepest(statements: Vec<Statement>) -> Vec<Statement> {
    let mut kept: Vec<Statement> = Vec::new();
    for statement in statements {
        kept.push(statement);
        if kept.len() > MAX_STATEMENTS {
            let shallowest = (0..kept.len()).rev().min_by_key(|&at| kept[at].counters.len());
            kept.remove(shallowest.unwrap_or_default());
        }
    }
    kept
}
