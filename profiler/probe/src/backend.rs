//! The probe as a backend.

use crate::host::Host;
use crate::judge::FIRST_CALLS;
use crate::paths::SiteKey;
use crate::this_thread::{self, ThisThread};
use crate::words::{self, Body, head};
use range_backend::support::follower::{Ending, Follower, Id};
use range_backend::{Backend, Fields, Kind, Metadata, Payload, Token, Values};
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// The backend. A process installs at most one. The [crate](crate) has an example.
#[derive(Default)]
pub struct Probe<H>(PhantomData<H>);

impl<H> Probe<H> {
    /// It has no state of its own: all is in the host's memory.
    #[must_use]
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

/// The probe's data for one site.
pub struct ProbeSite<H: 'static> {
    host: &'static H,
    key: SiteKey,
    kind: Kind,
    may_record: bool,
    /// How many calls have been timed, up to [`FIRST_CALLS`], since the restart with this number.
    first_calls: AtomicU32,
    restarts: AtomicU32,
}

fn next_id() -> Id {
    static LAST: AtomicU64 = AtomicU64::new(0);
    Id::MIN.saturating_add(LAST.fetch_add(1, Relaxed))
}

/// A name, a field or a parent says which row a call belongs in, so such a call can't just be counted. Nor
/// can one with a payload that would spoil its path's sum for good.
#[inline(always)]
fn must_be_timed(values: &Values<'_>) -> bool {
    values.name().is_some()
        || values.has_fields()
        || values.parent.is_some()
        || values.future.is_some()
        || matches!(values.payload(), Some(Payload::Float(payload)) if !payload.is_finite())
}

impl<H: Host> ProbeSite<H> {
    /// Logs an event that ends something or adds to it, and so must not wait.
    fn finish(&self, head: u64, body: &Body<'_>) {
        ThisThread::with(self.host, |thread| thread.put(body, head));
    }

    /// Logs a mark or a counter's sample.
    fn instant(&self, tag: u8, body: &Body<'_>) {
        let head = head(tag, self.key.number.into());
        ThisThread::with(self.host, |thread| thread.make_room().then(|| thread.put(body, head)));
    }

    /// Begins a start/end range or a future.
    fn start(&self, tag: u8, values: &Values<'_>) -> Option<Id> {
        ThisThread::with(self.host, |thread| {
            let id = thread.make_room().then(next_id)?;
            let body = Body { id: id.get(), caller: thread.counted_caller(), ..Body::of(values) };
            thread.put(&body, head(tag, self.key.number.into()));
            Some(id)
        })?
    }

    #[inline(always)]
    fn begin(&self, values: &Values<'_>) -> Token {
        if !self.host.memory().is_listening() {
            return Token::default();
        }
        if self.kind == Kind::StartEnd {
            return Token(self.start(words::START, values).map_or(0, u64::from));
        }
        let must_be_timed = self.may_record || must_be_timed(values);
        let token = ThisThread::with(
            self.host,
            #[inline(always)]
            |thread| thread.push(self.key, values, must_be_timed),
        );
        token.unwrap_or_default()
    }

    /// The two are apart so that a call with no values tests for none.
    #[inline(never)]
    fn begin_plain(&self) -> Token {
        self.begin(const { &Values::new() })
    }

    #[inline(never)]
    fn begin_with(&self, values: &Values<'_>) -> Token {
        self.begin(values)
    }

    #[inline(never)]
    fn end(&self, token: Token) {
        match (self.kind, Id::new(token.0)) {
            (_, None) => {}
            (Kind::StartEnd, Some(id)) => Follower::end(self, id, Ending::Now),
            _ if this_thread::joined().is_none() => {}
            _ => {
                let now = self.host.now();
                ThisThread::with(self.host, |thread| thread.pop(token, now, || self.add_call()));
            }
        }
    }

    /// Takes a timed call. Returns `true` once the site has had its first calls.
    #[inline]
    fn add_call(&self) -> bool {
        let restarts = self.host.memory().restarts.load(Relaxed);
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
        Some(ProbeSite {
            host,
            key: SiteKey::new(host.register(metadata)),
            kind: metadata.kind(),
            may_record: metadata.may_record(),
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

    fn guards_itself(&self, site: &Self::Site) -> bool {
        site.kind == Kind::PushPop
    }

    fn refused(&self, site: &Self::Site) {
        site.host.memory().lost.fetch_add(this_thread::is_busy().into(), Relaxed);
    }

    /// Only a push/pop site that doesn't record can have a path that is being counted.
    #[inline(always)]
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let count = || this_thread::try_count(site.key, values.payload());
        (!must_be_timed(values)).then(count).flatten().unwrap_or_else(|| {
            let is_plain = values.is_empty() && !must_be_timed(values);
            if is_plain { site.begin_plain() } else { site.begin_with(values) }
        })
    }

    fn record(&self, site: &Self::Site, token: Token, fields: Fields<'_>) {
        let body = &Body { recorded: Some(fields), ..Body::default() };
        match (site.kind, token.0) {
            (_, 0) => {}
            (Kind::StartEnd, id) => site.finish(head(words::RECORD, id), body),
            // A site that didn't say that it may record may have only counted the call.
            _ if this_thread::positions(token)[0].is_counted() => site.instant(words::MARK, body),
            _ => site.finish(head(words::RECORD_PUSHED, this_thread::call_id(token)), body),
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
        if thread_id == range_backend::thread_id() {
            ThisThread::with(H::current(), |thread| thread.name(Some(name)));
        } else {
            H::current().name_thread(thread_id, name);
        }
    }

    fn switched(&self, is_enabled: bool) {
        let host = H::current();
        if host.memory().is_listening() {
            host.switched();
            ThisThread::with(host, |thread| {
                thread.make_room();
                thread.put(&Body::default(), head(words::SWITCH, is_enabled.into()))
            });
        }
    }

    fn forked(&self) {
        this_thread::forget();
        H::forked();
    }

    fn follower(&self, site: &'static Self::Site) -> Option<&'static dyn Follower> {
        Some(site)
    }
}

impl<H: Host> Follower for ProbeSite<H> {
    fn create(&self, values: &Values<'_>) -> Option<Id> {
        self.host.memory().is_listening().then(|| self.start(words::CREATE, values))?
    }

    fn record(&self, future: Id, fields: Fields<'_>) {
        if self.host.memory().is_listening() {
            let body = Body { recorded: Some(fields), ..Body::default() };
            self.finish(head(words::RECORD, future.get()), &body);
        }
    }

    fn end(&self, id: Id, when: Ending) {
        let tag = if when == Ending::Now { words::END } else { words::END_WITH_LAST_POLL };
        self.finish(head(tag, id.get()), &Body::default());
    }
}
