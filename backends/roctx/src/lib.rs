//! The backend for AMD's profilers. Programs get it through range-core's feature `roctx`.
//!
//! It finds a ROCTx library when the program runs, so the build needs no ROCm.

#![no_std]

mod backend;
mod hsa;
mod library;
mod load;

pub use backend::Roctx;
pub use load::load;
