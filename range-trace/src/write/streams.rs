//! The tracks of a GPU's streams.
//!
//! The slices of a track have to nest, but a graph's kernels may overlap within one stream. Those
//! go on further tracks of the same name.

use crate::event::{Time, Work};
use rustc_hash::FxHashMap;

const MOST_LANES: usize = 64;

/// With more than this, they are all forgotten. A stream that goes on then gets new tracks.
const MOST_STREAMS: usize = 4096;

pub struct Track {
    /// No other in the file has this.
    pub number: u64,
    /// It has its name only the first time.
    pub name: Option<String>,
}

/// A track, and the ends of the latest slice on it.
struct Lane {
    number: u64,
    began: Time,
    ended: Time,
}

#[derive(Default)]
pub struct Streams {
    /// By process, device and stream.
    lanes: FxHashMap<[u32; 3], Vec<Lane>>,
    count: u64,
}

impl Streams {
    pub fn track(&mut self, pid: u32, work: Work, began: Time) -> Track {
        if self.lanes.len() > MOST_STREAMS {
            self.lanes.clear();
        }
        let ended = began.saturating_add(work.nanos);
        let lanes = self.lanes.entry([pid, work.device, work.stream]).or_default();
        let is_full = lanes.len() == MOST_LANES;
        let is_free = |lane: &Lane| began >= lane.ended || ended <= lane.began;
        if let Some(at) = lanes.iter().position(is_free).or(is_full.then_some(0)) {
            lanes[at] = Lane { began, ended, ..lanes[at] };
            return Track { number: lanes[at].number, name: None };
        }
        self.count += 1;
        lanes.push(Lane { number: self.count, began, ended });
        Track {
            number: self.count,
            name: Some(format!("GPU {} stream {}", work.device, work.stream)),
        }
    }
}
