//! JSCoP, the JSON files in which Polly exchanges models.
//!
//! A file holds domains, accesses and one flat schedule for each statement, in isl's notation. It
//! has no statement bodies, so it changes a model only by way of [`Jscop::edit`].

mod edit;
mod json;

use alloc::{
    boxed::Box,
    string::{String, ToString},
    vec::Vec,
};

use motzkin_ir::Scalar;
use motzkin_presburger::{Budget, Dim, Map, MultiUnionPwAff, Set, Tuple, UnionMap};

use crate::tree::{Band, Member, Node};
use crate::{Schedule, Scop, Storage};

pub use edit::Edit;

/// The content of a JSCoP file, which `FromStr` reads and `Display` writes.
#[derive(Clone, Debug)]
pub struct Jscop {
    /// The name of the region.
    pub name: String,
    /// Where it stands in the source.
    pub location: Option<String>,
    /// The values that the parameters may have.
    pub context: Set,
    /// The arrays. Scalars, which are arrays of no dimensions, need not be listed.
    pub arrays: Vec<Array>,
    /// The statements.
    pub statements: Vec<Statement>,
}

/// An array of a JSCoP file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The name of its tuple.
    pub name: String,
    /// The type of an element, as LLVM names it.
    pub element: String,
    /// Outermost first: `*` if unknown. A new array's are affine functions of the parameters.
    pub sizes: Vec<String>,
}

/// A statement of a JSCoP file.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Its name.
    pub name: String,
    /// Its instances.
    pub domain: Set,
    /// The time of each. A time that is shorter than another counts as padded with zeros.
    pub schedule: Map,
    /// Its accesses.
    pub accesses: Vec<Access>,
}

/// An access of a JSCoP file.
#[derive(Clone, Debug)]
pub struct Access {
    /// Whether it writes, surely or not; else it reads.
    pub is_write: bool,
    /// From instances to the elements that they may touch.
    pub relation: Map,
}

/// Why a JSCoP file cannot be read, or does not fit a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The text is not JSON.
    #[error("{line}:{column}: {message}")]
    Syntax {
        /// The line of the fault, from 1.
        line: usize,
        /// Its column.
        column: usize,
        /// What is wrong there.
        message: String,
    },
    /// One value is wrong.
    #[error("{path}: {fault}")]
    Value {
        /// The way to it, as in `statements[0].schedule`.
        path: String,
        /// What is wrong with it.
        fault: Fault,
    },
}

/// What is wrong with a value in a JSCoP file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It is missing, or is of another kind than this.
    #[error("expected {0}")]
    Expected(&'static str),
    /// It is not in isl's notation, does not fit its statement, or is not a function.
    #[error(transparent)]
    Relation(#[from] motzkin_presburger::Error),
    /// The list does not have the length that it has in the model.
    #[error("expected {0} entries, as in the source")]
    Length(usize),
    /// A read has become a write, or a write a read.
    #[error("the kind of an access cannot change")]
    Kind,
    /// It names a parameter or an array that there is not.
    #[error("`{0}` is not declared")]
    Undeclared(String),
    /// A new array has the name of a statement or of another new array.
    #[error("the name `{0}` is taken")]
    Taken(String),
    /// The array has another element type or number of dimensions than the access needs.
    #[error("the type or the number of dimensions of `{0}` does not fit")]
    ArrayType(String),
    /// The relation gives these instances no time, or no element.
    #[error("it is not defined on {0}")]
    Partial(Box<Set>),
}

/// Names the value at `path` as the place of a fault.
fn at<F: Into<Fault>>(path: impl ToString) -> impl FnOnce(F) -> Error {
    move |fault| Error::Value { path: path.to_string(), fault: fault.into() }
}

impl Jscop {
    /// The file for `scop`, under the given name.
    pub fn of(scop: &Scop, name: &str) -> motzkin_presburger::Result<Self> {
        let times = scop.schedule.to_map()?;
        let mut statements = Vec::new();
        for statement in &scop.statements {
            let domain = statement.domain.clone();
            let brief = |relation: Map| relation.gist_domain(&domain, None);
            let access = |access: &crate::Access| {
                Ok(Access {
                    is_write: access.is_write(),
                    relation: brief(scop.relation(statement, access)?)?,
                })
            };
            let accesses =
                statement.accesses.iter().map(access).collect::<motzkin_presburger::Result<_>>()?;
            let time = times.iter().find(|time| Some(time.domain_tuple()) == domain.tuple());
            let schedule = brief(time.cloned().unwrap_or_else(|| Map::from_domain(&domain)))?;
            statements.push(Statement {
                name: statement.name.to_string(),
                domain,
                schedule,
                accesses,
            });
        }
        let arrays = scop.arrays.iter().filter(|array| array.n_dims > 0).map(Array::of).collect();
        Ok(Self {
            name: name.into(),
            location: None,
            context: scop.context.clone(),
            arrays,
            statements,
        })
    }

    /// The statements' schedules as a tree of one band. An instance with no time is left out, as
    /// many of Polly's copy statements are. Fails if one has several.
    pub fn schedule<'b>(&self, budget: impl Into<Option<&'b Budget>>) -> Result<Schedule, Error> {
        let timed = |(index, statement): (usize, &Statement)| {
            let domain = statement.domain.intersect(&statement.schedule.domain());
            domain.map_err(at(format_args!("statements[{index}].schedule")))
        };
        let domains: Vec<Set> =
            self.statements.iter().enumerate().map(timed).collect::<Result<_, _>>()?;
        Budget::with(budget, |budget| self.schedule_of(&domains, &self.context, budget))
    }

    /// The tree for `domains`, one for each statement, whose instances must all have one time.
    fn schedule_of(
        &self,
        domains: &[Set],
        context: &Set,
        budget: &Budget,
    ) -> Result<Schedule, Error> {
        let length = self
            .statements
            .iter()
            .map(|statement| statement.schedule.space().n_out())
            .max()
            .unwrap_or(0);
        let mut times = UnionMap::default();
        for (index, (statement, domain)) in self.statements.iter().zip(domains).enumerate() {
            let padded = || -> Result<Map, Fault> {
                let own = statement.schedule.space().n_out();
                let time = total_function(&statement.schedule, domain, context, budget)?;
                let time = time.with_range_tuple(Tuple::anonymous(own))?.add_dims(length - own);
                Ok((own..length).fold(time, |time, dim| time.fix(Dim::Out(dim), 0)))
            };
            times.insert(padded().map_err(at(format_args!("statements[{index}].schedule")))?);
        }
        let domain = domains.iter().cloned().collect();
        if times.is_obviously_empty() {
            return Ok(Schedule { domain, root: Node::Leaf });
        }
        let functions =
            MultiUnionPwAff::from_union_map(&times, budget).map_err(at("statements"))?;
        let band = Band {
            members: functions.iter().cloned().map(Member::new).collect(),
            ..Band::default()
        };
        Ok(Schedule { domain, root: Node::Band(band, Node::Leaf.into()) })
    }
}

/// `relation` as a map from the tuple of `domain`, if it has one output for each instance there.
/// It keeps its outputs beyond the domain if it is a function there too, which keeps it simple.
fn total_function(
    relation: &Map,
    domain: &Set,
    context: &Set,
    budget: &Budget,
) -> Result<Map, Fault> {
    let relation = relation.with_domain_tuple(
        domain.tuple().ok_or(Fault::Expected("a statement with a tuple"))?.clone(),
    )?;
    let missing = domain.intersect_params(context)?.subtract(&relation.domain(), budget)?;
    if !missing.is_empty(budget)? {
        return Err(Fault::Partial(missing.gist_params(context, budget)?.into()));
    }
    if relation.is_single_valued(budget)? {
        return Ok(relation);
    }
    let restricted = relation.intersect_domain(domain)?.intersect_params(context)?;
    if restricted.is_single_valued(budget)? {
        Ok(restricted)
    } else {
        Err(motzkin_presburger::Error::NotSingleValued.into())
    }
}

impl Array {
    fn of(array: &crate::Array) -> Self {
        let mut sizes = alloc::vec![String::from("*"); array.n_dims];
        match &array.storage {
            Storage::Memory { strides, .. } => {
                for (size, pair) in sizes.iter_mut().skip(1).zip(strides.windows(2)) {
                    if let (Some(outer), Some(inner)) = (pair[0].as_int(), pair[1].as_int())
                        && let Some(ratio) = outer.checked_div(inner)
                    {
                        *size = ratio.to_string();
                    }
                }
            }
            Storage::Temporary { extents, .. } => {
                for (size, extent) in sizes.iter_mut().zip(extents) {
                    if let Some(extent) = extent.as_constant() {
                        *size = extent.to_string();
                    }
                }
            }
            Storage::Register { .. } => {}
        }
        Self { name: array.name.to_string(), element: llvm_name(array.element).into(), sizes }
    }
}

/// LLVM's name for a type, which does not tell whether an integer is signed.
fn llvm_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "i1",
        Scalar::I8 | Scalar::U8 => "i8",
        Scalar::I16 | Scalar::U16 => "i16",
        Scalar::I32 | Scalar::U32 => "i32",
        Scalar::I64 | Scalar::U64 => "i64",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Pointer => "ptr",
    }
}
