//! The way to make ranges go somewhere new. It is not yet a promised API.

pub use crate::field::{Integers, Value};
pub use crate::form::Kind;
pub use crate::live::{Installed, install, muted_sites};
pub use crate::metadata::Metadata;
pub use crate::seam::{Backend, Token};
pub use crate::support::os::thread_id;
pub use crate::support::reentrancy::ReentrancyGuard;
pub use crate::values::{Fields, Values};
