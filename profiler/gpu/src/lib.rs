//! Records GPU time. CUPTI's launches, waits and work become events in the probe's logs.
//!
//! CUPTI is loaded only once the program has loaded CUDA. A thread that begins a range after that
//! waits for the attach, so that none of its launches is missed. The attach runs on a thread of its
//! own, the *GPU thread*, because the range may be inside an allocator. That thread then goes on to
//! ask CUPTI for its records.
//!
//! `control` starts that thread, `thread` has the handle on it, `serve` is what it runs, and `listener`
//! writes to the logs.
//!
//! ```
//! use range_gpu::{GpuHost, GpuThread};
//! use range_probe::{Host, Memory};
//! use std::sync::LazyLock;
//!
//! #[derive(Default)]
//! struct Example(Memory, GpuThread);
//! static EXAMPLE: LazyLock<Example> = LazyLock::new(Example::default);
//!
//! impl Host for Example {
//!     fn current() -> &'static Self { &EXAMPLE }
//!     fn memory(&self) -> &Memory { &self.0 }
//!     fn now(&self) -> u64 { range_sys::os::machine_time() }
//!     fn join(&self, _: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) { named(1, None) }
//! }
//!
//! impl GpuHost for Example {
//!     fn gpu(&self) -> &GpuThread { &self.1 }
//!     fn time_of(ticks: u64) -> u64 { ticks }
//!     fn ticks_of(time: u64) -> u64 { time }
//! }
//!
//! range_gpu::watch(&*EXAMPLE);
//! assert!(range_gpu::start_if_due(&*EXAMPLE), "this program has not loaded CUDA");
//! ```

#![forbid(unsafe_code)]

mod control;
mod host;
mod listener;
mod serve;
mod thread;

pub use control::{note_if_missed, start_if_due, watch};
pub use host::GpuHost;
pub use range_backend_cupti::make_exit_wait_for_attach;
pub use thread::GpuThread;
