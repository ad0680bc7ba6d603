//! Tells this crate's JSON, which can be streamed, from that of other tools, which can't.

mod foreign;
mod nest;
mod own;
mod parse;

use super::receiver::Receiver;
use crate::event::Time;
use foreign::Foreign;
use parse::Raw;
use std::io::{self, Read};

/// What the first events of a file say about it.
#[derive(Clone, Copy)]
pub struct Head {
    is_ours: bool,
    /// Whether an event says that the recording finished. In older files the last bracket does.
    has_finish: bool,
    pub began: Option<Time>,
    /// Whether they stop before the first event does.
    pub needs_more: bool,
}

impl Head {
    pub fn of(bytes: &[u8]) -> Self {
        let mut events = Vec::new();
        let result = parse::for_each(bytes, &mut |event| events.push(event));
        let needs_more = events.is_empty()
            && bytes.trim_ascii_start().starts_with(b"[")
            && result.is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
        let first = events.first().filter(|first| first.name() == "process_name" && first.tid == 0);
        let has_finish = first.is_some_and(|first| first.args["range_cost_ns"].is_u64());
        let is_ours = has_finish || first.is_some() && events.iter().all(is_as_first_released);
        let process = first.filter(|_| is_ours).map(|first| own::process(first, 0));
        Self {
            is_ours,
            has_finish,
            needs_more,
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

pub fn read(
    bytes: impl Read,
    head: Head,
    zero: Time,
    receiver: &mut Receiver<'_>,
) -> io::Result<()> {
    if head.is_ours {
        let zero = head.began.unwrap_or(zero);
        let result = parse::for_each(bytes, &mut |event| own::event(&event, zero, receiver));
        if result.is_ok() && !head.has_finish {
            receiver.finish_all();
        }
        return result;
    }
    let mut foreign = Foreign::default();
    let result = parse::for_each(bytes, &mut |event| foreign.add(event));
    foreign.send(zero, receiver);
    result
}
