//! Reads lists of attributes.

use crate::tokens::{is_named, is_word, stream};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, ExprLit, Lit, Meta, MetaList, Token};

/// The attributes of the compiler and its tools that a function or a container can have, sorted.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "allow", "automatically_derived", "cfg", "cfg_attr", "clippy", "cold", "coverage", "deny",
    "deprecated", "diagnostic", "doc", "expect", "export_name", "forbid", "ignore", "inline",
    "instruction_set", "link_section", "macro_use", "must_use", "no_implicit_prelude", "no_mangle",
    "optimize", "path", "rustfmt", "should_panic", "target_feature", "test", "track_caller",
    "unsafe", "warn",
];

pub fn parse(tokens: &[TokenTree]) -> syn::Result<Vec<Attribute>> {
    if tokens.is_empty() { Ok(Vec::new()) } else { Attribute::parse_outer.parse2(stream(tokens)) }
}

/// The condition of a `cfg_attr`, and its attributes.
pub fn split_cfg_attr(list: &MetaList) -> Option<(TokenStream, Vec<Meta>)> {
    let parts = |input: ParseStream| {
        let mut condition = TokenStream::new();
        while input.parse::<Option<Token![,]>>()?.is_none() {
            input.parse::<TokenTree>()?.to_tokens(&mut condition);
        }
        Ok((condition, Vec::from_iter(Punctuated::<Meta, Token![,]>::parse_terminated(input)?)))
    };
    list.path.is_ident("cfg_attr").then(|| list.parse_args_with(parts).ok())?
}

/// For each attribute that passes `test`, the conditions of the `cfg_attr`s around it.
fn find(attrs: &[Attribute], test: fn(&Meta) -> bool) -> Vec<Vec<TokenStream>> {
    fn search(meta: &Meta, test: fn(&Meta) -> bool) -> Vec<Vec<TokenStream>> {
        let list = if let Meta::List(list) = meta { Some(list) } else { None };
        let Some((condition, inner)) = list.and_then(split_cfg_attr) else {
            return Vec::from_iter(test(meta).then(Vec::new));
        };
        let found = inner.iter().flat_map(|meta| search(meta, test));
        found.map(|conditions| [vec![condition.clone()], conditions].concat()).collect()
    }
    attrs.iter().flat_map(|attr| search(&attr.meta, test)).collect()
}

/// The condition under which a function is naked, if it ever is.
pub fn naked_if(attrs: &[Attribute]) -> Option<TokenStream> {
    let cases = find(attrs, |meta| match meta {
        Meta::List(list) if list.path.is_ident("unsafe") => {
            list.parse_args::<syn::Ident>().is_ok_and(|word| word == "naked")
        }
        _ => false,
    });
    (!cases.is_empty()).then(|| quote!(any(#(all(#(#cases),*)),*)))
}

/// Whether any of `attrs` may be an attribute macro, which would get the code after this macro.
pub fn has_macro(attrs: &[Attribute]) -> bool {
    let is_macro = |meta: &Meta| {
        let first = meta.path().segments.first();
        first.is_none_or(|first| BUILT_IN.binary_search(&&*first.ident.to_string()).is_err())
    };
    !find(attrs, is_macro).is_empty()
}

/// Whether any of `attrs` is like `tokio::main` or `tokio::test`, which block on the function's
/// future.
pub fn has_entry_point(attrs: &[Attribute]) -> bool {
    let is_entry_point = |meta: &Meta| {
        let last = meta.path().segments.last();
        last.is_some_and(|last| last.ident == "main" || last.ident == "test")
    };
    !find(attrs, is_entry_point).is_empty()
}

/// The attributes that compile an item for a GPU, in cubecl, Rust CUDA, cuda-oxide, krnl and rust-gpu.
const DEVICE_ATTRIBUTES: [&str; 6] =
    ["cube", "cuda_module", "device", "gpu_only", "kernel", "spirv"];

/// Whether an item is compiled for a GPU, by its attributes or by the ABI in its `head`.
pub fn is_device_code(attrs: &[Attribute], head: &[TokenTree]) -> bool {
    let is_device_attribute =
        |meta: &Meta| DEVICE_ATTRIBUTES.iter().any(|name| is_named(meta.path(), name));
    let is_kernel_abi = |pair: &[TokenTree]| {
        is_word(&pair[0], "extern") && pair[1].to_string().ends_with("-kernel\"")
    };
    !find(attrs, is_device_attribute).is_empty() || head.windows(2).any(is_kernel_abi)
}

pub fn cfgs(attrs: &[Attribute]) -> TokenStream {
    let cfgs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    quote!(#(#cfgs)*)
}

pub fn docs(attrs: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attrs.iter().filter_map(|attr| match &attr.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
        _ => None,
    })
}

pub fn is_blank(doc: &Expr) -> bool {
    matches!(doc, Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if text.value().trim().is_empty())
}

#[test]
fn the_built_in_attributes_are_sorted() {
    assert!(BUILT_IN.is_sorted());
}
