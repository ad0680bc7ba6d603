//! The backend for NVIDIA Nsight and other NVTX tools. Programs get it through range-core's features.
//!
//! A *tool* is a library that writes its functions into tables of *slots*. With the feature `sys`
//! those are the tables of NVIDIA's C code, and otherwise our own. Either way they are read once,
//! and the backend then calls the tool's functions itself.
//!
//! Three backends share the sites between them, and all three have to be installed. [`PushPop`] and [`StartEnd`] take the
//! ranges that need one call at each end, and [`Nvtx`] takes the rest.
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
