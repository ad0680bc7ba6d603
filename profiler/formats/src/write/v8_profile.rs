//! CPU samples as the events of V8's profiler, which is the only form that Perfetto takes from JSON.

use super::encoder::Sample;
use super::stacks::{NewFrame, Stacks};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// With more profiles than this, all are forgotten, and the threads that go on begin new ones.
const MAX_PROFILES: usize = 4096;

/// A thread that has had no range has no number, so it gets this plus its id in the operating system.
const WITHOUT_RANGES: u64 = 1 << 29;

/// A profile for each thread, by its process and its `tid`.
#[derive(Default)]
pub struct Profiles {
    all: FxHashMap<(u32, u64), Profile>,
    last_id: u64,
}

struct Profile {
    id: u64,
    stacks: Stacks,
    /// The `ts` of its last sample.
    last: i64,
}

// The field names of these types are the keys of the format.

#[derive(Serialize)]
pub struct Event {
    ph: &'static str,
    name: &'static str,
    cat: &'static str,
    ts: i64,
    pid: u32,
    tid: u64,
    id: String,
    args: Args,
}

#[derive(Serialize)]
struct Args {
    data: Data,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Data {
    Start { start_time: i64 },
    Chunk { cpu_profile: Chunk, time_deltas: [i64; 1] },
}

#[derive(Serialize)]
struct Chunk {
    nodes: Vec<Node>,
    samples: [u64; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u64>,
    call_frame: CallFrame,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: &'static str,
}

impl Profiles {
    /// The threads that go on begin new profiles.
    pub fn forget(&mut self) {
        self.all.clear();
    }

    /// Calls `write` with the event of a sample, after that which begins its profile if that is new.
    pub fn add(&mut self, sample: &Sample, ts: i64, mut write: impl FnMut(&Event)) {
        let (pid, number) = (sample.thread.pid, sample.thread.number);
        let tid = if number == 0 { WITHOUT_RANGES + sample.os_thread } else { number };
        let mut write = |name, id: u64, data| {
            let (id, args) = (format!("{id:#x}"), Args { data });
            write(&Event { ph: "P", name, cat: "cpu", ts, pid, tid, id, args });
        };
        if self.all.len() > MAX_PROFILES {
            self.forget();
        }
        let profile = self.all.entry((pid, tid)).or_insert_with(|| {
            self.last_id += 1;
            write("Profile", self.last_id, Data::Start { start_time: ts });
            Profile { id: self.last_id, stacks: Stacks::default(), last: ts }
        });
        let (ids, new) = profile.stacks.add(&sample.stack);
        let node = |NewFrame { id, parent, name }| Node {
            id,
            parent: (parent != 0).then_some(parent),
            call_frame: CallFrame { function_name: name },
        };
        let samples = [ids.last().copied().unwrap_or_default()];
        let cpu_profile = Chunk { nodes: new.into_iter().map(node).collect(), samples };
        let time_deltas = [ts - std::mem::replace(&mut profile.last, ts)];
        write("ProfileChunk", profile.id, Data::Chunk { cpu_profile, time_deltas });
    }
}
