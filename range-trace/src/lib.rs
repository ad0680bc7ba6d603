//! A profiler for range-core's ranges, on any machine.
//!
//! With `use range_trace as _;` in a program, `NVTX_RANGE_REPORT=1` prints a report as it exits, and
//! `NVTX_RANGE_TRACE=path` writes a timeline that Perfetto opens. [`stats()`] and `record` do the
//! same from code. [`capture()`] gives a test the ranges of one closure, and [`capture_all`] those of
//! every thread meanwhile. Depending on this crate makes ranges live, and they all work while Nsight
//! listens too.
//!
//! ```
//! use range_core::nvtx_range;
//!
//! #[nvtx_range("work")]
//! fn work() {}
//!
//! let stats = range_trace::stats();
//! work();
//! println!("{}", stats.summary());
//!
//! assert_eq!(range_trace::capture(work).names(), ["work"]);
//! ```
//!
//! | Default feature | Gives |
//! |---|---|
//! | `files` | `record`, `NVTX_RANGE_TRACE` and `NVTX_RANGE_LISTEN` |
//! | `gpu` | Each range's time on an NVIDIA GPU |
//! | `symbols` | The function and the line of each hot spot. Without it, a hot spot has only its file. |
//! | `fast-clock` | Times from the processor's counter, which is quicker to read than `Instant` |

#![deny(unsafe_code)]

// The program's threads write to the memory of range-probe. range-collector reads that memory, and turns it
// into events. `recorder` runs it on a thread, and hands the events to each *session*, which has an
// analysis from range-report, a `file`, or both. `stats`, `record`, `environment` and `listen`
// are the ways to start a session. `capture` is a small backend of its own, and uses none of this.
mod capture;
mod counting;
#[cfg(any(unix, windows))]
mod environment;
#[cfg(feature = "files")]
mod file;
#[cfg(all(feature = "files", any(unix, windows)))]
mod listen;
mod lock;
mod os;
#[cfg(feature = "files")]
mod record;
mod recorder;
mod stats;
mod thread_number;

pub use capture::{Capture, Captured, Sample, capture, capture_all};
pub use counting::{Counting, count_allocation};
pub use range_core::Payload;
pub use range_core::backend::Kind;
#[doc(inline)]
pub use range_report::{Breakdown, Counter, HotSpot, Row, Summary, Value};
#[cfg(feature = "files")]
pub use record::{Recording, record};
pub use stats::{Stats, stats};
