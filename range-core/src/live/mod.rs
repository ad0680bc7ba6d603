//! The engine with the `runtime` feature.
//!
//! Each range in the source has a static [`Site`]. Its [gate] is a pointer that is null while
//! nobody listens, so an idle range tests that pointer and goes on. Otherwise it points to a
//! [route], which leads to the backends that listen to this site. A [`Guard`] keeps the route that
//! its range began on, so the range ends in the same backends whatever changes meanwhile.
//!
//! The [registry] holds the switch, the filter, the throttle and the installed backends. When one
//! changes, it resets every gate, and each site works out its route again at its next call.
//!
//! Ranges run inside allocators, destructors and forked children, so the code here:
//! - never calls the global allocator;
//! - has one lock, which a site with a route doesn't take, and under which it calls nothing else;
//! - runs under a `ReentrancyGuard`, so that the marked code it calls opens no range.

mod batch;
mod binding;
mod call;
mod counter;
mod current_poll;
mod fanout;
mod gate;
mod guard;
mod instance;
mod known;
mod record;
mod registry;
mod resolve;
mod route;
mod saved;
mod site;
mod slot;
mod synced;
mod thread_names;
mod throttle;
mod tokens;
mod unmatched;
mod wrapper;

pub use call::{Call, Deliver};
pub use current_poll::with_current_poll;
pub use guard::Guard;
pub use record::Target;
pub use registry::{Installed, install, is_enabled, set_enabled, set_filter};
#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen", feature = "roctx"))]
pub use resolve::install_for_ever;
#[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
pub use resolve::with_tools;
pub use resolve::{is_listening, name_thread};
pub use saved::Saved;
pub use site::{Site, SiteRef};
pub use synced::set_sync;
pub use throttle::{muted_sites, set_throttle};

/// Declares a static site with this metadata, and gives a reference to it.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($form:ident, $options:expr, $line:expr $(, $docs:tt)?) => {{
        $($crate::__list!($options, is_id: false, $line, $docs);)?
        enum __NvtxHere {}
        static __NVTX_SITE: $crate::__private::Site = $crate::__private::Site::new($options.at::<$crate::__private::$form>(
            ::core::module_path!(),
            ::core::file!(),
            $line,
            ::core::any::type_name::<__NvtxHere>,
        ));
        &__NVTX_SITE
    }};
}
