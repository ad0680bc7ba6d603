//! What a backend gets of one call: its lazy options, evaluated, formatted and cut.

mod call;
mod fields;
mod kept;

pub(crate) use call::Details;
pub use call::Values;
pub use fields::Fields;
pub(crate) use kept::Kept;
