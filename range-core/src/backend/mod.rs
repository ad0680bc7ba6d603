//! Writing a backend, which receives ranges, and making sites at run time, which emit them.
//!
//! A *site* is one range in the source, and its [`Metadata`] is what all its calls have in common.
//! A [`Backend`] registers each site once, and then gets the [`Values`] of each call. When a range
//! begins, the backend returns a [`Token`], which it gets back when that range ends. Any number of
//! backends can be [installed](install) at once.
//!
//! ```
//! use range_core::backend::{self, Backend, Metadata, Token, Values};
//! use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
//!
//! struct CountCalls(AtomicU64);
//!
//! impl Backend for CountCalls {
//!     type Site = ();
//!
//!     fn register(&self, site: &'static Metadata) -> Option<()> {
//!         (site.domain() == Some("io")).then_some(())
//!     }
//!
//!     fn begin(&self, _: &(), _: &Values<'_>) -> Token {
//!         self.0.fetch_add(1, Relaxed);
//!         Token::default()
//!     }
//!
//!     fn end(&self, _: &(), _: Token) {}
//! }
//!
//! static CALLS: CountCalls = CountCalls(AtomicU64::new(0));
//! let _installed = backend::install(&CALLS);
//! range_core::nvtx_block!("read", domain = "io", {});
//! range_core::nvtx_block!("parse", {});
//! assert_eq!(CALLS.0.load(Relaxed), 1);
//! ```
//!
//! A [`Site`] that is made at run time emits ranges as the macros do. Use it for names that are not
//! in the source, such as names that come from data or from another tracing library.

mod names;
mod site;

pub use crate::engine::{
    Installed, install, installed_count, is_throttle_set, may_listen, muted_sites, watch_backends,
    watch_settings,
};
pub use names::{admits, function_name};
pub use range_backend::{
    Backend, Field, Fields, Integer, Integers, Kind, Metadata, Token, Value, Values,
};
pub use range_sys::guard::ReentrancyGuard;
pub use range_sys::os::thread_id;
pub use site::{Call, Range, Site, Task};
