//! Generates the code that opens one range and starts its metrics. Every kind of mark expands to
//! this pattern:
//!
//! ```text
//! let guard;
//! if IS_LIVE && !skipped {
//!     match SITE.active() {
//!         Some(site) => guard = site.open::<PushPop>(),
//!         None => {}
//!     }
//! }
//! let timer = Timing::of(&METRIC).start();
//! ```
//!
//! `guard` stays unassigned unless a range begins. So a range that is compiled out or skipped
//! leaves no destructor call. Such a call would keep rustc from inlining the function into other
//! crates.

use crate::span::generated;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

pub struct Guard {
    pub start: Start,
    /// An expression for the timer of each metric.
    pub timers: Vec<TokenStream>,
    /// The path of range-core's module for generated code.
    pub private: TokenStream,
}

/// How the range begins.
pub enum Start {
    /// No range begins, as with the option `skip`.
    Never,
    Gated(Gate),
    /// This expression begins the range, and evaluates to range-core's `Guard`.
    Value(TokenStream),
}

/// A range that begins if it is compiled in, is not skipped, and its site is active.
pub struct Gate {
    pub condition: TokenStream,
    /// Whether the condition has a `skip_if` in it.
    pub may_skip: bool,
    pub site: TokenStream,
    /// The method call that begins the range on the active site: `open` or `open_with`.
    pub open: TokenStream,
}

impl Gate {
    /// An expression that tries to begin the range. `then` gets the expression that begins it, and
    /// returns the code for that branch. `otherwise` is the code for when no range begins.
    pub fn branch(
        &self,
        then: impl FnOnce(TokenStream) -> TokenStream,
        otherwise: &TokenStream,
    ) -> TokenStream {
        self.branch_on(&self.condition, then, otherwise)
    }

    /// Like [`branch`](Self::branch), for a value that later code ends or records on. With
    /// `skip_if`, the value is wrapped in range-core's `Skippable`, which lets rustc remove that
    /// later code when the range is skipped.
    fn value(
        &self,
        private: &TokenStream,
        then: impl FnOnce(TokenStream) -> TokenStream,
        otherwise: &TokenStream,
    ) -> TokenStream {
        if !self.may_skip {
            return self.branch(then, otherwise);
        }
        let (condition, is_on) = (&self.condition, quote_spanned!(generated()=> __nvtx_is_on));
        let range = self.branch_on(&is_on, then, otherwise);
        quote!({ let #is_on = #condition; #private::Skippable { is_on: #is_on, range: #range } })
    }

    fn branch_on(
        &self,
        condition: &TokenStream,
        then: impl FnOnce(TokenStream) -> TokenStream,
        otherwise: &TokenStream,
    ) -> TokenStream {
        let Self { site, open, .. } = self;
        let then = then(quote_spanned!(generated()=> __nvtx_site.#open));
        quote_spanned! {generated()=>
            if #condition {
                match #site.active() {
                    ::core::option::Option::Some(__nvtx_site) => { #then }
                    ::core::option::Option::None => { #otherwise }
                }
            } else {
                #otherwise
            }
        }
    }
}

impl Guard {
    /// Statements that open the range, and keep it open to the end of their block. If there is a
    /// `target`, they also bind that variable to the range, for `nvtx_record!`.
    ///
    /// Each statement is a `let` of a name that starts with `__nvtx_`. That is how a second mark on
    /// the same function recognises them as a prologue.
    pub fn statements(&self, target: Option<&Ident>) -> Vec<TokenStream> {
        let private = &self.private;
        let guard = Ident::new("__nvtx_guard", generated());
        let mut statements = match (&self.start, target) {
            (Start::Never, _) => Vec::new(),
            (Start::Value(value), _) => {
                let target = target.map(|target| quote!(let #target = &#guard;));
                [quote!(let #guard = #value;)].into_iter().chain(target).collect()
            }
            (Start::Gated(gate), Some(target)) => {
                let assign = |open| quote!(#guard = #open; #guard.target());
                let range = gate.value(private, assign, &quote!(#private::Target::NONE));
                vec![quote!(let #guard;), quote!(let #target = &#range;)]
            }
            (Start::Gated(gate), None) => {
                // A compiled-out guard has no destructor, so rustc would not count it as held
                // across an `.await`. The borrow makes it count, so that a future is `Send` either
                // in every build or in none.
                let assign = |open| quote!(#guard = #open; let _ = &#guard;);
                let begin = gate.branch(assign, &quote!());
                vec![
                    quote!(let #guard;),
                    quote_spanned!(generated()=> let __nvtx_begun: () = #begin;),
                ]
            }
        };
        let bind = |timer| quote_spanned!(generated()=> let __nvtx_timer = #timer;);
        statements.extend(self.timers.iter().map(bind));
        statements
    }

    /// The [`statements`](Self::statements), joined.
    pub fn prologue(&self, target: Option<&Ident>) -> TokenStream {
        self.statements(target).into_iter().collect()
    }

    /// One value for the range and its timers, for where the guard has to be moved or ended by a call.
    pub fn value(&self) -> TokenStream {
        let private = &self.private;
        let range = match &self.start {
            Start::Gated(gate) => gate.value(
                private,
                |open| quote!(#private::Guard::new(#open)),
                &quote!(#private::Guard::IDLE),
            ),
            _ => self.range(),
        };
        nest(range, &self.timers)
    }

    /// The condition under which the [`value`](Self::value) can be non-empty. Returns `None` unless
    /// the range has a `skip_if` and no timers.
    pub fn skip_condition(&self) -> Option<TokenStream> {
        let Start::Gated(gate) = &self.start else { return None };
        (gate.may_skip && self.timers.is_empty()).then(|| gate.condition.clone())
    }

    /// A value for the range alone.
    pub fn range(&self) -> TokenStream {
        let private = &self.private;
        match &self.start {
            Start::Never => quote!(#private::NO_RANGE),
            Start::Value(value) => value.clone(),
            Start::Gated(gate) => gate
                .branch(|open| quote!(#private::Guard::new(#open)), &quote!(#private::Guard::IDLE)),
        }
    }
}

/// Nests `first` and `rest = [a, b]` as `(b, (a, first))`, evaluated from the inside out. A tuple
/// drops its fields in order, so what began last ends first.
pub fn nest(first: TokenStream, rest: &[TokenStream]) -> TokenStream {
    if rest.is_empty() {
        return first;
    }
    let all = Ident::new("__nvtx_guards", generated());
    quote!({
        let #all = #first;
        #(let #all = (#rest, #all);)*
        #all
    })
}
