//! Explanations as JSON.

use serde_json::{Value, json};

use super::{Excerpt, Explanation};

impl Explanation {
    /// An object with the same fields, but that the nest is under `place`.
    pub fn to_json(&self) -> Value {
        let steps = self.steps.iter().map(|it| json!({ "what": it.what, "why": it.why }));
        let causes =
            self.causes.iter().map(|it| json!({ "place": place(&it.excerpt), "label": it.label }));
        json!({
            "function": self.function,
            "place": place(&self.nest),
            "verdict": self.verdict.name(),
            "code": self.code,
            "summary": self.summary,
            "steps": Value::from_iter(steps),
            "estimated_gain": self.estimated_gain,
            "checks": self.checks,
            "causes": Value::from_iter(causes),
            "notes": self.notes,
            "advice": self.advice,
        })
    }
}

fn place(Excerpt { location, last_line, text, .. }: &Excerpt) -> Value {
    json!({
        "file": location.path.to_string_lossy(),
        "line": location.line,
        "column": location.column,
        "last_line": last_line,
        "text": text,
    })
}
