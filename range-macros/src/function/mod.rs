//! `#[nvtx_range]` on a function.
//!
//! ```text
//! fn load(path: &Path) -> Table {        fn load(path: &Path) -> Table {
//!     read(path)                             let __nvtx_guard = /* the range */;
//! }                                          read(path)
//!                                        }
//! ```
//!
//! That is all, for an `async fn` too. With no closure, wrapper or copy of the return type,
//! inference, coercions, drop order and lints stay as they were.

pub mod async_trait;
mod lints;
mod per_poll;

use crate::awaits::Context;
use crate::body::Body;
use crate::errors::Errors;
use crate::grouping::Ungroup;
use crate::nested::Nested;
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range, generated};
use proc_macro2::{Group, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Generics, Signature, Token, Visibility};

pub struct Function {
    attrs: Vec<Attribute>,
    /// The visibility, and `default`.
    prefix: TokenStream,
    signature: Signature,
    braces: Group,
}

impl Function {
    /// `None` with no error added means a syntax error, which is rustc's to report.
    pub fn parse(
        attrs: Vec<Attribute>,
        head: TokenStream,
        braces: Option<&Group>,
        errors: &mut Errors,
    ) -> Option<Self> {
        let parts = |input: ParseStream| {
            let visibility: Visibility = input.parse()?;
            let default: Option<Token![default]> = input.parse()?;
            let signature: Signature = input.parse()?;
            input.parse::<Option<Token![;]>>()?;
            Ok((quote!(#visibility #default), signature))
        };
        let (prefix, mut signature) = parts.parse2(head).ok()?;
        Ungroup.visit_signature_mut(&mut signature);
        if let Some(constness) = signature.constness {
            let message = "a `const fn` cannot have a range; remove `const`, or mark its callers";
            errors.add(constness.span, message);
        }
        if braces.is_none() {
            let message = "this function has no body to put a range in; mark its implementations";
            errors.add(signature.ident.span(), message);
        }
        Some(Self { attrs, prefix, signature, braces: braces?.clone() })
    }

    pub fn expand(
        self,
        options: &Options,
        outer: &Generics,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let Self { attrs, prefix, mut signature, mut braces } = self;
        lints::excuse_canonical_body(&signature, &mut braces);
        let boxed = async_trait::Boxed::find(&signature, &braces);
        let is_async = signature.asyncness.is_some() || boxed.is_some();
        let per_poll = is_async
            && options.mode == Some(Mode::PerPoll)
            && (!options.skip || options.metrics.is_some());
        options.check(if is_async { Form::Future } else { Form::Code }, errors);

        let text = braces.to_string();
        let may_skip = options.skip_if.is_some() || text.contains("skip_if");
        if may_skip || per_poll {
            lints::adopt_unused_arguments(&mut signature, &text, options);
        }
        let candidates =
            if may_skip { Candidates::new(&mut signature, outer) } else { Candidates::default() };
        let for_blocks = candidates.for_blocks();
        let mut nested = Nested::new(options, &for_blocks, Context::of(is_async), errors);
        nested.renames_self = boxed.is_some();
        let body = Body::new(boxed.as_ref().map_or(&braces, |boxed| &boxed.body), &mut nested)?;
        if !body.has_marks {
            options.check_policy_is_used(errors);
        }

        let docs = [&attrs[..], &body.inner_attrs].concat();
        let range =
            Range { options, candidates: &candidates, place: signature.ident.span(), attrs: &docs };
        let local = quote_spanned!(generated()=> __nvtx_guard);
        let value = match (per_poll, is_async) {
            (true, _) => Some(range.poll_hook()),
            _ if options.skip && options.metrics.is_none() => None,
            (_, true) => {
                options.check_wall_time(errors);
                Some(range.guard(Lifespan::AnyThread))
            }
            _ => Some(range.guard(Lifespan::OneThread)),
        };
        let (probes, value) = (for_blocks.probe_values(options), value.iter());
        let uses = lints::use_type_parameters(&signature, &braces);
        let prologue = quote!(#uses #probes #(let #local = #value;)*);

        let private = options.private(generated());
        let wrap = |future| quote!(#prologue #private::around_polls(#local, #future));
        let braces = match boxed {
            Some(boxed) if per_poll => boxed.rebuild(body.with_prologue(&quote!()), |future| {
                let wrapped = wrap(future);
                quote!({ #wrapped })
            }),
            Some(boxed) => boxed
                .rebuild(body.with_prologue(&async_trait::rename_self(prologue)), |future| future),
            None if per_poll => per_poll::rewrite(&mut signature, body, options, wrap),
            None => body.with_prologue(&prologue),
        };
        Some(quote!(#(#attrs)* #prefix #signature #braces))
    }
}
