//! A small tensor-expression compiler, on sets, maps and schedules alone.
//!
//! ```sh
//! cargo run --example tensor -- 'T[i,j] = A[i,k] * B[k,j]; y[i] = T[i,j] * x[j]'
//! ```
//!
//! An equation sets a tensor to a product of others, summed over the indices that its left side
//! lacks. A subscript on the right may be a sum of indices, as in `y[i] = x[i+k] * w[k]`. The index
//! `i` runs from 0 up to the parameter `n_i`. The output is a C function whose loops are fused, tiled
//! and marked as parallel where the dataflow allows.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use motzkin::codegen::generate;
use motzkin::deps::{AccessInfo, Order, check_schedule};
use motzkin::presburger::{Set, Space, UnionMap};
use motzkin::schedule::scheduler::{ScheduleConstraints, ScheduleOptions};
use motzkin::scop::Schedule;
use motzkin::scop::tree::{Node, Timeline, Transformation};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DEFAULT_PROGRAM: &str = "T[i,j] = A[i,k] * B[k,j]; y[i] = T[i,j] * x[j]";
const TILE_SIZE: u32 = 32;

fn main() -> ExitCode {
    match compile(&std::env::args().nth(1).unwrap_or(DEFAULT_PROGRAM.into())) {
        Ok(code) => {
            print!("{code}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("tensor: {error}");
            ExitCode::FAILURE
        }
    }
}

fn compile(program: &str) -> Result<String> {
    let equations = program.split(';').filter(|text| !text.trim().is_empty());
    let statements: Vec<Statement> =
        equations.map(parse_equation).collect::<Result<Vec<_>>>()?.concat();
    let shapes = shapes(&statements)?;
    let indices: BTreeSet<&String> = statements.iter().flat_map(|it| &it.indices).collect();
    let parameters = join(indices.iter().map(|index| format!("n_{index}")), ", ");

    // The model: the written order, and what each instance touches.
    let relation = |entries: &dyn Fn(usize, &Statement) -> Vec<String>| -> Result<UnionMap> {
        let maps = statements.iter().enumerate().flat_map(|(number, statement)| {
            entries(number, statement)
                .into_iter()
                .map(move |image| statement.map_to(number, &image))
        });
        Ok(format!("[{parameters}] -> {{ {} }}", join(maps, "; ")).parse()?)
    };
    let depth = statements.iter().map(|it| it.indices.len()).max().ok_or("there is no equation")?;
    let order = relation(&|number, it| {
        let padding = vec!["0".to_owned(); depth - it.indices.len()];
        vec![format!(
            "[{}]",
            join([vec![number.to_string()], it.indices.clone(), padding].concat(), ", ")
        )]
    })?;
    let writes = relation(&|_, it| vec![it.target.in_sets()])?;
    let touches = relation(&|_, it| it.elements().map(Element::in_sets).collect())?;

    // A tensor is read only once it is complete, so the last writer before each access is all
    // that a new order has to respect.
    let problem =
        AccessInfo { must_source: writes, ..AccessInfo::new(touches, Order::Map(order.clone())) };
    let dependences = problem.compute_flow(None)?.may_dependence.range_factor_domain();

    let constraints = ScheduleConstraints {
        validity: dependences.clone(),
        coincidence: dependences.clone(),
        proximity: dependences.clone(),
        ..ScheduleConstraints::on(order.domain())
    };
    let schedule = tile(constraints.compute_schedule(&ScheduleOptions::default(), None)?, &[])?;
    check_schedule(&Timeline::of_tree(&schedule, None)?, &dependences, None)?;
    let loops = generate(&schedule, &Set::universe(Space::unit()), None)?;

    let sizes = indices.iter().map(|index| format!("int n_{index}"));
    let tensors = shapes.iter().map(|(name, shape)| format!("double {name}{}", in_brackets(shape)));
    let macros =
        statements.iter().enumerate().map(|(number, statement)| statement.definition(number));
    let body = join(format!("{loops:#}").lines().map(|line| format!("  {line}\n")), "");
    Ok(format!(
        "{HELPERS}{}\nvoid kernel({}) {{\n{body}}}\n",
        join(macros, ""),
        join(sizes.chain(tensors), ", ")
    ))
}

const HELPERS: &str = "\
static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline int floord(int a, int b) { return a / b - (a % b < 0); }
";

/// Tiles the outermost bands of several members from `path` down.
fn tile(schedule: Schedule, path: &[usize]) -> Result<Schedule> {
    match schedule.node(path).ok_or("the path leaves the tree")? {
        Node::Band(band, _) if band.permutable && band.members.len() > 1 => Ok(schedule
            .transformed(path, &Transformation::Tile(vec![TILE_SIZE; band.members.len()]))?),
        node => (0..node.children().count())
            .try_fold(schedule, |tree, child| tile(tree, &[path, &[child]].concat())),
    }
}

/// An element of a tensor. Each subscript is a sum of indices.
#[derive(Clone)]
struct Element {
    tensor: String,
    subscripts: Vec<Vec<String>>,
}

/// `target += factors` for all values of the indices, or `target = 0` if there are no factors.
#[derive(Clone)]
struct Statement {
    indices: Vec<String>,
    target: Element,
    factors: Vec<Element>,
}

impl Element {
    fn in_sets(&self) -> String {
        format!(
            "{}[{}]",
            self.tensor,
            join(self.subscripts.iter().map(|sum| sum.join(" + ")), ", ")
        )
    }

    fn in_c(&self) -> String {
        let sums: Vec<String> = self.subscripts.iter().map(|sum| sum.join(" + ")).collect();
        format!("{}{}", self.tensor, in_brackets(&sums))
    }
}

impl Statement {
    fn elements(&self) -> impl Iterator<Item = &Element> {
        [&self.target].into_iter().chain(&self.factors)
    }

    /// The map from its instances to `image`, in isl's notation.
    fn map_to(&self, number: usize, image: &str) -> String {
        let bounds = self.indices.iter().map(|index| format!("0 <= {index} < n_{index}"));
        format!("S_{number}[{}] -> {image} : {}", self.indices.join(", "), join(bounds, " and "))
    }

    /// The C macro for one instance.
    fn definition(&self, number: usize) -> String {
        let product = join(self.factors.iter().map(Element::in_c), " * ");
        let update = if self.factors.is_empty() { "= 0".into() } else { format!("+= {product}") };
        format!("#define S_{number}({}) {} {update}\n", self.indices.join(", "), self.target.in_c())
    }
}

/// The statement that clears the equation's target, and the one that sums into it.
fn parse_equation(text: &str) -> Result<[Statement; 2]> {
    let (left, right) =
        text.split_once('=').ok_or_else(|| format!("`{}` has no `=`", text.trim()))?;
    let target = parse_element(left)?;
    let factors: Vec<Element> = right.split('*').map(parse_element).collect::<Result<_>>()?;
    let free = target.subscripts.concat();
    if free.iter().collect::<BTreeSet<_>>().len() != target.subscripts.len()
        || free.len() != target.subscripts.len()
    {
        return Err(format!(
            "the subscripts of `{}` must be different single indices",
            left.trim()
        )
        .into());
    }
    let mut indices = free.clone();
    for index in factors.iter().flat_map(|factor| factor.subscripts.concat()) {
        if !indices.contains(&index) {
            indices.push(index);
        }
    }
    let clear = Statement { indices: free, target: target.clone(), factors: Vec::new() };
    Ok([clear, Statement { indices, target, factors }])
}

/// Tensors and indices are named by one letter, so that no name clashes with one of the output.
fn parse_element(text: &str) -> Result<Element> {
    let letter = |name: &str| {
        Some(name.trim().to_owned())
            .filter(|name| name.len() == 1 && name.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    let element = || {
        let (tensor, list) = text.trim().strip_suffix(']')?.split_once('[')?;
        let subscripts = list
            .split(',')
            .map(|sum| sum.split('+').map(letter).collect())
            .collect::<Option<_>>()?;
        Some(Element { tensor: letter(tensor)?, subscripts })
    };
    element()
        .ok_or_else(|| format!("`{}` is not an element such as `A[i,j+k]`", text.trim()).into())
}

/// The extents of each tensor, as C expressions. All its uses must agree on them, and its equation
/// must come before all others that use it.
fn shapes(statements: &[Statement]) -> Result<BTreeMap<&str, Vec<String>>> {
    let mut shapes = BTreeMap::new();
    for Statement { target, factors, .. } in statements {
        let is_reused = if factors.is_empty() {
            shapes.contains_key(&*target.tensor)
        } else {
            factors.iter().any(|it| it.tensor == target.tensor)
        };
        if is_reused {
            return Err(
                format!("`{}` is used before its equation is complete", target.tensor).into()
            );
        }
        for Element { tensor, subscripts } in [target].into_iter().chain(factors) {
            let extent =
                |sum: &Vec<String>| join(sum.iter().map(|index| format!("n_{index}")), " - 1 + ");
            let shape: Vec<String> = subscripts.iter().map(extent).collect();
            if *shapes.entry(&**tensor).or_insert_with(|| shape.clone()) != shape {
                return Err(format!("`{tensor}` is used with different shapes").into());
            }
        }
    }
    let clash =
        statements.iter().flat_map(|it| &it.indices).find(|index| shapes.contains_key(&***index));
    clash.map_or(Ok(shapes), |name| Err(format!("`{name}` is both a tensor and an index").into()))
}

fn in_brackets(items: &[String]) -> String {
    format!("[{}]", items.join("]["))
}

fn join(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}
