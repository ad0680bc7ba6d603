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
    pub began: Option<Time>,
}

impl Head {
    pub fn of(bytes: &[u8]) -> Self {
        let mut events = Vec::new();
        _ = parse::for_each(bytes, &mut |event| events.push(event));
        let first = events.first().filter(|first| first.name() == "process_name" && first.tid == 0);
        // Nothing marks the files of the first release as ours, but that they have so little in them.
        let is_plain = |event: &Raw| match &*event.ph {
            "M" => event.ts.is_null(),
            "B" | "E" | "b" | "e" | "i" => {
                event.tid.is_u64()
                    && event.name.is_string()
                    && (event.cat == "default"
                        || event.ph == "E"
                        || event.ph == "e"
                        || event.cat == event.args["domain"] && event.cat.is_string())
            }
            _ => false,
        };
        let is_ours = first.is_some_and(|first| {
            first.args["range_cost_ns"].is_u64() || events.iter().all(is_plain)
        });
        let process = first.filter(|_| is_ours).map(|first| own::process(first, 0));
        Self {
            is_ours,
            began: process.filter(|process| process.has_wall_clock).map(|process| process.began),
        }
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
        return parse::for_each(bytes, &mut |event| own::event(&event, zero, receiver));
    }
    let mut foreign = Foreign::default();
    let is_whole = parse::for_each(bytes, &mut |event| foreign.add(event))?;
    foreign.send(zero, receiver);
    Ok(is_whole)
}
