//! A `tracing` layer that turns spans into range-core's ranges.
//!
//! These ranges go to the same backends as the ranges of `#[nvtx_range]`, and nest with those. With
//! no tool attached, the layer formats and allocates nothing. It filters nothing for other layers.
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
//! The features `nvtx-dlopen`, `nvtx` and `roctx` turn on range-core's features of the same names.
//!
//! # Concepts
//!
//! - An *entry* is the time from entering a span until exiting it. A span may have many entries, on
//!   many threads. By default each entry is a push/pop range. With [`RangeLayer::whole_life`], each
//!   span is one start/end range instead.
//! - Each event is a *mark*, which is an instant on the timeline.
//! - A *site* is range-core's counterpart of a callsite in `tracing`.
//! - A *task* groups the entries of one span, so that a report counts them as one call.
//!
//! # Files
//!
//! | File | Job |
//! |---|---|
//! | `layer.rs` | Implements `Layer`, and calls the other files |
//! | `entries.rs` | Keeps each thread's stack of entries and their push/pop ranges |
//! | `missed_exits.rs` | Tells a thread of exits that it did not see itself |
//! | `idle_entries.rs` | Remembers the entries that got no range |
//! | `whole_life.rs` | The start/end range of a span |
//! | `sites.rs` | Finds or makes the site for each callsite |
//! | `values.rs` | Copies the fields of spans and events |
//! | `levels.rs` | Keeps the maximum levels of `tracing` and `log` low while no backend listens |

#![deny(unsafe_code)]

mod entries;
mod idle_entries;
mod layer;
mod levels;
mod missed_exits;
mod sites;
mod values;
mod whole_life;

pub use layer::{RangeLayer, layer};
