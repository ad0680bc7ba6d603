//! Takes the place of `gpu_thread` when the feature `gpu` is off.

use super::wakeup::Wakeup;
use range_report::event::State;
use std::time::Duration;

#[derive(Default)]
pub struct GpuThread;

impl GpuThread {
    pub fn check_for_cuda(&self) {}

    pub fn is_attach_due(&self) -> bool {
        false
    }

    pub fn wait_for_attach(&self, _collector: &Wakeup) {}

    pub fn start_if_due(&self) -> bool {
        false
    }

    pub fn take_states(&self) -> Vec<State> {
        Vec::new()
    }

    pub fn flush(&self, _with_unfinished: bool) {}

    pub fn stop(&self) {}

    pub fn close(&self, _timeout: Duration) {}
}
