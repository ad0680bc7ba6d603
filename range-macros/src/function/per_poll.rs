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

use crate::attrs::cfgs;
use crate::body::{Body, braces};
use crate::options::Options;
use crate::span::generated;
use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Pat, PatIdent, ReturnType, Signature, Type, parse_quote};

pub fn rewrite(
    signature: &mut Signature,
    mut body: Body,
    options: &Options,
    wrap: impl FnOnce(TokenStream) -> TokenStream,
) -> Group {
    let private = options.private(generated());
    let inputs = signature.inputs.iter_mut().enumerate();
    let rebound: TokenStream = inputs.map(|(index, input)| rebind(index, input, options)).collect();
    let never_returns =
        matches!(&signature.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    let mut output: Type = match &signature.output {
        _ if never_returns => parse_quote!(#private::Never),
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) => (**output).clone(),
    };
    signature.asyncness = None;
    signature.output = parse_quote!(-> impl ::core::future::Future<Output = #output>);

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
    let future = wrap(quote!(async move { #rebound #block }));
    braces(block.span(), quote!(#(#inner_attrs)* #future))
}

fn rebind(index: usize, input: &mut FnArg, options: &Options) -> TokenStream {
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
        // The options use the outer binding, but it is this one that the lint would blame.
        let used = options.mention(ident).then(|| quote!(#cfgs let _ = #ident;));
        return quote!(#(#attrs)* let #pattern = #ident; #used);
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
