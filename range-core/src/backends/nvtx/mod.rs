//! The NVTX backend.
//!
//! Both features share all of it but the way to the tool's functions. With `nvtx` those are reached
//! through NVIDIA's C code in nvtx-sys, and with `nvtx-dlopen` alone through `dlopen.rs`.

mod abi;
mod api;
mod backend;
#[cfg(not(feature = "nvtx"))]
mod dlopen;
mod handles;
mod load;

pub use load::load;
