//! Marks on the statements and expressions in a marked function.
//!
//! Stable Rust allows no attribute macro on a statement or expression. But the function's own
//! attribute is expanded first, so it can expand and remove these marks before rustc rejects them.
//!
//! | File | What it does |
//! |---|---|
//! | This one | Walks the body, with the state in [`Nested`] |
//! | [`guards`] | Makes a guard for each mark that the walk finds |
//! | [`wrap`] | Puts that guard around the code, in a way that depends on the code's [`Position`] |
//! | [`mod@unparsed`] | Finds the marks in a statement that syn can't parse |

mod guards;
mod state;
mod unparsed;
mod wrap;

pub use state::Nested;

use crate::attrs;
use crate::awaits::Context;
use crate::body::{Body, split_block};
use crate::grouping::attrs_of;
use crate::marks::{Mark, may_have_marks, take_marks};
use crate::nearest::{Nearest, RECORD, may_record};
use crate::options::Options;
use crate::options::check::Form;
use crate::range::Range;
use crate::span::generated;
use crate::statements::is_item;
use crate::tokens::{has_word, is_named, is_punct, split_attrs};
use guards::Target;
use proc_macro2::{Group, Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Stmt};
use wrap::Position;

/// The word that a marked function inserts before the options of an `nvtx_scope!` if the rest of
/// that macro's block may await.
pub const SCOPE_SUSPENDS: &str = "__nvtx_suspends";

/// The word that a marked function inserts before the options of an `nvtx_scope!` if the rest of
/// that macro's block has an `nvtx_record!`. It is followed by the variable to bind the range to.
pub const SCOPE_AS: &str = "__nvtx_as";

impl Nested<'_> {
    fn expr(&mut self, expr: &mut Expr, position: Position) {
        let marks = attrs_of(expr).map(take_marks).unwrap_or_default();
        let context = self.context;
        let operands = self.operands;
        let enclosing = (!marks.is_empty()).then(|| self.enclosing.clone());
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
        self.context = context;
        self.operands = operands;
        self.nearest = nearest;
        if let Some(enclosing) = enclosing {
            self.enclosing = enclosing;
        }
    }

    /// Expands an `nvtx_block!` here, so that it can inherit the function's options. Returns `None`
    /// for any other macro, and for a malformed call, which then expands by itself and reports the
    /// error.
    fn block_macro(&mut self, call: &syn::Macro) -> Option<Group> {
        let path = Some(&call.path).filter(|path| is_named(path, "nvtx_block"))?;
        let (options, braces) = split_block(call.tokens.clone())?;
        let options = self.options(options, Form::Code, &braces);
        // A call that expands to nothing keeps the user's import of the macro from being unused.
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
        let outer = self.nearest.clone();
        let prologue = guard.prologue(self.enter(&options).and_then(Nearest::target));
        let prologue = self.with_own_self(prologue);
        let enclosing = std::mem::replace(&mut self.enclosing, options);
        let body = Body::new(braces, may_have_marks(braces.stream()).then_some(&mut *self));
        self.enclosing = enclosing;
        self.nearest = outer;
        body.with_prologue(&quote!(#preamble #prologue))
    }

    /// Makes the range with these `options` the target of `nvtx_record!`, if any code records on
    /// it.
    fn enter(&mut self, options: &Options) -> Option<&Nearest> {
        self.guards += 1;
        Some(self.nearest.insert(Nearest::new(options, false, self.guards)?))
    }

    /// Rewrites an `nvtx_scope!` to tell it whether the `rest` of its block awaits or records,
    /// which the macro can't see for itself.
    fn scope(&mut self, call: &mut syn::StmtMacro, rest: &[Stmt]) -> TokenStream {
        let rest = quote!(#(#rest)*);
        let input = &mut call.mac.tokens;
        // `exclude` is an error on a start/end range. So with `exclude`, an unknown macro in the
        // block is assumed not to await.
        let context = match self.context {
            Context::Async if has_word(input.clone(), "exclude") => Context::Unknown,
            context => context,
        };
        if context.may_suspend(&rest) {
            let word = format_ident!("{SCOPE_SUSPENDS}");
            *input = quote!(#word #input);
        }
        if !may_record(&rest) {
            return quote!(#call);
        }

        let mut options = Options::default();
        options.may_record = true;
        options.krate.clone_from(&self.enclosing.krate);
        let private = options.private(generated());
        let outer = self.nearest.as_ref().map_or(quote!(#private::LeftOut), Nearest::place);
        let local = self.enter(&options).map(|nearest| &nearest.local);
        let word = format_ident!("{SCOPE_AS}");
        *input = quote!(#word #local #input);
        // The variable is first bound to the enclosing range, in case a `cfg` removes the macro
        // call.
        quote!(let #local = &#outer; #call)
    }

    /// Expands the marks on a `let` or a macro statement. It may declare variables, so it can't be
    /// wrapped in a block, which would hide them.
    fn declaration(&mut self, mut statement: Stmt, marks: Vec<Mark>, attrs: &[Attribute]) -> Stmt {
        let outer = (self.enclosing.clone(), self.nearest.clone());
        let guards = self.guards(marks, attrs, self.code(&statement), &statement);
        self.visit_stmt_mut(&mut statement);
        let private = self.enclosing.private(generated());
        (self.enclosing, self.nearest) = outer;
        Stmt::Expr(Expr::Verbatim(wrap::declaration(&statement, attrs, &guards, &private)), None)
    }

    /// Expands the marks on and in a statement that syn can't parse.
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
        let code = self.nearest.iter().fold(code, |code, nearest| nearest.prefix_all(code));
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
        // Only the last `name! { .. }` is the block's value. An earlier one may declare variables,
        // so it gets a semicolon, which makes a mark on it treat it as a declaration.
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
                    if is_named(&call.mac.path, "nvtx_scope")
                        && take_marks(&mut call.attrs.clone()).is_empty() =>
                {
                    *statement = Stmt::Expr(Expr::Verbatim(self.scope(call, rest)), None);
                }
                _ => self.visit_stmt_mut(statement),
            }
        }
        self.nearest = outer;
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let (Some(nearest), input) = (&self.nearest, call.tokens.clone()) else { return };
        call.tokens = if is_named(&call.path, RECORD) {
            nearest.prefix_input(input)
        } else {
            nearest.prefix_all(input)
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
