//! The backend, which is all that runs for most ranges.

use super::clock::CLOCK;
use super::hub::Hub;
use super::sampler::SLOTS;
use super::this_thread::{self, ThisThread};
use super::words::{self, Body, head, site_head};
use crate::lock::lock;
use crate::os::threads;
use crate::site::Site;
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::counting::NEVER_COUNTED;
use range_backend::support::follower::{Ending, Follower, Id};
use range_backend::support::guards::Seal;
use range_backend::support::once::Once;
use range_backend::support::os::wait_until;
use range_backend::support::thread_state::THREAD;
use range_backend::{Backend, Fields, Kind, Metadata, Token, Values};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// It has the way to its hub. A forked child has a new one, and registers its sites again.
pub struct Recorder(pub fn() -> &'static Hub);

pub static RECORDER: Recorder = Recorder(Hub::get);

pub struct RecorderSite {
    index: usize,
    /// The same number, if the site's calls may be counted.
    slot: u16,
    kind: Kind,
    clock: &'static quanta::Clock,
    hub: &'static Hub,
}

/// What starts the recordings of a forked child.
static START_IN_CHILD: AtomicRef<fn()> = AtomicRef::empty();

/// Has `start` called in each forked child, on a thread of its own, before the child's first range.
#[cfg(any(unix, windows))]
pub fn start_in_forked_children(start: &'static fn()) {
    START_IN_CHILD.set(Some(start));
}

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// The caller may be inside the allocator, which `start` needs. So it doesn't wait for ever.
fn start_if_forked(hub: &'static Hub) {
    fn run() {
        START_IN_CHILD.get().inspect(|start| start());
        Hub::get().has_started.get_or_init(|| true);
    }

    let is_started = |once: &Once<bool>| once.get().is_some();
    if IS_FORKED.load(Relaxed) && START_IN_CHILD.get().is_some() && !is_started(&hub.has_started) {
        if !hub.is_forked_worker.swap(true, Relaxed) {
            threads::spawn_bare(&(run as fn()));
        }
        wait_until(Duration::from_secs(1), || is_started(&hub.has_started));
        hub.has_started.get_or_init(|| true);
    }
}

fn next_id() -> Id {
    static LAST: AtomicU64 = AtomicU64::new(0);
    Id::MIN.saturating_add(LAST.fetch_add(1, Relaxed))
}

impl RecorderSite {
    /// Writes an event that no push/pop range needs for its balance. Returns `false` if it can't.
    fn write(&self, head: u64, body: &Body<'_>) -> bool {
        if Seal::refuses() {
            return false;
        }
        let _seal = Seal::enter();
        let thread = ThisThread::get(self.hub);
        thread.attach_if_due();
        let is_end = matches!(head as u8, words::END | words::END_WITH_LAST_POLL | words::RECORD);
        if !is_end && !thread.make_room() {
            return false;
        }
        if matches!(head as u8, words::START | words::CREATE) {
            THREAD.with(|state| thread.record_callers(state));
        }
        thread.log.put_with(body, head, || self.clock.raw());
        true
    }

    /// Begins a start/end range or a future.
    fn start(&self, tag: u8, values: &Values<'_>) -> Option<Id> {
        let id = next_id();
        self.write(site_head(tag, self.index, 0), &Body { id: id.get(), ..Body::of(values) })
            .then_some(id)
    }
}

impl Backend for Recorder {
    type Site = RecorderSite;

    fn register(&self, metadata: &'static Metadata) -> Option<RecorderSite> {
        let hub = self.0();
        start_if_forked(hub);
        hub.gpu.look();
        let module = metadata.has_local_name().then(|| metadata.module());
        let site = match metadata.muted_name() {
            Some(_) => Site::leak_own(metadata.name()),
            None => Site::leak(metadata.name(), [metadata.domain(), metadata.category(), module]),
        };
        if metadata.line() > 0 {
            _ = site.source.set((metadata.file(), metadata.line()));
        }
        let index = site.index;
        let can_be_counted = (2..SLOTS).contains(&index) && !metadata.may_record();
        let slot = if can_be_counted { index as u16 } else { NEVER_COUNTED };
        Some(RecorderSite { index, slot, kind: metadata.kind(), clock: &CLOCK, hub })
    }

    fn is_listening(&self) -> bool {
        let hub = self.0();
        start_if_forked(hub);
        hub.is_listening.load(Relaxed)
    }

    #[inline]
    fn is_listening_to(&self, site: &RecorderSite) -> bool {
        site.hub.is_listening.load(Relaxed)
    }

    #[inline]
    fn begin(&self, site: &RecorderSite, values: &Values<'_>) -> Token {
        if site.kind == Kind::StartEnd {
            return Token(site.start(words::START, values).map_or(0, u64::from));
        }
        let _seal = Seal::enter();
        ThisThread::get(site.hub).push(site.index, site.slot, values, site.clock)
    }

    fn record(&self, site: &RecorderSite, Token(token): Token, fields: Fields<'_>) {
        let body = Body { recorded: Some(fields), ..Body::default() };
        match (site.kind, token) {
            (_, 0) => {}
            (Kind::StartEnd, id) => _ = site.write(head(words::RECORD, id), &body),
            // A site that didn't say that it may record may have only counted the call.
            _ if token as u16 & 3 == this_thread::COUNTED => {
                _ = site.write(site_head(words::MARK, site.index, 0), &body)
            }
            _ => _ = site.write(head(words::RECORD_PUSHED, token), &body),
        }
    }

    #[inline]
    fn end(&self, site: &RecorderSite, token: Token) {
        if site.kind == Kind::PushPop {
            let now = site.clock.raw();
            let _seal = Seal::enter();
            ThisThread::get(site.hub).pop(site.slot, token, now);
        } else if let Some(id) = Id::new(token.0) {
            Follower::end(site, id, Ending::Now);
        }
    }

    fn mark(&self, site: &RecorderSite, values: &Values<'_>) {
        site.write(site_head(words::MARK, site.index, 0), &Body::of(values));
    }

    fn sample(&self, site: &RecorderSite, values: &Values<'_>) {
        site.write(site_head(words::COUNTER, site.index, 0), &Body::of(values));
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        let hub = self.0();
        if thread_id == range_backend::thread_id() {
            let _seal = Seal::enter();
            ThisThread::get(hub).name(Some(name));
        } else {
            lock(&hub.names).push((thread_id, name.into()));
        }
    }

    fn switched(&self, is_enabled: bool) {
        let hub = self.0();
        if hub.is_listening.load(Relaxed) && !Seal::refuses() {
            let _seal = Seal::enter();
            hub.gpu.look();
            ThisThread::get(hub).attach_if_due();
            ThisThread::get(hub).log.put(head(words::SWITCH, is_enabled.into()), || CLOCK.raw());
        }
    }

    fn forked(&self) {
        this_thread::forget();
        THREAD.with(|state| [&state.depth, &state.recorded_depth].map(|depth| depth.set(0)));
        Hub::forked();
        IS_FORKED.store(true, Relaxed);
    }

    fn follower(&self, site: &'static RecorderSite) -> Option<&'static dyn Follower> {
        Some(site)
    }
}

impl Follower for RecorderSite {
    fn create(&self, values: &Values<'_>) -> Option<Id> {
        self.hub.is_listening.load(Relaxed).then(|| self.start(words::CREATE, values))?
    }

    fn record(&self, future: Id, fields: Fields<'_>) {
        if self.hub.is_listening.load(Relaxed) {
            self.write(
                head(words::RECORD, future.get()),
                &Body { recorded: Some(fields), ..Body::default() },
            );
        }
    }

    fn end(&self, id: Id, when: Ending) {
        let tag = if when == Ending::Now { words::END } else { words::END_WITH_LAST_POLL };
        self.write(head(tag, id.get()), &Body::default());
    }

    fn slot(&self) -> u16 {
        if self.kind == Kind::PushPop { self.slot } else { 0 }
    }
}
