//! The typed syntax tree of function bodies. Every conversion is a node.

use index_vec::IndexVec;
use motzkin_ir::{Binary, Compare, Unary};

use crate::{
    error::Fault,
    scope::{DeclId, Names},
    token::{Symbol, Tokens},
    types::{CType, LengthId},
};

/// Describes a string literal.
pub(crate) const STRING: &str = "a string";

/// Describes such a call.
pub(crate) const CALL_THROUGH_POINTER: &str = "a call through a pointer";

/// A parsed file.
pub(crate) struct Tree {
    pub names: Names,
    pub lengths: IndexVec<LengthId, Expr>,
    pub functions: Vec<Function>,
    /// The names of all functions that the file defines, understood or not.
    pub defined: hashbrown::HashSet<Symbol>,
    /// The functions with attributes or pragmas that inlining would lose.
    pub special: hashbrown::HashSet<Symbol>,
    /// The functions that are declared never to return.
    pub fatal: hashbrown::HashSet<Symbol>,
    /// The functions whose addresses are taken, with repeats.
    pub pointed_to: Vec<Symbol>,
    /// The functions and declarations that were passed over.
    pub unread: Vec<Fault>,
}

pub(crate) struct Function {
    pub declaration: DeclId,
    /// The position of its name.
    pub name_at: usize,
    pub parameters: Vec<DeclId>,
    pub result: CType,
    pub is_variadic: bool,
    pub body: Vec<Stmt>,
    /// The whole definition.
    pub tokens: Tokens,
}

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub tokens: Tokens,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Declaration(Vec<(DeclId, Option<Initialiser>)>),
    Expression(Option<Expr>),
    Compound(Vec<Stmt>),
    /// A branch is a list, since labels are statements of their own.
    If(Box<Expr>, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    Switch(Box<Expr>, Vec<Stmt>),
    /// `case` or `default`.
    Case,
    Label,
    Break,
    Continue,
    Return(Option<Expr>),
    Goto,
    Assembly,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Loop {
    pub start: Option<Stmt>,
    pub test: Option<Expr>,
    /// Whether this is a `do` loop.
    pub tests_last: bool,
    pub step: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub(crate) enum Initialiser {
    Value(Expr),
    List(Vec<Initialiser>),
    /// A list in which each item has the name of a member.
    Named(Vec<(Symbol, Initialiser)>),
    /// A list with other designators, or a very long one.
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub ty: CType,
    pub tokens: Tokens,
    /// The height of the tree.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    /// Within the range of its type.
    Int(i128),
    Float(f64),
    /// An lvalue.
    Variable(DeclId),
    /// An lvalue.
    Deref(Box<Expr>),
    /// An lvalue: the member at an offset in another.
    Member(Box<Expr>, u64),
    /// The address of an lvalue, or of the first element of an array.
    Address(Box<Expr>),
    /// The value in an lvalue.
    Load(Box<Expr>),
    Cast(Box<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    /// Has type `_Bool`.
    Compare(Compare, Box<Expr>, Box<Expr>),
    /// A pointer moved by a `long` number of elements.
    Offset(Box<Expr>, Box<Expr>),
    /// The number of elements from the second pointer to the first.
    Distance(Box<Expr>, Box<Expr>),
    /// A condition of type `_Bool`, and two arms.
    Select(Box<[Expr; 3]>),
    Comma(Box<Expr>, Box<Expr>),
    /// Stores the second operand in the first, and yields it.
    Assign(Box<Expr>, Box<Expr>),
    /// Like `Assign`, but yields the value from before.
    Exchange(Box<Expr>, Box<Expr>),
    /// The value in the target of the innermost `Assign` or `Exchange`.
    Current,
    /// A direct call.
    Call(Symbol, Vec<Expr>),
    /// A call through the pointer that is the first operand.
    CallThrough(Box<Expr>, Vec<Expr>),
    /// A compound literal for a structure.
    Literal(Box<Initialiser>),
    /// The size of a variable-length array.
    SizeOf(Box<CType>),
    /// GNU C's `({ statements; value; })`.
    Statements(Vec<Stmt>, Box<Expr>),
    /// What the loop program cannot express, as a noun phrase, and the operand that is the cause if
    /// one is. It keeps no operands: the names that it uses are found from its tokens.
    Opaque(&'static str, Option<Tokens>),
}
