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

mod async_trait;
mod lints;
mod per_poll;

use crate::awaits::Context;
use crate::body::Body;
use crate::errors::Errors;
use crate::grouping::Ungroup;
use crate::nested::Nested;
use crate::options::check::Form;
use crate::options::{Mode, Options, SkipIf};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range};
use crate::span::generated;
use async_trait::Boxed;
use proc_macro2::{Group, Ident, TokenStream};
use quote::quote;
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

/// What the marked containers around a function say of its scope.
#[derive(Default)]
pub struct Surroundings {
    /// Those of its `impl` or `trait`.
    pub generics: Generics,
    /// Whether it is in an `impl` or `trait` at all.
    pub has_self: bool,
    /// The generic parameters of anything in those containers, and `Self`.
    pub declared: Vec<Ident>,
}

impl Surroundings {
    fn has(&self, word: &Ident) -> bool {
        any_param(&self.generics, word) || self.has_self && word == "Self"
    }
}

fn any_param(generics: &Generics, word: &Ident) -> bool {
    generics.type_params().any(|param| param.ident == *word)
        || generics.const_params().any(|param| param.ident == *word)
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
        mut self,
        mut options: Options,
        outer: &Surroundings,
        errors: &mut Errors,
    ) -> Option<TokenStream> {
        let const_params =
            outer.generics.const_params().chain(self.signature.generics.const_params());
        options.add_const_params(const_params.map(|param| param.ident.clone()));
        let is_own = |word: &Ident| any_param(&self.signature.generics, word) || outer.has(word);
        options.keep_range_without(|word| outer.declared.contains(word) && !is_own(word));
        let options = &options;
        lints::excuse_canonical_body(&self.signature, &mut self.braces);
        let boxed = Boxed::find(&self.signature, &self.braces);
        let is_async = self.signature.asyncness.is_some() || boxed.is_some();
        let kind = Kind::of(options, is_async);
        options.check(if is_async { Form::Future } else { Form::Code }, errors);
        let candidates = self.candidates(options, &outer.generics, kind);

        let for_blocks = candidates.for_blocks();
        let mut nested = Nested::new(options, &for_blocks, Context::of(is_async), errors);
        nested.renames_self = boxed.is_some();
        let body =
            Body::new(boxed.as_ref().map_or(&self.braces, |boxed| &boxed.body), &mut nested)?;
        if !body.has_marks {
            options.check_policy_is_used(errors);
        }
        let mut prologue = for_blocks.probe_values(options);
        prologue.extend(lints::use_type_parameters(&self.signature, &self.braces));

        let (place, attrs) =
            (self.signature.ident.span(), &[&self.attrs[..], &body.inner_attrs].concat());
        let range = Range { options, candidates: &candidates, place, attrs };
        let local = Ident::new("__nvtx_guard", generated());
        prologue.extend(kind.guard(&range, errors).map(|guard| quote!(let #local = #guard;)));

        let private = options.private(generated());
        let wrap = |future| quote!(#prologue #private::around_polls(#local, #future));
        let braces = match (boxed, kind) {
            (None, Kind::PerPoll) => per_poll::rewrite(&mut self.signature, body, options, wrap),
            (None, _) => body.with_prologue(&prologue),
            (Some(boxed), Kind::PerPoll) => boxed.wrap_future(&body, wrap),
            (Some(boxed), _) => boxed.with_prologue(&body, prologue),
        };
        let Self { attrs, prefix, signature, .. } = self;
        Some(quote!(#(#attrs)* #prefix #signature #braces))
    }

    /// Most functions have no `skip_if`, and then their arguments are left alone.
    fn candidates(&mut self, options: &Options, outer: &Generics, kind: Kind) -> Candidates {
        let body = self.braces.to_string();
        let may_skip =
            matches!(options.skip_if, Some(SkipIf::Policies(_))) || body.contains("skip_if");
        if may_skip || kind == Kind::PerPoll {
            lints::adopt_unused_arguments(&mut self.signature, &body, options);
        }
        if may_skip { Candidates::new(&mut self.signature, outer) } else { Candidates::default() }
    }
}

/// What a function's own guard is around.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nothing,
    Call,
    Future,
    PerPoll,
}

impl Kind {
    fn of(options: &Options, is_async: bool) -> Self {
        match (is_async, options.mode) {
            _ if options.skip && options.metrics.is_none() => Self::Nothing,
            (false, _) => Self::Call,
            (true, Some(Mode::PerPoll)) => Self::PerPoll,
            (true, _) => Self::Future,
        }
    }

    fn guard(self, range: &Range<'_>, errors: &mut Errors) -> Option<TokenStream> {
        match self {
            Self::Nothing => None,
            Self::Call => Some(range.guard(Lifespan::OneThread)),
            Self::Future => {
                range.options.check_wall_time(errors);
                Some(range.guard(Lifespan::AnyThread))
            }
            Self::PerPoll => Some(range.poll_hook()),
        }
    }
}
