//! A `tracing` layer that turns spans into range-core's ranges.
//!
//! They go wherever marked code's ranges go, and nest with those. With no tool attached, the layer
//! formats and allocates nothing. It filters nothing for other layers.
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! tracing_subscriber::registry().with(tracing_ranges::layer()).init();
//!
//! let seen = range_trace::capture(|| {
//!     let _load = tracing::info_span!("load", rows = 3).entered();
//!     range_core::nvtx_block!("parse", { tracing::info!("found {} errors", 0) });
//! });
//! assert_eq!(seen.names(), ["load", "parse", "found 0 errors"]);
//! ```
//!
//! The features `nvtx-dlopen`, `nvtx` and `roctx` turn on those of range-core.

#![deny(unsafe_code)]

mod entries;
mod layer;
mod levels;
mod sites;
mod strays;
mod unranged;
mod values;
mod whole_life;

pub use layer::{RangeLayer, layer};
