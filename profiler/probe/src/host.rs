//! What the probe needs from around it.

use crate::judge::SHORT;
use crate::memory::Memory;
use range_backend::Metadata;

/// The probe's clock, and its way to a collector. The [crate](crate) has an example.
///
/// The methods run on the program's threads, perhaps in a signal handler or inside an allocator.
pub trait Host: Sync + 'static {
    /// The site of the ranges in which a thread waited for the collector.
    const WAIT: u32 = 0;

    /// The host of this process. It has to be another, with its own memory, after [`forked`](Self::forked).
    fn current() -> &'static Self;

    /// Where the probe writes.
    fn memory(&self) -> &Memory;

    /// Reads the clock, in ticks.
    fn now(&self) -> u64;

    /// [`SHORT`] in ticks, or zero if every call has to be timed.
    fn short(&self) -> u64 {
        SHORT.as_nanos() as u64
    }

    /// Gives the number that events call this site by.
    fn register(&self, metadata: &'static Metadata) -> u32;

    /// This thread has its first range. The host calls `named` with a number for it and its name, and
    /// has `leave` called as the thread ends.
    fn join(&self, leave: &'static fn(), named: &mut dyn FnMut(u64, Option<&str>));

    /// Another thread has been given a name.
    fn name_thread(&self, _thread_id: u64, _name: &str) {}

    /// The collector has logs to read, or a thread to sample.
    fn wake(&self) {}

    /// Waits until the memory is no longer [full](Memory::is_full). `false` means that it gave up.
    fn wait_for_room(&self) -> bool {
        false
    }

    /// Whether a thread has to call [`pause`](Self::pause) before it logs the beginning of anything.
    #[inline]
    fn must_pause(&self) -> bool {
        false
    }

    /// Holds the thread up. The log has that time as a wait.
    fn pause(&self) {}

    /// A timed range that was inside no other has ended, at these ticks.
    #[inline]
    fn after_outermost(&self, _now: u64) {}

    /// Ranges have been switched on or off.
    fn switched(&self) {}

    /// Runs in the child of a `fork`.
    fn forked() {}
}
