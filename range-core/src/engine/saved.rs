//! Options that are evaluated before their range begins: for each poll of `per_poll`, or for the
//! first poll of an async block that a function returns.
//!
//! The future owns the arguments once it exists, so lazy options are evaluated once, just before.

use super::guard::{Guard, Held, Open};
use super::open::{Active, Opener};
use super::route::{Callsite, Links, OpenRange, Route};
use crate::marked::form::{Form, PushPop, StartEnd};
use core::cell::Cell;
use range_backend::Values;
use range_sys::guard::ErrnoGuard;
use range_sys::heap::{Box, boxed};
use range_sys::owned::OwnedValues;

pub struct Saved {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Callsite>,
    kept: Option<Box<Kept>>,
}

/// What a future has only while something listens.
#[derive(Default)]
struct Kept {
    values: Option<Box<OwnedValues>>,
    parent: Option<OpenRange>,
    /// The future as a whole, in the backends that follow futures.
    future: Option<Open<Held>>,
}

impl Callsite {
    #[inline(always)]
    pub fn save(&'static self, skip: bool) -> Saved {
        self.save_with(skip, false, |opener| opener.begin(None, &[], &[], None))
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
        let is_evaluated = self.evaluate(options, &mut |active, values, Links { parent, .. }| {
            saved.site = Some(active.site);
            let future = begin_future(active.route, values, parent);
            let values = (!values.is_empty()).then(|| boxed(OwnedValues::copy_of(values)));
            let is_needed = values.is_some() || parent.is_some() || future.is_some();
            saved.kept = is_needed.then(|| boxed(Kept { values, parent, future }));
        });
        if !is_evaluated && !has_when {
            saved.site = Some(self.site);
        }
        saved
    }

    /// Whether a backend follows the site's futures, or the site has yet to find that out.
    #[inline]
    pub(crate) fn may_be_followed(self) -> bool {
        self.route.listener().is_none_or(|resolved| resolved.futures().is_some())
    }

    /// Begins a future in the backends that follow this site's. If there are none, `options` doesn't run.
    pub(crate) fn follow(self, options: impl FnOnce(Opener<'_>)) -> Guard<Held> {
        let mut future = None;
        if self.may_be_followed() {
            self.evaluate(options, &mut |active, values, links| {
                future = begin_future(active.route, values, links.parent);
            });
        }
        future.map_or(Guard::IDLE, Guard::new)
    }

    #[cold]
    fn open_saved<F: Form>(self, kept: &mut Option<Box<Kept>>) -> Open<F> {
        Open::new(
            self.if_listening(|active| begin(active.route, kept)).unwrap_or(OpenRange::NOWHERE),
        )
    }
}

fn begin_future(
    route: &Route,
    values: &Values<'_>,
    parent: Option<OpenRange>,
) -> Option<Open<Held>> {
    let futures = route.listener()?.futures()?;
    let links = Links { parent, future: None };
    futures.listener()?.is_listening().then(|| Open::new(futures.begin_with(values, links)))
}

fn begin(route: &'static Route, kept: &mut Option<Box<Kept>>) -> OpenRange {
    if kept.is_none() && route.listener().and_then(|listener| listener.futures()).is_none() {
        return route.begin_with(const { &Values::new() }, Links::default());
    }
    let Kept { values, parent, future } = &mut **kept.get_or_insert_with(|| boxed(Kept::default()));
    let mut begin = |values: &Values<'_>| {
        // The future may be older than the backend, or than this process.
        if future.as_ref().is_none_or(|future| !future.range.is_live()) {
            *future = begin_future(route, values, *parent);
        }
        route.begin_with(
            values,
            Links { parent: *parent, future: future.as_ref().map(|open| open.range) },
        )
    };
    match values {
        Some(values) => values.lend(|values| begin(&values)),
        None => begin(const { &Values::new() }),
    }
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
