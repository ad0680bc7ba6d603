//! Keeps a prologue from triggering clippy lints that the unmarked function doesn't trigger.

use crate::options::Options;
use crate::signature::{ArgKind, Signature};
use crate::span::generated_at;
use crate::tokens::{has_word, is_punct, is_word, may_use};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::Pat;

/// Returns statements that use each type parameter, if the body is empty.
/// `extra_unused_type_parameters` ignores an empty body, as in `fn assert_send<T: Send>() {}`, but
/// would fire once the body has a prologue.
pub fn use_type_parameters(signature: &Signature, braces: &Group) -> TokenStream {
    let params = signature.generics.types.iter().filter(|_| braces.stream().is_empty());
    params.map(|(cfgs, name)| quote!(#cfgs let _ = ::core::marker::PhantomData::<#name>;)).collect()
}

/// Gives the braces of a canonical `clone` or `partial_cmp` a generated span.
/// `non_canonical_clone_impl` and `non_canonical_partial_ord_impl` require one exact body, which a
/// prologue would break, but they ignore braces that a macro generated.
pub fn exempt_canonical_body(signature: &Signature, braces: &mut Group) {
    let is_clone = signature.name == "clone";
    let is_canonical = (is_clone || signature.name == "partial_cmp")
        && match &Vec::from_iter(braces.stream())[..] {
            [star, this] if is_clone => is_punct(star, '*') && is_word(this, "self"),
            [some, TokenTree::Group(order)] => {
                is_word(some, "Some") && has_word(order.stream(), "cmp")
            }
            _ => false,
        };
    if is_canonical {
        braces.set_span(generated_at(braces.span()));
    }
}

/// Gives a generated span to each `_argument` that neither the body nor an option uses. Otherwise
/// `used_underscore_binding` would fire when the generated code uses that argument.
pub fn respan_unused_arguments(signature: &mut Signature, body: &Group, options: &Options) {
    let (mut args, mut is_changed) = (signature.args(), false);
    for arg in &mut args {
        if let ArgKind::Typed(pattern, _) = &mut arg.kind
            && let Pat::Ident(binding) = &mut **pattern
            && binding.ident.to_string().starts_with('_')
            && !may_use(body.stream(), &binding.ident)
            && !options.mentions(&binding.ident)
        {
            binding.ident.set_span(generated_at(binding.ident.span()));
            is_changed = true;
        }
    }
    if is_changed {
        signature.set_args(&args);
    }
}
