//! `nvtx_block!`, `nvtx_scope!`, `nvtx_start!` and `nvtx_mark!`.
//!
//! ```text
//! nvtx_block!(options, { body })       { let __nvtx_guard = /* the range */; body }
//! nvtx_scope!(options);                let __nvtx_guard = /* the range */;
//! ```

use crate::awaits::Context;
use crate::body::split_block;
use crate::errors::Errors;
use crate::marks::strip_marks;
use crate::nested::Nested;
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range};
use crate::span::generated;
use crate::tokens::is_word;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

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
    let block = strip_marks(braces.into_token_stream());
    quote!({ #errors #block })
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
