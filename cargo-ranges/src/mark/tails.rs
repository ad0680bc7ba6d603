//! Finds the tail calls that may be part of a loop.
//!
//! The optimiser turns a *tail call*, which is the last thing that a function does, into a jump. So
//! functions that call each other in that way can run for ever in constant stack. A range that ends
//! after the call would make them overflow it.
//!
//! Calls are matched with functions by name alone. A wrong guess does little harm, because a range
//! is ended early only when many such calls are open at once.

use super::functions::Function;
use super::names::Names;
use super::tokens::{for_each_tail, has_any, inside, is_punct, is_word};
use proc_macro2::TokenTree;
use quote::ToTokens;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Stmt};

pub struct TailCall {
    pub bytes: Range<usize>,
    /// The call, on one line.
    pub text: String,
    /// Whether a semicolon drops its value.
    pub is_statement: bool,
    callee: Callee,
}

#[derive(Clone, Eq, Hash, Ord, PartialEq, PartialOrd)]
enum Callee {
    Named(String),
    /// The call is through a pointer, or is in one of the crate's macros.
    Unknown,
}

/// The tail calls of a crate.
#[derive(Default)]
pub struct TailCalls {
    /// By the path and the offset of their function.
    calls: HashMap<(String, usize), Vec<TailCall>>,
    /// For each callee, the callees that may end by calling it.
    callers: HashMap<Callee, BTreeSet<Callee>>,
}

impl TailCalls {
    pub fn among<'a>(functions: impl Iterator<Item = &'a Function>, names: &Names) -> Self {
        let mut all = Self::default();
        for function in functions.filter(|function| !function.is_async) {
            let mut finder = Finder {
                names,
                has_output: function.has_output,
                is_statement: false,
                found: Vec::new(),
            };
            finder.last_of(function.statements());
            function.statements().iter().for_each(|statement| finder.visit_stmt(statement));
            let own = Callee::Named(function.name.clone());
            for call in &finder.found {
                all.callers.entry(call.callee.clone()).or_default().insert(own.clone());
            }
            if names.values.contains(&function.name) {
                all.callers.entry(own).or_default().insert(Callee::Unknown);
            }
            all.calls.insert((function.path.clone(), function.offset), finder.found);
        }
        all
    }

    /// The function's tail calls from which other tail calls may lead back to it.
    pub fn that_may_loop(&self, function: &Function) -> Vec<&TailCall> {
        let Some(calls @ [_, ..]) =
            self.calls.get(&(function.path.clone(), function.offset)).map(Vec::as_slice)
        else {
            return Vec::new();
        };
        let own = Callee::Named(function.name.clone());
        let (mut reaching, mut next) = (HashSet::from([&own]), vec![&own]);
        while let Some(callee) = next.pop() {
            next.extend(
                self.callers
                    .get(callee)
                    .into_iter()
                    .flatten()
                    .filter(|&caller| reaching.insert(caller)),
            );
        }
        calls.iter().filter(|call| reaching.contains(&call.callee)).collect()
    }
}

struct Finder<'a> {
    names: &'a Names,
    has_output: bool,
    /// Whether the expression that is being looked at is in a statement with a semicolon.
    is_statement: bool,
    found: Vec<TailCall>,
}

impl Finder<'_> {
    /// In a function that returns nothing, a call is last even with a semicolon after it.
    fn last_of(&mut self, statements: &[Stmt]) {
        let outer = self.is_statement;
        let has_semicolon = match statements.last() {
            Some(Stmt::Expr(_, semicolon)) => semicolon.is_some(),
            Some(Stmt::Macro(last)) => last.semi_token.is_some(),
            _ => return,
        };
        self.is_statement |= has_semicolon;
        match statements.last().filter(|_| !(has_semicolon && self.has_output)) {
            Some(Stmt::Expr(last, _)) => self.tail(last),
            // A macro with a semicolon may make several statements, so the semicolon stays with it.
            Some(Stmt::Macro(last)) => self.tail_macro(&last.mac, last),
            _ => {}
        }
        self.is_statement = outer;
    }

    fn tail(&mut self, expression: &Expr) {
        let named =
            |name: String| self.names.functions.contains(&name).then_some(Callee::Named(name));
        let callee = match expression {
            Expr::Block(inner) => return self.last_of(&inner.block.stmts),
            Expr::Unsafe(inner) => return self.last_of(&inner.block.stmts),
            Expr::Paren(inner) => return self.tail(&inner.expr),
            Expr::Match(choice) => return choice.arms.iter().for_each(|arm| self.tail(&arm.body)),
            Expr::If(choice) => {
                self.last_of(&choice.then_branch.stmts);
                return choice.else_branch.iter().for_each(|(_, other)| self.tail(other));
            }
            Expr::Binary(both) if matches!(both.op, syn::BinOp::And(_) | syn::BinOp::Or(_)) => {
                return self.tail(&both.right);
            }
            Expr::Macro(call) => return self.tail_macro(&call.mac, call),
            Expr::MethodCall(call) => named(call.method.to_string()),
            Expr::Call(call) => match &*call.func {
                Expr::Path(path) => {
                    let name = path
                        .path
                        .segments
                        .last()
                        .map(|last| last.ident.to_string())
                        .unwrap_or_default();
                    let may_be_variable =
                        path.path.segments.len() == 1 && !name.starts_with(char::is_uppercase);
                    named(name).or(may_be_variable.then_some(Callee::Unknown))
                }
                _ => Some(Callee::Unknown),
            },
            _ => None,
        };
        callee.into_iter().for_each(|callee| self.add(expression, callee));
    }

    fn tail_macro(&mut self, call: &Macro, whole: &impl ToTokens) {
        if call
            .path
            .segments
            .last()
            .is_some_and(|last| self.names.macros.contains(&last.ident.to_string()))
        {
            self.add(whole, Callee::Unknown);
        }
    }

    /// The call gets a second copy. That has to fit on one line, and must not have a type or a static
    /// of its own.
    fn add(&mut self, call: &impl ToTokens, callee: Callee) {
        let tokens = Vec::<TokenTree>::from_iter(call.to_token_stream());
        let text = call.to_token_stream().to_string();
        let mut is_unique = has_any(&tokens, &["async", "return", "static"]);
        for_each_tail(&tokens, &mut |tail| {
            is_unique |= is_closure(tail)
                || matches!(&tail[0], TokenTree::Ident(name) if self.names.macros_with_statics.contains(&name.to_string()));
        });
        if !text.contains('\n') && !is_unique && !text.starts_with('#') {
            let (bytes, is_statement) = (call.span().byte_range(), self.is_statement);
            self.found.push(TailCall { bytes, text, is_statement, callee });
        }
    }
}

/// Whether the tokens start with a group or a comma that a closure follows.
fn is_closure(tail: &[TokenTree]) -> bool {
    let begins = |first: Option<&TokenTree>| {
        first.is_some_and(|first| is_punct(first, '|') || is_word(first, "move"))
    };
    match &tail[0] {
        TokenTree::Group(group) => begins(inside(group).first()),
        other => is_punct(other, ',') && begins(tail.get(1)),
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Return(leaving) => leaving.expr.iter().for_each(|value| self.tail(value)),
            Expr::Closure(_) | Expr::Async(_) | Expr::Const(_) => return,
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
