//! Keeps the grouping of `macro_rules!` fragments.
//!
//! A fragment arrives in an invisible group. rustc honours that group only while it is left in
//! the stream it came in. Once we take the stream apart, `$sum * 10` would become `1 + 2 * 10`.
//! So code that is parsed goes through [`parenthesize`] before, and [`Ungroup`] after.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Expr;
use syn::visit_mut::{self, VisitMut};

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

/// Types and patterns, where syn adds none: `&$ty` becomes `&(dyn A + B)`, and `x @ $pat` becomes
/// `x @ (A | B)`.
pub fn parenthesize(tokens: TokenStream) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    for mut token in tokens {
        if let TokenTree::Group(group) = &token
            && !is_macro_call(&done)
        {
            let delimiter = match group.delimiter() {
                Delimiter::None if binds_tightly(&done) && has_loose_operator(group) => {
                    Delimiter::Parenthesis
                }
                delimiter => delimiter,
            };
            let mut new = Group::new(delimiter, parenthesize(group.stream()));
            new.set_span(group.span());
            token = new.into();
        }
        done.push(token);
    }
    done.into_iter().collect()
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
