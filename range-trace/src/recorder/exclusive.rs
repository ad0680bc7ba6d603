//! A process has one recording from `record` at a time.

use super::host::PROBE;
use super::shared::Recorder;
use crate::lock::lock;
use range_core::backend::{self, Installed, ReentrancyGuard};
use std::path::Path;
use std::{io, process};

/// Keeps a second call of `record` from starting, until this is dropped.
pub struct Exclusive {
    pid: u32,
    _installed: Installed,
}

impl Exclusive {
    pub fn new(path: &Path) -> io::Result<Self> {
        // Only a backend that has been installed hears of a `fork`, which the recorder needs to.
        let _installed = backend::install(&PROBE);
        let mut current = lock(&Recorder::get().recording);
        if let Some(first) = &*current {
            let [path, first] = [path, first].map(Path::display);
            let message =
                format!("cannot record to {path}: already recording to {first}; finish that first");
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
        }
        *current = Some(path.into());
        Ok(Self { pid: process::id(), _installed })
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        if self.pid == process::id() {
            *lock(&Recorder::get().recording) = None;
        }
    }
}
