//! Turns the marks on a statement or expression into guards.

use super::state::Nested;
use super::wrap::Placed;
use crate::awaits::Context;
use crate::guard::Guard;
use crate::marks::{Mark, empty_uses};
use crate::nearest::{Nearest, may_record};
use crate::options::check::Form;
use crate::options::{Mode, Options};
use crate::range::{Lifespan, Range};
use crate::receiver::rename_self;
use crate::span::generated;
use crate::tokens::has_word;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Attribute;
use syn::spanned::Spanned;

/// What a mark is on.
#[derive(Clone, Copy)]
pub struct Target {
    pub form: Form,
    /// The context of the code inside the range.
    pub context: Context,
    pub may_suspend: bool,
}

impl Nested<'_> {
    /// Parses the options of a block, inherits from the enclosing mark, and checks the result.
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

    /// The guard of a block.
    pub fn guard(&mut self, range: &Range<'_>, context: Context, may_suspend: bool) -> Guard {
        // Outside sync code, `start_end` is how the user says that a macro hides an `.await`.
        let is_explicit = context != Context::Sync && range.options.mode == Some(Mode::StartEnd);
        if !may_suspend && !is_explicit {
            return range.guard(Lifespan::OneThread);
        }
        range.options.check_wall_time(self.errors);
        range.guard(Lifespan::AnyThread)
    }

    /// Renames `self` to `__self` in code that comes from options, if async-trait has done so in
    /// the body.
    pub fn with_own_self(&self, code: TokenStream) -> TokenStream {
        if self.renames_self { rename_self(code) } else { code }
    }

    /// Makes a guard for each mark, outermost first. Each mark becomes the enclosing mark, from
    /// which the later marks and the code inside inherit.
    pub(super) fn guards(
        &mut self,
        marks: Vec<Mark>,
        attrs: &[Attribute],
        target: Target,
        code: &impl ToTokens,
    ) -> Vec<Placed> {
        marks.into_iter().map(|mark| self.place(mark, attrs, target, code)).collect()
    }

    fn place(
        &mut self,
        mark: Mark,
        attrs: &[Attribute],
        target: Target,
        code: &impl ToTokens,
    ) -> Placed {
        let empty_use = empty_uses([&mark]);
        let Mark { path, options, conditions } = mark;
        let options = self.options(options, target.form, code);
        let span = path.segments.last().span();
        let range = Range { options: &options, candidates: self.candidates, place: span, attrs };
        let is_per_poll = options.mode == Some(Mode::PerPoll);
        self.guards += 1;
        let nearest = Nearest::new(&options, true, self.guards);
        let (value, statements, is_on) = if is_per_poll {
            (range.poll_hook(), Vec::new(), None)
        } else {
            let guard = self.guard(&range, target.context, target.may_suspend);
            (
                guard.value(),
                guard.statements(nearest.as_ref().and_then(Nearest::target)),
                guard.skip_condition(),
            )
        };
        let value = self.with_own_self(value);
        let uses = quote_spanned!(generated()=> let __nvtx_uses: () = { #empty_use };);
        let statements = statements.into_iter().map(|statement| self.with_own_self(statement));
        let statements = [uses].into_iter().chain(statements).collect();

        let private = options.private(generated());
        let outer = nearest.as_ref().and_then(|new| self.nearest.replace(new.clone()));
        let outer = outer.map_or(quote!(#private::LeftOut), |outer| outer.place());
        let left_out = (!conditions.is_empty()).then(|| (quote!(all(#(#conditions),*)), outer));
        if left_out.is_none() {
            self.enclosing = options;
        }
        Placed {
            local: format_ident!("__nvtx_guard{}", self.guards, span = generated()),
            value: quote!({ #empty_use #value }),
            statements,
            is_on: is_on.filter(|_| left_out.is_none()).map(|is_on| self.with_own_self(is_on)),
            is_per_poll,
            span,
            nearest,
            left_out,
        }
    }

    /// The target for code that runs in place, unlike the body of a closure or an async block.
    pub(super) fn code(&self, code: &impl ToTokens) -> Target {
        Target {
            form: Form::Code,
            context: self.context,
            may_suspend: self.context.may_suspend(code),
        }
    }
}
