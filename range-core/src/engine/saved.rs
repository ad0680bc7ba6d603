//! Options that are evaluated before their range begins: for each poll of `per_poll`, or for the
//! first poll of an async block that a function returns.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before.

use super::callsite::Callsite;
use super::guard::{Guard, Open};
use super::life::Life;
use super::open::{Active, Opener};
use super::route::{NO_VALUES, OpenRange, Route};
use crate::marked::form::{Form, PushPop, StartEnd};
use core::cell::Cell;
use range_backend::support::follower::Ending;
use range_backend::support::guards::ErrnoGuard;
use range_backend::support::heap::{Box, boxed};
use range_backend::{Kind, Values};

pub struct Saved {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Callsite>,
    kept: Option<Box<Kept>>,
}

/// What a future has only while something listens.
#[derive(Default)]
struct Kept {
    values: Option<Box<Values<'static>>>,
    life: Option<Life>,
}

impl Callsite {
    #[inline(always)]
    pub fn save(&'static self, skip: bool) -> Saved {
        self.save_with(skip, false, |opener| opener.begin(None, &[], None))
    }

    /// If nobody listens yet, later ranges do without the options. Only `when` can't be done without.
    #[inline(always)]
    pub fn save_with(
        &'static self,
        skip: bool,
        has_when: bool,
        mut options: impl FnMut(Opener<'_>),
    ) -> Saved {
        if !skip && let Some(site) = self.active() {
            return site.save(has_when, &mut options);
        }
        Saved { site: (!skip && !has_when).then_some(self), kept: None }
    }
}

impl Active {
    #[cold]
    fn save(self, has_when: bool, options: &mut dyn FnMut(Opener<'_>)) -> Saved {
        let mut saved = Saved { site: None, kept: None };
        let is_evaluated = self.evaluate(options, &mut |site, route, values| {
            saved.site = Some(site);
            let is_polled = route.metadata.kind() == Kind::PushPop;
            let life = is_polled.then(|| Life::begin(route, values, Ending::Now)).flatten();
            let values = (!values.is_empty() || values.parent.is_some()).then(|| values.to_boxed());
            saved.kept = (life.is_some() || values.is_some()).then(|| boxed(Kept { values, life }));
        });
        if !is_evaluated && !has_when {
            saved.site = Some(self.site);
        }
        saved
    }

    #[cold]
    fn open_saved<F: Form>(self, kept: &mut Option<Box<Kept>>) -> Open<F> {
        Open::new(self.if_listening(|route| begin(route, kept)).unwrap_or(OpenRange::NOWHERE))
    }
}

fn begin(route: &'static Route, kept: &mut Option<Box<Kept>>) -> OpenRange {
    if route.follower.is_none() || route.metadata.kind() != Kind::PushPop {
        let values = kept.as_ref().and_then(|kept| kept.values.as_deref());
        return route.begin_with(values.unwrap_or(&NO_VALUES));
    }
    let Kept { values, life } = &mut **kept.get_or_insert_with(|| boxed(Kept::default()));
    let mut no_values = Values::new();
    let values = values.as_deref_mut().unwrap_or(&mut no_values);
    // The future may be older than the recording, or than this process.
    if life.as_ref().and_then(Life::id).is_none() {
        *life = Life::begin(route, values, Ending::Now);
    }
    values.future = life.as_ref().and_then(Life::id);
    route.begin_with(values)
}

impl Saved {
    /// A push/pop range around one poll.
    #[inline(always)]
    pub fn around<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        let _range = self.open::<PushPop>();
        poll()
    }

    /// The same, for a future that has `nvtx_record!` in it.
    #[inline(always)]
    pub fn around_as_current<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        let range = self.open::<PushPop>();
        let _restore = RestorePoll(CURRENT_POLL.replace(range.target().range()));
        poll()
    }

    #[inline(always)]
    pub fn start(mut self) -> Guard<StartEnd> {
        self.open()
    }

    /// The future has completed, though it may be dropped much later.
    #[inline(always)]
    pub fn finish(&mut self) {
        if let Some(kept) = self.kept.take() {
            free(kept);
        }
    }

    /// The same site, for another future.
    pub fn fresh(&self) -> Self {
        self.site.map_or(Self { site: None, kept: None }, |site| site.save(false))
    }

    #[inline(always)]
    fn open<F: Form>(&mut self) -> Guard<F> {
        match self.site.and_then(Callsite::active) {
            Some(site) => Guard::new(site.open_saved(&mut self.kept)),
            None => Guard::IDLE,
        }
    }
}

impl Drop for Saved {
    #[inline(always)]
    fn drop(&mut self) {
        self.finish();
    }
}

#[cold]
fn free(kept: Box<Kept>) {
    let _errno = ErrnoGuard::save();
    drop(kept);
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
