//! Answers cases from standard input, one JSON object per line.

use std::io::{self, BufRead, Write};

fn main() -> io::Result<()> {
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        writeln!(output, "{}", motzkin_bench::respond(&line?))?;
        output.flush()?;
    }
    Ok(())
}
