//! The run-time state of a site. It is allocated when the site first runs while a backend is
//! installed.

use crate::filter::Subject;
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use range_sys::map::Map;

pub struct SiteState {
    /// The site's metadata with its name resolved, in the form that the filter matches.
    pub subject: Subject,
    /// The count and total time of the calls in the throttle's current batch, in one word.
    pub batch: AtomicU64,
    /// Whether the throttle has muted the site. It is written only under the settings lock.
    pub is_muted: AtomicBool,
    /// How many instances have been made from this site. See [`instance`](super::instance).
    pub instance_count: AtomicUsize,
}

/// Every site that has been compared with the filter.
pub static SITES: Map<&SiteState> = Map::new();

impl SiteState {
    pub fn new(subject: Subject) -> Self {
        Self { subject, batch: 0.into(), is_muted: false.into(), instance_count: 0.into() }
    }
}
