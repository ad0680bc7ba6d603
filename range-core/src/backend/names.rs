//! How the macros name a site and the filter selects it, for code that makes sites of its own.

use crate::filter::{self, FilterError, Subject};
use crate::function_name::FunctionName;
use core::fmt::Display;
use range_backend::{Kind, Metadata};

/// The name that `#[nvtx_range]` gives a function, from the `type_name` of a type that is declared
/// inside that function.
///
/// ```
/// let name = range_core::backend::function_name("app::Model<_>::forward::Here");
/// assert_eq!(name.to_string(), "app::Model::forward");
/// ```
#[must_use]
pub fn function_name(inside: &'static str) -> impl Display {
    static UNNAMED: Metadata = Metadata::from_static("", Kind::PushPop);
    FunctionName::of(&UNNAMED, inside)
}

/// Whether a filter, as [`set_filter`](crate::set_filter) takes it, lets the ranges of a site through.
///
/// ```
/// use range_core::backend::{Kind, Metadata, admits};
///
/// let site = Metadata::from_static("app::io::load", Kind::PushPop);
/// assert!(admits("app", site).unwrap() && !admits("-name=*::load", site).unwrap());
/// ```
///
/// # Errors
///
/// If the filter is malformed.
pub fn admits(filter: &str, metadata: Metadata) -> Result<bool, FilterError> {
    filter::check(filter)?;
    Ok(filter::admits(filter, &Subject { metadata, generic_name: None, has_instances: false }))
}
