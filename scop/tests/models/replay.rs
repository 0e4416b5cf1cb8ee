//! A region's model as code that runs its instances in order, and logs the elements that the model
//! says each one touches.
//!
//! The log is a global array of `I64`s, whose first is the number of bytes used after it. A record
//! is `[ENTRY]` when a check passes, or `[array, is_write, is_certain, bytes, address, n, n subscripts]`.

use std::collections::BTreeMap;

use motzkin_codegen::{ast, check::guard, generate};
use motzkin_ir::{
    Address, Binary, Block, Execution, Expr, ExprKind, For, Place, Replacement, Scalar, Stmt,
    StmtKind, Subscript, VarId, VarKind, Variable, Variables,
};
use motzkin_presburger::{Name, PwAff};
use motzkin_scop::{Access, Index, Region, Scop, Statement, Storage};

/// The log's identity as a global.
pub const LOG: u32 = u32::MAX;
pub const ENTRY: i64 = -1;

/// The extent that every dimension of a temporary is given.
const SIDE: i64 = 32;

pub fn replay(region: &Region) -> Replacement {
    let scop = &region.scop;
    let mut variables = scop.variables.clone();
    let object = |kind| Variable { kind, ..Variable::register("object", Scalar::Pointer) };
    let log = variables.push(object(VarKind::Global { identity: LOG, bytes: None }));
    let done = variables.push(Variable::register("done", Scalar::Bool));
    let temporaries: Vec<_> = scop
        .arrays
        .iter()
        .map(|_| variables.push(object(VarKind::Local { bytes: None })))
        .collect();
    let names = scop.parameters.iter().map(|it| (it.name.clone(), it.register)).collect();
    let mut writer = Writer { scop, variables, names, log, temporaries };

    let mut body: Block =
        writer.temporaries.iter().map(|var| StmtKind::Declare(*var).into()).collect();
    body.extend(writer.record(vec![Expr::int(ENTRY)]));
    body.extend(writer.node(&generate(&scop.schedule, &scop.context, None).unwrap()));
    body.extend(region.epilogue.iter().cloned());
    body.push(Stmt::set(done, Expr::truth(true)));
    let body = guard(region, &mut writer.variables, body).unwrap();
    let (function, fragments, inlined) =
        (region.function, region.fragments.clone(), region.inlined.clone());
    Replacement {
        function,
        fragments,
        inlined,
        variables: writer.variables,
        done,
        vector_bytes: 0,
        body,
    }
}

struct Writer<'a> {
    scop: &'a Scop,
    variables: Variables,
    names: BTreeMap<Name, VarId>,
    log: VarId,
    /// An object for each array, which temporaries use.
    temporaries: Vec<VarId>,
}

fn address(base: Expr, subscripts: impl IntoIterator<Item = (Expr, Expr)>) -> Expr {
    let subscripts =
        subscripts.into_iter().map(|(index, stride)| Subscript { index, stride }).collect();
    Expr::new(ExprKind::Address(Address { base, subscripts, offset: 0 }.into()), Scalar::Pointer)
}

impl Writer<'_> {
    fn expr(&self, expr: &ast::Expr) -> Expr {
        expr.to_ir(&mut |name| Expr::var(self.names[name], Scalar::I64)).unwrap()
    }

    fn counter(&mut self, name: &Name) -> VarId {
        let counter = self.variables.push(Variable::register(name.as_str(), Scalar::I64));
        self.names.insert(name.clone(), counter);
        counter
    }

    fn node(&mut self, node: &ast::Node) -> Block {
        match node {
            ast::Node::Block(nodes) => nodes.iter().flat_map(|node| self.node(node)).collect(),
            ast::Node::For(ast::For { counter, first, last, step, body, .. }) => {
                let (first, last) = (self.expr(first), self.expr(last.as_ref().unwrap()));
                let (counter, step) = (self.counter(counter), step.to_i64().unwrap());
                let (execution, body) = (Execution::Sequential, self.node(body));
                vec![StmtKind::For(For { counter, first, last, step, execution, body }).into()]
            }
            ast::Node::If { condition, then, otherwise } => {
                let (condition, then) = (self.expr(condition), self.node(then));
                let otherwise = otherwise.iter().flat_map(|node| self.node(node)).collect();
                vec![StmtKind::If(condition, then, otherwise).into()]
            }
            ast::Node::Let { name, value, body } => {
                let value = self.expr(value);
                [vec![Stmt::set(self.counter(name), value)], self.node(body)].concat()
            }
            ast::Node::Mark { body, .. } => self.node(body),
            ast::Node::Call(call) => {
                let id = self.scop.statement_named(call.statement.name().unwrap()).unwrap();
                let statement = &self.scop.statements[id];
                let arguments = statement.counters.iter().zip(&call.arguments);
                let counters =
                    arguments.map(|(counter, value)| Stmt::set(*counter, self.expr(value)));
                [counters.collect(), self.instance(statement)].concat()
            }
        }
    }

    fn instance(&self, statement: &Statement) -> Block {
        let (mut records, mut places) = (Vec::new(), BTreeMap::new());
        for access in &statement.accesses {
            let subscripts: Vec<_> =
                access.subscripts.iter().map(|it| self.index(it, statement)).collect();
            let array = &self.scop.arrays[access.array];
            let place = match &array.storage {
                Storage::Register { var, .. } => Place::Var(*var),
                Storage::Temporary { .. } => {
                    let base = Expr::var(self.temporaries[access.array.index()], Scalar::Pointer);
                    let strides = (0..).map(|depth| Expr::int(8 * SIDE.pow(depth)));
                    Place::Memory(address(base, subscripts.into_iter().zip(strides)))
                }
                Storage::Memory { base, strides } => {
                    let address =
                        address(base.clone(), subscripts.iter().cloned().zip(strides.clone()));
                    records.extend(self.log_access(access, &address, subscripts));
                    Place::Memory(address)
                }
            };
            places.insert(access.handle, place);
        }
        let mut body = statement.body.clone();
        for stmt in &mut body {
            stmt.visit_mut(&mut |stmt| {
                if let StmtKind::Assign(place, _) = &mut stmt.kind
                    && let Place::Var(handle) = place
                    && let Some(element) = places.get(handle)
                {
                    *place = element.clone();
                }
            });
            stmt.rewrite(&mut |part| element(part, &places));
        }
        [records, body].concat()
    }

    fn index(&self, index: &Index, statement: &Statement) -> Expr {
        let function = match index {
            Index::Affine(function) => PwAff::from(function.clone()),
            Index::Piecewise(function) => function.clone(),
            Index::Dynamic(value) => return value.clone(),
        };
        let value = ast::expr_from_pw_aff(&function, &statement.domain, None).unwrap();
        let register = |name: &Name| match self.scop.parameters.iter().find(|it| it.name == *name) {
            Some(parameter) => parameter.register,
            None => {
                statement.counters[name
                    .trim_start_matches(|c: char| !c.is_ascii_digit())
                    .parse::<usize>()
                    .unwrap()]
            }
        };
        value.to_ir(&mut |name| Expr::var(register(name), Scalar::I64)).unwrap()
    }

    fn log_access(&self, access: &Access, address: &Expr, subscripts: Vec<Expr>) -> Block {
        if access.subscripts.iter().any(|index| matches!(index, Index::Dynamic(_))) {
            return Vec::new();
        }
        let bytes = self.scop.arrays[access.array].element.bytes();
        let facts =
            [access.array.raw(), access.is_write().into(), access.is_certain().into(), bytes];
        let mut words: Vec<_> = facts.map(|fact| Expr::int(fact.into())).into();
        words.extend([address.clone().cast(Scalar::I64), Expr::int(subscripts.len() as i64)]);
        self.record([words, subscripts].concat())
    }

    fn record(&self, words: Vec<Expr>) -> Block {
        let log = Expr::var(self.log, Scalar::Pointer);
        let used = log.clone().load(Scalar::I64);
        let store = |address, value| Stmt::from(StmtKind::Assign(Place::Memory(address), value));
        let append = |word| {
            let advance = store(log.clone(), used.clone().binary(Binary::Add, Expr::int(8)));
            [advance, store(address(log.clone(), [(used.clone(), Expr::int(1))]), word)]
        };
        words.into_iter().flat_map(append).collect()
    }
}

/// The element that a handle stands for. A dynamic subscript may hold handles in turn.
fn element(handle: &Expr, places: &BTreeMap<VarId, Place>) -> Option<Expr> {
    Some(match places.get(&handle.as_var()?)? {
        Place::Var(var) => Expr::var(*var, handle.ty),
        Place::Memory(address) | Place::Lanes(address, _) | Place::Masked(address, _) => {
            let mut address = address.clone();
            address.rewrite(&mut |part| element(part, places));
            address.load(handle.ty)
        }
    })
}
