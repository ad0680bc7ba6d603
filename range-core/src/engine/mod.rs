//! The engine, which takes a range from marked code to the backends. It is compiled only with the
//! `runtime` feature; without it, `compiled_out.rs` takes its place.
//!
//! - A *site* is one range in the source. Each site is a static [`Callsite`].
//! - The *gate* is the pointer in a site that marked code tests on every call. It is null while no
//!   backend wants the site's ranges, and otherwise points to a route.
//! - A *route* holds the functions that begin and end the site's ranges in the backends. A *direct*
//!   route leads to one backend, and a *fanout* route calls one or more direct routes.
//! - A site *resolves* its route, that is, picks it and caches it in the gate, at its first call
//!   and again after any setting has changed.
//! - A *guard* ends its range when it is dropped.
//! - A *re-entrancy guard* is a thread-local flag from `range_sys::guard`. While a thread holds
//!   one, marked code on that thread opens no range.
//!
//! | File, in the order to read them | What it adds |
//! |---|---|
//! | [`gate`], [`state`], [`route`] | A site, its gate and its route |
//! | [`guard`], [`open`] | What marked code calls to end and to begin a range |
//! | [`settings`] | The on/off switch, the filter and the other settings. A change resets every gate. |
//! | [`direct`], [`backends`], [`profilers`] | The route to one backend, the installed backends, and the tools that install themselves |
//! | [`sync`], [`throttle`], [`fanout`] | The route to several backends, which also applies `sync` and the throttle |
//! | [`resolve`] | How a site picks its route |
//! | [`instance`], [`word`], [`saved`] | Per-instantiation sites for `generics`, and options that are saved for later polls of a future |
//!
//! Ranges run inside allocators, destructors and forked children, so the code here:
//! - never calls the global allocator;
//! - has one lock, for the settings. A resolved site doesn't take the lock, and no code of a
//!   backend or of the user runs while it is held;
//! - holds a re-entrancy guard, so that any marked code that it calls opens no range.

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
mod word;

pub use backends::{Installed, install, installed_count, watch_backends};
pub use guard::{Guard, Internal, Target};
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
pub use settings::{is_enabled, set_filter, watch_settings};
pub use sync::set_sync;
pub use throttle::{is_throttle_set, muted_sites, set_throttle};

/// Tells generated code that ranges are compiled in.
pub const IS_LIVE: bool = true;

/// Declares a static [`Callsite`] with these options, and evaluates to a reference to it.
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
