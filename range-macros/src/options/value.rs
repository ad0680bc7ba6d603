//! Reads and checks the values of the simpler options.

use super::{Key, color};
use crate::grouping::Ungroup;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, ExprLit, Ident, Lit, LitStr, Result, Token, Type, parse_quote,
    parse_quote_spanned, token,
};

/// The limit on the values in `args(..)`. Each may take 4 KB, so this bounds the space that a
/// backend needs.
const MAX_ARGS: usize = 32;

pub fn expr(input: ParseStream) -> Result<Expr> {
    let mut expr = input.parse()?;
    Ungroup.visit_expr_mut(&mut expr);
    Ok(expr)
}

pub fn ty(input: ParseStream) -> Result<Type> {
    let message = "expected a policy type, such as `Seq` or `P`";
    let mut ty = Type::parse(input).map_err(|error| Error::new(error.span(), message))?;
    while let Type::Group(group) = ty {
        ty = *group.elem;
    }
    Ok(ty)
}

pub fn string(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal),
        _ => None,
    }
}

/// Parses a single value, `a`, or a list, `[a, b]`.
pub fn one_or_list<T>(input: ParseStream, one: fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![one(input)?]);
    }
    let list;
    let brackets = syn::bracketed!(list in input);
    if list.is_empty() {
        let message = "this list is empty; fill it, or leave the option out";
        return Err(Error::new(brackets.span.join(), message));
    }
    Ok(list.parse_terminated(one, Token![,])?.into_iter().collect())
}

/// Parses an expression that is evaluated inside the marked code. It must not change that code's
/// control flow, so `?`, `return` and `.await` are errors.
pub fn evaluated(input: ParseStream) -> Result<Expr> {
    struct FindJump(Option<(Span, &'static str)>);

    impl VisitMut for FindJump {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            match expr {
                Expr::Try(jump) => self.0 = Some((jump.question_token.span, "?")),
                Expr::Return(jump) => self.0 = Some((jump.return_token.span, "return")),
                Expr::Await(jump) => self.0 = Some((jump.await_token.span, ".await")),
                Expr::Closure(_) | Expr::Async(_) => {}
                _ => visit_mut::visit_expr_mut(self, expr),
            }
        }

        fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    }

    let (mut expr, mut found) = (expr(input)?, FindJump(None));
    found.visit_expr_mut(&mut expr);
    let Some((span, jump)) = found.0 else {
        return Ok(expr);
    };
    let fix = "compute the value in the body, and use it in `nvtx_scope!` or on a block";
    Err(Error::new(span, format!("an option cannot use `{jump}`; {fix}")))
}

pub fn check_text(literal: &LitStr, key: Key) -> Result<String> {
    let (text, key) = (literal.value(), key.spelling());
    let message = if text.contains('\0') {
        format!("NVTX ends a {key} at a NUL; remove it")
    } else if text.is_empty() {
        format!("a {key} cannot be empty; leave it out to get the default")
    } else {
        return Ok(text);
    };
    Err(Error::new(literal.span(), message))
}

pub fn text(input: ParseStream, key: Key) -> Result<Expr> {
    let expr = expr(input)?;
    string(&expr).map(|literal| check_text(literal, key)).transpose()?;
    Ok(expr)
}

pub fn args(input: ParseStream) -> Result<Vec<(Ident, Expr)>> {
    fn arg(input: ParseStream) -> Result<(Ident, Expr)> {
        let unnamed = |span| Error::new(span, "give this a name, as in `args(rows = xs.len())`");
        let name = Ident::parse_any(input).map_err(|error| unnamed(error.span()))?;
        if input.is_empty() || input.peek(Token![,]) {
            return Ok((name.unraw(), Expr::Verbatim(parse_quote!(#name))));
        }
        input.parse::<Token![=]>().map_err(|_| unnamed(name.span()))?;
        Ok((name.unraw(), evaluated(input)?))
    }

    let list;
    let parens = syn::parenthesized!(list in input);
    let args = Vec::from_iter(Punctuated::<_, Token![,]>::parse_terminated_with(&list, arg)?);
    if args.len() > MAX_ARGS {
        let message = format!("`args` takes at most {MAX_ARGS} values; group some in a tuple");
        return Err(Error::new(parens.span.join(), message));
    }
    for (index, (name, _)) in args.iter().enumerate() {
        if args[..index].iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::new(name.span(), format!("`{name}` is given twice; rename one")));
        }
    }
    Ok(args)
}

pub fn color(input: ParseStream) -> Result<Expr> {
    let expr = expr(input)?;
    if let Some(literal) = string(&expr) {
        let rgb = color::parse(&literal.value()).map_err(|e| Error::new(literal.span(), e))?;
        return Ok(parse_quote_spanned!(literal.span()=> #rgb));
    }
    if let Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) = &expr
        && !int.base10_parse::<u32>().is_ok_and(|rgb| rgb <= 0xFF_FFFF)
    {
        return Err(Error::new(int.span(), "a colour is `0xRRGGBB`, with no alpha byte"));
    }
    Ok(expr)
}

pub fn id(input: ParseStream) -> Result<Expr> {
    match expr(input)? {
        Expr::Lit(literal) => {
            let message = "`id` takes a static from `nvtx_ids!`; for a name, write `name = ..`";
            Err(Error::new_spanned(literal, message))
        }
        expr => Ok(expr),
    }
}

pub fn exclude(input: ParseStream) -> Result<Expr> {
    if input.peek(token::Bracket) {
        let fix = "have each of these parts add to a shared one too, and exclude that";
        return Err(input.error(format!("`exclude` takes one metric; {fix}")));
    }
    evaluated(input)
}
