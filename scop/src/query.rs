//! Look-ups in a model, and its accesses as relations.

use motzkin_presburger::{Map, Name, Result, Tuple};

use crate::{Access, AccessKind, Array, ArrayId, Index, Scop, Statement, StatementId};

impl Scop {
    /// `hint`, with a suffix if a statement or an array has that name.
    pub fn unused_name(&self, hint: &str) -> Name {
        let taken = |name: &Name| {
            self.statements.iter().any(|it| it.name == *name)
                || self.arrays.iter().any(|it| it.name == *name)
        };
        let mut name = Name::from(hint);
        for suffix in 1.. {
            if !taken(&name) {
                break;
            }
            name = alloc::format!("{hint}_{suffix}").into();
        }
        name
    }

    /// The statement whose tuple has this name.
    pub fn statement_named(&self, name: &str) -> Option<StatementId> {
        self.statements.position(|statement| statement.name.as_str() == name)
    }

    /// The array whose tuple has this name.
    pub fn array_named(&self, name: &str) -> Option<ArrayId> {
        self.arrays.position(|array| array.name.as_str() == name)
    }

    /// The elements that each instance of `statement` may touch by `access`. A dynamic subscript
    /// is left free. Fails if a subscript is not a function of the statement's instances.
    pub fn relation(&self, statement: &Statement, access: &Access) -> Result<Map> {
        let relation = access.append_subscripts(Map::from_domain(&statement.domain))?;
        relation.with_range_tuple(self.arrays[access.array].tuple())
    }
}

impl Array {
    /// The tuple of its elements.
    pub fn tuple(&self) -> Tuple {
        Tuple::named(&self.name, self.n_dims)
    }
}

impl Access {
    /// `graph`, a map from instances of the access's statement, with the subscripts as further
    /// outputs. A dynamic subscript is left free.
    pub fn append_subscripts(&self, graph: Map) -> Result<Map> {
        self.subscripts.iter().try_fold(graph, |graph, index| match index {
            Index::Affine(function) => graph.flat_range_product(&Map::from(function)),
            Index::Piecewise(function) => graph.flat_range_product(&Map::from(function)),
            Index::Dynamic(_) => Ok(graph.add_dims(1)),
        })
    }

    /// Whether it writes, surely or not.
    pub fn is_write(&self) -> bool {
        matches!(self.kind, AccessKind::MustWrite | AccessKind::MayWrite)
    }

    /// Whether it reads, surely or not.
    pub fn is_read(&self) -> bool {
        !self.is_write()
    }

    /// Whether every instance touches exactly the one element that the model names.
    pub fn is_certain(&self) -> bool {
        matches!(self.kind, AccessKind::Read | AccessKind::MustWrite) && !self.is_dynamic()
    }

    /// Whether a subscript is not affine.
    pub fn is_dynamic(&self) -> bool {
        self.subscripts.iter().any(|index| matches!(index, Index::Dynamic(_)))
    }
}
