//! Keeps a prologue from drawing clippy lints that the plain function doesn't get.

use crate::attrs::cfgs;
use crate::options::Options;
use crate::span::generated_at;
use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::{FnArg, Pat, Signature};

/// `extra_unused_type_parameters` spares an empty body, as in `fn assert_send<T: Send>() {}`.
pub fn use_type_parameters(signature: &Signature, braces: &Group) -> TokenStream {
    let params = signature.generics.type_params().filter(|_| braces.stream().is_empty());
    let uses = params.map(|param| {
        let (cfgs, name) = (cfgs(&param.attrs), &param.ident);
        quote!(#cfgs let _ = ::core::marker::PhantomData::<#name>;)
    });
    uses.collect()
}

/// `non_canonical_clone_impl` and `non_canonical_partial_ord_impl` want one exact body, but pass
/// over braces that a macro wrote.
pub fn excuse_canonical_body(signature: &Signature, braces: &mut Group) {
    let text = || braces.stream().to_string().replace(' ', "");
    let is_canonical = signature.ident == "clone" && text() == "*self"
        || signature.ident == "partial_cmp"
            && text().starts_with("Some(")
            && text().contains("cmp(");
    if is_canonical {
        braces.set_span(generated_at(braces.span()));
    }
}

/// `used_underscore_binding` would see our use of an `_argument`. If that is its only one, it
/// becomes ours.
pub fn adopt_unused_arguments(signature: &mut Signature, body: &str, options: &Options) {
    for input in &mut signature.inputs {
        if let FnArg::Typed(arg) = input
            && let Pat::Ident(binding) = &mut *arg.pat
            && let name = binding.ident.to_string()
            && name.starts_with('_')
            && !body.contains(&name)
            && !options.mention(&binding.ident)
        {
            binding.ident.set_span(generated_at(binding.ident.span()));
        }
    }
}
