//! Variables, the lengths of their arrays, and their initial values.

use motzkin_ir::{self as ir, Block, Place, Scalar, StmtKind, VarId, VarKind, Variable};

use super::{
    Lowering, Result, Spelling, initialiser::MAX_INITIALISED_BYTES, observed::Observed,
    record::Passing, unsupported,
};
use crate::{
    scope::{DeclId, Meaning},
    syntax::{Expr, ExprKind, Function, Initialiser, Stmt},
    token::Tokens,
    types::{CType, Length, LengthId, Shape},
};

impl Lowering<'_> {
    /// The parameters and the body.
    pub(super) fn function(
        &mut self,
        function: &Function,
        statements: &[Stmt],
    ) -> (Vec<VarId>, Block) {
        let (mut parameters, mut body) = (Vec::new(), Block::new());
        for &id in &function.parameters {
            let declaration = &self.tree.names.declarations[id];
            let (variable, tokens) = (self.variable(id), &declaration.text[1]);
            self.bind_lengths(id, &mut body);
            if self.is_register(variable) {
                self.variables[variable].restrict = declaration.ty.qualifiers.restrict;
                parameters.push(variable);
                continue;
            }
            self.push(&mut body, StmtKind::Declare(variable), tokens);
            self.attempt(tokens, &mut body, |this, body| {
                let Ok(scalar) = declaration.ty.scalar() else {
                    parameters.extend(this.receive_parts(
                        variable,
                        &declaration.ty,
                        tokens,
                        body,
                    )?);
                    return Ok(());
                };
                let name = this.variables[variable].name.clone();
                let argument = this.variables.push(Variable::register(name, scalar));
                parameters.push(argument);
                let place = Place::Memory(ir::Expr::var(variable, Scalar::Pointer));
                this.push(body, StmtKind::Assign(place, ir::Expr::var(argument, scalar)), tokens);
                Ok(())
            });
        }
        if let Some(Passing::Parts(_)) = Passing::of(&function.result, &self.tree.names.records) {
            self.result = Some(self.variables.push(Variable::register("result", Scalar::Pointer)));
            parameters.extend(self.result);
        }
        self.statements(statements, &mut body);
        // The promise of `restrict` holds in the pointer's block, so only the outermost counts.
        for statement in &body {
            if let StmtKind::Declare(variable) = statement.kind
                && let Some(&Spelling::Variable(id)) = self.own.spellings.get(&variable)
                && self.is_register(variable)
            {
                let declaration = &self.tree.names.declarations[id];
                self.variables[variable].restrict = declaration.ty.qualifiers.restrict
                    && declaration.scope.end == function.tokens.end
                    && !declaration.assigned;
            }
        }
        (parameters, body)
    }

    /// The variable for a declaration, which is made at its first use.
    pub(super) fn variable(&mut self, id: DeclId) -> VarId {
        let declaration = &self.tree.names.declarations[id];
        if let Some(&known) = self.by_declaration.get(&declaration.identity) {
            return known;
        }
        let (name, ty) = (declaration.name, &declaration.ty);
        let bytes = ty.layout(&self.tree.names.records).map(|layout| layout.size);
        let has_address = declaration.addressed || self.hidden_addresses.contains(&name);
        let (kind, scalar) = match (declaration.meaning, ty.scalar()) {
            (Meaning::Automatic, Ok(scalar)) if !has_address && !ty.qualifiers.volatile => {
                (VarKind::Register, scalar)
            }
            (Meaning::Automatic, _) => (VarKind::Local { bytes }, Scalar::Pointer),
            _ => (VarKind::Global { identity: declaration.identity.raw(), bytes }, Scalar::Pointer),
        };
        let observed = declaration.meaning == Meaning::Automatic && {
            let (scope, names) = (&declaration.scope, &self.tree.names);
            let block = self.observed.entry(scope.end);
            block.or_insert_with(|| Observed::in_scope(scope, self.text, names)).contains(id, names)
        };
        let variable = self.variables.push(Variable {
            kind,
            observed,
            ..Variable::register(self.text.symbols.text(name), scalar)
        });
        self.by_declaration.insert(declaration.identity, variable);
        self.own.spellings.insert(variable, Spelling::Variable(id));
        variable
    }

    /// Translates one declarator of the declaration whose text is `tokens`.
    pub(super) fn declare(
        &mut self,
        id: DeclId,
        initialiser: Option<&Initialiser>,
        tokens: &Tokens,
        out: &mut Block,
    ) {
        let declaration = &self.tree.names.declarations[id];
        self.bind_lengths(id, out);
        if declaration.meaning != Meaning::Automatic {
            return;
        }
        let variable = self.variable(id);
        self.push(out, StmtKind::Declare(variable), &declaration.text[1]);
        let rest = declaration.text[1].end..tokens.end;
        let outcome = self.attempt(&rest, out, |this, out| {
            let tokens = &declaration.text[1];
            let target = Expr::new(ExprKind::Variable(id), declaration.ty.clone(), tokens.clone());
            match (initialiser, &declaration.ty.shape) {
                // It may have a function that is called at the end of its scope.
                (_, Shape::Unsupported(what)) => unsupported(*what, tokens),
                (None, _) => Ok(()),
                (Some(Initialiser::Value(value)), _) => {
                    this.effect(&target.store(ExprKind::Assign, None, value.clone()), out)
                }
                (Some(_), _) => match this.variables[variable].kind {
                    VarKind::Local { bytes: Some(..=MAX_INITIALISED_BYTES) } => {
                        let address = ir::Expr::var(variable, Scalar::Pointer);
                        this.initialise(address, &declaration.ty, initialiser, tokens, out)
                    }
                    _ => unsupported("an initialiser list", tokens),
                },
            }
        });
        if outcome.is_none() && self.is_register(variable) {
            mention_last(out, variable);
        }
    }

    /// Evaluates the variable lengths that a declaration introduces. One that may change later is
    /// kept in a register of its own, which the writer recovers with `sizeof`.
    fn bind_lengths(&mut self, id: DeclId, out: &mut Block) {
        let declaration = &self.tree.names.declarations[id];
        for (layer, length) in declaration.ty.variable_lengths() {
            if self.length(length).is_some() {
                continue;
            }
            let source = &self.tree.lengths[length];
            let register = self.temporary("length", Scalar::I64.into(), &source.tokens, out);
            match self.attempt(&source.tokens, out, |this, out| this.value(source, out)) {
                Some(value) => {
                    self.push(out, StmtKind::Assign(Place::Var(register), value), &source.tokens)
                }
                None => mention_last(out, register),
            }
            self.own.spellings.insert(register, Spelling::Length(id, layer));
            self.own.lengths.insert(length, ir::Expr::var(register, Scalar::I64));
        }
    }

    /// A variable length, if it has been evaluated or has the same value wherever it is.
    pub(super) fn length(&mut self, id: LengthId) -> Option<ir::Expr> {
        let source = &self.tree.lengths[id];
        if !self.own.lengths.contains_key(&id) && self.is_invariant(source) {
            let value = self.value(source, &mut Block::new()).ok()?;
            self.own.lengths.insert(id, value);
        }
        self.own.lengths.get(&id).cloned()
    }

    fn is_invariant(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(_) => true,
            &ExprKind::Variable(id) => {
                let declaration = &self.tree.names.declarations[id];
                self.by_declaration.get(&id).is_some_and(|&variable| self.is_register(variable))
                    && !declaration.assigned
            }
            ExprKind::Load(a) | ExprKind::Cast(a) | ExprKind::Unary(_, a) => self.is_invariant(a),
            ExprKind::Binary(_, a, b) => self.is_invariant(a) && self.is_invariant(b),
            _ => false,
        }
    }

    /// The size of a type, as an `I64`.
    pub(super) fn size(&mut self, ty: &CType, tokens: &Tokens) -> Result<ir::Expr> {
        if let Some(layout) = ty.layout(&self.tree.names.records) {
            return Ok(ir::Expr::int(layout.size as i64));
        }
        let length = match ty.shape {
            Shape::Array(_, Length::Fixed(length)) => i64::try_from(length).ok().map(ir::Expr::int),
            Shape::Array(_, Length::Variable(length)) => self.length(length),
            Shape::Unsupported(what) => return unsupported(what, tokens),
            _ => None,
        };
        match length.zip(ty.element()) {
            Some((length, element)) => {
                Ok(length.binary(ir::Binary::Mul, self.size(element, tokens)?))
            }
            None => unsupported("a type whose size is not known", tokens),
        }
    }
}

/// Lets the `Opaque` at the end of `out` give `register` its value.
pub(super) fn mention_last(out: &mut Block, register: VarId) {
    if let Some(ir::Stmt { kind: StmtKind::Opaque(opaque), .. }) = out.last_mut() {
        opaque.mentions.push(register);
    }
}
