//! Writes a C function from the [templates](crate::templates), by a string of choices.

use crate::templates::alternatives;

/// Unusual steps, each with the width of any tiles.
const STEPS: [(&str, Option<u32>); 6] = [
    ("2", None),
    ("1", Some(4)),
    ("3", None),
    ("1", Some(16)),
    ("(t&1)+1", None),
    ("(m&3)+1", None),
];

const COUNTERS: [&str; 4] = ["i", "j", "k", "l"];
const REALS: [&str; 2] = ["double", "float"];
const INTEGERS: [&str; 7] =
    ["unsigned", "int", "unsigned char", "short", "unsigned long", "signed char", "unsigned short"];
const SIZES: [&str; 8] =
    ["int", "int", "int", "long", "long", "unsigned long", "unsigned", "short"];

/// Each array with its number of subscripts, in the order of the parameters.
pub const ARRAYS: [(&str, usize); 6] = [("a", 2), ("b", 2), ("c", 2), ("d", 3), ("x", 1), ("y", 1)];

/// A structure that templates use as a value, and a function on it.
const PAIR: &str = "struct NAME_pair { T u, v; };
static struct NAME_pair NAME_turned(struct NAME_pair p) { T u = p.u; p.u = p.v; p.v = u; return p; }
";

/// Rules that are nested deeper than this take their first alternative.
const MAX_NESTING: usize = 11;

/// How arrays of several dimensions are declared and subscripted.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Flat,
    Variable,
    Fixed,
    /// Flat, with each element a member of a structure.
    Member,
}

pub struct Author<'a> {
    choices: std::slice::Iter<'a, u8>,
    /// The element type of each of [`ARRAYS`].
    pub elements: [&'static str; 6],
    layout: Layout,
    size_type: &'static str,
    /// Whether the counters are declared once, and read after the loops.
    counters_live_on: bool,
    /// Of 256 loops and elements, how many are disturbed.
    noise: u8,
    /// What is added to every subscript.
    margin: i32,
    /// For each open brace, the counter of its loop if it has one.
    scopes: Vec<Option<&'static str>>,
    next_scope: Option<&'static str>,
    nesting: usize,
    words: Vec<String>,
}

impl<'a> Author<'a> {
    pub fn new(choices: &'a [u8]) -> Self {
        let mut author = Self {
            choices: choices.iter(),
            elements: [REALS[0]; 6],
            layout: Layout::Flat,
            size_type: SIZES[0],
            counters_live_on: false,
            noise: 0,
            margin: 0,
            scopes: Vec::new(),
            next_scope: None,
            nesting: 0,
            words: Vec::new(),
        };
        let family = author.pick(&[&REALS[..], &REALS, &INTEGERS]);
        author.elements = [author.pick(family); 6];
        if author.pick(&[false, false, false, true]) {
            author.elements = ARRAYS.map(|_| author.pick(family));
        }
        use Layout::{Fixed, Flat, Member, Variable};
        author.layout =
            author.pick(&[Variable, Variable, Variable, Flat, Flat, Flat, Fixed, Member]);
        author.size_type = author.pick(&SIZES);
        author.counters_live_on = author.pick(&[false, false, true]);
        author.noise = author.pick(&[0, 12, 24, 64]);
        author.margin = if author.noise == 0 { 0 } else { 3 };
        author
    }

    /// The next choice; the first alternative when they have run out.
    pub fn pick<T: Copy>(&mut self, alternatives: &[T]) -> T {
        alternatives[usize::from(*self.choices.next().unwrap_or(&0)) * alternatives.len() / 256]
    }

    fn disturbs(&mut self) -> bool {
        self.choices.next().is_some_and(|choice| !choice < self.noise)
    }

    /// The definition of a function called `NAME`, which may be a reduction over a whole nest.
    pub fn function(&mut self, has_reduction: bool) -> String {
        let restrict = self.pick(&["", "", "restrict "]);
        let result = self.pick(&["0", "0", "s", "z + at"]);
        let body = self.pick(&["$nest", "$nest", "$nest", "$nest", "$nest", "$nest $nest"]);
        let (body, result) =
            if has_reduction { ("$reduction", "s + 0.5 * z + at") } else { (body, result) };
        self.expand(body);
        let (size, scalar) = (self.size_type, self.elements[0]);
        let (mut text, mut parameters) = (String::new(), String::new());
        if self.words.iter().any(|word| word == "NAME_pair") {
            text += &PAIR.replace('T', scalar);
        }
        for ((name, n_dims), element) in ARRAYS.into_iter().zip(self.elements) {
            let inner = |extent: &str| format!("[{extent}]").repeat(n_dims - 1);
            parameters += &match self.layout {
                Layout::Variable => format!("{element} {name}[{restrict}]{}, ", inner("ld")),
                Layout::Fixed => format!(
                    "{element} {name}[{restrict}]{}, ",
                    inner(if n_dims == 2 { "136" } else { "32" })
                ),
                Layout::Member if n_dims == 2 => {
                    text += &format!("struct NAME_{name} {{ {element} u, v; }};\n");
                    format!("struct NAME_{name} *{restrict}{name}, ")
                }
                Layout::Flat | Layout::Member => format!("{element} *{restrict}{name}, "),
            };
        }
        text += &format!(
            "double NAME({size} n, {size} m, {size} t, {size} ld, {parameters}const unsigned char *{restrict}pick, {scalar} alpha) {{\n"
        );
        text += &format!("  {scalar} s = 1, z = 2;\n  int at = 3;\n");
        let mut result = result.to_owned();
        if self.counters_live_on {
            text += &format!("  {size} i = 0, j = 0, k = 0, l = 0;\n");
            result += self.pick(&["", " + i + 64.0 * j + 4096.0 * k + 0.5 * l"]);
        }
        format!("{text}{}  return {result};\n}}\n", lay_out(&self.words))
    }

    fn expand(&mut self, template: &str) {
        for word in template.split_whitespace() {
            if let Some(rule) = word.strip_prefix('$') {
                self.nesting += 1;
                let alternative = self.alternative(rule);
                self.expand(alternative);
                self.nesting -= 1;
            } else {
                let text = self.word(word);
                self.words.push(text);
            }
        }
    }

    fn alternative(&mut self, rule: &str) -> &'static str {
        let family = if REALS.contains(&self.elements[0]) { "real" } else { "integer" };
        let all = match rule {
            "damp" | "function" | "divide" | "fold" => alternatives(&format!("{family}_{rule}")),
            "loop" if self.counters().len() >= 3 => &["$statement"],
            _ => alternatives(rule),
        };
        if self.nesting > MAX_NESTING { all[0] } else { self.pick(all) }
    }

    fn word(&mut self, word: &str) -> String {
        match word {
            "{" => self.scopes.push(self.next_scope.take()),
            "}" => _ = self.scopes.pop(),
            "T" => return self.elements[0].into(),
            _ => {}
        }
        let word = self.fill(word);
        if let Some(header) = word.strip_prefix('#') {
            return self.header(header);
        }
        let element = word.strip_suffix(']').and_then(|word| word.split_once('['));
        match element.filter(|(name, _)| ARRAYS.iter().any(|(own, _)| own == name)) {
            Some((name, subscripts)) => self.element(name, subscripts),
            None => word,
        }
    }

    /// The counters in scope, innermost first.
    fn counters(&self) -> Vec<&'static str> {
        self.scopes.iter().rev().flatten().copied().collect()
    }

    /// Replaces the holes within a word.
    fn fill(&mut self, word: &str) -> String {
        let counters = self.counters();
        let mut text = match word.split_once('$') {
            Some((head, rule)) => format!("{head}{}", self.alternative(rule)),
            None => word.to_owned(),
        };
        for depth in 0..2 {
            let counter = counters.get(depth).or(counters.first()).unwrap_or(&"0");
            text = text.replace(&format!("@{depth}"), counter);
        }
        while text.contains('@') {
            let counter = if counters.is_empty() { "0" } else { self.pick(&counters) };
            text = text.replacen('@', counter, 1);
        }
        text = text.replace('~', if text.contains('~') { self.pick(&["n", "m", "t"]) } else { "" });
        let unused = COUNTERS.into_iter().find(|counter| !counters.contains(counter));
        if text.starts_with('#') { text.replace('?', unused.unwrap_or_default()) } else { text }
    }

    fn header(&mut self, word: &str) -> String {
        let parts: Vec<&str> = word.trim_start_matches('-').split(':').collect();
        let counter = COUNTERS.into_iter().find(|own| *own == parts[0]).expect("it is a counter");
        self.next_scope = Some(counter);
        let (mut low, mut high) = (parts[1].to_owned(), parts[2].to_owned());
        let (mut is_downward, mut step, mut tile) = (word.starts_with('-'), "1", None);
        if self.disturbs() {
            match self.pick(&[0, 1, 2, 3, 4, 5, 6, 7, 8]) {
                0 => low = shifted(&low, 1),
                1 => high = shifted(&high, self.pick(&[-1, 1])),
                2 | 3 => is_downward = !is_downward,
                4 => (step, tile) = self.pick(&STEPS),
                5 => low = self.fill("@"),
                6 => high = self.pick(&["5", "16", "n", "m", "n/2"]).into(),
                7 => high = self.fill("@+2"),
                _ => high = format!("({high}<m?{high}:m)"),
            }
        }
        let declared = if self.counters_live_on { "" } else { self.size_type };
        let mut start = format!("for ({declared} {counter} =").replace("( ", "(");
        if let Some(width) = tile {
            let (size, base) = (self.size_type, counter.repeat(2));
            start =
                format!("for ({size} {base} = {low}; {base} < {high}; {base} += {width}) {start}");
            high = format!("({base}+{width}<{high}?{base}+{width}:{high})");
            low = base;
        }
        match (is_downward, self.size_type.starts_with("unsigned")) {
            (false, _) => format!("{start} {low}; {counter} < {high}; {counter} += {step})"),
            (true, false) => {
                format!("{start} {}; {counter} >= {low}; {counter} -= {step})", shifted(&high, -1))
            }
            (true, true) => format!("{start} {high}; {counter}-- > {low};)"),
        }
    }

    fn element(&mut self, name: &str, subscripts: &str) -> String {
        let mut subscripts: Vec<String> = subscripts.split(',').map(String::from).collect();
        let (mut name, mut member) = (name, "u");
        if self.disturbs() {
            let chosen = self.pick(&[0, 1, 2]) % subscripts.len();
            let old = subscripts[chosen].clone();
            match self.pick(&[0, 0, 0, 1, 2, 3, 4, 5]) {
                0 => subscripts[chosen] = shifted(&old, self.pick(&[1, -1, 2, -2])),
                1 => subscripts.reverse(),
                2 => subscripts[chosen] = self.fill("@"),
                3 => {
                    let odd = self.pick(&["0", "2*@", "@+@", "@/2", "@%3", "n+m-@"]);
                    subscripts[chosen] = self.fill(odd);
                }
                4 if subscripts.len() == 2 => name = self.pick(&["a", "b", "c"]),
                _ => member = "v",
            }
        }
        let subscripts = subscripts.iter().map(|subscript| shifted(subscript, self.margin));
        let n_dims = subscripts.len();
        if let Layout::Variable | Layout::Fixed = self.layout {
            return format!("{name}[{}]", subscripts.collect::<Vec<_>>().join("]["));
        }
        let flat =
            subscripts.reduce(|outer, inner| format!("({outer})*ld+{inner}")).unwrap_or_default();
        if self.layout == Layout::Member && n_dims == 2 {
            format!("{name}[{flat}].{member}")
        } else {
            format!("{name}[{flat}]")
        }
    }
}

/// The sum of an expression and a constant, with one constant term at most.
fn shifted(expression: &str, by: i32) -> String {
    let split = expression.rfind(['+', '-']).unwrap_or(0);
    let (head, constant) = match expression[split..].parse::<i32>() {
        Ok(constant) => (&expression[..split], constant + by),
        Err(_) => (expression, by),
    };
    match (head, constant) {
        ("", _) => constant.to_string(),
        (_, 0) => head.into(),
        _ => format!("{head}{constant:+}"),
    }
}

/// One statement to a line, indented.
fn lay_out(words: &[String]) -> String {
    let (mut text, mut depth) = (String::new(), 1);
    for line in words.split_inclusive(|word| matches!(&**word, ";" | "{" | "}")) {
        let line = line.join(" ").replace(" ;", ";");
        depth -= usize::from(line.ends_with('}'));
        text += &format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    text
}
