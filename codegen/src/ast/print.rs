//! The AST as C in isl's dialect, which has `min`, `max` and `floord` beside C's operators.

use core::fmt::{self, Display, Formatter};

use motzkin_presburger::Int;
use motzkin_scop::tree::Annotation;

use super::{Call, Expr, For, Node, Op};

/// How tightly an expression binds, as in C.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Select,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Sign,
    Atom,
}

impl Op {
    /// The operator's text and binding; a function binds as an atom.
    fn syntax(self) -> (&'static str, Binding) {
        match self {
            Self::Add => ("+", Binding::Sum),
            Self::Sub => ("-", Binding::Sum),
            Self::Mul => ("*", Binding::Product),
            Self::Div => ("/", Binding::Product),
            Self::Rem => ("%", Binding::Product),
            Self::FloorDiv => ("floord", Binding::Atom),
            Self::Min => ("min", Binding::Atom),
            Self::Max => ("max", Binding::Atom),
            Self::Eq => ("==", Binding::Comparison),
            Self::Ne => ("!=", Binding::Comparison),
            Self::Lt => ("<", Binding::Comparison),
            Self::Le => ("<=", Binding::Comparison),
            Self::Gt => (">", Binding::Comparison),
            Self::Ge => (">=", Binding::Comparison),
            Self::And => ("&&", Binding::And),
            Self::Or => ("||", Binding::Or),
        }
    }
}

impl Expr {
    fn binding(&self) -> Binding {
        match self {
            Self::Int(value) if value.is_negative() => Binding::Sign,
            Self::Int(_) | Self::Bool(_) | Self::Name(_) => Binding::Atom,
            Self::Neg(_) => Binding::Sign,
            Self::Binary(op, ..) => op.syntax().1,
            Self::Select(..) => Binding::Select,
        }
    }

    /// Prints `self`, in brackets unless it binds more tightly than `outer`.
    fn operand(&self, outer: Binding, f: &mut Formatter<'_>) -> fmt::Result {
        // Compilers warn of `&&` inside `||` without brackets.
        let plain =
            self.binding() > outer && (self.binding(), outer) != (Binding::And, Binding::Or);
        if plain { write!(f, "{self}") } else { write!(f, "({self})") }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Bool(value) => write!(f, "{}", u8::from(*value)),
            Self::Name(name) => write!(f, "{name}"),
            Self::Neg(a) => {
                f.write_str("-")?;
                a.operand(Binding::Sign, f)
            }
            Self::Binary(op, a, b) => match op.syntax() {
                (function, Binding::Atom) => write!(f, "{function}({a}, {b})"),
                (symbol, binding) => {
                    if a.binding() == binding && binding != Binding::Comparison {
                        write!(f, "{a}")?;
                    } else {
                        a.operand(binding, f)?;
                    }
                    write!(f, " {symbol} ")?;
                    b.operand(binding, f)
                }
            },
            Self::Select(condition, then, otherwise) => {
                condition.operand(Binding::Select, f)?;
                f.write_str(" ? ")?;
                then.operand(Binding::Select, f)?;
                write!(f, " : {otherwise}")
            }
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.statement.name() {
            write!(f, "{name}")?;
        }
        f.write_str("(")?;
        for (i, argument) in self.arguments.iter().enumerate() {
            write!(f, "{}{argument}", if i == 0 { "" } else { ", " })?;
        }
        f.write_str(")")
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printer { f, indent: 0 }.statements(self)
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    indent: usize,
}

impl Printer<'_, '_> {
    fn start_line(&mut self, text: fmt::Arguments<'_>) -> fmt::Result {
        write!(self.f, "{:indent$}{text}", "", indent = self.indent)
    }

    /// Prints whole lines, which may be any number of C statements.
    fn statements(&mut self, node: &Node) -> fmt::Result {
        match node {
            Node::Block(nodes) => nodes.iter().try_for_each(|node| self.statements(node)),
            Node::For(header) => self.for_loop(header),
            Node::If { .. } => {
                self.start_line(format_args!(""))?;
                self.branch(node)
            }
            Node::Let { .. } => {
                self.start_line(format_args!("{{\n"))?;
                self.indented(node)?;
                self.start_line(format_args!("}}\n"))
            }
            Node::Mark { label, body } => {
                for line in label.lines() {
                    self.start_line(format_args!("// {}\n", line.trim_end_matches('\\')))?;
                }
                self.statements(body)
            }
            Node::Call(call) => self.start_line(format_args!("{call};\n")),
        }
    }

    /// Prints the whole content of a scope, which may thus start with declarations.
    fn indented(&mut self, mut node: &Node) -> fmt::Result {
        self.indent += 2;
        while let Node::Let { name, value, body } = node {
            self.start_line(format_args!("int {name} = {value};\n"))?;
            node = body;
        }
        self.statements(node)?;
        self.indent -= 2;
        Ok(())
    }

    /// Ends the line of a `for`, `if` or `else`, and prints what it governs.
    fn body(&mut self, node: &Node) -> fmt::Result {
        if Self::is_simple(node) {
            self.f.write_str("\n")?;
            return self.indented(node);
        }
        self.f.write_str(" {\n")?;
        self.indented(node)?;
        self.start_line(format_args!("}}\n"))
    }

    /// Whether `node` prints as one C statement that does not end in an `else`.
    fn is_simple(node: &Node) -> bool {
        match node {
            Node::Call(_) | Node::For(_) => true,
            Node::If { otherwise, .. } => otherwise.is_none(),
            Node::Block(_) | Node::Let { .. } | Node::Mark { .. } => false,
        }
    }

    fn branch(&mut self, node: &Node) -> fmt::Result {
        let Node::If { condition, then, otherwise } = node else {
            self.f.write_str("{\n")?;
            self.indented(node)?;
            return self.start_line(format_args!("}}\n"));
        };
        write!(self.f, "if ({condition})")?;
        let Some(otherwise) = otherwise else { return self.body(then) };
        self.f.write_str(" {\n")?;
        self.indented(then)?;
        self.start_line(format_args!("}} else "))?;
        self.branch(otherwise)
    }

    fn for_loop(&mut self, header: &For) -> fmt::Result {
        let For { counter, first, last, step, body, .. } = header;
        if self.f.alternate() {
            self.claims(header)?;
        }
        self.start_line(format_args!("for (int {counter} = {first}; "))?;
        match last.as_ref().map(|last| (last, exclusive_bound(last))) {
            None => self.f.write_str("1")?,
            Some((_, Some(end))) => write!(self.f, "{counter} < {end}")?,
            Some((last, None)) => {
                write!(self.f, "{counter} <= ")?;
                last.operand(Binding::Comparison, self.f)?;
            }
        }
        write!(self.f, "; {counter} += {step})")?;
        self.body(body)
    }

    fn claims(&mut self, header: &For) -> fmt::Result {
        match header.annotation {
            Annotation::Sequential if header.coincident => {
                self.start_line(format_args!("// coincident\n"))
            }
            Annotation::Sequential => Ok(()),
            annotation => self.start_line(format_args!("// {annotation}\n")),
        }
    }
}

/// `last + 1`, where `last` subtracts a positive constant.
fn exclusive_bound(last: &Expr) -> Option<Expr> {
    let Expr::Binary(Op::Sub, rest, constant) = last else { return None };
    match &**constant {
        Expr::Int(value) if rest.binding() >= Binding::Sum && value.is_positive() => {
            let less = value - &Int::from(1);
            let rest = (**rest).clone();
            Some(if less.is_zero() { rest } else { rest.binary(Op::Sub, Expr::Int(less)) })
        }
        _ => None,
    }
}
