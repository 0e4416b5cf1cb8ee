//! Models written as text.

use motzkin_ir::{Expr, Place, Scalar, Span, Stmt, StmtKind, VarId};
use motzkin_presburger::{Map, PwMultiAff, Set};
use motzkin_scop::{Access, AccessKind, Array, Index, Scop, Statement, StatementId, Storage};

/// A model with the parameter `n`, whose domain is filled in from its statements.
pub struct Model(pub Scop);

impl Model {
    pub fn new(context: &str) -> Self {
        Self(Scop {
            parameters: Vec::new(),
            context: format!("[n] -> {{ : {context} }}").parse().unwrap(),
            arrays: Default::default(),
            statements: Default::default(),
            schedule: "domain: { }".parse().unwrap(),
            variables: Default::default(),
            span: Span::default(),
        })
    }

    pub fn array(mut self, name: &str, n_dims: usize, storage: Storage) -> Self {
        self.0.arrays.push(Array { name: name.into(), element: Scalar::I32, n_dims, storage });
        self
    }

    pub fn memory(self, name: &str, n_dims: usize) -> Self {
        self.array(name, n_dims, Storage::Memory { base: Expr::int(0), strides: Vec::new() })
    }

    pub fn register(self, name: &str, live_out: bool) -> Self {
        self.array(name, 0, Storage::Register { var: VarId::new(100), live_out })
    }

    pub fn temporary(self, name: &str, extents: &[&str], private_to: Option<&str>) -> Self {
        let extents: Vec<_> =
            extents.iter().map(|it| format!("[n] -> {{ [({it})] }}").parse().unwrap()).collect();
        self.array(
            name,
            extents.len(),
            Storage::Temporary { extents, private_to: private_to.map(Into::into) },
        )
    }

    /// A statement that is its own origin. An access is `r`, `w` or `w?` and then an element.
    pub fn statement(self, domain: &str, accesses: &[&str]) -> Self {
        let origin = self.0.statements.next_idx();
        self.part(Some(origin), domain, accesses)
    }

    pub fn part(mut self, origin: Option<StatementId>, domain: &str, accesses: &[&str]) -> Self {
        let instance = domain.split(':').next().unwrap();
        let access = |(position, text): (usize, &&str)| {
            let (kind, element) = text.split_once(' ').unwrap();
            let relation: Map = format!("[n] -> {{ {instance} -> {element} }}").parse().unwrap();
            let function = PwMultiAff::from_map(&relation, None).unwrap();
            let name = relation.range_tuple().name().unwrap();
            Access {
                array: self.0.arrays.position(|array| array.name == *name).unwrap(),
                kind: match kind {
                    "r" => AccessKind::Read,
                    "w" => AccessKind::MustWrite,
                    _ => AccessKind::MayWrite,
                },
                subscripts: function.pieces().next().unwrap().1.affs().map(Index::Affine).collect(),
                handle: VarId::new(position),
                span: Span::default(),
            }
        };
        let accesses: Vec<Access> = accesses.iter().enumerate().map(access).collect();
        let domain: Set = format!("[n] -> {{ {domain} }}").parse().unwrap();
        let target = Place::Var(VarId::new(accesses.len() - 1));
        let copied = Expr::var(VarId::new(0), Scalar::I32);
        let value = if origin.is_some() { Expr::int(0) } else { copied };
        self.0.statements.push(Statement {
            name: domain.tuple().unwrap().name().unwrap().clone(),
            origin,
            domain,
            counters: Vec::new(),
            accesses,
            body: vec![Stmt { kind: StmtKind::Assign(target, value), span: Span::default() }],
            span: Span::default(),
        });
        self
    }

    /// Sets what the latest statement assigns. The handle of an access is its position.
    pub fn computing(mut self, value: Expr) -> Self {
        if let StmtKind::Assign(_, old) = &mut self.0.statements.last_mut().unwrap().body[0].kind {
            *old = value;
        }
        self
    }

    pub fn scheduled(mut self, root: &str) -> Scop {
        self.0.schedule = format!("{{ domain: \"{{ }}\", child: {root} }}").parse().unwrap();
        self.0.schedule.domain =
            self.0.statements.iter().map(|statement| statement.domain.clone()).collect();
        self.0
    }
}

/// A band with one member for each of `values`, over the instances, above `child`.
pub fn band(instances: &[&str], values: &[&str], child: &str) -> String {
    let member = |value: &&str| {
        let pieces: Vec<_> =
            instances.iter().map(|instance| format!("{instance} -> [({value})]")).collect();
        format!("{{ {} }}", pieces.join("; "))
    };
    let members: Vec<_> = values.iter().map(member).collect();
    format!("{{ schedule: \"[n] -> [{}]\", child: {child} }}", members.join(", "))
}

pub fn sequence(children: &[(&str, &str)]) -> String {
    let child = |(filter, below): &(&str, &str)| {
        format!("{{ filter: \"[n] -> {{ {filter} }}\", child: {below} }}")
    };
    format!("{{ sequence: [{}] }}", children.iter().map(child).collect::<Vec<_>>().join(", "))
}

pub fn mark(label: &str, child: &str) -> String {
    format!("{{ mark: {label}, child: {child} }}")
}
