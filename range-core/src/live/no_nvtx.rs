//! Stands in for the NVTX backend without the `nvtx` feature.

use super::backend::Backend;

pub const BACKEND: Option<&dyn Backend> = None;

pub type Cache = ();
