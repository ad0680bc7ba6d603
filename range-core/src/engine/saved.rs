//! Options that are evaluated before their range begins: for each poll of `per_poll`, or for the
//! first poll of an async block that a function returns.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before.

use super::callsite::Callsite;
use super::guard::{Guard, Open};
use super::open::{Active, Opener};
use super::route::{NO_VALUES, OpenRange};
use crate::marked::form::{Form, PushPop, StartEnd};
use core::cell::Cell;
use range_backend::Values;
use range_backend::support::guards::ErrnoGuard;
use range_backend::support::heap::Box;

pub struct Saved {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Callsite>,
    values: Option<Box<Values<'static>>>,
}

impl Callsite {
    #[inline(always)]
    pub fn save(&'static self, skip: bool) -> Saved {
        Saved { site: (!skip).then_some(self), values: None }
    }

    /// If nobody listens yet, later ranges do without the options. Only `when` can't be done without.
    #[inline(always)]
    pub fn save_with(
        &'static self,
        skip: bool,
        has_when: bool,
        mut options: impl FnMut(Opener<'_>),
    ) -> Saved {
        let evaluated = self.active().filter(|_| !skip).and_then(|site| site.save(&mut options));
        evaluated.unwrap_or_else(|| self.save(skip || has_when))
    }
}

impl Active {
    #[cold]
    fn save(self, options: &mut dyn FnMut(Opener<'_>)) -> Option<Saved> {
        let mut saved = Saved { site: None, values: None };
        let is_evaluated = self.evaluate(options, &mut |site, _, values| {
            saved.site = Some(site);
            saved.values = (!values.is_empty()).then(|| values.to_boxed());
        });
        is_evaluated.then_some(saved)
    }

    #[cold]
    fn open_saved<F: Form>(self, values: Option<&Values<'_>>) -> Open<F> {
        let range = self.if_listening(|route| route.begin_with(values.unwrap_or(&NO_VALUES)));
        Open::new(range.unwrap_or(OpenRange::NOWHERE))
    }
}

impl Saved {
    /// A push/pop range around one poll.
    #[inline(always)]
    pub fn around<R>(&self, poll: impl FnOnce() -> R) -> R {
        let _range = self.open::<PushPop>();
        poll()
    }

    /// The same, for a future that has `nvtx_record!` in it.
    #[inline(always)]
    pub fn around_as_current<R>(&self, poll: impl FnOnce() -> R) -> R {
        let range = self.open::<PushPop>();
        let _restore = RestorePoll(CURRENT_POLL.replace(range.target().range()));
        poll()
    }

    #[inline(always)]
    pub fn start(self) -> Guard<StartEnd> {
        self.open()
    }

    #[inline(always)]
    fn open<F: Form>(&self) -> Guard<F> {
        match self.site.and_then(Callsite::active) {
            Some(site) => Guard::new(site.open_saved(self.values.as_deref())),
            None => Guard::IDLE,
        }
    }
}

impl Drop for Saved {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(values) = self.values.take() {
            free(values);
        }
    }
}

#[cold]
fn free(values: Box<Values<'static>>) {
    let _errno = ErrnoGuard::save();
    drop(values);
}

std::thread_local! {
    /// The range of a poll belongs to the future's wrapper, so the code inside finds it through this.
    static CURRENT_POLL: Cell<Option<OpenRange>> = const { Cell::new(None) };
}

struct RestorePoll(Option<OpenRange>);

impl Drop for RestorePoll {
    #[inline]
    fn drop(&mut self) {
        CURRENT_POLL.set(self.0);
    }
}

#[inline(always)]
pub fn current_poll() -> Option<OpenRange> {
    CURRENT_POLL.get()
}
