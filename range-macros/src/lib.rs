//! The macros of range-core. Depend on that crate, which documents
//! them, and not on this one.
//!
//! They emit the same tokens in every build. The features of range-core decide what those become.

#![expect(missing_docs, reason = "range-core's docs for each macro would be joined to these")]

mod attrs;
mod awaits;
mod body;
mod container;
mod derive;
mod errors;
mod function;
#[cfg(test)]
mod fuzz;
mod grouping;
mod ids;
mod inline;
mod item;
mod marks;
mod metadata;
mod nested;
mod options;
mod policies;
mod range;
mod receiver;
mod span;
mod unique;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn nvtx_range(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(item::Written::Here(options.into()), item.into()).into()
}

/// What a marked `impl`, `trait` or `mod` puts on its members.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn __nvtx_inherit(layer: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(item::Written::Outside(layer.into()), item.into()).into()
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
pub fn nvtx_ids(input: TokenStream) -> TokenStream {
    ids::expand(input.into()).into()
}

#[proc_macro_derive(Policy, attributes(policy))]
pub fn derive_policy(input: TokenStream) -> TokenStream {
    derive::expand(input.into()).into()
}
