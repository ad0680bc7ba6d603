//! The backend, which is all that runs for most ranges.

use super::buffer::Buffer;
use super::clock::CLOCK;
use super::hub::{Hub, IS_LISTENING};
use super::inside::Inside;
use super::listener::next_id;
use super::this_thread::{self, BUFFER, put_slowly};
use super::words::{Body, END, MARK, POP, PUSH, RECORD, SAMPLE, START, head};
use crate::event::{OWN_DOMAIN, Site};
use range_core::backend::{self, Backend, Fields, Kind, Metadata, Token, Values};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;

pub struct Recorder;

pub static RECORDER: Recorder = Recorder;

pub struct RecorderSite {
    /// The head of the event that begins a range here, or of a mark or a sample.
    head: u64,
    is_start_end: bool,
    needs_id: bool,
    clock: &'static quanta::Clock,
    /// A forked child has a new hub, and registers its sites again.
    hub: &'static Hub,
}

impl RecorderSite {
    #[inline(never)]
    fn put(&self, values: &Values<'_>) -> Token {
        let id = if self.needs_id { next_id() } else { 0 };
        let body = Body { id, values: Some(values), recorded: None };
        if !BUFFER
            .get()
            .is_some_and(|buffer| buffer.put_with(&body, self.head, || self.clock.raw()))
        {
            put_slowly(self.hub, &body, self.head, None);
        }
        Token(id)
    }
}

impl Backend for Recorder {
    type Site = RecorderSite;

    fn register(&self, metadata: &'static Metadata) -> Option<RecorderSite> {
        let _inside = Inside::enter();
        let tag = match metadata.kind() {
            Kind::PushPop => PUSH,
            Kind::StartEnd => START,
            Kind::Counter => SAMPLE,
            _ => MARK,
        };
        let domain = if metadata.muted_name().is_some() { OWN_DOMAIN } else { metadata.domain() };
        let site = Site::leak(metadata.name(), domain, metadata.category());
        let hub = Hub::get();
        hub.queue().batch.sites.push(site);
        let (is_start_end, head) = (tag == START, head(tag, site.index as u64));
        Some(RecorderSite {
            head,
            is_start_end,
            needs_id: is_start_end || metadata.may_record(),
            clock: &CLOCK,
            hub,
        })
    }

    #[inline]
    fn is_listening(&self) -> bool {
        IS_LISTENING.load(Relaxed)
    }

    #[inline]
    fn begin(&self, site: &RecorderSite, values: &Values<'_>) -> Token {
        let is_plain = values.is_empty() && !site.needs_id;
        if is_plain && BUFFER.get().is_some_and(|buffer| buffer.put(site.head, site.clock.raw())) {
            return Token::default();
        }
        site.put(values)
    }

    fn record(&self, site: &RecorderSite, Token(id): Token, fields: Fields<'_>) {
        // A site that didn't say that it may record has no id to find its range by.
        let head = if id == 0 { head(MARK, site.head >> 8) } else { head(RECORD, id) };
        let body = Body { recorded: Some(fields), ..Body::default() };
        let ticks = site.clock.raw();
        // Another thread may end a start/end range, and that must not reach the queue first.
        if site.is_start_end
            || !BUFFER.get().is_some_and(|buffer| buffer.put_with(&body, head, || ticks))
        {
            put_slowly(site.hub, &body, head, Some(ticks));
        }
    }

    #[inline]
    fn end(&self, site: &RecorderSite, Token(id): Token) {
        #[cold]
        fn slowly(site: &RecorderSite, head: u64, ticks: u64) {
            put_slowly(site.hub, &Body::default(), head, Some(ticks));
        }
        let (ticks, head) = (site.clock.raw(), head(if site.is_start_end { END } else { POP }, id));
        if !BUFFER.get().is_some_and(|buffer| buffer.put(head, ticks)) {
            slowly(site, head, ticks);
        }
    }

    fn mark(&self, site: &RecorderSite, values: &Values<'_>) {
        site.put(values);
    }

    fn sample(&self, site: &RecorderSite, values: &Values<'_>) {
        site.put(values);
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        let _inside = Inside::enter();
        let hub = Hub::get();
        if thread_id == backend::thread_id() {
            // A member's name is forgotten when it ends.
            this_thread::join(hub);
        }
        hub.queue().name_thread(thread_id, name);
    }

    fn forked(&self) {
        BUFFER.set(None);
        Hub::forked();
    }
}

/// About how many nanoseconds a plain range costs here.
///
/// A real range would reach other backends too, so this times only the buffer. The engine and the
/// queue add a third to that in a release build, and much more in a debug one.
pub fn range_cost() -> u64 {
    const RANGES: u64 = 100;
    let (buffer, clock) = (Box::new(Buffer::new()), &*CLOCK);
    let round = |_| {
        buffer.clear();
        let began = clock.raw();
        (0..2 * RANGES).for_each(|_| _ = black_box(&buffer).put(0, clock.raw()));
        clock.delta_as_nanos(began, clock.raw())
    };
    let percent = if cfg!(debug_assertions) { 300 } else { 133 };
    (0..5).map(round).min().unwrap_or_default() * percent / 100 / RANGES
}
