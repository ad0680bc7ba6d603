//! Finds the sites that flood the timeline, and mutes them.
//!
//! While the throttle is on, the route of a push/pop site passes through a [`Timed`], which reads
//! the clock inside the backends' calls. A muted site gets no route, just as a filtered one doesn't.

use super::batch::Batch;
use super::fanout;
use super::registry::{self, Throttle};
use super::route::{Route, Sink};
use super::tokens::{pack, peek, unpack};
use super::wrapper::Wrappers;
use crate::backend_trait::Token;
use crate::form::Kind;
use crate::metadata::{Metadata, Name};
use crate::support::atomic_ref::AtomicRef;
use crate::support::map::{Map, address, hash_pair};
use crate::support::text::intern;
use crate::values::{Fields, Values};
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::time::Instant;
use std::vec::Vec;

/// What the throttle knows of one site.
struct Meter {
    site: &'static Metadata,
    /// What the site's calls are timed from.
    origin: Instant,
    batch: Batch,
    /// The [`Throttle::round`] in which it was last muted. It is written under the lock.
    muted_in: AtomicUsize,
    /// The site of its mark, `muted: NAME`.
    mark: AtomicRef<Metadata>,
}

static METERS: Map<Meter> = Map::new();

pub fn set_throttle(least: Option<Duration>) {
    registry::with(|registry| {
        METERS.for_each(&mut |meter| meter.batch.clear());
        let round = registry.throttle.round + 1;
        registry.throttle = Throttle { least: least.unwrap_or_default(), round };
        registry.gates.reset();
    });
}

/// The sites that are muted now.
#[must_use]
pub fn muted_sites() -> Vec<&'static Metadata> {
    let (round, mut sites) = (registry::with(|registry| registry.throttle.round), Vec::new());
    METERS.for_each(&mut |meter| sites.extend(meter.is_muted(round).then_some(meter.site)));
    sites
}

/// The route that a site gets in place of `route`.
pub fn apply(throttle: Throttle, route: &'static Route) -> Option<&'static Route> {
    let site = route.metadata;
    // The ranges of a site with instances are theirs, and are timed there.
    if throttle.least.is_zero() || site.kind() != Kind::PushPop || site.has_instances {
        return Some(route);
    }
    let new = || Meter {
        site,
        origin: Instant::now(),
        batch: Batch::default(),
        muted_in: AtomicUsize::new(0),
        mark: AtomicRef::empty(),
    };
    let meter =
        METERS.find_or_add(hash_pair(address(site), 0), |meter| ptr::eq(meter.site, site), new);
    (!meter.is_muted(throttle.round)).then(|| meter.time(route))
}

impl Meter {
    fn is_muted(&self, round: usize) -> bool {
        self.muted_in.load(Relaxed) == round
    }

    #[inline]
    fn now(&self) -> u64 {
        self.origin.elapsed().as_nanos() as u64
    }

    fn time(&'static self, inner: &'static Route) -> &'static Route {
        static TIMED: Wrappers<Timed> = Wrappers::new();
        TIMED.around(inner, None, || Timed { inner, meter: self })
    }

    /// Mutes the site if a batch with this mean is a flood, and if no other thread just has.
    #[cold]
    fn judge(&self, mean: Duration) {
        let is_muted_now = registry::with(|registry| {
            let Throttle { least, round } = registry.throttle;
            let is_muted_now = mean < least && self.muted_in.swap(round, Relaxed) != round;
            if is_muted_now {
                registry.gates.reset();
            }
            is_muted_now
        });
        if is_muted_now {
            self.leave_mark();
        }
    }

    /// The filter has admitted the site, so it has no say in its mark.
    fn leave_mark(&self) {
        let mark = self.mark.get_or_insert_with(|| {
            let text = intern(|name| _ = write!(name, "muted: {}", self.site.name()));
            let mut mark =
                self.site.with_name(Name::Derived { text, origin: self.site }).with_args(&[]);
            (mark.kind, mark.has_instances) = (Kind::Mark, false);
            mark
        });
        if let Some(route) = fanout::to_all_backends(mark).and_then(Route::listening) {
            route.sink.begin(&Values::NONE);
        }
    }
}

/// Times the ranges that go to `inner`. The time of each beginning rides in the range's token.
struct Timed {
    inner: &'static Route,
    meter: &'static Meter,
}

impl Sink for Timed {
    fn listening(&self, all: &'static Route) -> Option<&'static Route> {
        let inner = self.inner.listening()?;
        Some(if ptr::eq(inner, self.inner) { all } else { self.meter.time(inner) })
    }

    fn begin(&self, values: &Values<'_>) -> Token {
        pack([self.inner.sink.begin(values), Token(self.meter.now())])
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        // SAFETY: the range is open.
        self.inner.sink.record(unsafe { peek(token) }[0], fields);
    }

    fn end(&self, token: Token) {
        let ended = self.meter.now();
        // SAFETY: `end` gets each token of `begin` once.
        let [inner, Token(began)] = unsafe { unpack(token) };
        self.inner.end(inner);
        if let Some(mean) = self.meter.batch.add(ended.saturating_sub(began)) {
            self.meter.judge(mean);
        }
    }
}
