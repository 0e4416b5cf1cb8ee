//! A generated function, with the options to optimise it by.

use std::fmt;

use motzkin::{Machine, Options};
use proptest::{
    collection::vec,
    prelude::{Strategy, any},
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::author::Author;

/// What a file of cases begins with.
pub(crate) const HEADERS: &str = "#include <math.h>\n#include <stdlib.h>\n";

/// A C function of one or two nests, and how to optimise it.
#[derive(Clone)]
pub struct Case {
    /// The definition, with `NAME` for its name.
    definition: String,
    /// The C type of each array's elements.
    pub(crate) elements: [&'static str; 6],
    machine: &'static str,
    /// The options, which never have `always`.
    pub options: Options,
}

impl Case {
    /// The case that these bytes choose. Fewer and smaller bytes choose a simpler one.
    pub fn new(choices: &[u8]) -> Self {
        let mut author = Author::new(choices);
        // The widest vectors have paths of their own.
        let (name, machine) =
            author.pick(&[0, 0, 0, 1, 2, 3].map(|preset| Machine::PRESETS[preset]));
        let mut options =
            Options { machine, parallel: author.pick(&[false, false, true]), ..Options::default() };
        // One case in eight is a reduction, and one in eight asks for tiles.
        let extra = choices.last().map_or(0, |last| last / 32);
        let definition = author.function(extra == 4);
        if extra == 5 {
            let n_loops = author.pick(&[2, 1, 3]);
            options.tile_sizes = (0..n_loops).map(|_| author.pick(&[4, 0, 1, 3, 8])).collect();
        }
        Self { definition, elements: author.elements, machine: name, options }
    }

    /// The cases that lack one statement, or the `if` around one, from the first line to the last.
    pub fn smaller(&self) -> Vec<Self> {
        let lines: Vec<&str> = self.definition.lines().collect();
        let mut smaller = Vec::new();
        for first in 0..lines.len() {
            let Some(last) = removable(&lines, first) else { continue };
            let is_guard = lines[first].trim_start().starts_with("if") && last > first;
            let inside = is_guard.then(|| &lines[first + 1..last]);
            for kept in [Some(&[][..]), inside].into_iter().flatten() {
                let unindented: Vec<&str> = kept.iter().map(|line| &line[2..]).collect();
                let remaining = [&lines[..first], &unindented, &lines[last + 1..]].concat();
                smaller.push(Self { definition: remaining.join("\n") + "\n", ..self.clone() });
            }
        }
        smaller
    }

    /// The case with another function, so that a test outlasts changes to the templates.
    pub fn with_definition(self, definition: &str) -> Self {
        Self { definition: definition.into(), ..self }
    }

    /// The function's definition under a name.
    pub fn named(&self, name: &str) -> String {
        self.definition.replace("NAME", name)
    }
}

/// The last line of the statement that begins on line `first`, if the case is whole without it.
fn removable(lines: &[&str], first: usize) -> Option<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let line = lines[first];
    let is_nest = ["for", "if", "else"].iter().any(|it| line.trim_start().starts_with(it));
    let is_frame = indent(line) == 0 || (indent(line) == 2 && !is_nest);
    let declares_scratch = [" w = ", " w[3]", " p = "].iter().any(|it| line.contains(it));
    // The parts of an initialiser have lines of their own.
    if is_frame || declares_scratch || line.ends_with('}') || line.trim() == ";" {
        return None;
    }
    let mut closings = (first + 1..lines.len()).filter(|&at| indent(lines[at]) == indent(line));
    let last = if line.ends_with('{') { closings.next()? } else { first };
    (!lines[last + 1].trim_start().starts_with("else")).then_some(last)
}

/// A whole C file, with the options in a comment.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parallel = if self.options.parallel { " --parallel" } else { "" };
        let sizes = Vec::from_iter(self.options.tile_sizes.iter().map(u32::to_string)).join(",");
        let tile = if sizes.is_empty() { "" } else { " --tile " };
        write!(
            f,
            "// --machine {}{parallel}{tile}{sizes}\n{HEADERS}{}",
            self.machine,
            self.named("f")
        )
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

/// Imperfect, triangular, strided and downward nests, with guards and scalars, over flat, variable
/// and structured arrays: free ones, and near misses of products, stencils, factorisations and
/// recurrences.
pub fn cases() -> impl Strategy<Value = Case> {
    vec(any::<u8>(), 0..2000).prop_map(|choices| Case::new(&choices))
}

/// The case that [`cases`] draws first from a seed.
pub fn seeded(seed: u64) -> Case {
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    cases().new_tree(&mut runner).expect("the strategy rejects nothing").current()
}
