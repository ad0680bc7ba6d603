//! `nvtx_block!`, `nvtx_scope!`, `nvtx_start!`, `nvtx_mark!` and `nvtx_counter!`.
//!
//! ```text
//! nvtx_block!(options, { body })       { let guard = /* the range */; body }
//! nvtx_scope!(options);                let guard = /* the range */;
//! ```

use crate::awaits::Context;
use crate::body::split_block;
use crate::errors::Errors;
use crate::grouping;
use crate::marks::strip_marks;
use crate::nearest::Nearest;
use crate::nested::{Nested, SCOPE_AS, SCOPE_SUSPENDS};
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range};
use crate::span::generated;
use crate::surroundings::rest_of_block_suspends;
use crate::tokens::{is_word, stream};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

pub fn block(input: TokenStream) -> TokenStream {
    // A marked function that has expanded the call itself leaves `nvtx_block!(__nvtx_nothing)`
    // behind, so that the import stays used.
    if matches!(&Vec::from_iter(input.clone())[..], [only] if is_word(only, "__nvtx_nothing")) {
        return TokenStream::new();
    }
    let mut errors = Errors::default();
    let Some((options, braces)) = split_block(input) else {
        errors.add(Span::call_site(), "end with a block, as in `nvtx_block!(\"name\", { .. })`");
        return quote!({ #errors });
    };
    let candidates = Candidates::default();
    let mut nested = Nested::new(&Options::default(), &candidates, Context::Unknown, &mut errors);
    let options = nested.options(options, Form::Code, &braces);
    options.check_policy_is_named(nested.errors);
    let block = nested.block(options, &braces, Span::call_site(), quote!());
    if errors.is_empty() {
        return block.into_token_stream();
    }
    let block = Nearest::discard_records(strip_marks(braces.into_token_stream()));
    quote!({ #errors #block })
}

pub fn scope(input: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(input.clone());
    let (target, rest) = match &tokens[..] {
        [word, TokenTree::Ident(target), rest @ ..] if is_word(word, SCOPE_AS) => {
            (Some(target), rest)
        }
        rest => (None, rest),
    };
    let may_suspend = rest.first().is_some_and(|word| is_word(word, SCOPE_SUSPENDS));
    let rest = &rest[usize::from(may_suspend)..];
    // A stream that is passed on whole keeps the grouping of macro fragments.
    let options = if rest.len() == tokens.len() { input } else { stream(rest) };
    let adjust = |options: &mut Options| options.may_record = target.is_some();
    expand(options, Form::Scope, adjust, |range, errors| {
        if !may_suspend && range.options.mode != Some(Mode::StartEnd) && !rest_of_block_suspends() {
            return range.guard(Lifespan::OneThread).prologue(target);
        }
        range.options.check_wall_time(errors);
        range.guard(Lifespan::AnyThread).prologue(target)
    })
}

pub fn start(options: TokenStream) -> TokenStream {
    let adjust = |options: &mut Options| options.may_record = true;
    expand(options, Form::Start, adjust, |range, errors| {
        range.options.check_wall_time(errors);
        range.start_guard()
    })
}

pub fn mark(options: TokenStream) -> TokenStream {
    let mark = expand(options, Form::Mark, |_| (), |range, _| range.instant());
    quote_spanned!(generated()=> { #mark })
}

/// Expands `nvtx_counter!` like `nvtx_mark!`, with its first two arguments as `name` and `payload`.
pub fn counter(input: TokenStream) -> TokenStream {
    let with_keys = |input: ParseStream| {
        let name = input.parse::<Expr>()?;
        input.parse::<Token![,]>()?;
        let (number, rest) = (input.parse::<Expr>()?, input.parse::<TokenStream>()?);
        match (&name, &number) {
            (Expr::Assign(_), _) | (_, Expr::Assign(_)) => Err(input.error("")),
            _ => Ok(quote!(name = #name, payload = #number #rest)),
        }
    };
    let Ok(options) = with_keys.parse2(grouping::prepare(input)) else {
        let mut errors = Errors::default();
        let example = "`nvtx_counter!(\"queue depth\", queue.len())`";
        errors.add(Span::call_site(), format!("start with a name and a number, as in {example}"));
        return quote!({ #errors });
    };
    let adjust = |options: &mut Options| options.is_counter = true;
    let sample = expand(options, Form::Counter, adjust, |range, _| range.instant());
    quote_spanned!(generated()=> { #sample })
}

fn expand(
    options: TokenStream,
    form: Form,
    adjust: impl FnOnce(&mut Options),
    value: impl FnOnce(&Range<'_>, &mut Errors) -> TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let mut options = Options::parse(options, &mut errors);
    adjust(&mut options);
    options.check(form, &mut errors);
    options.check_policy_is_used(&mut errors);
    options.check_policy_is_named(&mut errors);
    let range = Range {
        options: &options,
        candidates: &Candidates::default(),
        place: Span::call_site(),
        attrs: &[],
    };
    let value = value(&range, &mut errors);
    if errors.is_empty() { value } else { quote!({ #errors }) }
}
