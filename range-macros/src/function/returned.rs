//! A plain function that does some work, and then returns an async block.
//!
//! ```text
//! fn get(key: &str) -> impl Future {      fn get(key: &str) -> impl Future {
//!     let key = key.to_owned();               let guard = /* a start/end range */;
//!     async move { work }                     let key = key.to_owned();
//! }                                           async move { let guard = guard; work }
//!                                         }
//! ```
//!
//! A function may have several such blocks, in different branches. At most one of them is created
//! in any call, so the guard can be moved into each.

use crate::body::Body;
use crate::marks::take_marks;
use crate::tokens::{has_word, is_named};
use proc_macro2::{Group, Ident};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Local, Pat, Stmt};

/// Calls `change` on each async block that a function returns, and returns the function's new body.
///
/// Returns `None` if there is no such block. A block with a mark of its own doesn't count.
/// `is_future` says that the return type is a future. A block then counts as returned even if any
/// method is called on it first.
pub fn change_blocks(
    braces: &Group,
    is_future: bool,
    change: impl FnMut(&mut Expr),
) -> Option<Group> {
    if !has_word(braces.stream(), "async") {
        return None;
    }
    let mut search = Search { change, is_future, is_found: false, variable: None };
    let body = Body::new(braces, Some(&mut FunctionBody(&mut search)));
    search.is_found.then(|| body.with_prologue(&Default::default()))
}

struct Search<F> {
    change: F,
    is_future: bool,
    is_found: bool,
    /// The variable that was most recently found in the position of a result. Its `let` is searched
    /// next.
    variable: Option<Ident>,
}

struct FunctionBody<'a, F>(&'a mut Search<F>);

impl<F: FnMut(&mut Expr)> VisitMut for FunctionBody<'_, F> {
    fn visit_block_mut(&mut self, body: &mut Block) {
        let search = &mut *self.0;
        search.visit_block_mut(body);
        search.value_of(body);
        // Follow a returned variable to its `let`, as in
        // `let future = async { .. }; Box::pin(future)`.
        for statement in body.stmts.iter_mut().rev() {
            if let Stmt::Local(Local { pat, init: Some(init), attrs, .. }) = statement
                && !search.is_found
                && search.variable.take_if(|variable| binds(pat, variable)).is_some()
                && take_marks(&mut attrs.clone()).is_empty()
            {
                search.result(&mut init.expr);
            }
        }
    }
}

fn binds(pattern: &Pat, variable: &Ident) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.ident == *variable,
        Pat::Type(typed) => binds(&typed.pat, variable),
        _ => false,
    }
}

impl<F: FnMut(&mut Expr)> Search<F> {
    fn value_of(&mut self, block: &mut Block) {
        if let Some(Stmt::Expr(value, None)) = block.stmts.last_mut() {
            self.result(value);
        }
    }

    /// Searches `expr`, which is the function's result or a part of it, for async blocks.
    fn result(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Async(block) if take_marks(&mut block.attrs.clone()).is_empty() => {
                self.is_found = true;
                (self.change)(expr);
            }
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.value_of(block);
            }
            Expr::Call(call) if call.args.len() == 1 && holds_its_argument(&call.func) => {
                self.result(&mut call.args[0]);
            }
            Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. }) => self.result(expr),
            Expr::If(choice) => {
                self.value_of(&mut choice.then_branch);
                choice.else_branch.iter_mut().for_each(|(_, otherwise)| self.result(otherwise));
            }
            Expr::Match(choice) => {
                choice.arms.iter_mut().for_each(|arm| self.result(&mut arm.body))
            }
            Expr::MethodCall(call)
                if self.is_future || call.method == "boxed" || call.method == "boxed_local" =>
            {
                self.result(&mut call.receiver);
            }
            Expr::Path(path) => self.variable = path.path.get_ident().cloned(),
            _ => {}
        }
    }
}

/// Whether `function` only wraps its argument, as `Box::pin` and `Ok` do. Any other function may
/// run the future itself instead of returning it.
fn holds_its_argument(function: &Expr) -> bool {
    let Expr::Path(syn::ExprPath { path, .. }) = function else { return false };
    let is_of_box = path.segments.iter().rev().nth(1).is_some_and(|owner| owner.ident == "Box");
    is_of_box || ["Ok", "Some", "Left", "Right"].iter().any(|name| is_named(path, name))
}

/// Finds each `return` of the function itself.
impl<F: FnMut(&mut Expr)> VisitMut for Search<F> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Async(_) | Expr::Closure(_) => {}
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => self.result(value),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
