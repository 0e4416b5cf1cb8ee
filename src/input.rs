//! Reading whole inputs, of bounded size. It is public for the command only.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

/// The most bytes in an input. Some readers have lower limits of their own.
pub const MAX_BYTES: u64 = 1 << 29;

/// The bytes of a file, a pipe or a device. Fails if there are more than [`MAX_BYTES`].
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES { Err(too_large()) } else { read(file) }
}

/// The bytes of a stream. Fails if there are more than [`MAX_BYTES`].
pub fn read(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let n_bytes = stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if n_bytes as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> io::Error {
    let message = format!("its size exceeds the limit of {} MiB", MAX_BYTES >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
