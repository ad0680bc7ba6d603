//! A name for each copy of range-core in a program.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};

/// Copies differ in their version, or in the path of the calling `file`. That path is the one after
/// `--remap-path-prefix`, so a build that is reproducible stays so.
pub fn expand(callback: TokenStream, file: &str) -> TokenStream {
    let mut hasher = DefaultHasher::new();
    (std::env::var("CARGO_PKG_VERSION").ok(), file).hash(&mut hasher);
    let name = format_ident!("RANGE_CORE_{:016X}", hasher.finish());
    quote!(#callback!(#name);)
}
