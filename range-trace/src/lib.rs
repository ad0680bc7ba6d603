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

mod capture;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(any(unix, windows))]
mod environment;
mod event;
mod format;
mod live;
mod lock;
mod os;
mod pairing;
mod path;
mod pipeline;
mod printable;
mod record;
mod stats;
mod summary;
mod tally;
mod thread_number;
mod value;

pub use capture::{Capture, Captured, Sample, capture, capture_all};
pub use range_core::Payload;
pub use range_core::backend::Kind;
pub use record::{Recording, record};
pub use stats::{Stats, stats};
pub use summary::{Breakdown, Counter, Row, Summary};
pub use value::Value;
