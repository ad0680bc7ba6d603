//! The ROCTx backend, for AMD's profilers. It finds their library at run time.

mod api;
mod backend;
mod load;

pub use load::load;
