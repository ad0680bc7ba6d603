//! Taking a sample of a counter.
//!
//! A counter has no guard, so what it costs an idle function beyond the test of its gate is the
//! registers that have to survive its one call.

use super::call::{Call, evaluate_dyn};
use super::guard::Open;
use super::route::Route;
use super::site::Site;
use crate::form::Counter;
use crate::payload::Payload;
use crate::support::atomic_ref::Peeked;
use crate::support::registers::call_sparing_registers;

/// One call of a counter's site, after the test of its gate.
pub struct Sampler {
    site: &'static Site,
    route: Peeked<Route>,
}

impl Site {
    #[inline(always)]
    pub fn sampler(&'static self, skip: bool) -> Option<Sampler> {
        if !skip && let Some(route) = self.gate.peek() {
            return Some(Sampler { site: self, route });
        }
        None
    }
}

impl Sampler {
    #[inline(always)]
    pub fn evaluate(self, mut options: impl FnMut(Call<Counter>) -> Open<Counter>) {
        call_sparing_registers(move || _ = evaluate_dyn(self.site, self.route, &mut options));
    }

    /// For a counter that has nothing to evaluate.
    #[inline(always)]
    pub fn take(self, sample: Payload) {
        self.evaluate(move |call| call.begin(Some(sample)));
    }
}
