//! Marks on the statements and expressions in a marked function.
//!
//! Stable Rust allows no attribute macro there, but the function's own runs first and removes
//! them. This module walks the body, [`guards`] makes a guard of each mark that it finds, and
//! [`wrap`] puts that in place.

mod guards;
mod state;
mod unparsed;
mod wrap;

pub use state::Nested;

use crate::attrs;
use crate::awaits::Context;
use crate::body::{Body, split_block};
use crate::grouping::attrs_of;
use crate::marks::{Mark, is_named, may_have_marks, take_marks};
use crate::nearest::{Nearest, RECORD, SCOPE_AS, may_record};
use crate::options::Options;
use crate::options::check::Form;
use crate::range::Range;
use crate::span::generated;
use crate::statements::is_item;
use crate::tokens::{is_punct, split_attrs};
use guards::Target;
use proc_macro2::{Group, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Stmt};
use wrap::Position;

impl Nested<'_> {
    fn expr(&mut self, expr: &mut Expr, position: Position) {
        let marks = attrs_of(expr).map(take_marks).unwrap_or_default();
        let outer =
            (self.context, self.operands, (!marks.is_empty()).then(|| self.enclosing.clone()));
        let nearest = self.nearest.clone();
        let own_context = match expr {
            Expr::Async(_) => Some(Context::Async),
            Expr::Closure(closure) => Some(Context::of(closure.asyncness.is_some())),
            _ => None,
        };
        let mut guards = Vec::new();
        if let Some(mark) = marks.first() {
            if matches!(position, Position::Operand | Position::Extended) && wrap::is_place(expr) {
                let message = "a range would turn this place into a copy; mark the whole statement";
                self.errors.add(mark.path.span(), message);
            }
            let form = if let Expr::Async(_) = expr { Form::Future } else { Form::Code };
            let target = match own_context {
                Some(context) => Target { form, context, may_suspend: context == Context::Async },
                None => self.code(expr),
            };
            let attrs = attrs_of(expr).cloned().unwrap_or_default();
            guards = self.guards(marks, &attrs, target, expr);
        }

        self.context = own_context.unwrap_or(self.context);
        self.operands = position.inside(expr);
        match expr {
            Expr::Closure(closure) => self.expr(&mut closure.body, Position::Tail),
            Expr::Macro(call) => {
                if let Some(block) = self.block_macro(&call.mac) {
                    *expr = wrap::with_attrs(&call.attrs, block);
                } else {
                    self.visit_macro_mut(&mut call.mac);
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        for guard in guards.iter().rev() {
            wrap::expr(expr, guard, position, &self.enclosing.private(generated()));
        }
        (self.context, self.operands, self.nearest) = (outer.0, outer.1, nearest);
        if let Some(enclosing) = outer.2 {
            self.enclosing = enclosing;
        }
    }

    /// `nvtx_block!` is expanded here, where it can inherit. `None` leaves it to expand by itself,
    /// and report its mistake.
    fn block_macro(&mut self, call: &syn::Macro) -> Option<Group> {
        let path = Some(&call.path).filter(|path| is_named(path, "nvtx_block"))?;
        let (options, braces) = split_block(call.tokens.clone())?;
        let options = self.options(options, Form::Code, &braces);
        // An empty use of the macro keeps its import used.
        let empty_use = quote!(#path!(__nvtx_nothing););
        Some(self.block(options, &braces, path.span(), empty_use))
    }

    /// The block of an `nvtx_block!`, with its guard.
    pub fn block(
        &mut self,
        options: Options,
        braces: &Group,
        place: Span,
        preamble: TokenStream,
    ) -> Group {
        let range = Range { options: &options, candidates: self.candidates, place, attrs: &[] };
        let guard = self.guard(&range, self.context, self.context.may_suspend(braces));
        let (local, outer) = (quote_spanned!(generated()=> __nvtx_guard), self.nearest.clone());
        let binding = self.enter(&options).and_then(|nearest| nearest.bind(&local));
        let enclosing = std::mem::replace(&mut self.enclosing, options);
        let body = Body::new(braces, may_have_marks(braces.stream()).then_some(&mut *self));
        (self.enclosing, self.nearest) = (enclosing, outer);
        let prologue = quote_spanned!(generated()=> #preamble let #local = #guard; #binding);
        body.with_prologue(&prologue)
    }

    /// Makes a range the nearest, if anything records on it.
    fn enter(&mut self, options: &Options) -> Option<&Nearest> {
        self.guards += 1;
        Some(self.nearest.insert(Nearest::new(options, false, self.guards)?))
    }

    /// Makes the range of an `nvtx_scope!` the nearest, for the rest of its block. If a `cfg`
    /// removes the macro, its name for that range still stands for the one before.
    fn scope(&mut self, call: &mut syn::StmtMacro) -> TokenStream {
        let mut options = Options::default();
        (options.may_record, options.krate) = (true, self.enclosing.krate.clone());
        let private = options.private(generated());
        let outer = self.nearest.as_ref().map_or(quote!(#private::LeftOut), Nearest::place);
        let local = self.enter(&options).map(|nearest| &nearest.local);
        let (word, input) = (format_ident!("{SCOPE_AS}"), &call.mac.tokens);
        call.mac.tokens = quote!(#word #local #input);
        quote!(let #local = &#outer; #call)
    }

    /// A statement that may declare variables, which a block around it would hide.
    fn declaration(&mut self, mut statement: Stmt, marks: Vec<Mark>, attrs: &[Attribute]) -> Stmt {
        let outer = (self.enclosing.clone(), self.nearest.clone());
        let guards = self.guards(marks, attrs, self.code(&statement), &statement);
        self.visit_stmt_mut(&mut statement);
        let private = self.enclosing.private(generated());
        (self.enclosing, self.nearest) = outer;
        Stmt::Expr(Expr::Verbatim(wrap::declaration(&statement, attrs, &guards, &private)), None)
    }

    /// A statement that syn can't parse.
    fn unparsed(&mut self, statement: &TokenStream) -> TokenStream {
        let tokens = Vec::from_iter(statement.clone());
        let (attrs, rest) = split_attrs(&tokens);
        let (Ok(mut attrs), false) = (attrs::parse(attrs), is_item(rest)) else {
            return statement.clone();
        };
        let (enclosing, marks) = (self.enclosing.clone(), take_marks(&mut attrs));
        let nearest = self.nearest.clone();
        let guards = self.guards(marks, &attrs, self.code(statement), statement);
        // Any of its blocks may be the body of a closure or an async block.
        let context = std::mem::replace(&mut self.context, Context::Unknown);
        let rest = unparsed::reject_stray_marks(rest.to_vec(), self.errors);
        let code = unparsed::visit_blocks(&rest, &mut |braces| {
            Body::new(braces, Some(&mut *self)).with_prologue(&quote!())
        });
        let code = self.nearest.iter().fold(code, |code, nearest| nearest.lead_all(code));
        let private = self.enclosing.private(generated());
        (self.enclosing, self.context, self.nearest) = (enclosing, context, nearest);
        let has_semicolon = rest.last().is_some_and(|last| is_punct(last, ';'));
        wrap::unparsed(code, &attrs, &guards, has_semicolon, &private)
    }
}

impl VisitMut for Nested<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, self.operands);
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        self.expr(&mut init.expr, Position::Extended);
        if let Some((_, otherwise)) = &mut init.diverge {
            self.expr(otherwise, Position::Tail);
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        // Only the last `name! { .. }` is the block's value. The others may declare things.
        for statement in block.stmts.iter_mut().rev().skip(1) {
            if let Stmt::Macro(call) = statement
                && !call.attrs.is_empty()
            {
                call.semi_token.get_or_insert_default();
            }
        }
        let outer = self.nearest.clone();
        for at in 0..block.stmts.len() {
            let (statement, rest) = block.stmts[at..].split_first_mut().expect("`at` is in range");
            match statement {
                Stmt::Macro(call)
                    if is_named(&call.mac.path, "nvtx_scope") && rest.iter().any(may_record) =>
                {
                    *statement = Stmt::Expr(Expr::Verbatim(self.scope(call)), None);
                }
                _ => self.visit_stmt_mut(statement),
            }
        }
        self.nearest = outer;
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let (Some(nearest), input) = (&self.nearest, call.tokens.clone()) else { return };
        call.tokens = if is_named(&call.path, RECORD) {
            nearest.lead(input)
        } else {
            nearest.lead_all(input)
        };
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        wrap::normalize(statement);
        let attrs = match statement {
            Stmt::Expr(Expr::Verbatim(tokens), None) => return *tokens = self.unparsed(tokens),
            Stmt::Expr(expr, None) => return self.expr(expr, Position::Tail),
            Stmt::Expr(expr, Some(_)) => return self.expr(expr, Position::Statement),
            Stmt::Local(local) => &mut local.attrs,
            Stmt::Macro(call) => &mut call.attrs,
            // An item expands its own attribute.
            Stmt::Item(_) => return,
        };
        let marks = take_marks(attrs);
        if marks.is_empty() {
            return visit_mut::visit_stmt_mut(self, statement);
        }
        let attrs = attrs.clone();
        *statement = self.declaration(statement.clone(), marks, &attrs);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        wrap::move_marks(&mut arm.attrs, &mut arm.body);
        self.visit_pat_mut(&mut arm.pat);
        self.expr(&mut arm.body, Position::Tail);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        if field.colon_token.is_some() {
            wrap::move_marks(&mut field.attrs, &mut field.expr);
        }
        self.visit_expr_mut(&mut field.expr);
    }
}
