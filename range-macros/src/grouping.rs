//! Keeps the grouping of `macro_rules!` fragments.
//!
//! A fragment arrives in an invisible group. rustc honours that group only while it stays in the
//! stream that it came in. Once a macro takes the stream apart, `$sum * 10` would become
//! `1 + 2 * 10`. So code goes through [`prepare`] before it is parsed, and through [`Ungroup`]
//! afterwards. Code that is not parsed goes through [`protect`].

use crate::tokens::{is_punct, names_macro};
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

/// Rewrites the fragments that syn would misread. A type or pattern gets the parentheses that it
/// needs. A `let` or a block-like fragment loses its group, which syn would take for a plain
/// expression.
pub fn prepare(tokens: TokenStream) -> TokenStream {
    let (mut tokens, mut done) = (tokens.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        let group = match token {
            TokenTree::Group(group) if !is_macro_input(&done) => group,
            _ => {
                done.push(token);
                continue;
            }
        };
        let contents = prepare(group.stream());
        match group.delimiter() {
            Delimiter::None if is_statement(&group) => done.extend(contents),
            Delimiter::None if needs_parentheses(&done, &group, tokens.peek()) => {
                done.push(regroup(Delimiter::Parenthesis, group.span(), contents).into());
            }
            delimiter => done.push(regroup(delimiter, group.span(), contents).into()),
        }
    }
    done.into_iter().collect()
}

/// Adds the parentheses that fragments need in code that is not parsed. It doesn't descend into
/// brackets, because an untouched group keeps both its fragments and its spans.
pub fn protect(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let protected = tokens.iter().enumerate().map(|(at, token)| {
        let TokenTree::Group(fragment) = token else { return token.clone() };
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        let is_alone = before
            .last()
            .is_none_or(|last| ['=', ';', ',', ':'].iter().any(|&char| is_punct(last, char)))
            && next.is_none_or(|next| is_punct(next, ';') || is_punct(next, ','));
        match fragment.delimiter() {
            Delimiter::None if needs_parentheses(before, fragment, next) => {
                regroup(Delimiter::Parenthesis, fragment.span(), fragment.stream()).into()
            }
            Delimiter::None if !is_alone && !is_type(fragment) => {
                refill_unparsed(fragment, fragment.stream()).into()
            }
            _ => token.clone(),
        }
    });
    protected.collect()
}

fn is_type(fragment: &Group) -> bool {
    // `&A` may be a type or an expression. It is taken for a type, which needs parentheses only
    // where `needs_parentheses` says so.
    syn::parse2(fragment.stream())
        .is_ok_and(|ty: syn::Type| !matches!(ty, syn::Type::TraitObject(_)))
}

pub fn regroup(delimiter: Delimiter, span: Span, contents: TokenStream) -> Group {
    let mut group = Group::new(delimiter, contents);
    group.set_span(span);
    group
}

/// A group with the delimiter and span of `group`, and with new contents.
pub fn refill(group: &Group, contents: TokenStream) -> Group {
    regroup(group.delimiter(), group.span(), contents)
}

/// Like [`refill`], for code that is not parsed. A fragment that holds an operator expression gets
/// parentheses, to keep its precedence.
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

/// Whether the group after `before` is the input of a macro, which syn passes on without parsing.
fn is_macro_input(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(word), _bang, _name] if word == "macro_rules" => true,
        [.., name, bang] => names_macro(name, bang),
        _ => false,
    }
}

fn needs_parentheses(before: &[TokenTree], fragment: &Group, next: Option<&TokenTree>) -> bool {
    let binds_tightly = match before {
        // `x as (usize) < 3`
        [.., TokenTree::Ident(word)] if word == "as" => {
            return next.is_some_and(|next| is_punct(next, '<'));
        }
        // `&(dyn A + B)`, `&(1..=2)`, `x @ (A | B)`
        [.., TokenTree::Punct(punct)] => matches!(punct.as_char(), '&' | '@'),
        // `&mut (..)`, `*const (..)`
        [.., TokenTree::Ident(word)] if word == "mut" || word == "const" => true,
        // `&'a (..)`
        [.., reference, tick, _] => is_punct(reference, '&') && is_punct(tick, '\''),
        _ => false,
    };
    let is_loose = |token| ['+', '|', '.'].iter().any(|&operator| is_punct(&token, operator));
    binds_tightly && fragment.stream().into_iter().any(is_loose)
}

/// Returns `tokens`, with a trailing fragment such as an `$item` or `$block` replaced by its
/// contents.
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
