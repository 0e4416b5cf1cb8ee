//! Random nests with awkward counters, bounds, guards and subscripts. For a longer run, set
//! `FIRST_SEED` and `N_SEEDS` in the environment.

use crate::{
    oracle::{Oracle, Random},
    read,
};

const TYPES: [&str; 9] = [
    "int",
    "int",
    "int",
    "long",
    "unsigned",
    "unsigned long",
    "short",
    "unsigned char",
    "signed char",
];

const COUNTERS: [&str; 3] = ["i", "j", "k"];

#[test]
fn models_of_random_nests_do_what_the_nests_do() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, n_programs): (u64, u64) = (setting("FIRST_SEED", 0), setting("N_SEEDS", 250));
    let mut n_programs_run = 0;
    for seed in first..first + n_programs {
        let mut random = Random::new(seed);
        let text = Author { random: &mut random, depth: 0 }.program();
        let unit = read(&text);
        let (oracle, function) = (Oracle::new(unit.program()), unit.program().functions.last_idx());
        let mut trial = || oracle.trial(function, &mut random);
        let n_passes: usize =
            (0..16).map(|_| trial().unwrap_or_else(|it| panic!("seed {seed}: {it}\n{text}"))).sum();
        n_programs_run += u64::from(n_passes > 0);
    }
    assert!(2 * n_programs_run > n_programs, "only {n_programs_run} programs ran a model");
}

struct Author<'a> {
    random: &'a mut Random,
    /// The number of loops around the text that is being written.
    depth: usize,
}

impl Author<'_> {
    fn program(&mut self) -> String {
        let usual = self.random.pick(&TYPES[..6]);
        let template = "int g;
static int least(int x, int y) { if (x < y) return x; return y; }
static void bump(double *at, int by) { at[by] += 1; }
long f($T n, $T m, $T q, double *a, double *b, int *c, double *v) {
  $T i = 1; $T j = 2; $T k = 3; $T t = 0; $T u = 1; double s = 0, *p = b;
  $L $B
  a[0] += s;
  return $R;
}";
        let mut types = String::from(template);
        while types.contains("$T") {
            let ty = if self.random.below(4) == 0 { self.random.pick(&TYPES) } else { usual };
            types = types.replacen("$T", ty, 1);
        }
        self.expand(&types)
    }

    /// Replaces each `$` and the letter after it by random text of that kind.
    fn expand(&mut self, template: &str) -> String {
        let mut parts = template.split('$');
        let mut text = String::from(parts.next().unwrap());
        for part in parts {
            text += &self.choose(&part[..1]);
            text += &part[1..];
        }
        text
    }

    fn one_of(&mut self, templates: &[&str]) -> String {
        let template = self.random.pick(templates);
        self.expand(template)
    }

    fn choose(&mut self, kind: &str) -> String {
        match kind {
            "L" if self.depth < COUNTERS.len() => self.repeat(),
            "L" | "S" => self.one_of(&[
                "$E += $E;",
                "$E += $E;",
                "$E = 0.5 * $E + $I;",
                "$E = $E - s;",
                "s += $E;",
                "s = $E;",
                "t = $I;",
                "t = $I; $E += t;",
                "u += $K;",
                "a[u++] += 1;",
                "*p++ += $E;",
                "p += $P;",
                "bump(a + $V, $V);",
                "c[$V] = $K;",
                "$E += $C ? $E : 1;",
                "{ double *r = b + $V * m; r[$V] += $E; }",
                "{ double w[2]; w[0] = $E; w[1] = s; $E = w[$V & 1]; }",
                "if ($C) t = $I;",
                "while (s > 9) s -= 7;",
                "{ double *r = a; a = b; b = r; }",
                "s += v[$F] + v[$V * $P + $V * $P - $K];",
            ]),
            "B" => self.one_of(&[
                "$S",
                "$S",
                "$L",
                "$L",
                "$L $S",
                "$S $L",
                "$L $L",
                "$L { double *r = a; a = b; b = r; }",
                "if ($C) { $B }",
                "if ($C) { $S } else { $B }",
            ]),
            "E" => self.one_of(&[
                "a[$F]",
                "a[$F]",
                "b[$F]",
                "b[$I]",
                "((double (*)[m + 1])a)[$I][$V]",
                "p[$V]",
            ]),
            "F" => self.one_of(&[
                "$V * m + $V",
                "$V * m + $V",
                "($V + $K) * m + $V - $K",
                "$V * $P + $I",
                "$V * q + $V * m + $V",
                "($V * n + $V) * m + $V",
                "$V * 8 + $V",
                "$V * (m + 1) + m - $V",
                "$I",
            ]),
            "I" => self.one_of(&[
                "$V",
                "$V",
                "$V",
                "$V + $K",
                "$V - $K",
                "$P - $V",
                "$V + $V",
                "2 * $V",
                "($V - $K) / 2",
                "($V - $P) % 3",
                "($V >> 1)",
                "($V & 3)",
                "($V + 1) % n",
                "least($V, $P)",
                "t",
                "u",
                "c[$V]",
                "$V * $V",
                "(unsigned char)($V - 1)",
            ]),
            "C" => self.one_of(&[
                "$I < $I",
                "$V == $V",
                "$V != $P",
                "$V > 0",
                "$V % 2",
                "($C && $C)",
                "($C || $C)",
                "!($C)",
                "$E > 7",
                "q",
                "(unsigned)($V - 1) < $P",
            ]),
            "V" if self.depth > 0 => self.random.pick(&COUNTERS[..self.depth]).into(),
            "V" | "P" => self.one_of(&["n", "n", "n", "m", "m", "m", "q", "g", "*c", "4"]),
            "U" => self.one_of(&[
                "$P",
                "$P",
                "$P",
                "$P - 1",
                "$V",
                "$V + 2",
                "$P / 2",
                "n * m",
                "least($V + 2, $P)",
            ]),
            "O" => self.one_of(&["0", "0", "0", "1", "$V", "$V + 1", "-1"]),
            "K" => self.one_of(&["1", "2"]),
            "R" => self.one_of(&["0", "0", "i + 10L * j + 100L * k", "t + 100L * u", "p - b", "k"]),
            _ => unreachable!("no template has `${kind}`"),
        }
    }

    /// A loop, in whose template `#` is the counter and `@` the body.
    fn repeat(&mut self) -> String {
        let header = self.one_of(&[
            "for (# = $O; # < $U; #++) { @ }",
            "for (# = 0; # < $P; #++) { @ }",
            "for (# = 0; # < $P; #++) { @ }",
            "for (# = $O; # <= $U; # += $K) { @ }",
            "for (# = $U; # >= $O; #--) { @ }",
            "for (# = $U; # > $O; # -= 2) { @ }",
            "for (# = $U; #-- > 0;) { @ }",
            "for (# = $O; # != $U; # += $K) { @ }",
            "for (# = $O; # < $U && # + 1 < $U; ++#) { @ }",
            "# = $O; do { @ } while (++# < $U);",
            "for (# = n - 1; # < n; #--) { @ }",
            "for (; # < $U; #++) { @ }",
            "# = $U; while (#--) { @ }",
            "for (# = $O; # < $U; #++) { if ($C) continue; @ }",
            "for (# = $O; # < $U; #++) { if (# >= $U) break; @ }",
            "for (# = 0; # < $U; #++, u++, p += $K) { @ }",
        ]);
        let header = header.replace('#', COUNTERS[self.depth]);
        self.depth += 1;
        let body = self.choose("B");
        self.depth -= 1;
        header.replace('@', &body)
    }
}
