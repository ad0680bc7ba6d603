//! What the engine knows of a site that has run while a backend was installed.

use crate::filter::Subject;
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use range_sys::map::Map;

pub struct SiteState {
    /// The site's metadata, with its name resolved.
    pub subject: Subject,
    /// The count and the time of the calls that the throttle has not judged yet.
    pub batch: AtomicU64,
    /// Whether the throttle has muted the site. It is written under the lock of the settings.
    pub is_muted: AtomicBool,
    pub instance_count: AtomicUsize,
}

/// Every site that has been compared with the filter.
pub static SITES: Map<&SiteState> = Map::new();

impl SiteState {
    pub fn new(subject: Subject) -> Self {
        Self { subject, batch: 0.into(), is_muted: false.into(), instance_count: 0.into() }
    }
}
