//! What the command can ask of a pipeline, beyond the usual totals.

use super::call::Call;
use super::labels::LabelId;
use crate::report::Progress;
use rustc_hash::FxHashMap;
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Query {
    pub window: Window,
    /// Only the calls of this range count, and those under them.
    pub within: Option<String>,
    /// A range, and how many of its slowest calls to keep.
    pub slowest: Option<(String, usize)>,
    pub details: Details,
}

/// The part of each file that counts, from its start.
#[derive(Clone, Copy, Default)]
pub struct Window {
    pub from: Option<Duration>,
    pub to: Option<Duration>,
}

/// More about each row, which takes memory that most reports don't need.
#[derive(Clone, Default)]
pub enum Details {
    #[default]
    None,
    /// Its time in each process.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    ByProcess(FxHashMap<LabelId, FxHashMap<u32, i64>>),
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Progress(FxHashMap<LabelId, Progress>),
}

impl Details {
    #[cold]
    pub fn add(&mut self, row: LabelId, pid: u32, call: &Call, is_repeat: bool) {
        let time = if is_repeat { 0 } else { call.time };
        match self {
            Self::None => {}
            Self::ByProcess(rows) => {
                let sum = rows.entry(row).or_default().entry(pid).or_default();
                *sum = sum.saturating_add(time);
            }
            Self::Progress(rows) => {
                let on_host = if is_repeat { 0.0 } else { time as f64 - call.lost.for_gpu as f64 };
                rows.entry(row).or_default().add(call.calls, on_host);
            }
        }
    }
}
