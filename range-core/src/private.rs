//! What generated code names. Nothing here is public API.

pub use crate::adapter::around_polls;
pub use crate::constant_name::{NameProbe, NotText};
pub use crate::engine::{Call, Site};
pub use crate::field::{Field, convert::field};
pub use crate::form::{Counter, Mark, PushPop, StartEnd};
pub use crate::hook::Hook;
pub use crate::id::{metadata_of, new_id};
pub use crate::metadata::{Metadata, Name, hash};
pub use crate::payload::{payload, sample};
pub use crate::policy::probe::{NoPolicy, Probe, explicit, not_a_variant, require_policy, skips};
pub use crate::policy::{Declared, Lineage, Nameable, lineage_of};
pub use crate::record::{CurrentPoll, EndsWithStatement, LeftOut, RecordedPolls, record};
pub use crate::start::start_guard;
pub use crate::type_identity::is_same_type;

#[cfg(feature = "std")]
pub use crate::metric::{timer::Timing, wall_timer};
#[cfg(feature = "catalog")]
pub use {
    crate::catalog::listing::{LISTINGS, Listing},
    linkme,
};

/// Stands in for the catalog's macro, and drops the documentation it is given.
#[cfg(not(feature = "catalog"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __list {
    ($($listing:tt)*) => {};
}

/// The guard of `skip`. A literal `()` would trip clippy.
pub const NO_RANGE: () = ();

/// Closes a range once `value` is computed. A block would drop the expression's temporaries
/// early; a call keeps them to the end of the statement.
#[inline(always)]
pub fn close_after<G, T>(_guard: G, value: T) -> T {
    value
}

/// `!`, where stable Rust won't let it be written.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

/// `drop`, which clippy would object to where a guard has no destructor.
#[inline(always)]
pub fn end<G>(_guard: G) {}
