//! Reads this crate's JSON, where each thread's events are in order and the ranges nest.

use super::event::Raw;
use crate::event::{Process, State, Thread, ThreadKey, Time};
use crate::read::receiver::{Phase, Receiver, Stored};
use crate::write::about::About;
use crate::write::args::{MODULE, TAGS, Tag};
use crate::write::json::{FIRST_STREAM, NOTE};
use serde::Deserialize;

/// Whether an event has the form that all had in the first release.
pub fn is_as_first_released(event: &Raw) -> bool {
    let domain = event.args["domain"].as_str().unwrap_or("default");
    match &*event.ph {
        "M" => event.nanos.is_none(),
        "B" | "b" | "i" => event.tid.is_u64() && event.cat == domain,
        "E" | "e" => event.tid.is_u64() && event.name.is_string(),
        _ => false,
    }
}

fn after(zero: Time, nanos: Option<i64>) -> Time {
    zero.saturating_add_signed(nanos.unwrap_or_default().max(0))
}

fn thread(raw: &Raw) -> ThreadKey {
    ThreadKey {
        pid: raw.pid.as_u64().unwrap_or_default() as u32,
        number: raw.tid.as_u64().unwrap_or_default(),
    }
}

/// From a `process_name` event, whose time is `time`.
fn process(raw: &Raw, time: Time) -> Process {
    About::deserialize(&raw.args).unwrap_or_default().into_process(thread(raw).pid, time)
}

/// `zero` is the time of `"ts": 0`.
pub fn event(raw: &Raw, zero: Time, receiver: &mut Receiver<'_>) {
    let (key, time, id) = (
        thread(raw),
        after(zero, raw.nanos),
        raw.id.as_u64().or(raw.id2["local"].as_u64()).unwrap_or_default(),
    );
    // Someone may have put files together with jq, or taken events out.
    if !receiver.knows(key.pid) {
        let is_named = raw.ph == "M" && raw.name() == "process_name";
        let unnamed = || About::default().into_process(key.pid, time);
        receiver.process(
            Process { began: time, ..if is_named { process(raw, time) } else { unnamed() } },
            true,
        );
    }
    let text = |name| raw.args[name].as_str();
    let args =
        raw.args().filter(|(name, _)| !matches!(*name, "domain" | "category" | MODULE)).collect();
    let (name, template) = (raw.name(), raw.template.as_str());
    let mut stored = Stored {
        name,
        template,
        domain: text("domain"),
        category: text("category"),
        module: text(MODULE),
        is_not_ours: false,
        args,
    };
    let phase = match (&*raw.ph, name) {
        ("M", "thread_name") if key.number >= FIRST_STREAM => return,
        ("M", "thread_name") => {
            let (os_id, name) = (raw.args["os_tid"].as_u64(), text("name").map(String::from));
            return receiver.thread(Thread { key, os_id, name });
        }
        ("M", NOTE) => {
            stored.name = raw.range.as_str().unwrap_or_default();
            Phase::Note
        }
        ("M", _) => {
            return State::named(name).map_or((), |state| receiver.state(key.pid, state, time));
        }
        ("X", _) if raw.args[TAGS[Tag::Launch as usize].1].is_u64() => Phase::Mark,
        ("X", _) => {
            receiver.event(Phase::Push, key, time, stored);
            return receiver.event(Phase::Pop, key, after(time, raw.lasted), Stored::default());
        }
        ("C", _) => {
            stored.domain = raw.id.as_str();
            stored.args.iter_mut().for_each(|(name, _)| *name = "payload");
            Phase::Counter
        }
        ("B", _) => Phase::Push,
        ("E", _) => Phase::Pop,
        ("b", _) => Phase::Start(id),
        ("e", _) => Phase::End(id),
        ("i", _) => Phase::Mark,
        // Arrows are for viewers. The tags say the same.
        ("s" | "f", _) => return,
        (ph, _) => return receiver.skip_odd(format!("the \"ph\" of {name:?} is {ph:?}")),
    };
    receiver.event(phase, key, time, stored);
}
