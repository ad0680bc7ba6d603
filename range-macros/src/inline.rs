//! `nvtx_block!`, `nvtx_scope!`, `nvtx_start!`, `nvtx_mark!` and `nvtx_counter!`.
//!
//! ```text
//! nvtx_block!(options, { body })       { let __nvtx_guard = /* the range */; body }
//! nvtx_scope!(options);                let __nvtx_guard = /* the range */;
//! ```

use crate::awaits::Context;
use crate::body::split_block;
use crate::errors::Errors;
use crate::grouping;
use crate::marks::strip_marks;
use crate::nearest::{Nearest, SCOPE_AS};
use crate::nested::Nested;
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range};
use crate::span::generated;
use crate::tokens::{is_word, stream};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

pub fn block(input: TokenStream) -> TokenStream {
    // This is what a marked function leaves of a call that it has expanded.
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
    let block = Nearest::silence(strip_marks(braces.into_token_stream()));
    quote!({ #errors #block })
}

pub fn scope(input: TokenStream) -> TokenStream {
    // A marked function that records gives the range a name.
    let tokens = Vec::from_iter(input.clone());
    let (local, input) = match &tokens[..] {
        [word, TokenTree::Ident(local), rest @ ..] if is_word(word, SCOPE_AS) => {
            (Some(local), stream(rest))
        }
        _ => (None, input),
    };
    let (guard, mut binding) = (quote_spanned!(generated()=> __nvtx_guard), None);
    let adjust = |options: &mut Options| options.may_record = local.is_some();
    let value = expand(input, Form::Scope, adjust, |range, errors| {
        if let Some((mut nearest, local)) = Nearest::new(range.options, false, 0).zip(local) {
            nearest.local = local.clone();
            binding = nearest.bind(&guard);
        }
        if range.options.mode != Some(Mode::StartEnd) {
            return range.guard(Lifespan::OneThread);
        }
        range.options.check_wall_time(errors);
        range.guard(Lifespan::AnyThread)
    });
    quote_spanned!(generated()=> let #guard = #value; #binding)
}

pub fn start(options: TokenStream) -> TokenStream {
    let adjust = |options: &mut Options| options.may_record = true;
    expand(options, Form::Start, adjust, |range, errors| {
        range.options.check_wall_time(errors);
        range.start_guard()
    })
}

pub fn mark(options: TokenStream) -> TokenStream {
    let mark = expand(options, Form::Mark, |_| (), |range, _| range.mark());
    quote_spanned!(generated()=> { let __nvtx_mark = #mark; })
}

/// A counter is a mark whose first two options have no keys.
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
    let sample = expand(options, Form::Counter, adjust, |range, _| range.sample());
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
