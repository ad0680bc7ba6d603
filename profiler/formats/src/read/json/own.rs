//! Reads the JSON of a process that range-trace recorded, whose events are in order and nest.

use super::raw::{Raw, args_of};
use crate::about::About;
use crate::args::{MODULE, Tag};
use crate::read::decoder::Decoder;
use crate::read::record::{Phase, Record};
use crate::read::upgrade::first_release;
use crate::states;
use crate::write::json::{FIRST_STREAM, NOTE};
use range_report::event::{SiteName, ThreadKey, Time};
use serde::Deserialize;

/// Whether this event begins a process that range-trace recorded.
pub fn begins_process(event: &Raw<'_>) -> bool {
    let is_ours = || event.args()["os_pid"].is_u64() || first_release::is_early_process(event);
    event.names_process() && is_ours()
}

/// `zero` is the time of `"ts": 0`.
pub fn decode(raw: &Raw<'_>, zero: Time, decoder: &mut Decoder<'_>) {
    let after =
        |time: Time, nanos: Option<i64>| time.saturating_add_signed(nanos.unwrap_or(0).max(0));
    let [pid, number] = [&raw.pid, &raw.tid].map(|id| id.as_u64().unwrap_or_default());
    let (thread, time) = (ThreadKey { pid: pid as u32, number }, after(zero, raw.nanos));
    // The first event need not name the process, as someone may have taken events out with jq.
    // They may also have joined two recordings that have the same process id.
    if !decoder.has_process(thread.pid) || begins_process(raw) && decoder.has_finished(thread.pid) {
        let about = raw.names_process().then(|| About::deserialize(raw.args()).ok());
        decoder.process(thread.pid, about.flatten().unwrap_or_default(), time, true);
    }
    let text = |key| raw.args()[key].as_str();
    let name = raw.name();
    let site =
        SiteName { name, domain: text("domain"), category: text("category"), module: text(MODULE) };
    let args =
        args_of(raw.args()).filter(|(name, _)| !["domain", "category", MODULE].contains(name));
    let (template, args) = (raw.template.as_str(), args.collect());
    let mut record = Record { phase: Phase::Mark, thread, time, site, template, args };
    let link = raw.id.as_u64().or(raw.id2["local"].as_u64()).unwrap_or_default();
    record.phase = match (&*raw.ph, name) {
        ("M", "thread_name") if number >= FIRST_STREAM => return,
        ("M", "thread_name") => {
            return decoder.thread(thread, raw.args()["os_tid"].as_u64(), text("name"));
        }
        ("M", NOTE) => {
            record.site.name = raw.range.as_str().unwrap_or_default();
            Phase::Note
        }
        ("M", _) => {
            return states::named(name).map_or((), |new| decoder.state(thread.pid, new, time));
        }
        ("X", _) if raw.args()[Tag::Launch.name()].is_u64() => Phase::Mark,
        ("X", _) => {
            decoder.record(Record { phase: Phase::Push, ..record });
            return decoder.record(Record::new(Phase::Pop, thread, after(time, raw.lasted)));
        }
        ("C", _) => {
            record.site.domain = raw.id.as_str();
            record.args.iter_mut().for_each(|(name, _)| *name = "payload");
            Phase::Counter
        }
        ("B", _) => Phase::Push,
        ("E", _) => Phase::Pop,
        ("b", _) => Phase::Start(link),
        ("e", _) => Phase::End(link),
        ("i", _) => Phase::Mark,
        // Arrows and profiles are for viewers. The tags say the same.
        ("s" | "f" | "P", _) => return,
        (ph, _) => return decoder.faults.skip(format!("the \"ph\" of {name:?} is {ph:?}")),
    };
    decoder.record(record);
}
