//! Finds the sites that flood the timeline, and mutes them.
//!
//! While the throttle is on, the route of a push/pop site passes through [`Timed`], which reads the
//! clock inside the backends' calls. A muted site gets no route, just as a filtered one doesn't.

use super::callsite::{Callsite, RouteKey, SITES};
use super::listeners::to_all_backends;
use super::route::{Listener, OpenRange, Route};
use super::settings;
use super::tokens::{pack, peek, unpack};
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use range_backend::support::arena;
use range_backend::support::map::address;
use range_backend::{Fields, Metadata, Token, Values};
use std::time::Instant;
use std::vec::Vec;

pub fn set_throttle(least: Option<Duration>) {
    settings::change(|settings| {
        settings.throttle = least.unwrap_or_default();
        settings::IS_THROTTLE_SET.store(true, Relaxed);
        SITES.for_each(&mut |site| site.meter.clear());
    });
}

/// Whether the user has set the throttle, even if to `off`. A backend should then leave no call untimed.
///
/// ```
/// range_core::set_throttle(None);
/// assert!(range_core::backend::is_throttle_set());
/// ```
#[must_use]
pub fn is_throttle_set() -> bool {
    settings::IS_THROTTLE_SET.load(Relaxed)
}

/// The sites that the throttle has muted.
///
/// ```
/// assert!(range_core::backend::muted_sites().is_empty());
/// ```
#[must_use]
pub fn muted_sites() -> Vec<&'static Metadata> {
    let mut muted = Vec::new();
    SITES.for_each(&mut |site| {
        muted.extend(site.meter.is_muted.load(Relaxed).then(|| site.metadata()))
    });
    muted
}

/// Times the ranges that go to `next`. The time of each beginning rides in the range's token.
struct Timed {
    site: &'static Callsite,
    next: &'static Route,
    origin: Instant,
}

pub fn timed(site: &'static Callsite, next: &'static Route) -> Option<&'static Route> {
    let make = || Some(next.behind(arena::leak(Timed { site, next, origin: Instant::now() })));
    site.state().route(RouteKey::Timed(address(next)), &make)
}

impl Timed {
    fn nanos(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    /// Mutes the site if a batch with this mean is a flood, and if no other thread just has.
    #[cold]
    fn judge(&self, mean: Duration) {
        let is_muted_now = settings::with(|settings| {
            let is_muted_now =
                mean < settings.throttle && !self.site.state().meter.is_muted.swap(true, Relaxed);
            if is_muted_now {
                settings.gates.reset();
            }
            is_muted_now
        });
        // The filter has admitted the site, so it has no say in its mark.
        if is_muted_now
            && let Some(mark) =
                to_all_backends(self.site.throttle_mark().state()).and_then(Route::listening)
        {
            mark.begin();
        }
    }
}

impl Listener for Timed {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        let next = self.next.listening()?;
        if ptr::eq(next, self.next) { Some(all) } else { timed(self.site, next) }
    }

    fn refused(&self) {
        self.next.refuse();
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        pack([self.next.begin_with(values).token, Token(self.nanos())])
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        OpenRange { route: self.next, token: peek(token)[0] }.record_formatted(fields);
    }

    fn end(&self, token: Token) {
        let ended = self.nanos();
        let [token, Token(began)] = unpack(token);
        OpenRange { route: self.next, token }.end();
        if let Some(mean) = self.site.state().meter.add(ended.saturating_sub(began)) {
            self.judge(mean);
        }
    }
}
