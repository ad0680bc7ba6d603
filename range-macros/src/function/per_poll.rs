//! `per_poll` on an `async fn`, which has to wrap the future.
//!
//! ```text
//! async fn f(a: A, (b, _): B) -> R {       fn f(a: A, __nvtx_arg1: B) -> impl Future<Output = R> {
//!     body                                     around_polls(hook, async move {
//! }                                                let a = a;
//!                                                  let mut __nvtx_arg1 = __nvtx_arg1;
//!                                                  let (b, _) = __nvtx_arg1;
//!                                                  { /* the return type */ body }
//!                                              })
//!                                          }
//! ```
//!
//! The arguments are rebound in the way that rustc does it for an `async fn`, which keeps their
//! drop order. The generated `impl Future` has this crate's edition, 2024, so it captures every
//! lifetime, whatever the edition of the user's crate.
//!
//! A later macro may need the `async fn`, or may read its arguments. So if there is a later macro,
//! the signature stays as it is, and the function awaits the wrapped block.

use crate::attrs::cfgs;
use crate::body::{Body, braces};
use crate::options::Options;
use crate::signature::{Arg, ArgKind, Signature, for_each_binding};
use crate::span::generated;
use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent, Type, parse_quote};

/// Rewrites `signature`, and returns the function's new body. `wrap` gets the async block, and
/// returns the statements of that body.
pub fn rewrite(
    signature: &mut Signature,
    mut body: Body,
    options: &Options,
    stays_async: bool,
    wrap: impl FnOnce(TokenStream) -> TokenStream,
) -> Group {
    let mut args = signature.args();
    let rebound =
        args.iter_mut().enumerate().map(|(index, arg)| rebind(index, arg, options, stays_async));
    let rebound: TokenStream = rebound.collect();
    signature.set_args(&args);

    let written = signature.return_type().unwrap_or_else(|| quote!(()));
    let mut output = syn::parse2(written.clone()).unwrap_or(Type::Verbatim(written.clone()));
    let never_returns = matches!(output, Type::Never(_));
    if !stays_async {
        let private = options.private(generated());
        let output = if never_returns { quote!(#private::Never) } else { written };
        signature.desugar(&quote!(impl ::core::future::Future<Output = #output>));
    }

    // An async block infers its output type from its first `return`. This unreachable `return`
    // fixes that type, so that the user's return values coerce to it.
    InferOpaque.visit_type_mut(&mut output);
    let first_return = (!never_returns).then(|| quote_spanned! {generated()=>
        if let ::core::option::Option::Some(__nvtx_output) = ::core::option::Option::None::<#output> {
            return __nvtx_output;
        }
    });
    let inner_attrs = std::mem::take(&mut body.inner_attrs);
    // The extra statement also keeps the `unused_braces` lint from firing on a one-line body.
    let block = body.with_prologue(&quote!(let () = { #first_return };));
    // The braces get the user's span, because coverage counts only the code in such blocks.
    let (span, future) = (block.span(), braces(block.span(), quote!(#rebound #block)));
    let statements = wrap(quote!(async move #future));
    braces(span, quote!(#(#inner_attrs)* #statements))
}

/// Returns the statements that move one argument into the async block, and adjusts `arg` to match.
/// With `keeps_signature`, the argument's pattern loses only its `mut`, and only the variables that
/// it binds are moved.
fn rebind(index: usize, arg: &mut Arg, options: &Options, keeps_signature: bool) -> TokenStream {
    let own = match &mut arg.kind {
        ArgKind::Typed(pattern, _) => &mut **pattern,
        // Mentioning all of `self` first makes the block capture it whole, and before the other
        // arguments.
        ArgKind::Receiver(this, _) => return quote!(let _ = &#this;),
        ArgKind::Unnamed(_) => return TokenStream::new(),
    };
    let (cfgs, pattern) = (cfgs(&arg.attrs), own.clone());
    let is_lint = |attr: &mut syn::Attribute| {
        ["allow", "deny", "expect", "forbid", "warn"]
            .iter()
            .any(|level| attr.path().is_ident(level))
    };
    let mut moves = |attr: &mut syn::Attribute| {
        if keeps_signature { is_lint(attr) } else { !attr.path().is_ident("cfg") }
    };
    let is_variable = matches!(own, Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }));
    if is_variable || keeps_signature {
        let attrs = Vec::from_iter(arg.attrs.extract_if(.., &mut moves));
        let mut rebound = TokenStream::new();
        for_each_binding(own, |PatIdent { by_ref, mutability, ident, .. }| {
            let mutability = mutability.take_if(|_| by_ref.is_none());
            // The options use the outer binding, so the inner one would be reported as unused.
            let used = options.mentions(ident).then(|| quote!(#cfgs let _ = #ident;));
            rebound.extend(quote!(#cfgs #(#attrs)* let #mutability #ident = #ident; #used));
        });
        return rebound;
    }
    let (whole, attrs) =
        (format_ident!("__nvtx_arg{index}", span = generated()), arg.attrs.extract_if(.., moves));
    *own = parse_quote!(#whole);
    quote!(#cfgs let mut #whole = #whole; #cfgs #(#attrs)* let #pattern = #whole;)
}

/// Replaces each `impl Trait` with `_`, because an expression can't name an `impl Trait`.
struct InferOpaque;

impl VisitMut for InferOpaque {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => *ty = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
