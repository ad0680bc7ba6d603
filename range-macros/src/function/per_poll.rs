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
//! The arguments are rebound as rustc does it for an `async fn`, which keeps their drop order.
//! Our `impl` has this crate's edition, 2024, so it captures every lifetime in any caller's.
//!
//! A later macro may need the `async fn`, or read its arguments. So before one, the signature stays,
//! and the function awaits the wrapped block.

use crate::attrs::cfgs;
use crate::body::{Body, braces};
use crate::options::Options;
use crate::signature::{Arg, ArgKind, Signature, for_each_binding};
use crate::span::generated;
use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent, Type, parse_quote};

/// `wrap` gives the function's statements, from the async block.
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

    // An async block takes its type from its first `return`. The real ones then coerce to it.
    InferOpaque.visit_type_mut(&mut output);
    let first_return = (!never_returns).then(|| quote_spanned! {generated()=>
        if let ::core::option::Option::Some(__nvtx_output) = ::core::option::Option::None::<#output> {
            return __nvtx_output;
        }
    });
    let inner_attrs = std::mem::take(&mut body.inner_attrs);
    // As a statement, it also keeps `unused_braces` off a one-line body.
    let block = body.with_prologue(&quote!(let () = { #first_return };));
    // Coverage counts only the code of a block whose braces are the user's.
    let (span, future) = (block.span(), braces(block.span(), quote!(#rebound #block)));
    let statements = wrap(quote!(async move #future));
    braces(span, quote!(#(#inner_attrs)* #statements))
}

/// With `keeps_signature`, an argument loses only its `mut`, and only its variables are rebound.
fn rebind(index: usize, arg: &mut Arg, options: &Options, keeps_signature: bool) -> TokenStream {
    let own = match &mut arg.kind {
        ArgKind::Typed(pattern, _) => &mut **pattern,
        // Mentioned first and whole, it is captured first and whole.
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
            // The options use the outer binding, but it is this one that the lint would blame.
            let used = options.mention(ident).then(|| quote!(#cfgs let _ = #ident;));
            rebound.extend(quote!(#cfgs #(#attrs)* let #mutability #ident = #ident; #used));
        });
        return rebound;
    }
    let (whole, attrs) =
        (format_ident!("__nvtx_arg{index}", span = generated()), arg.attrs.extract_if(.., moves));
    *own = parse_quote!(#whole);
    quote!(#cfgs let mut #whole = #whole; #cfgs #(#attrs)* let #pattern = #whole;)
}

struct InferOpaque;

impl VisitMut for InferOpaque {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => *ty = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
