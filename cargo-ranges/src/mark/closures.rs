//! Finds the closures and async blocks of a function that are worth a mark.
//!
//! A closure that its function just passes to an adapter, as in `map(|x| ..)`, runs inside that
//! function's range, and gets a mark only if it has a loop. One that is spawned or stored runs
//! elsewhere, and would otherwise have no row.
//!
//! A *parallel expression* is a call of `scope` or `join`, or a chain of rayon's adapters. It gets a
//! range of its own, to be the parent of its *workers*, which are the closures that it hands out.

use super::calls;
use super::edit::{self, Body, Edit, Style};
use super::functions::Function;
use super::names::Scope;
use super::size;
use super::tokens::statements;
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprClosure, ExprMethodCall, Token};

/// The functions that run a closure, and wait for all that it spawns.
const SCOPES: [&str; 4] = ["in_place_scope", "in_place_scope_fifo", "scope", "scope_fifo"];

/// The methods of a parallel iterator that only describe work. A chain that ends with one runs later.
const LAZY: &str = "chain chunks cloned copied enumerate filter filter_map flat_map flat_map_iter flatten fold \
    inspect map map_init map_with rev skip take with_max_len with_min_len zip";

/// What the code around a closure does with it.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It is an argument of some call.
    Passed,
    /// It is put in a variable, a field or a box, or is returned.
    Stored,
    Spawned,
    /// It is the body of a scope, and only spawns the workers.
    Scope,
    /// It is a worker of the parallel expression with this number.
    Worker(usize),
}

pub fn edits(function: &Function, scope: &Scope<'_>, style: Style) -> Vec<Edit> {
    let mut finder = Finder {
        scope,
        style,
        function,
        edits: Vec::new(),
        closures: 0,
        parallels: Vec::new(),
        in_scope: None,
    };
    function.statements().iter().for_each(|statement| finder.visit_stmt(statement));
    finder.edits
}

struct Finder<'a> {
    scope: &'a Scope<'a>,
    style: Style,
    function: &'a Function,
    edits: Vec<Edit>,
    /// How many closures have got a mark.
    closures: usize,
    /// For each parallel expression so far, whether it has a worker.
    parallels: Vec<bool>,
    /// The number of the innermost scope around this place.
    in_scope: Option<usize>,
}

/// What is added to the function's name. Only the second of a kind, and those after it, have a number.
fn suffix(kind: &str, earlier: usize) -> String {
    let number = if earlier == 0 { String::new() } else { format!("#{}", earlier + 1) };
    format!("::{{{{{kind}}}}}{number}")
}

fn is_parallel_source(method: &str) -> bool {
    method.starts_with("par_") || method == "into_par_iter"
}

fn has_parallel_source(call: &ExprMethodCall) -> bool {
    is_parallel_source(&call.method.to_string())
        || matches!(&*call.receiver, Expr::MethodCall(inner) if has_parallel_source(inner))
}

impl Finder<'_> {
    fn next_closure(&mut self) -> String {
        self.closures += 1;
        suffix("closure", self.closures - 1)
    }

    fn closure(&mut self, closure: &ExprClosure, used: Use) {
        let tokens = Vec::from_iter(closure.body.to_token_stream());
        let is_job = closure.capture.is_some() && closure.inputs.is_empty();
        let is_recursive = calls::find(&tokens)
            .iter()
            .any(|call| call.name == self.function.name && self.scope.is_own_call(call));
        let is_wanted = match used {
            Use::Scope => false,
            // A function that calls itself stays in one call path. With a closure or two in between,
            // as in a recursive `rayon::join`, each call would have a path of its own.
            Use::Passed | Use::Worker(_) if is_recursive => false,
            Use::Spawned | Use::Worker(_) => !size::is_trivial(&tokens),
            Use::Passed if !is_job => size::has_loop(&tokens),
            Use::Passed | Use::Stored => !size::is_small(&tokens, "", self.scope),
        };
        // The work of a closure that makes a future is in that future.
        if let Expr::Async(_) = &*closure.body {
            return self.argument(&closure.body, used);
        }
        if is_wanted && closure.asyncness.is_none() && closure.constness.is_none() {
            let body = match &tokens[..] {
                [TokenTree::Group(block)] if matches!(*closure.body, Expr::Block(_)) => {
                    Body::Block(statements(block).1)
                }
                _ => Body::Expression(closure.body.span().byte_range()),
            };
            let (line, suffix) = (closure.span().start().line, self.next_closure());
            self.edits.extend(match used {
                Use::Worker(number) => {
                    self.parallels[number] = true;
                    edit::worker(body, number, line, &suffix)
                }
                _ => self.style.closure(body, line, &suffix),
            });
        }
        self.visit_expr(&closure.body);
    }

    fn argument(&mut self, argument: &Expr, used: Use) {
        match argument {
            Expr::Closure(closure) => return self.closure(closure, used),
            Expr::Reference(inner) => return self.argument(&inner.expr, used),
            Expr::Async(block)
                if matches!(used, Use::Spawned | Use::Worker(_)) && block.attrs.is_empty() =>
            {
                let (span, suffix) = (block.span(), self.next_closure());
                self.edits.extend(edit::future(span.byte_range(), span.start().line, &suffix));
            }
            _ => {}
        }
        self.visit_expr(argument);
    }

    /// Visits the arguments of a call of `name`, which is all of `whole`.
    fn call(
        &mut self,
        whole: &Expr,
        name: &str,
        is_boxed: bool,
        arguments: &Punctuated<Expr, Token![,]>,
    ) {
        let closures =
            arguments.iter().filter(|argument| matches!(argument, Expr::Closure(_))).count();
        let each = |finder: &mut Self, used| {
            arguments.iter().for_each(|argument| finder.argument(argument, used))
        };
        if SCOPES.contains(&name) && closures == 1 {
            self.parallel(whole, |finder, number| {
                let outer = finder.in_scope.replace(number);
                each(finder, Use::Scope);
                finder.in_scope = outer;
            });
        } else if name.starts_with("join") && closures == 2 || name == "install" && closures == 1 {
            self.parallel(whole, |finder, number| each(finder, Use::Worker(number)));
        } else if name.contains("spawn") {
            each(self, self.in_scope.map_or(Use::Spawned, Use::Worker));
        } else {
            each(self, if is_boxed { Use::Stored } else { Use::Passed });
        }
    }

    /// Runs `visit` with a new number, and gives the expression its range if that finds a worker.
    fn parallel(&mut self, whole: &Expr, visit: impl FnOnce(&mut Self, usize)) {
        let number = self.parallels.len();
        self.parallels.push(false);
        visit(self, number);
        if self.parallels[number] {
            let earlier = self.parallels[..number].iter().filter(|&&has_worker| has_worker).count();
            let (span, suffix) = (whole.span(), suffix("parallel", earlier));
            self.edits.extend(edit::parallel(
                span.byte_range(),
                self.function.body_start,
                number,
                span.start().line,
                &suffix,
            ));
        }
    }

    /// Visits a chain of methods. Those from the parallel iterator on get closures for this use.
    fn chain(&mut self, call: &ExprMethodCall, used: Use) {
        match &*call.receiver {
            Expr::MethodCall(inner) if has_parallel_source(inner) => self.chain(inner, used),
            receiver => self.visit_expr(receiver),
        }
        call.args.iter().for_each(|argument| self.argument(argument, used));
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Closure(closure) => self.closure(closure, Use::Stored),
            Expr::Call(call) => {
                let path = if let Expr::Path(path) = &*call.func {
                    Vec::from_iter(&path.path.segments)
                } else {
                    Vec::new()
                };
                let is_boxed = path
                    .iter()
                    .any(|part| ["Arc", "Box", "Rc"].iter().any(|kind| part.ident == kind));
                let name = path.last().map(|last| last.ident.to_string()).unwrap_or_default();
                // A closure that is called where it stands is part of its function.
                match &*call.func {
                    Expr::Paren(inner) => self.argument(&inner.expr, Use::Passed),
                    other => self.visit_expr(other),
                }
                self.call(expression, &name, is_boxed, &call.args);
            }
            Expr::MethodCall(call) if has_parallel_source(call) => {
                let name = call.method.to_string();
                match LAZY.split(' ').any(|lazy| lazy == name) {
                    true => self.chain(call, Use::Spawned),
                    false => self.parallel(expression, |finder, number| {
                        finder.chain(call, Use::Worker(number))
                    }),
                }
            }
            Expr::MethodCall(call) => {
                self.visit_expr(&call.receiver);
                self.call(expression, &call.method.to_string(), false, &call.args);
            }
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
