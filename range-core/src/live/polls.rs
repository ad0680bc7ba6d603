//! `per_poll`: a push/pop range around each poll of a future.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before,
//! and every poll shows those values.

use super::call::{Call, Deliver, evaluate};
use super::guard::Open;
use super::route::Route;
use super::site::Site;
use crate::form::{PerPoll, PushPop};
use crate::payload::Payload;
use crate::support::atomic_ref::Peeked;
use crate::support::heap::HeapStr;
use crate::value::{Formatted, Values};

pub struct Polls {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Site>,
    payload: Option<Payload>,
    text: Option<HeapStr>,
}

impl Deliver for PerPoll {
    type Outcome = Polls;

    fn declined() -> Polls {
        Polls { site: None, payload: None, text: None }
    }

    fn deliver(site: &'static Site, _: &Route, values: &Values<'_>) -> Polls {
        let text = values.formatted.map(|text| HeapStr::new(text.parts));
        Polls { site: Some(site), payload: values.payload, text }
    }
}

impl Site {
    #[inline(always)]
    pub fn per_poll(&'static self, skip: bool) -> Polls {
        Polls { site: (!skip).then_some(self), payload: None, text: None }
    }

    /// If nobody listens yet, later polls do without the options. Only `when` can't be done without.
    #[inline(always)]
    pub fn per_poll_with(
        &'static self,
        skip: bool,
        has_when: bool,
        mut options: impl FnMut(Call<PerPoll>) -> Polls,
    ) -> Polls {
        let mut is_evaluated = false;
        if !skip && let Some(route) = self.gate.peek() {
            let polls = evaluate(self, route, |call| (is_evaluated = true, options(call)).1);
            if is_evaluated {
                return polls;
            }
        }
        self.per_poll(skip || has_when)
    }
}

impl Polls {
    #[inline(always)]
    pub fn around<R>(&self, poll: impl FnOnce() -> R) -> R {
        let live = self.site.and_then(|site| Some((site, site.gate.peek()?)));
        let _range = live.and_then(|(site, route)| self.begin(site, route));
        poll()
    }

    #[cold]
    fn begin(&self, site: &'static Site, route: Peeked<Route>) -> Option<Open<PushPop>> {
        site.if_listening(route.get(), |route| {
            let text = self.text.as_deref().map(|parts| Formatted { site: route.metadata, parts });
            Open::begin(route, &Values { payload: self.payload, formatted: text.as_ref() })
        })
    }
}
