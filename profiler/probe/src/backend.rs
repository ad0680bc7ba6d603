//! The probe as a backend.

use crate::cpu;
use crate::host::Host;
use crate::local::{self, LOCAL, Local};
use crate::node::Counting;
use crate::paths::SiteKey;
use crate::shedding::{MAX_POLLS, SHED};
use crate::this_thread::{self, ThisThread};
use crate::timing::FIRST_CALLS;
use crate::token;
use crate::words::{self, Body, header};
use range_backend::{Backend, Fields, Kind, Metadata, Payload, Token, Values};
use range_sys::guard::BackendGuard;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// The backend. A process installs at most one from each copy of this crate. The [crate documentation](crate) has an example.
#[derive(Default)]
pub struct Probe<H>(PhantomData<H>);

impl<H> Probe<H> {
    /// The probe has no state of its own. All of that is in the host's memory.
    #[must_use]
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

/// The probe's data for one site.
pub struct ProbeSite<H: 'static> {
    host: &'static H,
    key: SiteKey,
    /// The keys for the first poll of a shed future, and for its later polls.
    shed_polls: [SiteKey; 2],
    kind: Kind,
    may_record: bool,
    /// The tag of the event that ends a future of this site.
    future_end: u8,
    /// How many of the site's calls have been timed, up to [`FIRST_CALLS`], since the memory's
    /// count of restarts became `restarts`.
    first_calls: AtomicU32,
    restarts: AtomicU32,
}

/// A formatted name, a field or a parent decides which row a call belongs in, so such a call can't
/// just be counted. Nor can a call whose payload is not finite, because that would spoil the sum of
/// its path for good.
#[inline(always)]
fn must_be_timed(values: &Values<'_>) -> bool {
    values.c_name().is_some()
        || values.has_fields()
        || values.parent().is_some()
        || values.future().is_some()
        || matches!(values.payload(), Some(Payload::Float(payload)) if !payload.is_finite())
}

impl<H: Host> ProbeSite<H> {
    /// Logs an event that ends the range with this id, or adds to it. Such an event never waits for
    /// room.
    #[inline]
    fn finish(&self, tag: u8, id: u64, body: &Body<'_>) {
        if id != 0 && id != SHED.0 {
            ThisThread::with(self.host, |thread| thread.put(body, header(tag, id)));
        }
    }

    /// Logs a mark or a counter's sample.
    fn instant(&self, tag: u8, body: &Body<'_>) {
        let header = header(tag, self.key.number().into());
        ThisThread::with(self.host, |thread| thread.put_instant(body, header));
    }

    /// Begins a start/end range or a future.
    #[inline]
    fn start(&self, tag: u8, values: &Values<'_>) -> Token {
        let start = |thread: ThisThread<H>| thread.start(tag, self.key, values, || self.add_call());
        ThisThread::with(self.host, start).unwrap_or_default()
    }

    #[inline(always)]
    fn begin(&self, values: &Values<'_>) -> Token {
        if self.kind == Kind::StartEnd {
            return self.start(words::START, values);
        }
        let must_be_timed = self.may_record || must_be_timed(values);
        let token = ThisThread::with(
            self.host,
            #[inline(always)]
            |thread| thread.push(self.key, values, must_be_timed, || self.add_call()),
        );
        token.unwrap_or_default()
    }

    /// This is a copy of `begin` that is compiled for empty values, so that a plain range tests for
    /// none.
    #[inline(never)]
    fn begin_plain(&self) -> Token {
        self.begin(const { &Values::new() })
    }

    /// Counts a poll of a shed future, if its path is in the cache.
    #[inline(always)]
    fn try_count_poll(&self, values: &Values<'_>) -> Option<Token> {
        let is_plain = values.future() == Some(SHED) && values.payload().is_none();
        let key = match is_plain.then(|| values.earlier_polls())? {
            0 => self.shed_polls[0],
            1..=MAX_POLLS => self.shed_polls[1],
            _ => return None,
        };
        this_thread::try_count(key, None)
    }

    #[inline(never)]
    fn begin_with(&self, values: &Values<'_>) -> Token {
        self.begin(values)
    }

    #[inline(never)]
    fn end(&self, token: Token) {
        match self.kind {
            Kind::StartEnd => self.finish(words::END, token.0, &Body::default()),
            _ if token.0 == 0 || local::registered_thread().is_none() => {}
            _ => {
                ThisThread::with(self.host, |thread| thread.pop(token, || self.add_call()));
            }
        }
    }

    /// Adds one to `first_calls`. Returns `true` once the site has had its first calls.
    #[inline]
    fn add_call(&self) -> bool {
        let restarts = self.host.memory().header.restarts.load(Relaxed);
        if self.restarts.load(Relaxed) != restarts {
            self.restarts.store(restarts, Relaxed);
            self.first_calls.store(0, Relaxed);
        }
        self.first_calls.load(Relaxed) >= FIRST_CALLS
            || self.first_calls.fetch_add(1, Relaxed) >= FIRST_CALLS
    }
}

impl<H: Host> Backend for Probe<H> {
    type Site = ProbeSite<H>;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        let host = H::current();
        host.on_rare_event();
        let Some(number) = host.memory().add_site(metadata) else {
            host.memory().header.lost.fetch_add(1, Relaxed);
            return None;
        };
        let key = SiteKey::new(number);
        Some(ProbeSite {
            host,
            key,
            shed_polls: [Counting::FirstPoll, Counting::LaterPoll].map(|why| key.counted_as(why)),
            kind: metadata.kind(),
            may_record: metadata.may_record(),
            future_end: if metadata.ends_with_last_poll() {
                words::END_WITH_LAST_POLL
            } else {
                words::END
            },
            first_calls: AtomicU32::new(0),
            restarts: AtomicU32::new(0),
        })
    }

    fn is_listening(&self) -> bool {
        H::current().memory().is_listening()
    }

    #[inline]
    fn is_listening_to(&self, site: &Self::Site) -> bool {
        site.host.memory().is_listening()
    }

    #[inline]
    fn keeps_errno(&self) -> bool {
        true
    }

    /// The engine refuses a range that begins inside a backend. The probe calls no marked code, so
    /// such a range is in a signal handler that has interrupted the probe, and counts as lost.
    fn refused(&self, site: &Self::Site) {
        let is_lost = BackendGuard::is_only_guard() || LOCAL.with(Local::is_busy);
        site.host.memory().header.lost.fetch_add(is_lost.into(), Relaxed);
    }

    /// The fast path counts the call. It needs no test of the site's kind, because only push/pop
    /// sites that record no fields have counted paths.
    #[inline(always)]
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        if must_be_timed(values) {
            return site.try_count_poll(values).unwrap_or_else(|| site.begin_with(values));
        }
        this_thread::try_count(site.key, values.payload()).unwrap_or_else(|| {
            if values.payload().is_none() { site.begin_plain() } else { site.begin_with(values) }
        })
    }

    fn record(&self, site: &Self::Site, token: Token, fields: Fields<'_>) {
        let body = &Body { recorded: Some(fields), ..Body::default() };
        match (site.kind, token.0) {
            (_, 0) => {}
            (Kind::StartEnd, id) => site.finish(words::RECORD, id, body),
            // Such a site counts a call only if that is shed.
            _ if site.may_record && token::positions(token)[0].is_counted() => {}
            // A site that didn't declare that it records fields may have only counted this call.
            _ if token::positions(token)[0].is_counted() => site.instant(words::MARK, body),
            _ => site.finish(words::RECORD_PUSHED, token::call_id(token), body),
        }
    }

    #[inline(always)]
    fn end(&self, site: &Self::Site, token: Token) {
        if site.kind != Kind::PushPop || !this_thread::try_end_counted(token) {
            site.end(token);
        }
    }

    fn mark(&self, site: &Self::Site, values: &Values<'_>) {
        site.instant(words::MARK, &Body::of(values));
    }

    fn sample(&self, site: &Self::Site, values: &Values<'_>) {
        site.instant(words::COUNTER, &Body::of(values));
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        let is_own = thread_id == range_sys::os::thread_id();
        let header = header(if is_own { words::THREAD } else { words::OTHER_THREAD }, thread_id);
        let body = &Body { name: Some(name), ..Body::default() };
        ThisThread::with(H::current(), |thread| thread.put(body, header));
    }

    fn switched(&self, is_enabled: bool) {
        let host = H::current();
        if host.memory().is_listening() {
            host.on_rare_event();
            ThisThread::with(host, |thread| {
                thread.make_room();
                thread.put(&Body::default(), header(words::SWITCH, is_enabled.into()))
            });
        }
    }

    fn forked(&self) {
        local::forget();
        cpu::forked();
        H::forked();
    }

    fn follows_futures(&self, _: &Self::Site) -> bool {
        true
    }

    fn begin_future(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        site.start(words::CREATE, values)
    }

    fn record_future(&self, site: &Self::Site, Token(id): Token, fields: Fields<'_>) {
        if site.host.memory().is_listening() {
            site.finish(words::RECORD, id, &Body { recorded: Some(fields), ..Body::default() });
        }
    }

    fn end_future(&self, site: &Self::Site, Token(id): Token) {
        site.finish(site.future_end, id, &Body::default());
    }
}
