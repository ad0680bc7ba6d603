//! The backend for NVIDIA Nsight and other NVTX tools. Programs get it through range-core's
//! features.
//!
//! # Concepts
//!
//! - A *tool* is a profiler's library that implements NVTX. At start-up it writes pointers to its
//!   functions into tables of *slots*. With the feature `sys` the tables belong to NVIDIA's C code,
//!   and otherwise to this crate. Either way the slots are read once, and the backend then calls
//!   the tool's functions directly.
//! - An *event* is the struct that describes a range or a mark to the tool: its name, colour,
//!   category and payload.
//! - A *handle* is the tool's id for a domain or a registered string.
//! - The *extensions* are optional parts of NVTX, for typed fields and for counters. Each field is
//!   sent as a *blob* of bytes, with the id of a *schema* that tells the tool how to decode them.
//! - A *plain* range needs only one call to the tool at each end.
//!
//! The sites are divided among three backends, and all three have to be installed. [`PushPop`] and
//! [`StartEnd`] take the plain ranges, and [`Nvtx`] takes all other sites.
//!
//! # Files
//!
//! | Files | Job |
//! |---|---|
//! | `load.rs`, `dlopen.rs`, `sys.rs` | Find and initialise the tool |
//! | `abi.rs`, `extension_abi.rs` | NVTX's C types and constants |
//! | `tool.rs`, `extensions.rs` | The tool's functions |
//! | `handles.rs` | Registers each domain, category, name and counter once |
//! | `schemas.rs`, `blobs.rs` | Encode fields |
//! | `site.rs` | Builds the event of each call |
//! | `plain.rs`, `backend.rs` | The three backends |
//! | `recorded.rs` | Fields that are recorded after a range has begun |
//!
//! # Example
//!
//! ```
//! // With no profiler, there is no backend.
//! assert!(range_backend_nvtx::load().is_none());
//! ```

#![no_std]

mod abi;
mod backend;
mod blobs;
#[cfg(not(feature = "sys"))]
mod dlopen;
mod extension_abi;
mod extensions;
mod handles;
mod load;
mod plain;
mod recorded;
mod schemas;
mod site;
#[cfg(feature = "sys")]
mod sys;
mod tool;

pub use backend::Nvtx;
pub use load::{load, loaded};
pub use plain::{PushPop, StartEnd};
