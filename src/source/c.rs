//! A C file as a [`Source`].

use std::{borrow::Cow, path::Path};

use motzkin_c::{Pragma, Splice, Unit};
use motzkin_ir::{Program, Replacement, Span};

use super::{Location, Refusal, Source};
use crate::steering::{BadWish, Request};

impl Source for Unit {
    type Splice = Splice;

    fn program(&self) -> &Program {
        self.program()
    }

    fn render(&self, replacement: &Replacement) -> Result<Splice, Refusal> {
        self.render(replacement).map_err(|it| Refusal { reason: it.reason.into(), span: it.span })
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

    fn line(&self, span: Span) -> Cow<'_, str> {
        self.line(span)
    }

    fn requests(&self) -> Vec<Request> {
        let request = |Pragma { text, span, scope }| Request {
            scope: scope.unwrap_or(span),
            origin: Some(span),
            wish: text.parse().and_then(|wish| scope.map(|_| wish).ok_or(BadWish::NoLoop)),
        };
        self.pragmas().map(request).collect()
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.files()
    }

    fn unread(&self) -> Vec<(Location, String)> {
        let main = self.files().next();
        let own = self.unread().iter().filter(|it| Some(&*it.location.path) == main);
        own.map(|it| (it.location.clone(), it.problem.to_string())).collect()
    }
}
