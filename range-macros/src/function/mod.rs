//! `#[nvtx_range]` on a function.
//!
//! ```text
//! fn load(path: &Path) -> Table {        fn load(path: &Path) -> Table {
//!     read(path)                             let guard = /* the range */;
//! }                                          read(path)
//!                                        }
//! ```
//!
//! An `async fn` gets the same prologue. The body is not put in a closure or wrapper, and the
//! return type is not copied, so inference, coercions, drop order and lints stay as they were.
//!
//! [`Work`] says whether a function does its work during the call or in a future, which decides
//! where the guard goes. The other files handle the cases that need more than a prologue:
//!
//! | File | Case |
//! |---|---|
//! | [`future`] | A plain function whose body is an async block, as async-trait generates |
//! | [`returned`] | A plain function that does some work, and then returns an async block |
//! | [`per_poll`] | An `async fn` with `per_poll`, whose future has to be wrapped |
//! | [`lints`] | Clippy lints that the prologue would otherwise trigger |

mod future;
mod lints;
mod per_poll;
mod returned;

use crate::attrs::has_entry_point;
use crate::awaits::Context;
use crate::body::{Body, prepend};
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
use crate::tokens::{any_word, has_word, may_use};
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Expr};

pub struct Function<'a> {
    pub attrs: &'a [Attribute],
    pub signature: Signature,
    pub braces: Group,
    /// The generics of the marked `impl` or `trait` that the function is in.
    pub outer: Option<&'a Generics>,
    /// Whether another attribute macro may get the function after this macro.
    pub has_later_macro: bool,
    /// Items for the top of the body.
    pub preamble: TokenStream,
    /// How many marks have been applied so far. The count gives each mark's variables unique names.
    pub marks: usize,
}

/// Where a function does its work.
#[derive(Clone, Copy, PartialEq)]
enum Work {
    /// During the call itself.
    Call,
    /// In the future of an `async fn`.
    AsyncFn,
    /// In the first async block of the body.
    AsyncBlock,
    /// During the call, and then in an async block that the function returns.
    CallAndBlock,
}

impl Function<'_> {
    pub fn add_range(&mut self, mut options: Options, errors: &mut Errors) {
        self.marks += 1;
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

        lints::exempt_canonical_body(&self.signature, &mut self.braces);
        let is_per_poll = has_guard && work != Work::Call && options.mode == Some(Mode::PerPoll);
        let candidates = self.candidates(options, has_marks, is_per_poll);
        let for_blocks = candidates.for_blocks();
        let mut nested =
            Nested::new(options, &for_blocks, Context::of(work == Work::AsyncFn), errors);
        nested.renames_self = self.is_from_async_trait();
        let nearest = Nearest::new(options, is_per_poll, 0);
        nested.nearest.clone_from(&nearest);
        if has_guard && work == Work::CallAndBlock {
            self.move_into_returned_blocks(options, nearest.as_ref(), is_per_poll);
        }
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
        let target = nearest.as_ref().and_then(Nearest::target);
        let own = self.variable();
        prologue.extend(match work {
            _ if !has_guard => TokenStream::new(),
            _ if is_per_poll => {
                let hook = range.poll_hook();
                quote!(let #own = #hook;)
            }
            Work::Call => range.guard(Lifespan::OneThread).prologue(target),
            Work::AsyncFn => range.guard(Lifespan::AnyThread).prologue(target),
            Work::AsyncBlock => TokenStream::new(),
            Work::CallAndBlock => {
                let guard = range.guard(Lifespan::AnyThread).value();
                let target = nearest.as_ref().and_then(|nearest| nearest.bind(&own));
                quote!(let #own = #guard; #target)
            }
        });
        self.braces = match work {
            Work::AsyncFn | Work::AsyncBlock if is_per_poll => {
                self.around_polls(work, body, &prologue, options)
            }
            Work::AsyncBlock if has_guard => {
                self.inside_async_block(body, prologue, &range, target)
            }
            _ => body.with_prologue(&prologue),
        };
    }

    /// The variable for what the function evaluates at the call, and moves into its future.
    fn variable(&self) -> Ident {
        format_ident!("__nvtx_mark{}", self.marks, span = generated())
    }

    fn work(&self, options: &Options) -> Work {
        let body = || self.braces.stream();
        if self.signature.qualifier("async").is_some() {
            return Work::AsyncFn;
        }
        // A body that only starts with an async block, as under `#[tokio::main]`, may run that
        // future itself. A range around the call then covers the work, so the block is singled out
        // only if `per_poll` asks for it.
        let is_explicit = options.given(Key::PerPoll).is_some() && future::comes_first(body());
        let is_hidden = self.is_from_async_trait() && has_word(body(), "async");
        if is_explicit || is_hidden || future::is_boxed(body()) {
            return Work::AsyncBlock;
        }
        match self.change_returned_blocks(|_| ()) {
            Some(_) if future::is_async_block(body()) => Work::AsyncBlock,
            Some(_) => Work::CallAndBlock,
            None => Work::Call,
        }
    }

    fn change_returned_blocks(&self, change: impl FnMut(&mut Expr)) -> Option<Group> {
        let output = self.signature.return_type()?;
        let is_future = any_word(output, &|word| word.to_string().ends_with("Future"));
        returned::change_blocks(&self.braces, is_future, change)
    }

    /// Moves the guard, or the hook of `per_poll`, into each async block that the function returns.
    fn move_into_returned_blocks(
        &mut self,
        options: &Options,
        nearest: Option<&Nearest>,
        is_per_poll: bool,
    ) {
        let private = options.private(generated());
        let own = self.variable();
        let target = nearest.and_then(|nearest| nearest.bind(&own));
        let changed = self.change_returned_blocks(|expr| match expr {
            Expr::Async(future) if !is_per_poll => {
                prepend(&mut future.block, &quote!(let #own = #own; #target));
            }
            _ => *expr = Expr::Verbatim(quote!(#private::around_polls(#own, #expr))),
        });
        self.braces = changed.expect("`work` has found such a block");
    }

    /// Handles metrics that can't be timed together with the range of a future. It removes them
    /// from `options`, and returns statements that time only the call. Returns `None` if there is
    /// no need.
    ///
    /// There are two such cases. `exclude` works only on one thread, and a future may change
    /// threads. And if a metric made the async block borrow one more argument, the block might not
    /// fit the function's return type.
    fn take_timers_of_call(&self, work: Work, options: &mut Options) -> Option<TokenStream> {
        let metrics = options.metrics.as_ref()?;
        let excludes = options.exclude.is_some();
        let is_in_metric = |variable: &Ident| may_use(quote!(#(#metrics)*), variable);
        let is_new_capture = |variable: &Ident| {
            is_in_metric(variable)
                && (work == Work::CallAndBlock || !may_use(self.braces.stream(), variable))
        };
        let times_call = match work {
            Work::AsyncFn => {
                excludes && options.mode != Some(Mode::PerPoll) && has_entry_point(self.attrs)
            }
            Work::AsyncBlock | Work::CallAndBlock if !self.is_from_async_trait() => {
                options.given(Key::PerPoll).is_none()
                    && (excludes || self.signature.variables().iter().any(is_new_capture))
            }
            _ => false,
        };
        times_call.then(|| {
            let place = self.signature.name.span();
            let range = Range { options, candidates: &Candidates::default(), place, attrs: &[] };
            let timers = range.timers_alone().prologue(None);
            options.metrics = None;
            timers
        })
    }

    fn is_from_async_trait(&self) -> bool {
        self.signature.generics.lifetimes.iter().any(|name| name == "async_trait")
    }

    /// The parts of the signature that may be policies. Most functions have no `skip_if`, and then
    /// nothing is collected, and their arguments are left unchanged unless they have `per_poll`.
    fn candidates(&mut self, options: &Options, has_marks: bool, is_per_poll: bool) -> Candidates {
        let may_skip = matches!(options.skip_if, Some(SkipIf::Policies(_)))
            || has_marks && has_word(self.braces.stream(), "skip_if");
        if may_skip || is_per_poll {
            lints::respan_unused_arguments(&mut self.signature, &self.braces, options);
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
        prologue: &TokenStream,
        options: &Options,
    ) -> Group {
        let private = options.private(generated());
        let hook = self.variable();
        let wrap = |future| quote!(#private::around_polls(#hook, #future));
        if work == Work::AsyncBlock {
            body.statements = future::replace(body.statements, |keywords, braces| {
                wrap(quote!(#keywords #braces))
            });
            return body.with_prologue(prologue);
        }
        let stays_async = self.has_later_macro;
        per_poll::rewrite(&mut self.signature, body, options, stays_async, |future| {
            let future = wrap(future);
            let awaited = stays_async.then(|| quote!(.await));
            quote!(#prologue #future #awaited)
        })
    }

    /// Puts the guard inside the body's first async block, so that the range begins at the first
    /// poll, as the range of an `async fn` does.
    fn inside_async_block(
        &self,
        mut body: Body,
        mut prologue: TokenStream,
        range: &Range<'_>,
        target: Option<&Ident>,
    ) -> Group {
        let own = self.variable();
        body.statements = future::replace(body.statements, |keywords, braces| {
            let in_method = self.is_from_async_trait().then(|| {
                let guard = range.guard(Lifespan::AnyThread).prologue(target);
                future::with_prologue_after_arguments(
                    &braces,
                    &rename_self(quote!(#prologue #guard)),
                )
            });
            if let Some(braces) = in_method.flatten() {
                prologue = TokenStream::new();
                return quote!(#keywords #braces);
            }
            // The options are evaluated before the block, so that they don't make it capture any
            // more arguments.
            let (saved, guard) = range.guard_from_saved(&own);
            prologue.extend(saved.map(|saved| quote!(let #own = #saved;)));
            let braces = Body::plain(&braces).with_prologue(&guard.prologue(target));
            quote!(#keywords #braces)
        });
        body.with_prologue(&prologue)
    }
}

impl ToTokens for Function<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.signature.to_tokens(tokens);
        self.braces.to_tokens(tokens);
    }
}
