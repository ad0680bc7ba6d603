//! What both formats say of a process, as a JSON object.

use range_report::event::{Process, Time};
use serde::{Deserialize, Serialize};

/// Counts the changes in what the events of a file mean. The reader upgrades earlier revisions.
pub const REVISION: u32 = 3;

/// Most fields are those of [`Process`].
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct About {
    pub revision: u32,
    pub name: String,
    pub host: String,
    /// This tells a later recording to the same path whether the process still runs.
    pub os_pid: u32,
    /// When the recording began. It is text, because a reader's numbers may be too short for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ns: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_cost_ns: Option<u64>,
    /// The part of `range_cost_ns` that lies between the two times of the range itself.
    #[serde(skip_serializing)]
    pub range_inside_ns: u64,
    pub muted: Vec<String>,
    pub filter: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shares_clock: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unordered: bool,
}

impl About {
    pub fn of(process: &Process, pid: u32, began: Time) -> Self {
        let Process { name, host, muted, filter, shares_clock, is_unordered, .. } = process.clone();
        Self {
            revision: REVISION,
            name,
            host,
            os_pid: pid,
            unix_ns: process.has_wall_clock.then(|| began.to_string()),
            range_cost_ns: process.range_cost,
            range_inside_ns: 0,
            muted,
            filter,
            shares_clock,
            is_unordered,
        }
    }

    /// When the recording began, if the file has a wall clock.
    pub fn began(&self) -> Option<Time> {
        self.unix_ns.as_ref()?.parse().ok()
    }

    pub fn into_process(self) -> Process {
        Process {
            has_wall_clock: self.began().is_some(),
            name: self.name,
            host: self.host,
            muted: self.muted,
            filter: self.filter,
            shares_clock: self.shares_clock,
            is_unordered: self.is_unordered,
            range_cost: self.range_cost_ns,
            ..Process::default()
        }
    }
}
