//! The macros of range-core. Depend on that crate, which documents
//! them, and not on this one.
//!
//! The macros emit the same tokens in every build. The features of range-core decide whether those
//! tokens become live ranges or nothing.
//!
//! # Concepts
//!
//! - A *mark* is a `#[nvtx_range]` attribute. (The instant that `nvtx_mark!` emits is called an
//!   *instant* here.)
//! - A *container* is an `impl`, `trait` or inline `mod`. Its *members* inherit its mark's options.
//! - A *prologue* is the statements that are inserted at the top of a body to open a range. They
//!   bind a *guard*, which ends the range when it is dropped.
//! - A *later macro* is another attribute macro that gets the code after `#[nvtx_range]` has
//!   expanded.
//! - A *fragment* is a `macro_rules!` argument such as `$e:expr`, which arrives in an invisible
//!   group.
//! - A *word* is an identifier or a keyword.
//!
//! # Files
//!
//! | Path | What it does |
//! |---|---|
//! | `options/` | Parses and checks the options |
//! | `item`, `scope`, `function/` | Expand a mark on a container or a function |
//! | `nested/` | Expands the marks inside a function |
//! | `inline`, `record`, `ids`, `derive`, `unique` | Expand the other macros |
//! | `range`, `guard`, `declaration`, `policies` | Generate the code of one range |
//! | `nearest` | Connects each `nvtx_record!` to its range |
//! | `awaits`, `surroundings` | Decide whether code can suspend |
//! | `outline`, `signature`, `body`, `statements`, `attrs`, `marks` | Read items and blocks, parsing as little as possible |
//! | `tokens`, `grouping`, `receiver`, `span`, `errors` | Helpers for tokens, spans and errors |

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

/// The name that the attribute was invoked by, without its module path.
///
/// A user who imports the attribute under an alias marks a container's members with that alias too.
/// A macro isn't told its own name, so this reads it from the source text.
fn own_name() -> String {
    let source = proc_macro::Span::call_site().source_text().unwrap_or_default();
    let path = source.split(['(', ']']).next().unwrap_or_default();
    path.rsplit(['[', ':']).next().unwrap_or_default().trim().into()
}

/// Calls the macro `callback` with an identifier that is unique to this copy of the calling crate.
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
