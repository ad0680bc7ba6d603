//! CUDA's launches and their times on the device, from CUPTI.
//!
//! A *launch* is a call on the host that queues *work* on a GPU: a kernel, a copy or a memset.
//! CUPTI, which is NVIDIA's profiling library, reports each launch as it is made, and the times of
//! its work later. To *attach* is to load CUPTI and subscribe to both. A [`Listener`] gets them.
//!
//! This crate finds CUPTI when the program runs, so the build needs no CUDA. It never initialises
//! CUDA.
//!
//! ```
//! use range_backend_cupti::{Cupti, Flush, Listener, OtherProfilers, Work, demangle, is_driver_loaded};
//!
//! struct Print;
//!
//! impl Listener for Print {
//!     fn now() -> u64 {
//!         std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64
//!     }
//!
//!     fn launched(launch: u32, _expects_work: bool) {
//!         println!("launch {launch} is from {:?}", std::thread::current().id());
//!     }
//!
//!     fn waited(since: u64) {
//!         println!("this thread waited {} ns", Self::now() - since);
//!     }
//!
//!     fn finished(work: &Work<'_>) {
//!         println!("launch {}: {} took {} ns", work.launch, demangle(work.symbol), work.nanos);
//!     }
//!
//!     fn dropped(count: u64) {
//!         println!("{count} records are lost");
//!     }
//!
//!     fn found_older_context() {
//!         println!("launches from before the attach are missing");
//!     }
//!
//!     fn failed(code: u32) {
//!         println!("CUPTI gave the error {code}");
//!     }
//! }
//!
//! if is_driver_loaded() {
//!     match Cupti::attach::<Print>(OtherProfilers::Yield) {
//!         Ok(cupti) => cupti.flush(Flush::Finished),
//!         Err(obstacle) => println!("no GPU time: {obstacle:?}"),
//!     }
//! }
//! ```

mod abi;
mod attaching;
mod calls;
mod contexts;
mod driver;
mod library;
mod listener;
#[cfg(target_os = "linux")]
mod load;
mod obstacle;
mod records;
#[cfg(target_os = "linux")]
mod search;
mod status;
mod subscription;
mod waits;

pub use attaching::{does_exit_wait_for_attach, make_exit_wait_for_attach, with_exit_held_back};
pub use driver::{has_cuda_run, is_driver_loaded};
pub use listener::{Listener, Work, demangle};
pub use obstacle::OtherProfilers;
pub use range_sys::cuda::NoGpuTime;
pub use subscription::{Cupti, Flush};
