//! Runs generated code as C would, and judges the calls that it makes.

use std::collections::BTreeMap;

use motzkin_codegen::ast::{Expr, Node, Op};

/// A statement's name and the arguments of a call.
pub type Event = (String, Vec<i64>);

/// The values of names, innermost last.
pub type Scope = Vec<(String, i64)>;

/// The calls that `code` makes for one value of `n`.
pub fn run(code: &Node, n: i64) -> Vec<Event> {
    let mut events = Vec::new();
    execute(code, &mut vec![("n".into(), n)], &mut events);
    events
}

fn execute(node: &Node, scope: &mut Scope, events: &mut Vec<Event>) {
    let mut with = |name: &str, value, body: &Node, scope: &mut Scope| {
        assert!(scope.iter().all(|(other, _)| other != name), "{name} is declared twice");
        scope.push((name.into(), value));
        execute(body, scope, events);
        scope.pop();
    };
    match node {
        Node::For(header) => {
            let last = eval(header.last.as_ref().expect("the domain is bounded"), scope);
            let step = header
                .step
                .to_i64()
                .and_then(|step| usize::try_from(step).ok())
                .expect("a small step");
            for value in (eval(&header.first, scope)..=last).step_by(step) {
                with(&header.counter, value, &header.body, scope);
            }
        }
        Node::Let { name, value, body } => with(name, eval(value, scope), body, scope),
        Node::If { condition, then, .. } if eval(condition, scope) != 0 => {
            execute(then, scope, events)
        }
        Node::If { otherwise, .. } => {
            otherwise.iter().for_each(|node| execute(node, scope, events))
        }
        Node::Block(_) | Node::Mark { .. } => {
            node.children().iter().for_each(|node| execute(node, scope, events))
        }
        Node::Call(call) => {
            let name = call.statement.name().map(ToString::to_string).unwrap_or_default();
            events.push((
                name,
                call.arguments.iter().map(|argument| eval(argument, scope)).collect(),
            ));
        }
    }
}

/// The value of `expr`, with `/` and `%` checked against what they promise.
pub fn eval(expr: &Expr, scope: &Scope) -> i64 {
    match expr {
        Expr::Int(value) => value.to_i64().expect("a small constant"),
        Expr::Bool(value) => i64::from(*value),
        Expr::Name(name) => {
            scope.iter().find(|(own, _)| own == name.as_str()).expect("a declared name").1
        }
        Expr::Neg(a) => -eval(a, scope),
        Expr::Select(condition, a, b) => {
            eval(if eval(condition, scope) != 0 { a } else { b }, scope)
        }
        Expr::Binary(op, a, b) => {
            let a = eval(a, scope);
            if matches!((op, a != 0), (Op::And, false) | (Op::Or, true)) {
                return i64::from(a != 0);
            }
            let b = eval(b, scope);
            match op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::FloorDiv => a.div_euclid(b),
                Op::Div => {
                    assert!(a >= 0 || a % b == 0, "{expr} rounds up at {scope:?}");
                    a / b
                }
                Op::Rem => a % b,
                Op::Min => a.min(b),
                Op::Max => a.max(b),
                Op::Eq => i64::from(a == b),
                Op::Ne => i64::from(a != b),
                Op::Lt => i64::from(a < b),
                Op::Le => i64::from(a <= b),
                Op::Gt => i64::from(a > b),
                Op::Ge => i64::from(a >= b),
                Op::And | Op::Or => i64::from(b != 0),
            }
        }
    }
}

/// When an instance runs: numbers that are compared lexicographically, except that two times are
/// unordered if they first differ at one of the positions `unordered`.
#[derive(Clone, Debug, Default)]
pub struct Time {
    pub values: Vec<i64>,
    pub unordered: Vec<usize>,
}

/// Checks that `events` are the instances that are `due`, each once and in order.
pub fn judge(events: &[Event], mut due: BTreeMap<Event, Time>) -> Result<(), String> {
    // For each branch of an unordered node, the latest time within it.
    let mut clocks: BTreeMap<Vec<i64>, Vec<i64>> = BTreeMap::new();
    for event in events {
        let time = due.remove(event).ok_or_else(|| format!("{event:?} is not due"))?;
        let mut start = 0;
        for end in time.unordered.iter().copied().chain([time.values.len()]) {
            let (clock, now) = (
                clocks.entry(time.values[..start].to_vec()).or_default(),
                &time.values[start..end],
            );
            if clock[..] > *now {
                return Err(format!("{event:?} runs too late"));
            }
            *clock = now.to_vec();
            start = end + 1;
        }
    }
    due.keys().next().map_or(Ok(()), |event| Err(format!("{event:?} never runs")))
}
