//! A profiler for range-core's ranges, on any machine.
//!
//! With `use range_trace as _;` in a program, `NVTX_RANGE_REPORT=1` prints a report as it exits, and
//! `NVTX_RANGE_TRACE=path` writes a timeline that Perfetto opens. [`stats()`] and [`record()`] do the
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
//! let recording = range_trace::record(std::env::temp_dir().join("trace.json"))?;
//! work();
//! println!("{}", recording.finish()?);
//!
//! assert_eq!(range_trace::capture(work).names(), ["work"]);
//! # Ok::<(), std::io::Error>(())
//! ```

#![deny(unsafe_code)]

// A running program (`collect`) and a file (`read`) are both sources of one stream of events (`event`).
// `analyze` adds them up for `report`, and passes them on to `write`. `record`, `stats`, `environment`
// and `command` are the four ways to start that. `capture` is a backend of its own.
mod analyze;
mod call_path;
mod capture;
mod collect;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;
#[cfg(any(unix, windows))]
mod environment;
mod event;
mod lock;
mod os;
mod printable;
#[cfg(feature = "cli")]
mod read;
mod record;
mod report;
mod site;
mod stats;
mod thread_number;
mod value;
mod write;

pub use capture::{Capture, Captured, Sample, capture, capture_all};
#[cfg(any(unix, windows))]
#[doc(hidden)]
pub use environment::trace_in_place_of_report;
pub use range_core::Payload;
pub use range_core::backend::Kind;
pub use record::{Recording, record};
pub use report::{Breakdown, Counter, Row, Summary};
pub use stats::{Stats, stats};
pub use value::Value;
