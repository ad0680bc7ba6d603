//! Stands in for the NVTX backend without the `nvtx` feature.

use super::backend::{Backend, Label};

pub const BACKEND: Option<&dyn Backend> = None;

pub type Cache = ();

pub struct Shortcut;

impl Shortcut {
    pub const fn new() -> Self {
        Self
    }

    pub fn learn(&self, _: &'static Label) {}

    pub fn push(&self) -> bool {
        false
    }

    pub fn pop(&self) -> bool {
        false
    }
}
