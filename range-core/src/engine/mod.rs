//! The engine with the `runtime` feature. Each file builds on those before it:
//!
//! | File | What it adds |
//! |---|---|
//! | [`gate`] | The pointer that marked code tests. It is null while nobody listens. |
//! | [`route`] | What a gate points to: the way from one site to its backends. |
//! | [`callsite`], [`meter`], [`instance`] | The static behind a range, and all that belongs to it. |
//! | [`environment`], [`settings`] | The switch, the filter and the rest. A change resets every gate. |
//! | [`backends`], [`profilers`] | Who is installed, and the tools that install themselves. |
//! | [`tokens`], [`listeners`], [`throttle`] | The routes that lead through other routes. |
//! | [`resolve`] | Picks a site's route, at its first call after a change. |
//! | [`guard`], [`open`] | What marked code calls to end and to begin a range. |
//! | [`life`], [`saved`] | The same for a future. |
//!
//! Ranges run inside allocators, destructors and forked children, so the code here:
//! - never calls the global allocator;
//! - has one lock, which a site with a route doesn't take, and under which it runs no one else's code;
//! - runs under a `ReentrancyGuard`, so that the marked code it calls opens no range.

mod backends;
mod callsite;
mod environment;
mod gate;
mod guard;
mod instance;
mod life;
mod listeners;
mod meter;
mod open;
mod profilers;
mod resolve;
mod route;
mod saved;
mod settings;
mod throttle;
mod tokens;

pub use backends::{Installed, install, watch_backends};
pub use callsite::{Callsite, CallsiteRef};
pub use guard::{Guard, Target};
pub use life::Life;
pub use open::Opener;
#[cfg(any(feature = "nvtx-dlopen", feature = "roctx"))]
pub use profilers::attach;
#[cfg(feature = "nvtx-dlopen")]
pub use profilers::with_profilers;
pub use profilers::{is_listening, may_listen, name_thread, set_enabled};
pub use range_backend::support::follower::Id;
pub use route::OpenRange;
pub use saved::{Saved, current_poll};
pub use settings::{is_enabled, set_filter, set_sync};
pub use throttle::{is_throttle_set, muted_sites, set_throttle};

pub const IS_LIVE: bool = true;

/// Declares a static [`Callsite`] with these options, and gives a reference to it.
#[doc(hidden)]
#[macro_export]
macro_rules! __site {
    ($kind:ident, $options:expr, $line:expr $(, $docs:tt)?) => {{
        $($crate::__list!($options, is_id: false, $line, $docs);)?
        enum __NvtxHere {}
        static __NVTX_SITE: $crate::__private::Callsite = $crate::__private::Callsite::new($options.at(
            $crate::__private::Kind::$kind,
            (::core::module_path!(), ::core::file!(), $line),
            ::core::any::type_name::<__NvtxHere>,
        ));
        &__NVTX_SITE
    }};
}
