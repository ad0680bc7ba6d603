//! What both formats say of a process, as a JSON object.

use crate::event::Process;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct About {
    pub revision: u32,
    pub name: String,
    pub host: String,
    /// It tells a later recording to the same path whether this process still runs.
    pub os_pid: u32,
    /// When the recording began. It is text, because a reader's numbers may be too short for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ns: Option<String>,
    /// Older releases measured what a range cost, and the part of that between its own ends.
    #[serde(skip_serializing_if = "is_zero")]
    pub range_cost_ns: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub range_inside_ns: u64,
    pub muted: Vec<String>,
    pub filter: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shares_clock: bool,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl About {
    pub fn of(process: &Process) -> Self {
        let Process { revision, name, host, muted, filter, began, has_wall_clock, .. } =
            process.clone();
        Self {
            revision,
            name,
            host,
            os_pid: process.pid,
            unix_ns: has_wall_clock.then(|| began.to_string()),
            range_cost_ns: process.range_cost,
            range_inside_ns: process.inside_cost,
            muted,
            filter,
            shares_clock: process.shares_clock,
        }
    }

    /// The process began at `otherwise` if it has no wall clock.
    #[cfg(feature = "cli")]
    pub fn into_process(self, pid: u32, otherwise: crate::event::Time) -> Process {
        let Self { revision, name, host, unix_ns, muted, filter, .. } = self;
        let wall = unix_ns.and_then(|text| text.parse().ok());
        Process {
            revision,
            pid,
            name,
            began: wall.unwrap_or(otherwise),
            has_wall_clock: wall.is_some(),
            host,
            range_cost: self.range_cost_ns,
            inside_cost: self.range_inside_ns,
            muted,
            filter,
            shares_clock: self.shares_clock,
            ..Process::default()
        }
    }
}
