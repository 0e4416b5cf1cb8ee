//! A function's table of variables.
//!
//! Each region extends a copy of its function's table. So that this does not cost the number of
//! regions times the number of variables, copies share the pages that they have not changed.

use alloc::{sync::Arc, vec::Vec};
use core::{
    iter::FlatMap,
    ops::{Index, IndexMut},
    slice::Iter,
};

use crate::{VarId, Variable};

/// The number of variables in each page but the last, which has at least one.
const PAGE: usize = 128;

/// Variables by their [`VarId`]s. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variables {
    pages: Vec<Page>,
}

type Page = Arc<Vec<Variable>>;

impl Variables {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of variables.
    pub fn len(&self) -> usize {
        self.pages.last().map_or(0, |last| (self.pages.len() - 1) * PAGE + last.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// The variable, if the table has it.
    pub fn get(&self, var: VarId) -> Option<&Variable> {
        self.pages.get(var.index() / PAGE)?.get(var.index() % PAGE)
    }

    /// Adds a variable.
    pub fn push(&mut self, variable: Variable) -> VarId {
        let var = VarId::new(self.len());
        match self.pages.get_mut(var.index() / PAGE) {
            Some(page) => Arc::make_mut(page).push(variable),
            None => self.pages.push(Arc::new(Vec::from([variable]))),
        }
        var
    }

    /// Keeps only the first `len` variables.
    pub fn truncate(&mut self, len: usize) {
        self.pages.truncate(len.div_ceil(PAGE));
        if let Some(page) = self.pages.get_mut(len / PAGE).filter(|page| page.len() > len % PAGE) {
            Arc::make_mut(page).truncate(len % PAGE);
        }
    }

    /// The variables, in order.
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The variables with their indices, in order.
    pub fn iter_enumerated(&self) -> impl Iterator<Item = (VarId, &Variable)> + Clone {
        self.iter().enumerate().map(|(index, variable)| (VarId::new(index), variable))
    }

    /// The first variable that passes a test.
    pub fn position(&self, test: impl FnMut(&Variable) -> bool) -> Option<VarId> {
        self.iter().position(test).map(VarId::new)
    }
}

impl<I: Into<VarId>> Index<I> for Variables {
    type Output = Variable;

    fn index(&self, var: I) -> &Variable {
        self.get(var.into()).expect("the variable is of this table")
    }
}

impl<I: Into<VarId>> IndexMut<I> for Variables {
    fn index_mut(&mut self, var: I) -> &mut Variable {
        let var = var.into();
        &mut Arc::make_mut(&mut self.pages[var.index() / PAGE])[var.index() % PAGE]
    }
}

impl<'a> IntoIterator for &'a Variables {
    type Item = &'a Variable;
    type IntoIter = FlatMap<Iter<'a, Page>, Iter<'a, Variable>, fn(&'a Page) -> Iter<'a, Variable>>;

    fn into_iter(self) -> Self::IntoIter {
        self.pages.iter().flat_map(|page| page.iter())
    }
}

impl Extend<Variable> for Variables {
    fn extend<I: IntoIterator<Item = Variable>>(&mut self, variables: I) {
        variables.into_iter().for_each(|variable| _ = self.push(variable));
    }
}

impl FromIterator<Variable> for Variables {
    fn from_iter<I: IntoIterator<Item = Variable>>(variables: I) -> Self {
        let mut table = Self::new();
        table.extend(variables);
        table
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;
    use crate::Scalar;

    #[test]
    fn a_copy_changes_without_its_original_at_every_length() {
        let numbered = |number: usize| Variable::register(number.to_string(), Scalar::I64);
        let original: Variables = (0..3 * PAGE).map(numbered).collect();
        for len in 0..=3 * PAGE {
            let mut copy = original.clone();
            copy.truncate(len);
            assert_eq!(copy.push(numbered(len)), VarId::new(len));
            assert_eq!(copy, (0..=len).map(numbered).collect());
            copy[VarId::new(0)].restrict = true;
        }
        assert_eq!(original, (0..3 * PAGE).map(numbered).collect());
    }
}
