//! CUDA's launches and their times on the device, from CUPTI.
//!
//! It finds CUPTI when the program runs, so the build needs no CUDA. It never initialises CUDA.
//!
//! ```
//! use range_backend_cupti::{Cupti, Flush, Listener, Rivals, Work, demangle, is_driver_loaded};
//!
//! struct Print;
//!
//! impl Listener for Print {
//!     fn now() -> u64 {
//!         std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64
//!     }
//!
//!     fn launched(launch: u32) {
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
//! }
//!
//! if is_driver_loaded() {
//!     match Cupti::attach::<Print>(Rivals::Yield) {
//!         Ok(cupti) => cupti.flush(Flush::Finished),
//!         Err(obstacle) => println!("no GPU time: {obstacle}"),
//!     }
//! }
//! ```

mod abi;
mod calls;
mod driver;
mod library;
mod listener;
mod obstacle;
mod records;
mod subscription;

pub use driver::{has_context, has_cuda_run, is_driver_loaded};
pub use listener::{Listener, Work, demangle};
pub use obstacle::{Obstacle, Rivals};
pub use subscription::{Cupti, Flush};
