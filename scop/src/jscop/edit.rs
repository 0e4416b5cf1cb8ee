//! Applies a JSCoP file to the model that it was exported from.

use alloc::{format, string::ToString, vec::Vec};

use motzkin_ir::Scalar;
use motzkin_presburger::{Budget, Map, PwAff, PwMultiAff, Set, Space};

use super::{Error, Fault, Jscop, at, llvm_name, total_function};
use crate::{Access, Array, ArrayId, Index, Schedule, Scop, Statement, Storage};

/// What a JSCoP file makes of a model. Neither part has been checked for legality.
#[derive(Clone, Debug)]
pub struct Edit {
    /// The model with the file's accesses and arrays, within both contexts, in its old order.
    pub scop: Scop,
    /// The file's order.
    pub schedule: Schedule,
}

impl Jscop {
    /// Takes the context, the schedules, the access relations and the new arrays of the file, and
    /// ignores its domains. Statements and accesses are matched by position, as Polly does.
    ///
    /// A new array is scratch memory, with no value before the region and no use after it.
    pub fn edit<'b>(
        &self,
        original: &Scop,
        budget: impl Into<Option<&'b Budget>>,
    ) -> Result<Edit, Error> {
        Budget::with(budget, |budget| {
            let mut scop = original.clone();
            let parameters = original.context.space();
            let context = || -> Result<Set, Fault> {
                check_parameters(self.context.space(), parameters)?;
                Ok(original.context.intersect_params(&self.context)?)
            };
            scop.context = context().map_err(at("context"))?;
            check_length(&self.statements, original.statements.len()).map_err(at("statements"))?;
            self.check_new_names(original)?;
            for ((id, old), new) in original.statements.iter_enumerated().zip(&self.statements) {
                let path = format!("statements[{}]", id.index());
                check_parameters(new.schedule.space(), parameters)
                    .map_err(at(format!("{path}.schedule")))?;
                check_length(&new.accesses, old.accesses.len())
                    .map_err(at(format!("{path}.accesses")))?;
                for (position, (before, after)) in
                    old.accesses.iter().zip(&new.accesses).enumerate()
                {
                    let access = self.access(&mut scop, old, before, after, budget);
                    scop.statements[id].accesses[position] =
                        access.map_err(at(format!("{path}.accesses[{position}]")))?;
                }
            }
            let domains: Vec<Set> =
                original.statements.iter().map(|statement| statement.domain.clone()).collect();
            let schedule = self.schedule_of(&domains, &scop.context, budget)?;
            Ok(Edit { scop, schedule })
        })
    }

    fn check_new_names(&self, scop: &Scop) -> Result<(), Error> {
        for (index, array) in self.arrays.iter().enumerate() {
            let is_repeated = self.arrays[..index].iter().any(|other| other.name == array.name);
            if is_repeated || scop.statement_named(&array.name).is_some() {
                return Err(at(format!("arrays[{index}]"))(Fault::Taken(array.name.clone())));
            }
        }
        Ok(())
    }

    /// The access `old` of `statement`, with the relation of `new`.
    fn access(
        &self,
        scop: &mut Scop,
        statement: &Statement,
        old: &Access,
        new: &super::Access,
        budget: &Budget,
    ) -> Result<Access, Fault> {
        if new.is_write != old.is_write() {
            return Err(Fault::Kind);
        }
        check_parameters(new.relation.space(), scop.context.space())?;
        let before = scop.relation(statement, old)?.intersect_params(&scop.context)?;
        let relation = new.relation.with_domain_tuple(before.domain_tuple().clone())?;
        let after: Map =
            relation.intersect_domain(&statement.domain)?.intersect_params(&scop.context)?;
        if after.range_tuple() == before.range_tuple() && after.is_equal(&before, budget)? {
            return Ok(old.clone());
        }
        let name = relation.range_tuple().name().ok_or(Fault::Expected("the name of an array"))?;
        let element = scop.arrays[old.array].element;
        let array = match scop.array_named(name) {
            Some(array) => array,
            None => self.declare(name, element, scop)?,
        };
        if scop.arrays[array].element != element
            || scop.arrays[array].tuple() != *relation.range_tuple()
        {
            return Err(Fault::ArrayType(name.to_string()));
        }
        let function = total_function(&relation, &statement.domain, &scop.context, budget)?;
        let function = PwMultiAff::from_map(&function, budget)?.align_params(scop.context.space());
        let index = |dim| {
            let subscript = function.at(dim);
            subscript.single_value().cloned().map_or(Index::Piecewise(subscript), Index::Affine)
        };
        Ok(Access { array, subscripts: (0..function.n_out()).map(index).collect(), ..old.clone() })
    }

    /// Adds the file's array of this name to `scop`, for values of type `element`.
    fn declare(&self, name: &str, element: Scalar, scop: &mut Scop) -> Result<ArrayId, Fault> {
        let array = self.arrays.iter().find(|array| array.name == name);
        let array = array.ok_or_else(|| Fault::Undeclared(name.into()))?;
        if array.element != llvm_name(element) {
            return Err(Fault::ArrayType(name.into()));
        }
        let parameters: Vec<&str> =
            scop.context.space().param_names().iter().map(|name| name.as_str()).collect();
        let extent =
            |size| format!("[{}] -> {{ [({size})] }}", parameters.join(", ")).parse::<PwAff>().ok();
        let extents: Option<Vec<PwAff>> = array.sizes.iter().map(extent).collect();
        let extents = extents
            .ok_or(Fault::Expected("a new array whose sizes are affine in the parameters"))?;
        let (n_dims, storage) = (extents.len(), Storage::Temporary { extents, private_to: None });
        Ok(scop.arrays.push(Array { name: name.into(), element, n_dims, storage }))
    }
}

fn check_length<T>(list: &[T], expected: usize) -> Result<(), Fault> {
    if list.len() == expected { Ok(()) } else { Err(Fault::Length(expected)) }
}

fn check_parameters(used: &Space, declared: &Space) -> Result<(), Fault> {
    let unknown = used.param_names().iter().find(|name| declared.find_param(name).is_none());
    unknown.map_or(Ok(()), |name| Err(Fault::Undeclared(name.to_string())))
}
