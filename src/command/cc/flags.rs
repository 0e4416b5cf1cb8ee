//! The command line of gcc and clang, as far as it is known to leave the meaning of C as the reader
//! takes it. Any other argument is an error.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::Failure;

/// What an option means to us.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It may change the predefined macros or the search for headers.
    View,
    Define,
    Undefine,
    Include,
    Output,
    /// It asks for a dependency file.
    Dependencies,
    /// It changes how paths are written in the output.
    PrefixMap,
    /// It is for warnings, debugging or the linker.
    Other,
}

/// Options with a value, which is joined to the name or is the next argument.
const WITH_VALUE: [(Role, &str); 7] = [
    (Role::View, "-I -isystem -iquote -isysroot --sysroot -target"),
    (Role::Define, "-D"),
    (Role::Undefine, "-U"),
    (Role::Include, "-include"),
    (Role::Output, "-o"),
    (Role::Dependencies, "-MF -MT -MQ"),
    (Role::Other, "-L -l -Xlinker --param"),
];

/// Options that are one argument. `*` stands for any text, and `?` for an optional `no-`.
const SINGLE: [(Role, &str); 5] = [
    (Role::Dependencies, "-MD -MMD -MP -Wp,-MD,* -Wp,-MMD,*"),
    (Role::PrefixMap, "-ffile-prefix-map=* -fdebug-prefix-map=* -fmacro-prefix-map=*"),
    (
        Role::View,
        "-O* -std=* -ansi -pthread --target=* -march=* -mtune=* -mcpu=* -m64 -msse* -mssse3 \
        -m?avx* -m?fma -m?bmi* -mpopcnt -mlzcnt -mf16c -maes -mpclmul -mfpmath=sse \
        -f?PIC -f?pic -f?PIE -f?pie -f?signed-char -f?unsigned-char -f?openmp -fopenmp=* \
        -f?fast-math -f?math-errno -f?trapping-math -f?finite-math-only -fsanitize=*",
    ),
    (
        Role::Other,
        "-c -S -w -W* -g* -pedantic -pedantic-errors -pipe -s -shared -static -rdynamic -pie -no-pie \
        -Qunused-arguments -fuse-ld=* -fdiagnostics-color* -f?diagnostics-show-* \
        -f?color-diagnostics -fmessage-length=* -f?sanitize-recover*",
    ),
    (
        Role::Other,
        "-f?wrapv -f?strict-overflow -f?strict-aliasing -f?common -ffp-contract=* -fvisibility=* \
        -f?stack-protector* -f?stack-clash-protection -fcf-protection* -mbranch-protection=* \
        -f?omit-frame-pointer -m?omit-leaf-frame-pointer -f?function-sections -f?data-sections \
        -f?lto* -f?fat-lto-objects -f?exceptions -f?unwind-tables -f?asynchronous-unwind-tables \
        -f?inline* -f?unroll-loops -f?tree-vectorize -f?vectorize -f?slp-vectorize -f?plt \
        -f?semantic-interposition -f?delete-null-pointer-checks -fopenmp-simd -falign-* \
        -mprefer-vector-width=*",
    ),
];

/// Exceptions to the tables: options that hide others, or write files that are named after inputs.
const UNKNOWN: &str = "-Wp,* -Wa,* -gsplit-dwarf* -gen-* -gcc* -gembed-source -include-* -obj* \
    -isystem-* -I- -msseregparm";

/// The inputs that go to the linker.
const LINKED: [&str; 4] = ["o", "a", "so", "dylib"];

/// A command line in which every argument is understood.
#[derive(Default)]
pub struct Flags {
    pub arguments: Vec<String>,
    /// The positions of the C files.
    pub sources: Vec<usize>,
    /// The positions of the arguments that ask for a dependency file.
    pub for_dependencies: Vec<usize>,
    /// The dependency file, if it is named.
    pub dependency_file: Option<PathBuf>,
    /// The operand of `-o`.
    pub output: Option<PathBuf>,
    /// The arguments that may change the predefined macros or the search for headers.
    pub for_view: Vec<String>,
    /// The options that map prefixes of paths.
    pub prefix_maps: Vec<String>,
    pub defines: Vec<String>,
    /// The macros whose last mention is a `-U`.
    pub undefines: Vec<String>,
    /// The operands of `-include`.
    pub includes: Vec<String>,
    pub wrapping: bool,
    /// Whether a store may change an object of another type.
    pub is_untyped: bool,
    /// Whether the compiler optimises for speed, and is not there to check the user's own code.
    pub wants_speed: bool,
}

pub fn is_c(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c")
}

impl Flags {
    pub fn parse(arguments: &[OsString]) -> Result<Self, Failure> {
        let text = |it: &OsString| it.to_str().map(str::to_owned).ok_or("an argument is not UTF-8");
        let arguments: Vec<String> = arguments.iter().map(text).collect::<Result<_, _>>()?;
        let mut flags = Self::default();
        let mut position = 0;
        while position < arguments.len() {
            let n_taken = flags.take(&arguments, position);
            position += n_taken.ok_or_else(|| format!("`{}` is not known", arguments[position]))?;
        }
        let level = flags.for_view.iter().rev().find_map(|it| it.strip_prefix("-O"));
        flags.wants_speed = matches!(level, Some("" | "1" | "2" | "3" | "fast"))
            && !flags.for_view.iter().any(|it| it.starts_with("-fsanitize="));
        Ok(Self { arguments, ..flags })
    }

    pub fn path(&self, position: usize) -> &Path {
        Path::new(&self.arguments[position])
    }

    /// What follows `option` in the last argument that begins with it.
    pub fn last_operand(&self, option: &str) -> Option<&str> {
        self.arguments.iter().rev().find_map(|it| it.strip_prefix(option))
    }

    /// Notes the argument at `position`, and returns how many belong to it.
    fn take(&mut self, arguments: &[String], position: usize) -> Option<usize> {
        let argument = &arguments[position];
        if !argument.starts_with(['-', '@']) {
            let path = Path::new(argument);
            self.sources.extend(is_c(path).then_some(position));
            let is_linked = LINKED.iter().any(|it| path.extension().is_some_and(|own| own == *it));
            return (is_c(path) || is_linked || argument.contains(".so.")).then_some(1);
        }
        let (role, value, n_taken) = classify(argument, arguments.get(position + 1))?;
        let taken = position..position + n_taken;
        match role {
            Role::View => self.for_view.extend_from_slice(&arguments[taken]),
            Role::Define => {
                self.undefines.retain(|name| value.split(['=', '(']).next() != Some(name));
                self.defines.push(value.to_owned());
            }
            Role::Undefine => self.undefines.push(value.to_owned()),
            Role::Include => self.includes.push(value.to_owned()),
            // A stream cannot be written twice.
            Role::Output | Role::Dependencies if is_stream(value) => return None,
            Role::Dependencies => {
                let named = argument.starts_with("-MF").then_some(value);
                if let Some(path) = named.or_else(|| {
                    argument.splitn(3, ',').nth(2).filter(|_| argument.starts_with("-Wp"))
                }) {
                    self.dependency_file = Some(path.into());
                }
                self.for_dependencies.extend(taken);
            }
            Role::Output => self.output = Some(value.into()),
            Role::PrefixMap => self.prefix_maps.push(argument.clone()),
            Role::Other => {}
        }
        self.wrapping |= matches!(argument.as_str(), "-fwrapv" | "-fno-strict-overflow");
        self.is_untyped |= argument == "-fno-strict-aliasing";
        Some(n_taken)
    }
}

/// The role of an option, its value, and the number of arguments that it takes up.
fn classify<'a>(option: &'a str, next: Option<&'a String>) -> Option<(Role, &'a str, usize)> {
    let single = SINGLE.iter().find(|(_, patterns)| fits_any(option, patterns)).map(|row| row.0);
    if single != Some(Role::Dependencies) && fits_any(option, UNKNOWN) {
        return None;
    } else if let Some(role) = single {
        return Some((role, "", 1));
    }
    WITH_VALUE.iter().find_map(|&(role, names)| {
        match names.split(' ').find_map(|name| option.strip_prefix(name))? {
            "" => Some((role, next?.as_str(), 2)),
            joined => Some((role, joined, 1)),
        }
    })
}

fn fits_any(option: &str, patterns: &str) -> bool {
    let fits = |pattern: String| match pattern.strip_suffix('*') {
        Some(start) => option.starts_with(start),
        None => option == pattern,
    };
    patterns.split(' ').any(|it| fits(it.replace('?', "")) || fits(it.replace('?', "no-")))
}

fn is_stream(path: &str) -> bool {
    path == "-" || Path::new(path).metadata().is_ok_and(|metadata| !metadata.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Flags> {
        Flags::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).ok()
    }

    #[test]
    fn values_are_joined_or_separate() {
        let flags =
            parse("-I a.c -Ib -D X=1 -UX -UY -DY(a)=2 -MT t.c -MD -O2 -c k.c -o k.o").unwrap();
        assert_eq!((flags.sources, flags.for_dependencies), (vec![13], vec![8, 9, 10]));
        assert_eq!(flags.for_view, ["-I", "a.c", "-Ib", "-O2"]);
        assert_eq!(
            (flags.defines, flags.undefines),
            (vec!["X=1".into(), "Y(a)=2".into()], vec!["X".into()])
        );
    }

    #[test]
    fn what_may_change_the_meaning_is_not_understood() {
        let unknown = "-m32 -fshort-enums -fpack-struct -fsingle-precision-constant -ftrapv \
            -frounding-math -fno-builtin -mfpmath=387 -mno-sse -E -M -x @file - k.cpp -Wp,-DN=1 \
            -o- -I- -include-pch --coverage -gsplit-dwarf -save-temps -Xclang -imacros gcc -o";
        for argument in unknown.split(' ') {
            assert!(parse(&format!("-O2 k.c {argument}")).is_none(), "{argument}");
        }
    }

    #[test]
    fn the_last_level_decides() {
        let wants_speed = |line| parse(line).unwrap().wants_speed;
        assert!(wants_speed("-O0 -O3") && wants_speed("-O"));
        assert!(
            !wants_speed("-O3 -Os") && !wants_speed("-g") && !wants_speed("-O2 -fsanitize=address")
        );
    }
}
