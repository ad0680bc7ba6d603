//! Keeps the grouping of `macro_rules!` fragments.
//!
//! A fragment arrives in an invisible group. rustc honours that group only while it is left in
//! the stream it came in. Once we take the stream apart, `$sum * 10` would become `1 + 2 * 10`.
//! So code that is parsed goes through [`parenthesize`] before, and [`Ungroup`] after.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

/// Removes the groups around expressions. syn then prints parentheses wherever they are needed.
pub struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Group(group) = expr {
            let mut attrs = std::mem::take(&mut group.attrs);
            *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
            if let Some(own) = attrs_of(expr) {
                attrs.append(own);
                *own = attrs;
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// What syn doesn't see to: `&$ty` becomes `&(dyn A + B)`, and `x @ $pat` becomes `x @ (A | B)`.
/// A `let` or a block-like fragment loses its group, which syn would take for a plain expression.
pub fn parenthesize(tokens: TokenStream) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let group = match token {
            TokenTree::Group(group) if !is_macro_call(&done) => group,
            _ => {
                done.push(token);
                continue;
            }
        };
        let contents = parenthesize(group.stream());
        match group.delimiter() {
            Delimiter::None if is_statement(&group) => done.extend(contents),
            Delimiter::None if binds_tightly(&done) && has_loose_operator(&group) => {
                done.push(regroup(Delimiter::Parenthesis, group.span(), contents).into());
            }
            delimiter => done.push(regroup(delimiter, group.span(), contents).into()),
        }
    }
    done.into_iter().collect()
}

pub fn regroup(delimiter: Delimiter, span: Span, contents: TokenStream) -> Group {
    let mut group = Group::new(delimiter, contents);
    group.set_span(span);
    group
}

/// `group` with other contents.
pub fn refill(group: &Group, contents: TokenStream) -> Group {
    regroup(group.delimiter(), group.span(), contents)
}

/// The same, for code that is not parsed: an operation in a fragment gets parentheses.
pub fn refill_unparsed(group: &Group, contents: TokenStream) -> Group {
    use Expr::{Assign, Binary, Cast, Closure, Range, Reference, Unary};
    let is_fragment = group.delimiter() == Delimiter::None;
    match is_fragment.then(|| syn::parse2(group.stream())) {
        Some(Ok(
            Assign(_) | Binary(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Unary(_),
        )) => regroup(Delimiter::Parenthesis, group.span(), contents),
        _ => refill(group, contents),
    }
}

fn is_statement(group: &Group) -> bool {
    use Expr::{Block, ForLoop, If, Loop, Match, Unsafe, While};
    let contents = group.stream();
    match syn::parse2(quote!(#contents;)) {
        Ok(Stmt::Expr(expr, _)) => {
            matches!(
                expr,
                Block(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Unsafe(_) | While(_)
            )
        }
        statement => matches!(statement, Ok(Stmt::Local(_))),
    }
}

fn is_macro_call(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(_), bang] => is_punct(bang, '!'),
        [.., bang, TokenTree::Ident(_)] => is_punct(bang, '!'),
        _ => false,
    }
}

fn binds_tightly(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Punct(punct)] => matches!(punct.as_char(), '&' | '@'),
        [.., TokenTree::Ident(word)] if word == "mut" || word == "const" => true,
        [.., reference, tick, _] => is_punct(reference, '&') && is_punct(tick, '\''),
        _ => false,
    }
}

fn has_loose_operator(group: &Group) -> bool {
    let mut tokens = group.stream().into_iter();
    tokens.any(|token| is_punct(&token, '+') || is_punct(&token, '|'))
}

pub fn is_punct(token: &TokenTree, char: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == char)
}

/// The tokens of a list whose last is a `$item` or `$block` fragment, with that one opened.
pub fn open_last_fragment(tokens: TokenStream) -> Vec<TokenTree> {
    let mut tokens = Vec::from_iter(tokens);
    while let Some(TokenTree::Group(last)) = tokens.last()
        && last.delimiter() == Delimiter::None
    {
        let inside = last.stream();
        tokens.pop();
        tokens.extend(inside);
    }
    tokens
}

pub fn attrs_of(expr: &mut Expr) -> Option<&mut Vec<syn::Attribute>> {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expr {
                $(Expr::$kind(expr) => Some(&mut expr.attrs),)*
                _ => None,
            }
        };
    }
    of!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        Group If Index Infer Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference
        Repeat Return Struct Try TryBlock Tuple Unary Unsafe While Yield)
}
