//! The choice of a reader, by the extension of the input.

use std::path::Path;

use motzkin::{Source, c, llvm};

use crate::{
    Failure,
    arguments::Preprocessing,
    files, problems,
    steering::{Places, Reach},
};

/// Work that is the same in every language.
pub trait Task {
    type Output;

    fn run(&self, source: &impl Source) -> Result<Self::Output, Failure>;
}

pub fn is_llvm(path: &Path) -> bool {
    files::has_extension(path, &["ll", "bc"])
}

/// Reads the file at `path`, and gives it to `task`.
pub fn read<T: Task>(
    path: &Path,
    preprocessing: &Preprocessing,
    places: &Places,
    reach: Reach,
    task: &T,
) -> Result<T::Output, Failure> {
    if let Some(kind) = problems::kind(path) {
        return Err(problems::wrong_subcommand(path, kind));
    }
    if files::has_extension(path, &["cc", "cpp", "cxx", "rs"]) {
        let advice = "make IR of it with `clang++ -O1 -S -emit-llvm` or `rustc -O --emit=llvm-ir`";
        return Err(format!("{}: only C and LLVM IR are read; {advice}", path.display()).into());
    }
    let bytes = files::read(path)?;
    if is_llvm(path) {
        return run(task, places.apply(llvm::read(path, &bytes)?, reach)?, reach);
    }
    run(task, places.apply(c::read(path, &bytes, &preprocessing.options())?, reach)?, reach)
}

fn run<T: Task>(task: &T, source: impl Source, reach: Reach) -> Result<T::Output, Failure> {
    let output = task.run(&source);
    // After its only source the process ends, which is the quickest way to free a large one.
    if reach == Reach::ThisFile {
        std::mem::forget(source);
    }
    output
}
