//! Runs benchmark cases through the public API, and times them.
//!
//! A case names an operation and gives its arguments in isl's notation. The response holds the
//! answer and the best time of the operation alone, in nanoseconds.
//!
//! ```
//! let case = r#"{"id": "x", "op": "is_empty", "args": [{"type": "set", "text": "{ [i] : 2i = 1 }"}]}"#;
//! assert_eq!(motzkin_bench::respond(case)["got"], "true");
//! ```

mod case;
mod closures;
mod dataflow;
mod generation;
mod relations;
mod scheduling;
mod text;
mod timing;

use serde_json::{Value, json};

use case::Case;
use timing::Outcome;

/// Each family of operations answers the cases that it knows, and returns `None` for the others.
const FAMILIES: &[fn(&Case) -> Option<Outcome>] =
    &[relations::run, closures::run, dataflow::run, scheduling::run, generation::run, text::run];

/// The response to one line of the protocol.
pub fn respond(line: &str) -> Value {
    let request: Value = serde_json::from_str(line).unwrap_or_default();
    let outcome = Case::from_json(&request).and_then(|case| {
        let outcome = FAMILIES.iter().find_map(|run| run(&case));
        outcome.unwrap_or_else(|| Err("unknown operation or argument types".into()))
    });
    match outcome {
        Ok(answer) => {
            json!({ "id": request["id"], "got": answer.text, "ns": answer.time.as_nanos() as u64 })
        }
        Err(error) => json!({ "id": request["id"], "error": error.to_string() }),
    }
}
