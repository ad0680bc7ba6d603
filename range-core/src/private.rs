//! The items that the macros' output refers to. Nothing here is public API.

pub use crate::adapter::hook::{Polls, RecordedPolls};
pub use crate::adapter::steps::around_polls;
pub use crate::engine::{Callsite, Guard, IS_LIVE, Target};
pub use crate::id::{declaration_of, new_id};
pub use crate::marked::constant_name::{NameProbe, NotText};
pub use crate::marked::declaration::{Declaration, NameSource};
pub use crate::marked::fields::field;
pub use crate::marked::form::{Counter, Mark, PushPop, StartEnd};
pub use crate::marked::numbers::{payload, sample};
pub use crate::marked::record::{CurrentPoll, LeftOut, Recordable};
pub use crate::marked::statement::{End, Skippable, lend};
pub use crate::policy::probe::{NoPolicy, Probe, explicit, not_a_variant, require_policy, skips};
pub use crate::policy::type_identity::is_same_type;
pub use crate::policy::{Declared, Lineage, Nameable, lineage_of};
pub use crate::start::{Parent, start_guard};
pub use range_backend::{Field, Kind, hash};

#[cfg(feature = "std")]
pub use crate::metric::{timer::Timing, wall_timer};
#[cfg(feature = "catalog")]
pub use {
    crate::catalog::listing::{LISTINGS, Listing},
    linkme,
};

/// Replaces the catalog's `__list!` without the `catalog` feature. It discards its input, so the
/// doc comments in it don't reach the binary.
#[cfg(not(feature = "catalog"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($($listing:tt)*) => {};
}

/// The guard of a range that has the option `skip`. A literal `()` would trigger a clippy lint.
pub const NO_RANGE: () = ();

/// The type `!`, for positions where stable Rust doesn't allow it to be written.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}
