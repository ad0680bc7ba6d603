//! The fanout route, which wraps the direct routes of a site. A site needs one if it has several
//! backends, if the throttle times it, or if it has the option `sync`.

use super::backends::for_each_installed;
use super::guard::{Internal, Open};
use super::route::{BackendId, Callsite, Links, Listener, OpenRange, Route};
use super::{settings, throttle};
use range_backend::{Fields, Kind, Token, Values};
use range_sys::arena;
use range_sys::guard::ReentrancyGuard;
use range_sys::heap::SmallVec;
use range_sys::map::{Map, address, hash_number};
use range_sys::slab::Slab;
use std::time::Instant;

/// What a fanout route does in addition to calling the backends.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Extras {
    /// Whether it times each call for the throttle.
    pub is_timed: bool,
    /// Whether it calls the `sync` hook at both ends of each range.
    pub is_synced: bool,
}

struct Fanout {
    site: &'static Callsite,
    /// The direct route to each backend.
    members: &'static [&'static Route],
    extras: Extras,
    futures: Option<&'static Route>,
    /// The instant that [`now`](Self::now) measures from, if the throttle times the site.
    epoch: Option<Instant>,
}

/// A cache of all fanouts. They are never freed, so a site that resolves again reuses its fanout.
static FANOUTS: Map<Fanout> = Map::new();

/// One call of a site, with its open range in each backend. The ranges end in the order of the
/// list, even if a backend panics.
struct OpenCall {
    ranges: SmallVec<Open<Internal>, 2>,
    /// When the call began, as [`Fanout::now`] measures it.
    start_nanos: u64,
}

/// The calls that are open. A fanout's token is a key into this slab, unless it has [`TIME_ONLY`]
/// set.
static OPEN_CALLS: Slab<OpenCall> = Slab::new();

/// The flag of a token that holds the call's start time instead of a key into [`OPEN_CALLS`].
///
/// If a fanout has one backend and that backend returns the token zero, as NVTX does for a push,
/// only the start time has to be remembered. Keeping it in the token avoids the slab, which all
/// threads share.
const TIME_ONLY: u64 = 1 << 63;

/// The route from a site to every installed backend that wants it.
pub fn to_all_backends(site: &'static Callsite, extras: Extras) -> Option<&'static Route> {
    let mut members = SmallVec::<_, 4>::new();
    for_each_installed(|entry| _ = members.extend(entry.route(site.metadata())));
    join(site, &members, extras)
}

/// The route that calls all of `members`. A single member with no extras needs no fanout, and is
/// returned as it is.
fn join(
    site: &'static Callsite,
    members: &[&'static Route],
    extras: Extras,
) -> Option<&'static Route> {
    let &first = members.first()?;
    if members.len() == 1 && extras == Extras::default() {
        return Some(first);
    }
    let is_same = |old: &Fanout| {
        let address = |route: &&Route| address(*route);
        old.extras == extras && old.members.iter().map(address).eq(members.iter().map(address))
    };
    let new = || {
        let mut followers = SmallVec::<_, 4>::new();
        followers.extend(members.iter().filter_map(|member| member.listener()?.futures()));
        let futures = join(site, &followers, Extras::default());
        Fanout {
            site,
            members: arena::leak_slice(members),
            extras,
            futures,
            epoch: extras.is_timed.then(Instant::now),
        }
    };
    Some(Route::to(FANOUTS.find_or_add(hash_number(address(first)), is_same, new)))
}

impl Fanout {
    fn sync(&self) {
        if self.extras.is_synced {
            settings::with(|settings| settings.sync.clone()).inspect(|hook| hook());
        }
    }

    fn now(&self) -> u64 {
        self.epoch.map_or(0, |epoch| epoch.elapsed().as_nanos() as u64)
    }

    /// Returns the ranges of a call. They are copied so that no backend is called under the slab's
    /// lock.
    fn ranges(&self, token: Token) -> SmallVec<OpenRange, 2> {
        let mut ranges = SmallVec::new();
        match token.0 & TIME_ONLY {
            0 => {
                _ = OPEN_CALLS
                    .with(token, |call| ranges.extend(call.ranges.iter().map(|open| open.range)))
            }
            _ => ranges.push(OpenRange { route: self.members[0], token: Token(0) }),
        }
        ranges
    }

    /// Ends a call by dropping its `ranges`.
    fn finish<R>(&self, ranges: R, start_nanos: u64) {
        self.sync();
        let elapsed = self.now().saturating_sub(start_nanos);
        drop(ranges);
        if self.extras.is_timed && throttle::record_call(self.site.state(), elapsed) {
            // The `muted:` mark bypasses the filter, which has already admitted the muted site.
            let mark = self.site.throttle_mark();
            to_all_backends(mark, Extras::default()).inspect(|route| _ = route.begin(mark));
        }
    }
}

impl Listener for Fanout {
    fn is_listening(&self) -> bool {
        self.members.iter().any(|member| member.listening_route(self.site).is_some())
    }

    fn begin_linked(&self, values: &Values<'_>, links: &Links) -> Token {
        // A backend may call marked code, whose ranges are then refused. If the thread held only a
        // `BackendGuard`, the other backends would mistake those for ranges in a signal handler.
        let _guard = ReentrancyGuard::enter();
        self.sync();
        let mut ranges = SmallVec::new();
        for member in self
            .members
            .iter()
            .filter(|member| self.members.len() == 1 || member.listening_route(self.site).is_some())
        {
            let range = member.begin_with(values, *links);
            if self.members.len() == 1 && range.token == Token(0) {
                return Token(TIME_ONLY | self.now());
            }
            ranges.push(Open::new(range));
        }
        // The range that began last ends first.
        ranges.reverse();
        match self.site.declaration.metadata.kind() {
            Kind::Mark | Kind::Counter => Token::default(),
            _ => OPEN_CALLS.insert(OpenCall { ranges, start_nanos: self.now() }),
        }
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        self.ranges(token).iter().for_each(|range| range.record_fields(fields.clone()));
    }

    fn end(&self, token: Token) {
        let _guard = ReentrancyGuard::enter();
        if token.0 & TIME_ONLY != 0 {
            let range = OpenRange { route: self.members[0], token: Token(0) };
            self.finish(Open::<Internal>::new(range), token.0 - TIME_ONLY);
        } else if let Some(OpenCall { ranges, start_nanos }) = OPEN_CALLS.remove(token) {
            self.finish(ranges, start_nanos);
        }
    }

    fn refused(&self) {
        self.members.iter().for_each(|member| _ = member.refuse());
    }

    fn token_in(&self, backend: BackendId, token: Token) -> Option<Token> {
        self.ranges(token).iter().find_map(|range| range.token_in(backend))
    }

    fn futures(&self) -> Option<&'static Route> {
        self.futures
    }
}
