//! What a marked thread writes in its log, and how it keeps count of its open push/pop ranges.
//!
//! | The low bits of a token | The call |
//! |---|---|
//! | 0 | was not recorded |
//! | [`WHOLE`], [`SAMPLE`] | is timed. The other bits tell it from the thread's other open ranges. |
//! | [`COUNTED`] | is only counted. The other bits are the number of a [beat](super::clock::beat). |

use super::clock::{self, CLOCK};
use super::hub::Hub;
use super::log::Log;
use super::words::{Body, LAUNCH, POP, PUSH, PUSH_CALLER, PUSH_SAMPLE, THREAD, head, site_head};
use crate::event::to_float;
use crate::os::threads;
use crate::site::{DEVICE_WAIT, WAIT};
use crate::thread_number::thread_number;
use range_backend::support::counting::{self, HAS_FRAME, NEVER_COUNTED};
use range_backend::support::guards::{ErrnoGuard, REFUSED, Seal};
use range_backend::support::thread_state::{THREAD as STATE, ThreadState};
use range_backend::{Token, Values};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

const WHOLE: u16 = 1;
const SAMPLE: u16 = 2;
pub const COUNTED: u16 = 3;

/// A thread gets its sampler's tables after this many ranges.
const FEW_RANGES: u64 = 100;

/// A launch keeps this many of the ranges around it from being sampled.
const MOST_AROUND_LAUNCH: u32 = 128;

thread_local!(static LOG: Cell<Option<&'static Log>> = const { Cell::new(None) });

/// The calling thread. Its methods are called under a [`Seal`], so that no signal handler comes between.
#[derive(Clone, Copy)]
pub struct ThisThread {
    hub: &'static Hub,
    pub log: &'static Log,
}

/// Leaves this thread with no log. The ranges that it has open are written no more.
pub fn forget() -> Option<&'static Log> {
    STATE.with(|state| {
        state.table.set(None);
        state.recorded_depth.set(state.depth.get());
    });
    LOG.take()
}

#[cold]
fn join(hub: &'static Hub) -> &'static Log {
    fn leave() {
        let _seal = Seal::enter();
        forget().inspect(|log| log.close());
    }

    let _errno = ErrnoGuard::save();
    let log = hub.open_log(thread_number());
    LOG.set(Some(log));
    threads::at_thread_exit(&(leave as fn()));
    threads::with_name(|name| ThisThread { hub, log }.name(name));
    log
}

impl ThisThread {
    #[inline]
    pub fn get(hub: &'static Hub) -> Self {
        Self { hub, log: LOG.get().unwrap_or_else(|| join(hub)) }
    }

    pub fn name(self, name: Option<&str>) {
        let body = Body { name, ..Body::default() };
        self.log.put_with(&body, head(THREAD, range_backend::thread_id()), || CLOCK.raw());
    }

    /// Waits for the collector, if that is far behind. Returns `false` if the event has to be dropped.
    ///
    /// Only what begins something calls this, so a wait is always outside the range that caused it.
    #[inline]
    pub fn make_room(self) -> bool {
        !self.log.must_wait.load(Relaxed) || self.wait()
    }

    #[cold]
    fn wait(self) -> bool {
        let _errno = ErrnoGuard::save();
        let began = CLOCK.raw();
        if self.log.pool.is_full() {
            if !self.log.pool.wait_for_room() {
                REFUSED.fetch_add(1, Relaxed);
                return false;
            }
            self.log.put(site_head(PUSH, WAIT.index, 0), || began);
            self.log.put(head(POP, 0), || CLOCK.raw());
        }
        self.log.must_wait.store(false, Relaxed);
        true
    }

    /// Waits for CUPTI to be attached, if the program has just loaded CUDA.
    #[inline]
    pub fn attach_if_due(self) {
        if self.hub.gpu.is_due() {
            let (_errno, began) = (ErrnoGuard::save(), CLOCK.raw());
            self.hub.gpu.wait_for_attach(&self.hub.pool.has_work);
            self.log.put(site_head(PUSH, WAIT.index, 0), || began);
            self.log.put(head(POP, 0), || CLOCK.raw());
        }
    }

    /// Begins a push/pop range at the site with this index and this slot.
    #[inline]
    pub fn push(self, site: usize, slot: u16, values: &Values<'_>, clock: &quanta::Clock) -> Token {
        self.attach_if_due();
        let verdict = self.log.sampler.verdict(slot).filter(|verdict| verdict.is_sampled());
        let verdict =
            verdict.filter(|_| can_be_estimated(values) && counting::IS_ALLOWED.load(Relaxed));
        if let Some(verdict) = &verdict
            && let Some(token) = counting::try_begin(slot)
        {
            values.payload().inspect(|payload| verdict.add_payload(to_float(*payload)));
            return token;
        }
        if !self.make_room() {
            return Token::default();
        }
        let pushes = self.log.pushes.load(Relaxed) + 1;
        self.log.pushes.store(pushes, Relaxed);
        let token = (pushes as u16) << 2 | if verdict.is_some() { SAMPLE } else { WHOLE };
        let frame = STATE.with(|state| {
            if pushes == FEW_RANGES {
                let _errno = ErrnoGuard::save();
                state.table.set(Some(self.log.sampler.table()));
            }
            self.record_callers(state);
            let depth = state.depth.get();
            set_depths(state, depth.wrapping_add(1));
            // A frame inside this one will write over the zero.
            state
                .table
                .get()
                .inspect(|table| counting::frame(table, depth.wrapping_add(1)).store(0, Relaxed));
            state.table.get().map(|table| counting::frame(table, depth))
        });
        let now = || clock.raw();
        let began = if let Some(verdict) = verdict {
            self.hub.keep_beating();
            let body = Body { counted: Some(verdict.counted()), ..Body::of(values) };
            verdict.schedule(self.log.latest.load(Relaxed));
            self.log.put_with(&body, site_head(PUSH_SAMPLE, site, token), now)
        } else if let Some(future) = values.future {
            // The future has had these values already.
            self.log.put_with(
                &Body { id: future.get(), ..Body::default() },
                site_head(PUSH, site, token),
                now,
            )
        } else if values.is_empty() && values.parent.is_none() {
            self.log.put(site_head(PUSH, site, token), now)
        } else {
            self.log.put_with(&Body::of(values), site_head(PUSH, site, token), now)
        };
        frame.inspect(|frame| frame.store(began << 16 | u64::from(slot), Relaxed));
        Token(token.into())
    }

    /// Ends a push/pop range at `now`.
    #[inline]
    pub fn pop(self, slot: u16, Token(token): Token, now: u64) {
        match token as u16 & 3 {
            0 => {}
            COUNTED => self.pop_counted(slot, token, now),
            timing => STATE.with(|state| {
                self.record_callers_at(state, now);
                self.log.put(head(POP, token), || now);
                let depth = state.depth.get().wrapping_sub(1);
                set_depths(state, depth);
                let frame = frame_at(state, depth);
                let is_own = slot != NEVER_COUNTED && frame as u16 == slot;
                if let Some(verdict) = self.log.sampler.verdict(slot).filter(|_| is_own) {
                    let elapsed = (now << 16).wrapping_sub(frame & !0xFFFF) >> 16;
                    match (timing, verdict.is_sampled()) {
                        (SAMPLE, true) => verdict.add_sample(
                            elapsed,
                            now,
                            frame_at(state, depth.wrapping_add(1)) != 0,
                        ),
                        (WHOLE, false) => verdict.add_call(elapsed, now),
                        _ => {}
                    }
                }
                if depth == 0 {
                    self.hub.after_outermost(now);
                }
            }),
        }
    }

    /// Ends a counted call, which has something recorded inside it, or has spanned a beat, or neither.
    fn pop_counted(self, slot: u16, token: u64, now: u64) {
        let began = clock::began_by(token);
        STATE.with(|state| {
            if token & HAS_FRAME == 0 {
                // Whatever was recorded inside it has gone to its caller, so it has only the time since.
                let Some(began) = began.map(|began| began.max(self.log.latest.load(Relaxed)))
                else {
                    return;
                };
                self.record_callers_at(state, began);
                self.log.put(site_head(PUSH_CALLER, slot.into(), COUNTED), || began);
                self.log.put(head(POP, COUNTED.into()), || now);
                return;
            }
            began.inspect(|&began| self.record_callers_at(state, began));
            let depth = state.depth.get();
            state.depth.set(depth.wrapping_sub(1));
            if depth == state.recorded_depth.get() {
                state.recorded_depth.set(depth.wrapping_sub(1));
                let lasted = began.map_or(0, |began| CLOCK.delta_as_nanos(began, now));
                self.log.put_with(
                    &Body { lasted, ..Body::default() },
                    head(POP, COUNTED.into()),
                    || now,
                );
            }
        });
        match self.log.sampler.verdict(slot) {
            Some(verdict) if began.is_some() => verdict.record_whole(),
            // The site may have turned slow, so its next call is timed.
            Some(verdict) if !counting::is_over(Token(token & !HAS_FRAME)) => verdict.allow(0),
            _ => {}
        }
    }

    /// Writes a launch on a GPU. The ranges around it are recorded whole from now on.
    pub fn launch(self, launch: u32, expects_work: bool) {
        if !self.make_room() {
            return;
        }
        STATE.with(|state| {
            self.record_callers(state);
            let depth = state.depth.get();
            let slots = (depth.saturating_sub(MOST_AROUND_LAUNCH)..depth)
                .map(|depth| frame_at(state, depth) as u16);
            slots
                .filter_map(|slot| self.log.sampler.verdict(slot))
                .for_each(|verdict| verdict.never_sample());
        });
        self.log
            .put(head(LAUNCH, u64::from(expects_work) << 32 | u64::from(launch)), || CLOCK.raw());
    }

    /// Writes a wait for the GPU that began at these ticks, and ends now.
    pub fn add_device_wait(self, began: u64) {
        STATE.with(|state| self.record_callers_at(state, began));
        self.log.put(site_head(PUSH, DEVICE_WAIT.index, 0), || {
            began.max(self.log.latest.load(Relaxed))
        });
        self.log.put(head(POP, 0), || CLOCK.raw());
        self.make_room();
    }

    /// Writes down the counted calls that are open, so that the next event is inside them.
    #[inline]
    pub fn record_callers(self, state: &ThreadState) {
        if state.depth.get() != state.recorded_depth.get() {
            self.record_callers_at(state, CLOCK.raw());
        }
    }

    #[inline]
    fn record_callers_at(self, state: &ThreadState, ticks: u64) {
        while state.depth.get() != state.recorded_depth.get() {
            let depth = state.recorded_depth.get();
            state.recorded_depth.set(depth.wrapping_add(1));
            let slot = frame_at(state, depth) as u16;
            let ticks = ticks.max(self.log.latest.load(Relaxed));
            self.log.put(site_head(PUSH_CALLER, slot.into(), COUNTED), || ticks);
        }
    }
}

#[inline]
fn frame_at(state: &ThreadState, depth: u32) -> u64 {
    state.table.get().map_or(0, |table| counting::frame(table, depth).load(Relaxed))
}

#[inline]
fn set_depths(state: &ThreadState, depth: u32) {
    state.depth.set(depth);
    state.recorded_depth.set(depth);
}

/// A name, a field or a parent says which row a call belongs in, and no sample can say that for another.
#[inline]
fn can_be_estimated(values: &Values<'_>) -> bool {
    values.name().is_none()
        && !values.has_fields()
        && values.parent.is_none()
        && values.future.is_none()
}
