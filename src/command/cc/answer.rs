//! What a compiler says of itself, and a cache of that.
//!
//! Asking takes about as long as reading a source. A remembered answer may be out of date, so it
//! serves only to find that nothing in a source gains.

use std::{
    env,
    ffi::OsStr,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use super::flags::Flags;
use crate::Failure;

/// The files in the cache. A new answer takes the place of any other in its slot.
const N_SLOTS: u64 = 256;

/// The variables that may change where a compiler is, or where it looks for headers.
const ENVIRONMENT: [&str; 4] = ["PATH", "CPATH", "C_INCLUDE_PATH", "SDKROOT"];

/// The answer to `-E -dM -v` on an empty file.
#[derive(PartialEq, Eq)]
pub struct Answer {
    /// The `#define`s.
    pub predefined: String,
    /// The directories for `#include "name"`, a heading, and those for `#include <name>`.
    pub search_list: String,
}

/// A compiler with the options that bear on its answer.
pub struct Question<'a> {
    compiler: &'a OsStr,
    flags: &'a Flags,
    /// The hash of all that the answer is known to depend on.
    key: u64,
}

impl<'a> Question<'a> {
    pub fn new(compiler: &'a OsStr, flags: &'a Flags) -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        let places = env::split_paths(&path).map(|dir| dir.join(compiler));
        let mut files = places.chain([compiler.into()]).filter_map(|it| it.metadata().ok());
        let version = files.next().map(|file| (file.len(), file.modified().ok()));
        let mut hasher = DefaultHasher::new();
        (compiler, version, &flags.for_view, env::current_dir().ok()).hash(&mut hasher);
        ENVIRONMENT.map(env::var_os).hash(&mut hasher);
        Self { compiler, flags, key: hasher.finish() }
    }

    /// Runs the compiler on an empty file in `folder`.
    pub fn ask(&self, folder: &Path) -> Result<Answer, Failure> {
        let empty = folder.join("empty.c");
        fs::write(&empty, "")?;
        let mut command = Command::new(self.compiler);
        command.args(&self.flags.for_view).args(["-E", "-dM", "-v"]).arg(empty).env("LC_ALL", "C");
        let output = command.output()?;
        let log = String::from_utf8(output.stderr)?;
        let list = (log.split_once("#include \"...\" search starts here:\n"))
            .and_then(|(_, rest)| rest.split_once("End of search list."))
            .filter(|_| output.status.success());
        let (list, _) = list.ok_or("the compiler does not list its macros and headers")?;
        Ok(Answer { predefined: String::from_utf8(output.stdout)?, search_list: list.to_owned() })
    }

    /// The last answer, if the cache has it.
    pub fn recall(&self) -> Option<Answer> {
        let text = fs::read_to_string(self.slot()?).ok()?;
        let (predefined, list) = text.strip_prefix(&format!("{}\n", self.key))?.split_once('\0')?;
        Some(Answer { predefined: predefined.to_owned(), search_list: list.to_owned() })
    }

    /// Puts an answer in the cache, if there is one that can be written. Others see all of it or none.
    pub fn remember(&self, Answer { predefined, search_list }: &Answer) -> Option<()> {
        let slot = self.slot()?;
        fs::create_dir_all(slot.parent()?).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(slot.parent()?).ok()?;
        file.write_all(format!("{}\n{predefined}\0{search_list}", self.key).as_bytes()).ok()?;
        file.persist(slot).ok().map(drop)
    }

    fn slot(&self) -> Option<PathBuf> {
        let home = || Some(env::home_dir()?.join(".cache"));
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?;
        cache.is_absolute().then(|| cache.join(format!("motzkin/{}", self.key % N_SLOTS)))
    }
}
