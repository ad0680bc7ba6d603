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

mod future;
mod lints;
mod per_poll;

use crate::attrs::has_entry_point;
use crate::awaits::Context;
use crate::body::Body;
use crate::errors::Errors;
use crate::marks::may_have_marks;
use crate::nearest::{Nearest, may_record};
use crate::nested::Nested;
use crate::options::check::Form;
use crate::options::{Key, Mode, Options, SkipIf};
use crate::policies::Candidates;
use crate::range::{Lifespan, Range};
use crate::receiver::rename_self;
use crate::signature::{Generics, Signature};
use crate::span::generated;
use crate::tokens::{has_word, may_use};
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Attribute;
use syn::ext::IdentExt;

pub struct Function<'a> {
    pub attrs: &'a [Attribute],
    pub signature: Signature,
    pub braces: Group,
    /// The generics of the marked `impl` or `trait` that it is in.
    pub outer: Option<&'a Generics>,
    /// Whether another attribute macro may get the function after us.
    pub has_later_macro: bool,
    /// Items for the top of the body.
    pub preamble: TokenStream,
}

/// Where a function does its work.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    Call,
    AsyncFn,
    /// The first async block of its body.
    AsyncBlock,
}

impl Function<'_> {
    pub fn add_range(&mut self, mut options: Options, errors: &mut Errors) {
        if self.has_later_macro {
            options.function_name = Some(self.signature.name.unraw());
        }
        let has_marks = may_have_marks(self.braces.stream());
        options.may_record = has_marks && may_record(&self.braces);
        let work = self.work(&options);
        options.check(if work == Work::Call { Form::Code } else { Form::Future }, errors);
        options.check_types_are_no_variables(&self.signature, errors);
        if !has_marks {
            options.check_policy_is_used(errors);
        }
        let timers = self.take_timers_of_call(work, &mut options);
        let options = &options;
        let has_guard = !options.skip || options.metrics.is_some();
        if !has_guard && !has_marks && timers.is_none() && self.preamble.is_empty() {
            return;
        }

        lints::excuse_canonical_body(&self.signature, &mut self.braces);
        let is_per_poll = has_guard && work != Work::Call && options.mode == Some(Mode::PerPoll);
        let candidates = self.candidates(options, has_marks, is_per_poll);
        let for_blocks = candidates.for_blocks();
        let mut nested =
            Nested::new(options, &for_blocks, Context::of(work == Work::AsyncFn), errors);
        nested.renames_self = self.is_from_async_trait();
        nested.nearest = Nearest::new(options, is_per_poll, 0);
        let body = Body::new(&self.braces, has_marks.then_some(&mut nested));

        let preamble = std::mem::take(&mut self.preamble);
        let mut prologue = if preamble.is_empty() {
            preamble
        } else {
            quote!(let __nvtx_uses: () = { #preamble };)
        };
        prologue.extend(timers);
        prologue.extend(for_blocks.probe_values(options));
        prologue.extend(lints::use_type_parameters(&self.signature, &self.braces));

        let attrs = &[self.attrs, &body.inner_attrs].concat();
        let range =
            Range { options, candidates: &candidates, place: self.signature.name.span(), attrs };
        if has_guard && work != Work::Call && !is_per_poll {
            options.check_wall_time(errors);
        }
        self.braces = match work {
            _ if !has_guard => body.with_prologue(&prologue),
            _ if is_per_poll => self.around_polls(work, body, prologue, &range),
            Work::Call => {
                body.with_prologue(&open(prologue, &range.guard(Lifespan::OneThread), options))
            }
            Work::AsyncFn => {
                body.with_prologue(&open(prologue, &range.guard(Lifespan::AnyThread), options))
            }
            Work::AsyncBlock => self.inside_async_block(body, prologue, &range),
        };
    }

    fn work(&self, options: &Options) -> Work {
        let body = || self.braces.stream();
        if self.signature.qualifier("async").is_some() {
            return Work::AsyncFn;
        }
        // Without `per_poll`, the range of a function that awaits its own future is right as it is.
        let is_told = options.given(Key::PerPoll).is_some() && future::comes_first(body());
        let is_hidden = self.is_from_async_trait() && has_word(body(), "async");
        if is_told || is_hidden || future::is_boxed(body()) { Work::AsyncBlock } else { Work::Call }
    }

    /// Moves the metrics into a statement of their own, where they can't go with the range's guard.
    ///
    /// `exclude` follows one thread. And an async block that borrowed one more argument might
    /// no longer fit the function's return type. So such a metric times the call.
    fn take_timers_of_call(&self, work: Work, options: &mut Options) -> Option<TokenStream> {
        let (metrics, excludes) = (options.metrics.as_ref()?, options.exclude.is_some());
        let is_new_capture = |variable: &Ident| {
            may_use(quote!(#(#metrics)*), variable) && !may_use(self.braces.stream(), variable)
        };
        let times_call = match work {
            Work::AsyncFn => {
                excludes && options.mode != Some(Mode::PerPoll) && has_entry_point(self.attrs)
            }
            Work::AsyncBlock if !self.is_from_async_trait() => {
                options.given(Key::PerPoll).is_none()
                    && (excludes || self.signature.variables().iter().any(is_new_capture))
            }
            _ => false,
        };
        times_call.then(|| {
            let (place, candidates) = (self.signature.name.span(), &Candidates::default());
            let timers = Range { options, candidates, place, attrs: &[] }.timers_alone();
            options.metrics = None;
            quote_spanned!(generated()=> let __nvtx_timers = #timers;)
        })
    }

    fn is_from_async_trait(&self) -> bool {
        self.signature.generics.lifetimes.iter().any(|name| name == "async_trait")
    }

    /// Most functions have no policy to find, and then their arguments are left alone.
    fn candidates(&mut self, options: &Options, has_marks: bool, is_per_poll: bool) -> Candidates {
        let may_skip = matches!(options.skip_if, Some(SkipIf::Policies(_)))
            || has_marks && has_word(self.braces.stream(), "skip_if");
        if may_skip || is_per_poll {
            lints::adopt_unused_arguments(&mut self.signature, &self.braces, options);
        }
        if may_skip {
            Candidates::new(&mut self.signature, self.outer)
        } else {
            Candidates::default()
        }
    }

    fn around_polls(
        &mut self,
        work: Work,
        mut body: Body,
        prologue: TokenStream,
        range: &Range<'_>,
    ) -> Group {
        let (private, hook) = (range.options.private(generated()), guard());
        let prologue = bind(prologue, &range.poll_hook());
        let wrap = |future| quote!(#private::around_polls(#hook, #future));
        if work == Work::AsyncBlock {
            body.statements = future::replace(body.statements, |keywords, braces| {
                wrap(quote!(#keywords #braces))
            });
            return body.with_prologue(&prologue);
        }
        let stays_async = self.has_later_macro;
        per_poll::rewrite(&mut self.signature, body, range.options, stays_async, |future| {
            let (future, awaited) = (wrap(future), stays_async.then(|| quote!(.await)));
            quote!(#prologue #future #awaited)
        })
    }

    /// The range runs from the block's first poll, as that of an `async fn` does.
    fn inside_async_block(
        &self,
        mut body: Body,
        mut prologue: TokenStream,
        range: &Range<'_>,
    ) -> Group {
        let own = Ident::new("__nvtx_saved", generated());
        body.statements = future::replace(body.statements, |keywords, braces| {
            let in_method = self.is_from_async_trait().then(|| {
                let prologue =
                    open(prologue.clone(), &range.guard(Lifespan::AnyThread), range.options);
                future::with_prologue_after_arguments(&braces, &rename_self(prologue))
            });
            if let Some(braces) = in_method.flatten() {
                prologue = TokenStream::new();
                return quote!(#keywords #braces);
            }
            // The block must capture no argument that it didn't before, so options come before it.
            let (saved, guard) = range.guard_from_saved(&own);
            prologue.extend(saved.map(|saved| quote!(let #own = #saved;)));
            let braces = Body::plain(&braces).with_prologue(&open(
                TokenStream::new(),
                &guard,
                range.options,
            ));
            quote!(#keywords #braces)
        });
        body.with_prologue(&prologue)
    }
}

fn guard() -> Ident {
    Ident::new("__nvtx_guard", generated())
}

fn bind(prologue: TokenStream, value: &TokenStream) -> TokenStream {
    let guard = guard();
    quote!(#prologue let #guard = #value;)
}

/// Binds a guard, and the name that `nvtx_record!` has for its range.
fn open(prologue: TokenStream, value: &TokenStream, options: &Options) -> TokenStream {
    let mut prologue = bind(prologue, value);
    prologue.extend(Nearest::new(options, false, 0).and_then(|nearest| nearest.bind(&guard())));
    prologue
}

impl ToTokens for Function<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.signature.to_tokens(tokens);
        self.braces.to_tokens(tokens);
    }
}
