//! Takes the place of range-gpu when the feature `gpu` is off.

use std::time::Duration;

pub fn watch<H>(_: &H) {}

pub fn start_if_due<H>(_: &H) -> bool {
    false
}

pub fn note_if_missed<H>(_: &H) {}

#[derive(Default)]
pub struct GpuThread;

impl GpuThread {
    pub fn check_for_cuda(&self) {}

    pub fn is_attach_due(&self) -> bool {
        false
    }

    pub fn wait_for_attach(&self, _start: impl FnOnce()) {}

    pub fn flush(&self, _with_unfinished: bool) {}

    pub fn stop(&self) {}

    pub fn close(&self, _timeout: Option<Duration>) {}
}
