//! A module of LLVM IR as a [`Source`].

use std::{borrow::Cow, path::Path};

use motzkin_ir::{Program, Replacement, Span};
use motzkin_llvm::{Splice, Unit};

use super::{Location, Refusal, Source};

impl Source for Unit {
    type Splice = Splice;

    fn program(&self) -> &Program {
        self.program()
    }

    fn render(&self, replacement: &Replacement) -> Result<Splice, Refusal> {
        let span = self.span_of(*replacement.fragments.start());
        self.render(replacement).map_err(|reason| Refusal { reason: reason.into(), span })
    }

    fn write(&self, splices: &[Splice]) -> Vec<u8> {
        self.write(splices)
    }

    fn locate(&self, span: Span) -> Location {
        self.locate(span)
    }

    fn text(&self, span: Span) -> Cow<'_, str> {
        self.text(span)
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        [self.path()].into_iter()
    }

    fn unread(&self) -> Vec<(Location, String)> {
        let unread = self.unread().iter();
        unread.map(|(span, reason)| (Source::locate(self, *span), reason.to_string())).collect()
    }
}
