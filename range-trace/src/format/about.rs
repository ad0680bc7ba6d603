//! What both formats say of a process, as a JSON object.

use crate::event::Process;
use serde::{Deserialize, Serialize};

/// Counts the changes in what the events of a file mean. Files that don't give it have revision 0.
const REVISION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct About {
    pub revision: u32,
    pub name: String,
    pub host: String,
    /// When the recording began. It is text, because a reader's numbers may be too short for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unix_ns: Option<String>,
    pub range_cost_ns: u64,
    pub muted: Vec<String>,
    pub filter: String,
}

impl About {
    pub fn of(process: &Process) -> Self {
        let Process { name, host, range_cost_ns, muted, filter, began, has_wall_clock, .. } =
            process.clone();
        Self {
            revision: REVISION,
            name,
            host,
            unix_ns: has_wall_clock.then(|| began.to_string()),
            range_cost_ns,
            muted,
            filter,
        }
    }

    /// The process began at `otherwise` if it has no wall clock.
    #[cfg(feature = "cli")]
    pub fn into_process(self, pid: u32, otherwise: crate::event::Time) -> Process {
        let Self { revision, name, host, unix_ns, range_cost_ns, muted, filter } = self;
        let wall = unix_ns.and_then(|text| text.parse().ok());
        let (began, has_wall_clock) = (wall.unwrap_or(otherwise), wall.is_some());
        Process {
            pid,
            name,
            began,
            has_wall_clock,
            host,
            range_cost_ns,
            muted,
            filter,
            has_bare_throttle_marks: revision == 0,
        }
    }
}
