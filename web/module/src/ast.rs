//! Generated loops as JSON, in the shape of `AstNode` in `ast.ts`.

use std::fmt::Display;

use motzkin::{
    codegen::ast::{Expr, Node},
    presburger::Int,
};
use serde::{Serialize, Serializer, ser::SerializeMap};

/// The loops as C, and as JSON.
pub fn describe(root: &Node) -> Vec<String> {
    vec![root.to_string(), serde_json::to_string(&Json(root)).expect("all keys are strings")]
}

struct Json<'a, T>(&'a T);

/// An object with a `kind` and the given fields.
macro_rules! object {
    ($serializer:ident, $kind:literal $(, $key:literal: $value:expr)*) => {{
        let mut object = $serializer.serialize_map(None)?;
        object.serialize_entry("kind", $kind)?;
        $(object.serialize_entry($key, &$value)?;)*
        object.end()
    }};
}

impl Serialize for Json<'_, Node> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Node::Block(children) => object!(to, "block", "children": each(children)),
            Node::For(it) => object!(to, "for",
                "counter": it.counter.as_str(),
                "first": Json(&it.first),
                "last": it.last.as_ref().map(Json),
                "step": Json(&it.step),
                "coincident": it.coincident,
                "body": Json(&*it.body)
            ),
            Node::If { condition, then, otherwise } => object!(to, "if",
                "condition": Json(condition),
                "consequent": Json(&**then),
                "alternate": otherwise.as_deref().map(Json)
            ),
            Node::Let { name, value, body } => {
                object!(to, "let", "name": name.as_str(), "value": Json(value), "body": Json(&**body))
            }
            Node::Mark { label, body } => {
                object!(to, "mark", "label": label, "body": Json(&**body))
            }
            Node::Call(call) => object!(to, "call",
                "statement": call.statement.name().map_or("", |name| name),
                "arguments": each(&call.arguments)
            ),
        }
    }
}

impl Serialize for Json<'_, Expr> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Expr::Int(value) => object!(to, "integer", "value": Json(value)),
            Expr::Bool(value) => object!(to, "boolean", "value": value),
            Expr::Name(name) => object!(to, "name", "name": name.as_str()),
            Expr::Neg(operand) => object!(to, "negation", "operand": Json(&**operand)),
            Expr::Binary(op, left, right) => object!(to, "binary",
                "operator": format!("{op:?}").to_ascii_lowercase(),
                "left": Json(&**left),
                "right": Json(&**right)
            ),
            Expr::Select(condition, then, otherwise) => object!(to, "select",
                "condition": Json(&**condition),
                "consequent": Json(&**then),
                "alternate": Json(&**otherwise)
            ),
        }
    }
}

/// As a string, since JSON's numbers would round it.
impl Serialize for Json<'_, Int> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self.0 as &dyn Display)
    }
}

fn each<T>(items: &[T]) -> Vec<Json<'_, T>> {
    items.iter().map(Json).collect()
}
