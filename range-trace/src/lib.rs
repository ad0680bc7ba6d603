//! See and test range-core's ranges on a machine without Nsight.
//!
//! [`record`] streams every thread's ranges to a file that Perfetto opens, and sums them up.
//! [`capture()`] gives a test the ranges of one closure, and [`capture_all`] those of every thread
//! meanwhile. Depending on this crate makes ranges live, and they all work while Nsight listens too.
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

#![forbid(unsafe_code)]

mod capture;
mod lock;
mod printable;
mod record;
mod summary;
mod thread_number;
mod value;

pub use capture::{Capture, Captured, Kind, Sample, capture, capture_all};
pub use range_core::Payload;
pub use record::{Recording, record};
pub use summary::{Row, Summary};
pub use value::Value;
