//! Reads and checks the value of each option.

use super::{Key, Name, SkipIf, color};
use crate::grouping::Ungroup;
use crate::tokens::any_word;
use proc_macro2::Span;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Expr, ExprLit, GenericArgument, Ident, Lit, LitStr, PathArguments, Result, Token, Type,
    parse_quote, parse_quote_spanned, token,
};

/// Each may take 4 KB, and this bounds what a backend has to make room for.
const MAX_ARGS: usize = 32;

fn expr(input: ParseStream) -> Result<Expr> {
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

fn string(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal),
        _ => None,
    }
}

/// `a`, or `[a, b]`.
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

/// An expression that runs inside the marked code, and must not steer it.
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

fn check_text(literal: &LitStr, key: Key) -> Result<String> {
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

pub fn name(input: ParseStream) -> Result<Name> {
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

/// Goes by spelling, because a macro sees no declarations.
fn name_from(expr: Expr) -> Name {
    let is_in_capitals = |word: &Ident| {
        let word = word.to_string();
        word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
    };
    // `Self`, `Backend`, `T`, `N` and `T1` may be generic, and `STEP` is taken not to be.
    let may_be_generic = |word: &Ident| {
        let text = word.to_string();
        let is_long = text.chars().filter(|char| char.is_alphabetic()).count() > 1;
        let is_in_prelude = ["Some", "None"].contains(&&*text);
        text.starts_with(char::is_uppercase) && !(is_long && is_in_capitals(word)) && !is_in_prelude
    };
    let is_literal_macro = |path: &syn::Path| match &Vec::from_iter(&path.segments)[..] {
        [.., module, _] if module.ident != "core" && module.ident != "std" => false,
        [.., name] => ["concat", "env", "stringify"].iter().any(|known| name.ident == known),
        [] => false,
    };
    match &expr {
        Expr::Macro(call) if is_literal_macro(&call.mac.path) => Name::Constant(expr),
        Expr::Const(_) if any_word(expr.to_token_stream(), &may_be_generic) => {
            Name::MaybeConstant(expr)
        }
        Expr::Const(_) => Name::Constant(expr),
        Expr::Path(path)
            if path.path.segments.last().is_some_and(|last| is_in_capitals(&last.ident)) =>
        {
            Name::MaybeConstant(expr)
        }
        _ => Name::Display(expr),
    }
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

pub fn skip_if(input: ParseStream) -> Result<SkipIf> {
    fn policy(input: ParseStream) -> Result<Type> {
        let span = input.span();
        let ty = ty(input).ok().filter(|_| input.is_empty() || input.peek(Token![,]));
        let Some(Type::Path(ty)) = ty else {
            let message = "`skip_if =` takes a policy, a list of them, or `const { .. }`; \
                           for other types, write `skip_if(T = f32)`; \
                           for a condition at run time, use `when`";
            return Err(Error::new(span, message));
        };
        if let Some(PathArguments::AngleBracketed(list)) =
            ty.path.segments.last().map(|s| &s.arguments)
            && !list.args.iter().all(|arg| matches!(arg, GenericArgument::Lifetime(_)))
        {
            let message = "a policy's arguments are no part of its identity; \
                           name a policy without any, which this one can extend, \
                           or compare whole types, as in `skip_if(B = NdArray<f32>)`";
            return Err(Error::new_spanned(list, message));
        }
        Ok(Type::Path(ty))
    }

    if input.peek(Token![const]) {
        return expr(input).map(SkipIf::Const);
    }
    one_or_list(input, policy).map(SkipIf::Policies)
}

/// The parentheses of `skip_if(B = NdArray, T = [f32, f64])`.
pub fn skipped_types(input: ParseStream) -> Result<SkipIf> {
    fn malformed(span: Span) -> Error {
        let message = "`skip_if(..)` compares types, as in `skip_if(T = f32)`; for a policy, write \
                       `skip_if = Seq`; for a condition at run time, use `when`";
        Error::new(span, message)
    }

    struct HasWildcard(bool);

    impl VisitMut for HasWildcard {
        fn visit_type_infer_mut(&mut self, _: &mut syn::TypeInfer) {
            self.0 = true;
        }
    }

    fn one_type(input: ParseStream) -> Result<Type> {
        let mut ty = Type::parse(input).map_err(|error| malformed(error.span()))?;
        Ungroup.visit_type_mut(&mut ty);
        let mut has_wildcard = HasWildcard(false);
        has_wildcard.visit_type_mut(&mut ty);
        if has_wildcard.0 {
            let message =
                "`_` is no wildcard here; list the types, as in `B = [Cpu<f32>, Cpu<f64>]`";
            return Err(Error::new_spanned(ty, message));
        }
        Ok(ty)
    }

    fn condition(input: ParseStream) -> Result<(Type, Vec<Type>)> {
        let span = input.span();
        let ty = one_type(input)?;
        if input.peek(Token![==]) || input.parse::<Token![=]>().is_err() {
            return Err(malformed(span));
        }
        // `[u8; 4]` is one type, and `[u8]` a list.
        let is_array = matches!(input.fork().parse(), Ok(Type::Array(_)));
        let list = if is_array { vec![one_type(input)?] } else { one_or_list(input, one_type)? };
        if input.is_empty() || input.peek(Token![,]) {
            Ok((ty, list))
        } else {
            Err(malformed(span))
        }
    }

    let list;
    let parens = syn::parenthesized!(list in input);
    if list.is_empty() {
        return Err(malformed(parens.span.join()));
    }
    Ok(SkipIf::Types(list.parse_terminated(condition, Token![,])?.into_iter().collect()))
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
