//! The NVTX backend.
//!
//! Both features share all of it but the way to the tool's functions. With `nvtx` those are reached
//! through NVIDIA's C code in nvtx-sys, and with `nvtx-dlopen` alone through `dlopen.rs`.
//! Fields and counters use NVTX's extensions, which both reach through `extensions.rs`.

mod abi;
mod api;
mod backend;
mod blobs;
mod counters;
mod cuda;
#[cfg(not(feature = "nvtx"))]
mod dlopen;
mod extension_abi;
mod extensions;
mod handles;
mod load;
mod pending;
mod schemas;
mod site;

pub use cuda::{name_cuda_device, name_cuda_stream};
pub use load::load;
