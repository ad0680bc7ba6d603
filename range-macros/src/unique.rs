//! Generates an identifier that is unique to each copy of range-core in a program. The catalog
//! names its linker section after it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The identifier is a hash of the package's version and the path of the calling `file`, because
/// two copies differ in at least one of those. The path is taken after `--remap-path-prefix`, so a
/// reproducible build stays reproducible.
pub fn expand(callback: TokenStream, file: &str) -> TokenStream {
    let mut hasher = DefaultHasher::new();
    (std::env::var("CARGO_PKG_VERSION").ok(), file).hash(&mut hasher);
    let name = format_ident!("RANGE_CORE_{:016X}", hasher.finish());
    quote!(#callback!(#name);)
}
