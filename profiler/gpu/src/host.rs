//! What recording GPU time needs from the process, besides what the probe does.

use crate::thread::GpuThread;
use range_probe::Host;

/// A [`Host`] that records GPU time. The [crate documentation](crate) has an example.
pub trait GpuHost: Host + Sized {
    /// The host of this process. Unlike [`Host::current`], it must never wait for a recording to begin.
    fn get() -> &'static Self {
        Self::current()
    }

    /// The handle on this process's GPU thread.
    fn gpu(&self) -> &GpuThread;

    /// The nanoseconds since 1970 at these ticks, on a clock that never jumps.
    fn time_of(ticks: u64) -> u64;

    /// The reverse of [`time_of`](Self::time_of).
    fn ticks_of(time: u64) -> u64;

    /// CUPTI has been attached.
    fn attached(&'static self) {}

    /// Whether the collector is waiting for the GPU thread, so that the thread must not wait for room.
    fn is_closing(&self) -> bool {
        false
    }
}
