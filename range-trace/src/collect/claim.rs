//! A process has one recording from `record` at a time.

use super::host::PROBE;
use super::hub::Hub;
use crate::lock::lock;
use range_core::backend::{self, Installed, ReentrancyGuard};
use std::path::Path;
use std::{io, process};

/// The right to that recording, until this is dropped.
pub struct Claim {
    pid: u32,
    _installed: Installed,
}

impl Claim {
    pub fn new(path: &Path) -> io::Result<Self> {
        // Only a backend that has been installed hears of a `fork`, which the hub needs.
        let _installed = backend::install(&PROBE);
        let mut claim = lock(&Hub::get().claim);
        if let Some(first) = &*claim {
            let [path, first] = [path, first].map(Path::display);
            let message =
                format!("cannot record to {path}: already recording to {first}; finish that first");
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
        }
        *claim = Some(path.into());
        Ok(Self { pid: process::id(), _installed })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _guard = ReentrancyGuard::enter();
        if self.pid == process::id() {
            *lock(&Hub::get().claim) = None;
        }
    }
}
