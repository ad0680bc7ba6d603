//! Reads a name, and tells a constant one from one that is formatted for each call.

use super::value::{check_text, evaluated, string};
use super::{Key, Name};
use crate::tokens::{group, is_joint, is_punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{Error, Expr, Ident, LitStr, Result};

pub fn parse(input: ParseStream) -> Result<Name> {
    let expr = evaluated(input)?;
    let Some(literal) = string(&expr) else {
        return Ok(name_from(expr));
    };
    let text = check_text(literal, Key::Name)?;
    let unescaped = text.replace("{{", "");
    let mut placeholders = unescaped.split('{').skip(1).map(|rest| rest.split([':', '}']).next());
    let is_positional = |name: &str| name.trim().chars().all(|c| c.is_ascii_digit());
    if unescaped.contains('}') && placeholders.any(|name| name.is_some_and(is_positional)) {
        let message = "a name captures variables, as in `\"load {path}\"`; \
                       for other values, write `name = format_args!(..)`";
        return Err(Error::new(literal.span(), message));
    }
    if unescaped.replace("}}", "").contains(['{', '}']) {
        return Ok(Name::Template(literal.clone()));
    }
    let text = text.replace("{{", "{").replace("}}", "}");
    Ok(Name::Literal(LitStr::new(&text, literal.span())))
}

/// Classifies a name that is not a string literal. It has to judge by spelling, because a macro
/// can't see declarations.
fn name_from(expr: Expr) -> Name {
    let is_in_capitals = |word: &Ident| {
        let word = word.to_string();
        word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
    };
    let is_literal_macro = |path: &syn::Path| match &Vec::from_iter(&path.segments)[..] {
        [.., module, _] if module.ident != "core" && module.ident != "std" => false,
        [.., name] => ["concat", "env", "stringify"].iter().any(|known| name.ident == known),
        [] => false,
    };
    match &expr {
        Expr::Macro(call) if is_literal_macro(&call.mac.path) => Name::Constant(expr),
        Expr::Const(_) if may_name_a_generic(expr.to_token_stream()) => Name::MaybeConstant(expr),
        Expr::Const(_) => Name::Constant(expr),
        Expr::Path(path)
            if path.path.segments.last().is_some_and(|last| is_in_capitals(&last.ident)) =>
        {
            Name::MaybeConstant(expr)
        }
        _ => Name::Display(expr),
    }
}

/// Whether code may name a generic parameter, which a site's static can't do.
///
/// The macro can't see the parameters of an unmarked `impl`, so any identifier that starts with a
/// capital counts. The exception is one in a position where no parameter can be: `names::STEP` and
/// `NAMES[1]` must be items.
fn may_name_a_generic(code: TokenStream) -> bool {
    let tokens = Vec::from_iter(code);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => may_name_a_generic(group.stream()),
        TokenTree::Ident(word) if word != "Some" && word != "None" => {
            let is_in_path =
                matches!(&tokens[..at], [.., a, b] if is_joint(a, ':') && is_punct(b, ':'));
            let index = tokens.get(at + 1).and_then(|next| group(next, Delimiter::Bracket));
            word.to_string().starts_with(char::is_uppercase) && !is_in_path && index.is_none()
        }
        _ => false,
    })
}
