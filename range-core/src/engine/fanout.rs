//! The route of a site that needs more than one backend's own functions: it has several backends, the throttle
//! times it, or it has the option `sync`.

use super::backends::for_each_installed;
use super::guard::{Held, Open};
use super::route::{BackendId, Callsite, Links, Listener, OpenRange, Route};
use super::{settings, throttle};
use range_backend::{Fields, Kind, Token, Values};
use range_sys::arena;
use range_sys::guard::ReentrancyGuard;
use range_sys::heap::SmallVec;
use range_sys::map::{Map, address, hash_number};
use range_sys::slab::Slab;
use std::time::Instant;

/// What a route does beside calling the backends.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Extras {
    pub is_timed: bool,
    pub is_synced: bool,
}

struct Fanout {
    site: &'static Callsite,
    /// The direct route to each backend.
    members: &'static [&'static Route],
    extras: Extras,
    futures: Option<&'static Route>,
    /// What the throttle's times count from, if the site is timed.
    origin: Option<Instant>,
}

/// Each fanout is made once, and found again after a setting has changed.
static FANOUTS: Map<Fanout> = Map::new();

/// One range, in all its backends. They end in the order of the list, even if one of them panics.
struct Call {
    ranges: SmallVec<Open<Held>, 2>,
    /// When it began, by [`Fanout::now`].
    began: u64,
}

static CALLS: Slab<Call> = Slab::new();

/// A call in one backend that gave the token zero, as NVTX does for a push, has only its time to remember. Its token is
/// this bit and that time, so that threads share no slab for it.
const TIME_ONLY: u64 = 1 << 63;

/// The route from a site to every installed backend that wants it.
pub fn to_all_backends(site: &'static Callsite, extras: Extras) -> Option<&'static Route> {
    let mut members = SmallVec::<_, 4>::new();
    for_each_installed(|entry| _ = members.extend(entry.route(site.metadata())));
    join(site, &members, extras)
}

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
            origin: extras.is_timed.then(Instant::now),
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
        self.origin.map_or(0, |origin| origin.elapsed().as_nanos() as u64)
    }

    /// A copy of the ranges of a call, so that no backend is called under the slab's lock.
    fn ranges(&self, token: Token) -> SmallVec<OpenRange, 2> {
        let mut ranges = SmallVec::new();
        match token.0 & TIME_ONLY {
            0 => {
                _ = CALLS
                    .with(token, |call| ranges.extend(call.ranges.iter().map(|open| open.range)))
            }
            _ => ranges.push(OpenRange { route: self.members[0], token: Token(0) }),
        }
        ranges
    }

    /// Ends a call by dropping its `ranges`.
    fn finish<R>(&self, ranges: R, began: u64) {
        self.sync();
        let elapsed = self.now().saturating_sub(began);
        drop(ranges);
        if self.extras.is_timed && throttle::judge(self.site.state(), elapsed) {
            // The filter has admitted the site, so it has no say in the site's mark.
            let mark = self.site.throttle_mark();
            to_all_backends(mark, Extras::default()).inspect(|route| _ = route.begin(mark));
        }
    }
}

impl Listener for Fanout {
    fn is_listening(&self) -> bool {
        self.members.iter().any(|member| member.ask(self.site).is_some())
    }

    fn begin_linked(&self, values: &Values<'_>, links: &Links) -> Token {
        // One backend may call marked code, which the others must not take for a signal handler's.
        let _guard = ReentrancyGuard::enter();
        self.sync();
        let mut ranges = SmallVec::new();
        for member in self
            .members
            .iter()
            .filter(|member| self.members.len() == 1 || member.ask(self.site).is_some())
        {
            let range = member.begin_with(values, *links);
            if self.members.len() == 1 && range.token == Token(0) {
                return Token(TIME_ONLY | self.now());
            }
            ranges.push(Open::new(range));
        }
        ranges.reverse();
        match self.site.declaration.metadata.kind() {
            Kind::Mark | Kind::Counter => Token::default(),
            _ => CALLS.insert(Call { ranges, began: self.now() }),
        }
    }

    fn record(&self, token: Token, fields: Fields<'_>) {
        self.ranges(token).iter().for_each(|range| range.record_fields(fields.clone()));
    }

    fn end(&self, token: Token) {
        let _guard = ReentrancyGuard::enter();
        if token.0 & TIME_ONLY != 0 {
            let range = OpenRange { route: self.members[0], token: Token(0) };
            self.finish(Open::<Held>::new(range), token.0 - TIME_ONLY);
        } else if let Some(Call { ranges, began }) = CALLS.remove(token) {
            self.finish(ranges, began);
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
