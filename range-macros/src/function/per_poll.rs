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

use crate::body::{Body, braces};
use crate::policies::cfgs;
use crate::range::generated;
use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Pat, PatIdent, ReturnType, Signature, Type, parse_quote};

pub fn rewrite(
    signature: &mut Signature,
    mut body: Body,
    private: &TokenStream,
    wrap: impl FnOnce(TokenStream) -> TokenStream,
) -> Group {
    let rebound: TokenStream = signature.inputs.iter_mut().enumerate().map(rebind).collect();
    let mut output: Type = match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, never) if matches!(**never, Type::Never(_)) => {
            parse_quote!(#private::Never)
        }
        ReturnType::Type(_, output) => (**output).clone(),
    };
    signature.asyncness = None;
    signature.output = parse_quote!(-> impl ::core::future::Future<Output = #output>);

    // An async block takes its type from its first `return`. The real ones then coerce to it.
    InferOpaque.visit_type_mut(&mut output);
    let inner_attrs = std::mem::take(&mut body.inner_attrs);
    let block = body.with_prologue(&quote_spanned! {generated()=>
        if let ::core::option::Option::Some(__nvtx_output) = ::core::option::Option::None::<#output> {
            return __nvtx_output;
        }
    });
    let future = wrap(quote!(async move { #rebound #block }));
    braces(block.span(), quote!(#(#inner_attrs)* #future))
}

fn rebind((index, input): (usize, &mut FnArg)) -> TokenStream {
    let arg = match input {
        FnArg::Typed(arg) => arg,
        FnArg::Receiver(receiver) => {
            // Mentioned first and whole, it is captured first and whole.
            let this = receiver.self_token;
            return quote!(let _ = &#this;);
        }
    };
    let attrs = std::mem::take(&mut arg.attrs);
    let cfgs = cfgs(&attrs);
    arg.attrs.extend(attrs.iter().filter(|attr| attr.path().is_ident("cfg")).cloned());
    let pattern = (*arg.pat).clone();
    if let Pat::Ident(PatIdent { by_ref: None, subpat: None, mutability, ident, .. }) =
        &mut *arg.pat
    {
        *mutability = None;
        return quote!(#(#attrs)* let #pattern = #ident;);
    }
    let whole = format_ident!("__nvtx_arg{index}", span = generated());
    *arg.pat = parse_quote!(#whole);
    quote!(#cfgs let mut #whole = #whole; #(#attrs)* let #pattern = #whole;)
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
