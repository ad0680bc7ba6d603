//! What the probe needs from the process that it runs in.

use crate::memory::Memory;
use crate::shared::ProcessId;
use crate::timing::SHORT;

/// Gives the probe its clock and its memory, and connects it with a collector. The [crate documentation](crate)
/// has an example.
///
/// The methods run on the program's threads, perhaps in a signal handler or inside an allocator.
pub trait Host: Sync + 'static {
    /// The host of this process. After [`forked`](Self::forked), it has to be a new host. That has
    /// its own memory, unless the memory is [shared](crate::shared).
    fn current() -> &'static Self;

    /// Where the probe writes.
    fn memory(&self) -> &Memory;

    /// Reads the clock. Its unit is called a tick.
    fn now(&self) -> u64;

    /// [`SHORT`] in ticks, or zero if every call has to be timed.
    fn short(&self) -> u64 {
        SHORT.as_nanos() as u64
    }

    /// Called for the first range of each thread. The host calls `named` with a number for the
    /// thread and its name, and arranges for any `on_exit` to be called as the thread ends.
    fn join(&self, on_exit: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>));

    /// What [`Memory::add_process`] gave this process, if the memory is shared.
    fn process(&self) -> ProcessId {
        ProcessId::default()
    }

    /// Whether this is the child of a `clone` that ran no handlers of `fork`. Its ranges are lost,
    /// because it must not write to its parent's part of shared memory.
    #[inline]
    fn is_in_other_process(&self) -> bool {
        false
    }

    /// Wakes the collector, which has logs to read or a thread to sample.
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

    /// Blocks the thread. The log has that time as a wait for the collector.
    fn pause(&self) {}

    /// A timed range that was inside no other has ended, at these ticks. A forked worker has its
    /// events written here.
    #[inline]
    fn after_outermost(&self, _now: u64) {}

    /// A site has been registered, or ranges have been switched on or off. Both are rare, so the host
    /// can afford to look around, such as for a library that has been loaded.
    fn on_rare_event(&self) {}

    /// Runs in the child of a `fork`.
    fn forked() {}
}
