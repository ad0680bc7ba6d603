//! Turns the marks on a statement or expression into guards.

use super::state::Nested;
use super::wrap::Guard;
use crate::awaits::Context;
use crate::marks::{Mark, empty_uses};
use crate::nearest::{Nearest, may_record};
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::range::{Lifespan, Range};
use crate::receiver::rename_self;
use crate::span::generated;
use crate::tokens::has_word;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Attribute;
use syn::spanned::Spanned;

/// What a mark is on.
#[derive(Clone, Copy)]
pub struct Target {
    pub form: Form,
    /// That of the code the range is around.
    pub context: Context,
    pub may_suspend: bool,
}

impl Nested<'_> {
    /// The options of a block, completed and checked.
    pub fn options(&mut self, tokens: TokenStream, form: Form, code: &impl ToTokens) -> Options {
        let mut options = Options::parse(tokens, self.errors);
        options.inherit_from_enclosing(&self.enclosing);
        options.check(form, self.errors);
        options.may_record = may_record(code);
        if options.policy.is_some() && !has_word(code.to_token_stream(), "skip_if") {
            options.check_policy_is_used(self.errors);
        }
        options
    }

    /// The value of a block's guard.
    pub fn guard(&mut self, range: &Range<'_>, context: Context, may_suspend: bool) -> TokenStream {
        // Outside sync code, `start_end` is how the user says that a macro hides an `.await`.
        let is_told = context != Context::Sync && range.options.mode == Some(Mode::StartEnd);
        let value = if range.options.mode == Some(Mode::PerPoll) {
            range.poll_hook()
        } else if may_suspend || is_told {
            range.options.check_wall_time(self.errors);
            range.guard(Lifespan::AnyThread)
        } else {
            range.guard(Lifespan::OneThread)
        };
        if self.renames_self { rename_self(value) } else { value }
    }

    /// Makes a guard for each mark, outermost first, and lets what follows inherit from them.
    pub(super) fn guards(
        &mut self,
        marks: Vec<Mark>,
        attrs: &[Attribute],
        target: Target,
        code: &impl ToTokens,
    ) -> Vec<Guard> {
        let guard = |mark: Mark| {
            let (empty_use, Mark { path, options, conditions }) = (empty_uses([&mark]), mark);
            let options = self.options(options, target.form, code);
            let span = path.segments.last().span();
            let range =
                Range { options: &options, candidates: self.candidates, place: span, attrs };
            let value = self.guard(&range, target.context, target.may_suspend);
            let is_per_poll = options.mode == Some(Mode::PerPoll);
            self.guards += 1;
            let local = format_ident!("__nvtx_guard{}", self.guards, span = generated());
            let value = quote!({ #empty_use #value });
            let private = options.private(generated());
            let nearest = Nearest::new(&options, true, self.guards);
            let outer = nearest.as_ref().and_then(|new| self.nearest.replace(new.clone()));
            if conditions.is_empty() {
                self.enclosing = options;
                return Guard { local, value, is_per_poll, span, nearest, left_out: None };
            }
            let outer = outer.map_or(quote!(#private::LeftOut), |outer| outer.place());
            let left_out = Some((quote!(all(#(#conditions),*)), outer));
            let value = quote!({
                #[cfg(all(#(#conditions),*))]
                let #local = #value;
                #[cfg(not(all(#(#conditions),*)))]
                let #local = ();
                #local
            });
            Guard { local, value, is_per_poll, span, nearest, left_out }
        };
        marks.into_iter().map(guard).collect()
    }

    /// Code that runs where it is written.
    pub(super) fn code(&self, code: &impl ToTokens) -> Target {
        Target {
            form: Form::Code,
            context: self.context,
            may_suspend: self.context.may_suspend(code),
        }
    }
}
