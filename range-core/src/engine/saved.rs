//! Lazy options whose values are saved for ranges that begin later: at each poll with `per_poll`,
//! or at the first poll of an async block that a function returns.
//!
//! The function's arguments move into the future, where the options can't read them. So the options
//! are evaluated once, just before the future is created.

use super::guard::{Guard, Internal, Open};
use super::open::{Active, Opener};
use super::route::{Callsite, Links, OpenRange, Route};
use super::word::Word;
use crate::marked::form::{Form, PushPop, StartEnd};
use core::cell::Cell;
use core::mem;
use range_backend::{Token, Values};
use range_sys::guard::BackendGuard;
use range_sys::heap::{Box, boxed};
use range_sys::owned::OwnedValues;

/// What a future keeps in order to open its ranges: the site, and the values of its options.
pub struct Saved {
    /// `None` if the range is skipped, or its `when` wasn't found true.
    site: Option<&'static Callsite>,
    state: State,
}

/// It is empty unless a backend listens. For an [untracked](Token::UNTRACKED) future with no values,
/// it is only the count of its polls.
type State = Word<FutureState>;

#[derive(Default)]
struct FutureState {
    values: Option<Box<OwnedValues>>,
    parent: Option<OpenRange>,
    /// The future as a whole, in the backends that follow futures.
    future: Option<Open<Internal>>,
    /// How many polls those backends have had of it.
    polls: u32,
}

impl Callsite {
    #[inline(always)]
    pub fn save(&'static self, skip: bool) -> Saved {
        if !skip && let Some(site) = self.active() {
            return Saved { site: Some(self), state: site.save_nothing() };
        }
        Saved { site: (!skip).then_some(self), state: State::EMPTY }
    }

    /// Evaluates `options` now if a backend listens, and saves their values.
    ///
    /// If no backend listens yet, later ranges begin without those values. A range that has a
    /// `when` is left out instead, because its condition was never evaluated.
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
        Saved { site: (!skip && !has_when).then_some(self), state: State::EMPTY }
    }
}

impl Active {
    #[cold]
    fn save_nothing(self) -> State {
        let state = |active: Self| new_state(active.route, const { &Values::new() }, None);
        self.if_listening(state).unwrap_or(State::EMPTY)
    }

    #[cold]
    fn save(self, has_when: bool, options: &mut dyn FnMut(Opener<'_>)) -> Saved {
        let mut saved = Saved { site: None, state: State::EMPTY };
        let is_evaluated = self.evaluate(options, &mut |active, values, Links { parent, .. }| {
            saved.site = Some(active.site);
            saved.state = new_state(active.route, values, parent);
        });
        if !is_evaluated && !has_when {
            saved.site = Some(self.site);
        }
        saved
    }

    /// Whether a backend follows the site's futures. It is also `true` if the site is not resolved
    /// yet, because the answer is then unknown.
    #[inline]
    pub(crate) fn may_be_followed(self) -> bool {
        self.route.listener().is_none_or(|resolved| resolved.futures().is_some())
    }

    /// Begins a future in the backends that follow this site's futures. If the site is known to
    /// have no such backend, `options` doesn't run.
    pub(crate) fn follow(self, options: impl FnOnce(Opener<'_>)) -> Guard<Internal> {
        let mut future = None;
        if self.may_be_followed() {
            self.evaluate(options, &mut |active, values, links| {
                future = begin_future(active.route, values, links.parent);
            });
        }
        future.map_or(Guard::IDLE, Guard::new)
    }

    #[cold]
    fn open_saved<F: Form>(self, state: &mut State) -> Open<F> {
        let range = match state.count_one() {
            Some(earlier_polls) => self.begin_untracked(earlier_polls),
            None => self.if_listening(|active| begin(active.route, state)),
        };
        Open::new(range.unwrap_or(OpenRange::none()))
    }

    #[inline]
    fn begin_untracked(self, earlier_polls: u16) -> Option<OpenRange> {
        let Some(_guard) = BackendGuard::try_enter() else { return Some(self.route.refuse()) };
        let route =
            self.route.listener().map_or_else(|| self.site.resolve(), |_| Some(self.route))?;
        Some(OpenRange { route, token: route.listener()?.begin_untracked(earlier_polls)? })
    }
}

/// Begins a future in the backends that follow it, and gives what its polls need.
#[inline(always)]
fn new_state(route: &Route, values: &Values<'_>, parent: Option<OpenRange>) -> State {
    let future = begin_future(route, values, parent);
    let values = (!values.is_empty()).then(|| boxed(OwnedValues::copy_of(values)));
    match (values, parent, future) {
        (None, None, None) => State::EMPTY,
        (None, None, Some(future)) if future.range.token == Token::UNTRACKED => {
            mem::forget(future);
            State::ZERO
        }
        (values, parent, future) => {
            State::of_box(boxed(FutureState { values, parent, future, polls: 0 }))
        }
    }
}

#[inline(always)]
fn begin_future(
    route: &Route,
    values: &Values<'_>,
    parent: Option<OpenRange>,
) -> Option<Open<Internal>> {
    let futures = route.listener()?.futures()?;
    let links = Links { parent, future: None };
    futures.listener()?.is_listening().then(|| Open::new(futures.begin_with(values, links)))
}

fn begin(route: &'static Route, state: &mut State) -> OpenRange {
    if state.is_empty() && route.listener().and_then(|listener| listener.futures()).is_some() {
        *state = State::of_box(boxed(FutureState::default()));
    }
    let Some(FutureState { values, parent, future, polls }) = state.boxed() else {
        return route.begin_with(const { &Values::new() }, Links::default());
    };
    let mut begin = |values: &Values<'_>| {
        // The future may have been created before the backend was installed, or before a `fork`.
        // The backend then has to hear of the future before this poll.
        if future.as_ref().is_none_or(|future| !future.range.is_live()) {
            (*future, *polls) = (begin_future(route, values, *parent), 0);
        }
        let future = future.as_ref().map(|open| (open.range, *polls));
        *polls = polls.saturating_add(1);
        route.begin_with(values, Links { parent: *parent, future })
    };
    match values {
        Some(values) => values.lend(|values| begin(&values)),
        None => begin(const { &Values::new() }),
    }
}

impl Saved {
    /// Runs `poll` inside a push/pop range.
    #[inline(always)]
    pub fn around<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        let _range = self.open::<PushPop>();
        poll()
    }

    /// Like [`around`](Self::around), but also makes the range the [`current_poll`], so that an
    /// `nvtx_record!` in the future can find it.
    #[inline(always)]
    pub fn around_as_current<R>(&mut self, poll: impl FnOnce() -> R) -> R {
        let range = self.open::<PushPop>();
        let _restore = RestorePoll(CURRENT_POLL.replace(range.target().range()));
        poll()
    }

    /// Begins a start/end range with the saved values.
    #[inline(always)]
    pub fn start(mut self) -> Guard<StartEnd> {
        self.open()
    }

    /// Ends the future in the backends that follow it, and frees the saved values. It is called
    /// when the future completes, because the future may be dropped much later.
    #[inline(always)]
    pub fn finish(&mut self) {
        self.state = State::EMPTY;
    }

    /// A `Saved` for another future of the same site, without the saved values.
    pub fn fresh(&self) -> Self {
        self.site.map_or(Self { site: None, state: State::EMPTY }, |site| site.save(false))
    }

    #[inline(always)]
    fn open<F: Form>(&mut self) -> Guard<F> {
        match self.site.and_then(Callsite::active) {
            Some(site) => Guard::new(site.open_saved(&mut self.state)),
            None => Guard::IDLE,
        }
    }
}

std::thread_local! {
    /// The range of the poll in progress. The future's wrapper owns that range, so `nvtx_record!`
    /// inside the future can reach it only through this thread-local.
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
