//! `nvtx_block!`, `nvtx_scope!`, `nvtx_start!` and `nvtx_mark!`.
//!
//! ```text
//! nvtx_block!(options, { body })       { let __nvtx_guard = /* the range */; body }
//! nvtx_scope!(options);                let __nvtx_guard = /* the range */;
//! ```

use crate::awaits::Context;
use crate::body::{Body, split_last_block};
use crate::errors::Errors;
use crate::grouping::{is_punct, open_last_fragment};
use crate::nested::Nested;
use crate::nested::marks::strip_marks;
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range, generated};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

pub fn block(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some((options, braces)) = split_block(input) else {
        errors.add(Span::call_site(), "end with a block, as in `nvtx_block!(\"name\", { .. })`");
        return quote!({ #errors });
    };
    let candidates = Candidates::default();
    let mut nested = Nested::new(&Options::default(), &candidates, Context::Unknown, &mut errors);
    let options = nested.options(options, Form::Code, &braces);
    options.check_policy_is_named(nested.errors);
    match marked_block(options, &braces, Span::call_site(), quote!(), &mut nested) {
        Some(block) if errors.is_empty() => block.into_token_stream(),
        _ => {
            let block = strip_marks(braces.into_token_stream());
            if errors.is_empty() { block } else { quote!({ #errors #block }) }
        }
    }
}

/// `nvtx_block!` in marked code. `None` leaves it to expand by itself, and report its mistake.
pub fn nested_block(call: &syn::Macro, nested: &mut Nested<'_>) -> Option<Group> {
    let (options, braces) = split_block(call.tokens.clone())?;
    let options = nested.options(options, Form::Code, &braces);
    // An empty use of the macro keeps its import used.
    let path = &call.path;
    marked_block(options, &braces, path.span(), quote!(#path!(skip, {});), nested)
}

fn split_block(input: TokenStream) -> Option<(TokenStream, Group)> {
    let mut tokens = Vec::from_iter(input);
    tokens.pop_if(|last| is_punct(last, ','));
    let tokens = open_last_fragment(tokens.into_iter().collect());
    let (options, braces) = split_last_block(&tokens);
    let is_separate = options.last().is_none_or(|last: &TokenTree| is_punct(last, ','));
    Some((options.iter().cloned().collect(), braces.filter(|_| is_separate)?.clone()))
}

fn marked_block(
    options: Options,
    braces: &Group,
    place: Span,
    preamble: TokenStream,
    nested: &mut Nested<'_>,
) -> Option<Group> {
    let range = Range { options: &options, candidates: nested.candidates, place, attrs: &[] };
    let guard = nested.guard(&range, nested.context, nested.context.may_suspend(braces));
    let enclosing = std::mem::replace(&mut nested.enclosing, options);
    let body = Body::new(braces, nested);
    nested.enclosing = enclosing;
    Some(body?.with_prologue(&quote_spanned!(generated()=> #preamble let __nvtx_guard = #guard;)))
}

pub fn scope(options: TokenStream) -> TokenStream {
    let guard = expand(options, Form::Scope, |range, errors| {
        if range.options.mode != Some(Mode::StartEnd) {
            return range.guard(Lifespan::OneThread);
        }
        range.options.check_wall_time(errors);
        range.guard(Lifespan::AnyThread)
    });
    quote_spanned!(generated()=> let __nvtx_guard = #guard;)
}

pub fn start(options: TokenStream) -> TokenStream {
    expand(options, Form::Start, |range, errors| {
        range.options.check_wall_time(errors);
        range.start_guard()
    })
}

pub fn mark(options: TokenStream) -> TokenStream {
    let mark = expand(options, Form::Mark, |range, _| range.mark());
    quote_spanned!(generated()=> { let __nvtx_mark = #mark; })
}

fn expand(
    options: TokenStream,
    form: Form,
    value: impl FnOnce(&Range<'_>, &mut Errors) -> TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let options = Options::parse(options, &mut errors);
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
