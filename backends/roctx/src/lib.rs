//! The backend for AMD's profilers. Programs get it through range-core's feature `roctx`.
//!
//! The backend loads a ROCTx library at run time, so the build needs no ROCm.
//!
//! # Concepts
//!
//! - *ROCTx* is AMD's counterpart of NVTX. Its ranges and marks carry only text, so a call's values
//!   are appended to its name.
//! - The ROCTx library has two generations: the *legacy* library for `rocprof` and `rocprofv2`, and
//!   the *SDK* library for `rocprofv3`.
//! - *HSA* is the runtime through which a program uses AMD's GPUs. Version 1 of `rocprof` attaches
//!   only when that runtime starts.
//!
//! # Files
//!
//! | File | Job |
//! |---|---|
//! | `load.rs` | Chooses and loads the library that suits the profiler |
//! | `library.rs` | Wraps the library's functions |
//! | `backend.rs` | Turns sites and their values into calls of those functions |
//! | `hsa.rs` | Detects that the HSA runtime has started |

#![no_std]

mod backend;
mod hsa;
mod library;
mod load;

pub use backend::Roctx;
pub use load::load;
