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
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut smaller = Vec::new();
        for (first, line) in lines.iter().enumerate().filter(|(_, line)| indent(line) > 0) {
            let is_nest = ["for", "if", "else"].iter().any(|it| line.trim_start().starts_with(it));
            if line.ends_with('}')
                || line.contains(" w = ")
                || line.contains(" w[3]")
                || (indent(line) == 2 && !is_nest)
            {
                continue;
            }
            let closes = |&last: &usize| {
                !line.ends_with('{') || (last > first && indent(lines[last]) == indent(line))
            };
            let last = (first..lines.len()).find(closes).expect("each block is closed");
            if lines[last + 1].trim_start().starts_with("else") {
                continue;
            }
            let inside = (line.trim_start().starts_with("if") && last > first)
                .then(|| &lines[first + 1..last]);
            for kept in [Some(&[][..]), inside].into_iter().flatten() {
                let kept = kept.iter().map(|line| &line[2..]);
                let all = lines[..first]
                    .iter()
                    .copied()
                    .chain(kept)
                    .chain(lines[last + 1..].iter().copied());
                smaller.push(Self {
                    definition: all.flat_map(|line| [line, "\n"]).collect(),
                    ..self.clone()
                });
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
