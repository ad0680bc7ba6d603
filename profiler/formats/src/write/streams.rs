//! The tracks of a GPU's streams.
//!
//! The slices of a track have to nest, but the kernels of a graph may overlap within one stream.
//! Such kernels go on further tracks of the same name.

use range_report::event::{Time, Work};
use rustc_hash::FxHashMap;

const MAX_LANES: usize = 64;

/// With more streams than this, all are forgotten. A stream that goes on then gets new tracks.
const MAX_STREAMS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub struct Track {
    /// No other track in the file has this number.
    pub number: u64,
    /// The device and the stream, the first time that the track is given out.
    new_for: Option<[u32; 2]>,
}

impl Track {
    /// The name that the file has to describe the track with, if it is new.
    pub fn new_name(self) -> Option<String> {
        self.new_for.map(|[device, stream]| format!("GPU {device} stream {stream}"))
    }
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
    /// The streams that go on get new tracks.
    pub fn forget(&mut self) {
        self.lanes.clear();
    }

    pub fn track(&mut self, pid: u32, work: Work, began: Time) -> Track {
        if self.lanes.len() > MAX_STREAMS {
            self.forget();
        }
        let ended = began.saturating_add(work.nanos);
        let lanes = self.lanes.entry([pid, work.device, work.stream]).or_default();
        let is_full = lanes.len() == MAX_LANES;
        let is_free = |lane: &Lane| began >= lane.ended || ended <= lane.began;
        if let Some(at) = lanes.iter().position(is_free).or(is_full.then_some(0)) {
            lanes[at] = Lane { began, ended, ..lanes[at] };
            return Track { number: lanes[at].number, new_for: None };
        }
        self.count += 1;
        lanes.push(Lane { number: self.count, began, ended });
        Track { number: self.count, new_for: Some([work.device, work.stream]) }
    }
}
