//! The macros of range-core. Depend on that crate, which documents
//! them, and not on this one.
//!
//! They emit the same tokens in every build. The features of range-core decide what those become.

#![expect(missing_docs, reason = "range-core's docs for each macro would be joined to these")]

mod attrs;
mod awaits;
mod body;
mod declaration;
mod derive;
mod errors;
mod function;
#[cfg(test)]
mod fuzz;
mod grouping;
mod guard;
mod ids;
mod inline;
mod item;
mod marks;
mod nearest;
mod nested;
mod options;
mod outline;
mod policies;
mod range;
mod receiver;
mod record;
mod scope;
mod signature;
mod span;
mod statements;
mod surroundings;
mod tokens;
mod unique;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn nvtx_range(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(options.into(), item.into(), &own_name()).into()
}

/// The last word of the path that the attribute is invoked by. Whoever has imported it under
/// another name marks the members by that name too, and only the source says what it is.
fn own_name() -> String {
    let source = proc_macro::Span::call_site().source_text().unwrap_or_default();
    let path = source.split(['(', ']']).next().unwrap_or_default();
    path.rsplit(['[', ':']).next().unwrap_or_default().trim().into()
}

/// Calls a macro with a name that no other copy of the calling crate gets.
#[doc(hidden)]
#[proc_macro]
pub fn __with_name_of_this_copy(callback: TokenStream) -> TokenStream {
    unique::expand(callback.into(), &proc_macro::Span::call_site().file()).into()
}

#[proc_macro]
pub fn nvtx_block(input: TokenStream) -> TokenStream {
    inline::block(input.into()).into()
}

#[proc_macro]
pub fn nvtx_scope(options: TokenStream) -> TokenStream {
    inline::scope(options.into()).into()
}

#[proc_macro]
pub fn nvtx_start(options: TokenStream) -> TokenStream {
    inline::start(options.into()).into()
}

#[proc_macro]
pub fn nvtx_mark(options: TokenStream) -> TokenStream {
    inline::mark(options.into()).into()
}

#[proc_macro]
pub fn nvtx_record(input: TokenStream) -> TokenStream {
    record::expand(input.into()).into()
}

#[proc_macro]
pub fn nvtx_counter(input: TokenStream) -> TokenStream {
    inline::counter(input.into()).into()
}

#[proc_macro]
pub fn nvtx_ids(input: TokenStream) -> TokenStream {
    ids::expand(input.into()).into()
}

#[proc_macro_derive(Policy, attributes(policy))]
pub fn derive_policy(input: TokenStream) -> TokenStream {
    derive::expand(input.into()).into()
}
