//! What the recorder uses of range-gpu. `no_gpu.rs` has the same names.

pub use range_gpu::{GpuThread, note_if_missed, start_if_due, watch};
