//! The engine, which takes a range from marked code to the backends. It exists with the `runtime` feature.
//!
//! Each range in the source has a static [`Callsite`] with one pointer in it, the *gate*. The gate is null while nobody
//! listens. Otherwise it points to a *route*, which has the functions that begin and end a range in the backends. A site
//! *resolves* its route at its first call, and again after any setting has changed.
//!
//! | File, in the order to read them | What it adds |
//! |---|---|
//! | [`gate`], [`state`], [`route`] | A site, its gate and its route |
//! | [`guard`], [`open`] | What marked code calls to end and to begin a range |
//! | [`settings`] | The switch, the filter and the other settings. A change resets every gate. |
//! | [`direct`], [`backends`], [`profilers`] | The route to one backend, the installed backends, and the tools that install themselves |
//! | [`sync`], [`throttle`], [`fanout`] | The route to several backends, which also applies `sync` and the throttle |
//! | [`resolve`] | How a site picks its route |
//! | [`instance`], [`saved`] | What `generics` and `per_poll` need |
//!
//! Ranges run inside allocators, destructors and forked children, so the code here:
//! - never calls the global allocator;
//! - has one lock for the settings, which a resolved site doesn't take, and under which no one else's code runs;
//! - runs under a guard, so that the marked code that it calls opens no range.

mod backends;
mod direct;
mod fanout;
mod gate;
mod guard;
mod instance;
mod open;
mod profilers;
mod resolve;
mod route;
mod saved;
mod settings;
mod state;
mod sync;
mod throttle;

pub use backends::{Installed, install, watch_backends};
pub use guard::{Guard, Held, Target};
pub use open::Opener;
#[cfg(feature = "nvtx-dlopen")]
pub use profilers::install_nvtx;
#[cfg(feature = "roctx")]
pub use profilers::install_roctx;
#[cfg(any(feature = "nvtx-dlopen", feature = "roctx"))]
pub use profilers::with_profilers;
pub use profilers::{is_listening, may_listen, name_thread, set_enabled};
pub use route::{Callsite, OpenRange};
pub use saved::{Saved, current_poll};
pub use settings::{is_enabled, set_filter};
pub use sync::set_sync;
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
