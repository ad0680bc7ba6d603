//! Options that are evaluated before their range begins: for each poll of `per_poll`, or for the
//! first poll of a boxed async block.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before.

use super::call::{Call, Deliver, evaluate};
use super::guard::{Guard, Open};
use super::route::Route;
use super::site::Site;
use crate::form::{Form, Later, PushPop, StartEnd};
use crate::payload::Payload;
use crate::support::atomic_ref::Peeked;
use crate::values::{Kept, Values};

pub struct Saved {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Site>,
    payload: Option<Payload>,
    details: Option<Kept>,
}

impl Deliver for Later {
    type Outcome = Saved;

    fn declined() -> Saved {
        Saved { site: None, payload: None, details: None }
    }

    fn deliver(site: &'static Site, _: &Route, values: &Values<'_>) -> Saved {
        Saved { site: Some(site), payload: values.payload, details: values.details.map(Kept::new) }
    }
}

impl Site {
    #[inline(always)]
    pub fn save(&'static self, skip: bool) -> Saved {
        Saved { site: (!skip).then_some(self), payload: None, details: None }
    }

    /// If nobody listens yet, later ranges do without the options. Only `when` can't be done without.
    #[inline(always)]
    pub fn save_with(
        &'static self,
        skip: bool,
        has_when: bool,
        mut options: impl FnMut(Call<Later>) -> Saved,
    ) -> Saved {
        let mut is_evaluated = false;
        if !skip && let Some(route) = self.gate.peek() {
            let saved = evaluate(self, route, |call| {
                is_evaluated = true;
                options(call)
            });
            if is_evaluated {
                return saved;
            }
        }
        self.save(skip || has_when)
    }
}

impl Saved {
    /// A push/pop range around one poll.
    #[inline(always)]
    pub fn around<R>(&self, poll: impl FnOnce() -> R) -> R {
        let _range = self.open::<PushPop>();
        poll()
    }

    #[inline(always)]
    pub fn start(self) -> Guard<StartEnd> {
        self.open().map_or(Guard::IDLE, Guard::new)
    }

    #[inline(always)]
    pub(super) fn open<F: Form>(&self) -> Option<Open<F>> {
        let site = self.site?;
        self.begin(site, site.gate.peek()?)
    }

    #[cold]
    fn begin<F: Form>(&self, site: &'static Site, route: Peeked<Route>) -> Option<Open<F>> {
        site.if_listening(route.get(), |route| {
            let details = self.details.as_ref().map(Kept::details);
            Open::begin(route, &Values { payload: self.payload, details })
        })
    }
}
