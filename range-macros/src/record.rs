//! `nvtx_record!`. Its input always starts with the range to record on: if the user has named no
//! guard, the enclosing marked function has inserted the nearest range.
//!
//! ```text
//! nvtx_record!(guard; rows = 3)       if let Some(range) = guard.open_range() {
//!                                         range.evaluate(|range| range.record(&[field("rows", &3)]));
//!                                     }
//! ```

use crate::grouping;
use crate::nearest::Nearest;
use crate::options::parse::crate_path;
use crate::options::{Options, fields};
use crate::range::{borrowed, field_value};
use crate::span::{generated, generated_at};
use crate::tokens::is_punct;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, Result, Token};

pub fn expand(input: TokenStream) -> TokenStream {
    let expanded = if input.clone().into_iter().any(|token| is_punct(&token, ';')) {
        record.parse2(grouping::prepare(input))
    } else {
        let message = "`nvtx_record!` needs a range around it, in a function that has \
                       `#[nvtx_range]`; or name a guard, as in `nvtx_record!(guard; rows = 3)`";
        Err(Error::new(Span::call_site(), message))
    };
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!({ #error })
    })
}

fn record(input: ParseStream) -> Result<TokenStream> {
    let range: Expr = input.parse()?;
    input.parse::<Token![;]>()?;
    let (mut options, mut list) = (Options::default(), Vec::new());
    while !input.is_empty() {
        if input.peek(Token![crate]) && input.peek2(Token![=]) {
            input.parse::<Token![crate]>().and(input.parse::<Token![=]>())?;
            options.krate = Some(crate_path(input)?);
        } else {
            list.push(fields::field(input)?);
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    if list.is_empty() {
        return Err(Error::new(Span::call_site(), "give a field, as in `nvtx_record!(rows = 3)`"));
    }
    let fields = fields::checked(list)?;
    let fields = fields.iter().map(|field| field_value(field, &options));
    let span = generated_at(range.span());
    let private = options.private(span);
    let is_nearest = Nearest::is_place(&range);
    let range = borrowed(&range);
    let target = Ident::new("__nvtx_target", generated());
    let record = quote_spanned! {span=>
        match #private::Recordable::open_range(#range) {
            ::core::option::Option::Some(#target) => #target.evaluate(|#target| { #target.record(&[#(#fields),*]); }),
            ::core::option::Option::None => {}
        }
    };
    // The `is_on` test lets rustc remove this code for a skipped range. It is added only for the
    // nearest range, because a guard from the user is never `Skippable`, and the user's expression
    // must not be evaluated twice.
    Ok(match is_nearest {
        true => {
            quote_spanned!(span=> match #private::Recordable::is_on(#range) { true => #record, false => {} })
        }
        false => record,
    })
}
