//! Tells this crate's JSON, which can be streamed, from that of other tools, which can't.

use super::foreign::Foreign;
use super::own;
use super::parse::{self, Raw};
use crate::event::Time;
use crate::format::receiver::Receiver;
use std::io::{self, Read};

/// What the first events of a file say about it.
#[derive(Clone, Copy)]
pub struct Head {
    is_ours: bool,
    /// Whether an event says that the recording finished. In older files the last bracket does.
    has_finish: bool,
    pub began: Option<Time>,
}

impl Head {
    pub fn of(bytes: &[u8]) -> Self {
        let mut events = Vec::new();
        _ = parse::for_each(bytes, &mut |event| events.push(event));
        let first = events.first().filter(|first| first.name() == "process_name" && first.tid == 0);
        let has_finish = first.is_some_and(|first| first.args["range_cost_ns"].is_u64());
        let is_ours = has_finish || first.is_some() && events.iter().all(is_as_first_released);
        let process = first.filter(|_| is_ours).map(|first| own::process(first, 0));
        Self {
            is_ours,
            has_finish,
            began: process.filter(|process| process.has_wall_clock).map(|process| process.began),
        }
    }
}

/// Nothing marks the files of the first release as ours, but the form that all their events have.
fn is_as_first_released(event: &Raw) -> bool {
    let domain = event.args["domain"].as_str().unwrap_or("default");
    match &*event.ph {
        "M" => event.ts.is_null(),
        "B" | "b" | "i" => event.tid.is_u64() && event.cat == domain,
        "E" | "e" => event.tid.is_u64() && event.name.is_string(),
        _ => false,
    }
}

/// Returns `false` if the file stops before its last bracket.
pub fn read(
    bytes: impl Read,
    head: Head,
    zero: Time,
    receiver: &mut Receiver<'_>,
) -> io::Result<bool> {
    if head.is_ours {
        let zero = head.began.unwrap_or(zero);
        let is_whole = parse::for_each(bytes, &mut |event| own::event(&event, zero, receiver))?;
        if is_whole && !head.has_finish {
            receiver.finish_all();
        }
        return Ok(is_whole);
    }
    let mut foreign = Foreign::default();
    let is_whole = parse::for_each(bytes, &mut |event| foreign.add(event))?;
    foreign.send(zero, receiver);
    Ok(is_whole)
}
