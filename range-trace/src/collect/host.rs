//! What the probe gets from this process: a clock, its sites, and the way to the collector's thread.

use super::clock::CLOCK;
use super::hub::Hub;
use crate::lock::lock;
use crate::os::threads;
use crate::site::Site;
use crate::thread_number::thread_number;
use range_backend::Metadata;
use range_core::backend::is_throttle_set;
use range_probe::{Host, Memory, Probe, SHORT};
use range_sys::atomic_ref::AtomicRef;
use range_sys::once::Once;
use range_sys::os::wait_until;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub static PROBE: Probe<Hub> = Probe::new();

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

impl Host for Hub {
    const WAIT: u32 = crate::site::WAIT_INDEX as u32;

    fn current() -> &'static Self {
        let hub = Self::get();
        start_if_forked(hub);
        hub
    }

    #[inline]
    fn memory(&self) -> &Memory {
        &self.memory
    }

    #[inline]
    fn now(&self) -> u64 {
        CLOCK.raw()
    }

    fn short(&self) -> u64 {
        const MANY: u64 = 1 << 30;
        let ticks = MANY * SHORT.as_nanos() as u64 / CLOCK.delta_as_nanos(0, MANY).max(1);
        if is_throttle_set() { 0 } else { ticks }
    }

    fn register(&self, metadata: &'static Metadata) -> u32 {
        self.gpu.look();
        Site::of(metadata).index as u32
    }

    fn join(&self, leave: &'static fn(), named: &mut dyn FnMut(u64, Option<&str>)) {
        threads::at_thread_exit(leave);
        threads::with_name(|name| named(thread_number(), name));
    }

    fn name_thread(&self, thread_id: u64, name: &str) {
        lock(&self.names).push((thread_id, name.into()));
    }

    fn wake(&self) {
        self.room.has_work.ring();
    }

    fn wait_for_room(&self) -> bool {
        self.room.wait(&self.memory)
    }

    #[inline]
    fn must_pause(&self) -> bool {
        self.gpu.is_due()
    }

    fn pause(&self) {
        self.gpu.wait_for_attach(&self.room.has_work);
    }

    #[inline]
    fn after_outermost(&self, now: u64) {
        self.flush_if_worker(now);
    }

    fn switched(&self) {
        self.gpu.look();
    }

    fn forked() {
        Self::leave_behind();
        IS_FORKED.store(true, Relaxed);
    }
}
