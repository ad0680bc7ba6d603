//! The way from an open range down to calls that were only counted.

use crate::site::Site;
use range_sys::map::{Map, hash_number};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The probe makes no path that is deeper, but a damaged file may.
const MOST_DEPTH: u32 = 130;

/// A site, under the sites of its callers. Equal paths are one value, which is never freed.
pub struct CallPath {
    /// Paths are numbered from 1.
    pub id: u64,
    pub parent: Option<&'static CallPath>,
    depth: u32,
    pub site: &'static Site,
    /// Whether callers are missing above its site, as it was too deep or too varied for the probe.
    pub is_stray: bool,
}

impl CallPath {
    pub fn of(parent: Option<&'static Self>, site: &'static Site, is_stray: bool) -> &'static Self {
        static ALL: Map<CallPath> = Map::new();
        static LAST: AtomicU64 = AtomicU64::new(0);
        let (parent, is_stray) = match parent {
            Some(parent) if parent.depth >= MOST_DEPTH => (None, true),
            _ => (parent, is_stray),
        };
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let id_of = |path: Option<&Self>| path.map_or(0, |path| path.id);
        let key = (id_of(parent), site.index, is_stray);
        ALL.find_or_add(
            hash_number((key.0 as usize).rotate_left(16) ^ site.index),
            |path| (id_of(path.parent), path.site.index, path.is_stray) == key,
            || Self { id: LAST.fetch_add(1, Relaxed) + 1, parent, depth, site, is_stray },
        )
    }

    /// This path and those above it, the outermost first.
    pub fn downwards(&'static self) -> impl Iterator<Item = &'static Self> {
        Vec::from_iter(std::iter::successors(Some(self), |path| path.parent)).into_iter().rev()
    }
}
