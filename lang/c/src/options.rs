//! What the reader needs to know of the compiler's command line, and where it finds files.

use std::{
    collections::BTreeMap,
    fmt, fs,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

/// How to read a file.
#[derive(Clone, Debug)]
pub struct Options {
    /// The `-iquote` directories, which are searched first, but only for `#include "name"`.
    pub quote_dirs: Vec<PathBuf>,
    /// The `-I` directories, in order.
    pub include_dirs: Vec<PathBuf>,
    /// Searched next. What their headers define is trusted to be the same when the output is
    /// compiled. The standard headers that are not found here are built in.
    pub system_include_dirs: Vec<PathBuf>,
    /// The `-D` options, as `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    pub defines: Vec<String>,
    /// The `-U` options, applied after `defines`.
    pub undefines: Vec<String>,
    /// The operands of `-include`, which are read before the main file.
    pub forced_includes: Vec<String>,
    /// The compiler's own `#define`s, as `-E -dM` prints them. By default, those of gcc 12.
    pub predefined: Option<String>,
    /// Whether plain `char` is signed. The output checks this when it is compiled.
    pub signed_char: bool,
    /// Whether signed arithmetic wraps, as under `-fwrapv`.
    pub wrapping: bool,
    /// Whether a store changes only objects of its own type, unlike under `-fno-strict-aliasing`.
    pub strict_aliasing: bool,
    /// The operand of `-ffp-contract`, if there is one. Only files that agree in it share functions.
    pub contraction: Option<String>,
    /// Whether the output has `#line` directives that keep the source's line numbers, and put
    /// new code on the first line of its nest. It always keeps the numbers if the source uses `__LINE__`.
    pub line_markers: bool,
    /// Where headers come from.
    pub files: Arc<dyn Files>,
}

impl Default for Options {
    /// The host's headers and conventions.
    fn default() -> Self {
        let multiarch = format!("/usr/include/{}-linux-gnu", std::env::consts::ARCH);
        let system = ["/usr/local/include", &multiarch, "/usr/include"];
        Self {
            quote_dirs: Vec::new(),
            include_dirs: Vec::new(),
            system_include_dirs: system.map(PathBuf::from).into(),
            defines: Vec::new(),
            undefines: Vec::new(),
            forced_includes: Vec::new(),
            predefined: None,
            signed_char: std::ffi::c_char::MIN != 0,
            wrapping: false,
            strict_aliasing: true,
            contraction: None,
            line_markers: false,
            files: Arc::new(Disk),
        }
    }
}

impl Options {
    /// Options that do not depend on the host: no file system, and the built-in standard headers.
    pub fn self_contained() -> Self {
        Self {
            system_include_dirs: Vec::new(),
            signed_char: true,
            files: Arc::new(BTreeMap::new()),
            ..Self::default()
        }
    }
}

/// A source of headers.
pub trait Files: fmt::Debug + Send + Sync {
    /// The contents of the file at `path`, if there is one that can be read.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;

    /// A name that is equal for all paths to one file, for `#pragma once`.
    fn identity(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

/// The host's file system.
#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        // A device or a pipe may have no end.
        let length = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
        // That much is already past the limit, which the reader reports.
        let most = crate::Limit::Bytes.value() as u64;
        let mut bytes = Vec::with_capacity(length.min(most) as usize + 1);
        fs::File::open(path).ok()?.take(most).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}

impl Files for BTreeMap<PathBuf, Vec<u8>> {
    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        self.get(path).cloned()
    }
}
