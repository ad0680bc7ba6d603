//! The engine with the `runtime` feature.
//!
//! Each range in the source has a static [`Site`]. A byte in it, the gate, says which
//! [backends](backend) listen, so an idle range reads that byte and goes on. The [`board`] holds
//! the switch, the filter and the listeners, and rewrites every gate when one of them changes.
//!
//! Ranges run inside allocators, destructors and forked children, so the code here:
//! - never calls the global allocator. What it keeps comes from [`os::leak`];
//! - has one lock, which a warm site doesn't take and which `fork` waits for;
//! - runs [`Busy`], so that the marked code it calls opens no range.

pub mod backend;
mod board;
mod busy;
mod gate;
mod kind;
mod label;
mod message;
#[cfg_attr(not(feature = "nvtx"), path = "no_nvtx.rs")]
mod nvtx;
mod os;
mod polls;
mod site;

pub use board::{attach_nvtx, is_enabled, is_listening, set_enabled, set_filter};
use busy::Busy;
use core::sync::atomic::AtomicU8;
pub use kind::{Marked, Pushed, Started};
pub use site::{Guard, Site};

/// Declares a range's site, and gives it as a `&'static Site`.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($look:expr $(, $($listing:tt)*)?) => {{
        $($crate::__list!($look, is_id: false, $($listing)*);)?
        enum __NvtxHere {}
        static __NVTX_SITE: $crate::__private::Site = $crate::__private::Site::new(
            ::core::module_path!(),
            ::core::any::type_name::<__NvtxHere>,
            $look,
        );
        &__NVTX_SITE
    }};
}
