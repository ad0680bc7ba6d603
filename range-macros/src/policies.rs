//! `skip_if`: gathers everything in a signature that might be a policy, for range-core to probe.
//!
//! ```text
//! fn f<P>(&self, xs: &[u8])      skips::<(Seq, ()), _>({
//!                                    let found = &NoPolicy;
//!                                    let found = (Probe::<P>::TYPE.find(), found);
//!                                    let found = (Probe::<&[u8]>::TYPE.find(), found);
//!                                    let found = (Probe::value(&self).find(), found);
//!                                    found
//!                                })
//! ```
//!
//! An argument is probed by value only if its type can't be written or may be unsized, because
//! probing a value counts as a use of that argument.

use crate::attrs::cfgs;
use crate::options::{Key, Options, SkipIf};
use crate::signature::{Arg, ArgKind, Generics, Signature};
use crate::span::{generated, generated_at};
use crate::tokens::has_word;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::cell::Cell;
use syn::spanned::Spanned;
use syn::{Ident, Pat, Type, parse_quote};

/// The types and arguments of a function that may be policies.
#[derive(Clone, Default)]
pub struct Candidates {
    /// The types to probe, each after the `cfg` attributes of its parameter.
    types: Vec<(TokenStream, TokenStream)>,
    /// The arguments to probe by value, each after its `cfg` attributes.
    values: Vec<(TokenStream, Ident)>,
    /// Whether these are the candidates for the blocks inside the function. An argument may have
    /// been moved before a block runs, so the values are then probed once, at the top of the
    /// function.
    is_for_blocks: bool,
    /// Whether any `skip_if` has used the candidates.
    is_used: Cell<bool>,
}

impl Candidates {
    /// Collects the candidates of `signature`. `outer` has the parameters of a marked `impl` or
    /// `trait` around it. An argument `_` is given a name if its value has to be probed.
    pub fn new(signature: &mut Signature, outer: Option<&Generics>) -> Self {
        let mut candidates = Self::default();
        let generics = || outer.into_iter().chain([&signature.generics]);
        for (cfgs, param) in generics().flat_map(|generics| &generics.types) {
            candidates.types.push((cfgs.clone(), param.to_token_stream()));
        }
        let has_unsized = generics().any(|generics| generics.has_unsized);
        let (mut args, mut is_changed) = (signature.args(), false);
        for (index, Arg { attrs, kind }) in args.iter_mut().enumerate() {
            let cfgs = cfgs(attrs);
            match kind {
                ArgKind::Receiver(this, _) => candidates.values.push((cfgs, this.clone())),
                ArgKind::Typed(pattern, ty) => {
                    let is_nameable = !has_word(ty.clone(), "impl");
                    let needs_value = !is_nameable || has_word(ty.clone(), "dyn") || has_unsized;
                    is_changed |= needs_value && matches!(**pattern, Pat::Wild(_));
                    match needs_value.then(|| binding(pattern, index)).flatten() {
                        Some(name) => candidates.values.push((cfgs, name)),
                        None if is_nameable => candidates.types.push((cfgs, ty.clone())),
                        None => {}
                    }
                }
                ArgKind::Unnamed(ty) => candidates.types.push((cfgs, ty.clone())),
            }
        }
        if is_changed {
            signature.set_args(&args);
        }
        candidates
    }

    pub fn for_blocks(&self) -> Self {
        Self { is_for_blocks: true, ..self.clone() }
    }

    /// Statements for the top of the function, which probe the values for its blocks. Call this
    /// after [`Self::skips`] has been called for every block, because it emits nothing unless one
    /// needs it.
    pub fn probe_values(&self, options: &Options) -> TokenStream {
        let private = options.private(generated());
        let values = self.values.iter().enumerate().filter(|_| self.is_used.get());
        let probes = values.map(|(index, (cfgs, value))| {
            let local = probed(index);
            quote!(#cfgs let #local = #private::Probe::value(&#value).__nvtx_find().erase();)
        });
        probes.collect()
    }

    /// An expression that says whether to skip the range.
    pub fn skips(&self, options: &Options) -> TokenStream {
        let skipped = match &options.skip_if {
            None => return quote!(false),
            Some(SkipIf::Const(block)) => return block.to_token_stream(),
            Some(SkipIf::Types(conditions)) => return compare_types(conditions, options),
            Some(SkipIf::Policies(skipped)) => skipped,
        };
        let list = skipped
            .iter()
            .rfold(quote!(()), |rest, ty| quote_spanned!(generated_at(ty.span())=> (#ty, #rest)));
        let mut found = self.found(options);
        if let Some(span) = options.given(Key::SkipIf).map(generated_at) {
            let private = options.private(span);
            found = quote_spanned!(span=> #private::require_policy({ #found }));
        }
        let private = options.private(generated());
        let checks = skipped.iter().filter_map(|ty| explain_variant(ty, options));
        quote!(#private::skips::<#list, _>({ #(#checks)* #found }))
    }

    fn found(&self, options: &Options) -> TokenStream {
        let private = options.private(generated());
        let span = generated_at(options.given(Key::SkipIf).unwrap_or_else(Span::call_site));
        let found = Ident::new("__nvtx_found", span);
        let mut statements = quote!(let #found = &#private::NoPolicy;);
        let mut add = |cfgs: &TokenStream, probe| {
            statements.extend(quote!(#cfgs let #found = (#probe, #found);));
        };
        if let Some(named) = &options.policy {
            for ty in named {
                add(&quote!(), quote!(#private::explicit::<#ty>()));
            }
        } else {
            self.is_used.set(true);
            for (cfgs, ty) in &self.types {
                add(cfgs, quote!(#private::Probe::<#ty>::TYPE.__nvtx_find()));
            }
            for (index, (cfgs, value)) in self.values.iter().enumerate() {
                if self.is_for_blocks {
                    let local = probed(index);
                    add(cfgs, quote!(&*#local));
                } else {
                    add(cfgs, quote!(#private::Probe::value(&#value).__nvtx_find()));
                }
            }
        }
        quote!(#statements #found)
    }
}

/// The condition for `skip_if(A = [X, Y], B = Z)`, which is `(A is X || A is Y) && (B is Z)`.
fn compare_types(conditions: &[(Type, Vec<Type>)], options: &Options) -> TokenStream {
    let private = options.private(generated());
    let conditions = conditions.iter().map(
        |(ty, list)| quote_spanned!(generated()=> (#(#private::is_same_type::<#ty, #list>())||*)),
    );
    quote_spanned!(generated()=> #(#conditions)&&*)
}

/// For a path that is spelt like `Device::Cpu`, returns an item that fails to compile, and suggests
/// `when`, if the path is an enum's variant. rustc's own error suggests naming the enum, which is
/// no help.
fn explain_variant(ty: &Type, options: &Options) -> Option<TokenStream> {
    let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return None };
    let parent = path.segments.iter().nth_back(1)?.ident.to_string();
    let is_like_enum =
        parent.starts_with(char::is_uppercase) && parent.contains(char::is_lowercase);
    let span = generated_at(ty.span());
    let private = options.private(span);
    (is_like_enum && parent != "Self").then(|| {
        quote_spanned! {span=>
            const _: fn() = || #private::not_a_variant(|__nvtx_value| {
                let _ = ::core::matches!(*__nvtx_value, #path { .. } if true);
            });
        }
    })
}

fn probed(index: usize) -> Ident {
    format_ident!("__nvtx_policy{index}", span = generated())
}

/// The variable that binds the whole argument, if there is one. A `_` is replaced by a new name,
/// which is safe because a `_` argument is dropped at the same point as a named one.
fn binding(pattern: &mut Pat, index: usize) -> Option<Ident> {
    match pattern {
        Pat::Ident(binding) => Some(binding.ident.clone()),
        Pat::Reference(reference) if matches!(*reference.pat, Pat::Ident(_)) => {
            binding(&mut reference.pat, index)
        }
        Pat::Wild(_) => {
            let name = format_ident!("_arg{index}", span = generated());
            *pattern = parse_quote!(#name);
            Some(name)
        }
        _ => None,
    }
}
