//! Reads JSON. Our own processes can be streamed and those of other tools can't, and a merged file has both.

mod clock;
mod copy;
mod event;
mod foreign;
mod nest;
mod own;
mod split;

use super::receiver::{Receiver, at_line, invalid};
use crate::event::Time;
use clock::Clock;
use copy::Copier;
use event::{Raw, parse, properties};
use foreign::Foreign;
use rustc_hash::FxHashSet;
use split::Piece;
use std::io::{self, BufRead};

/// What the first events of a file say about it.
#[derive(Clone, Copy, Default)]
pub struct Head {
    /// `None` until the first event. Nothing marks the files of the first release as ours, but the
    /// form that all their events have.
    is_as_first_released: Option<bool>,
    /// Whether any event is more than a name.
    has_timed_event: bool,
    clock: Clock,
}

impl Head {
    pub fn of(text: &str) -> Self {
        let mut head = Self::default();
        // The text may stop anywhere.
        _ = split::for_each(text.as_bytes(), &mut |piece| {
            match piece {
                Piece::Event(text, _) => {
                    let event = parse(text).and_then(|event| Raw::new(&properties(event)?, text));
                    event.iter().for_each(|event| head.add(event));
                }
                Piece::Other(key, value) => head.clock.add_key(key, value),
            }
            Ok(())
        });
        head
    }

    fn add(&mut self, event: &Raw) {
        let may_be_first = || event.name() == "process_name" && event.tid == 0;
        let so_far = self.is_as_first_released.unwrap_or_else(may_be_first);
        self.is_as_first_released = Some(so_far && own::is_as_first_released(event));
        self.has_timed_event |= event.ph != "M";
        self.clock.add(event);
    }

    /// Whether the file has said when it starts, as those that we write do.
    pub fn has_start(&self) -> bool {
        self.clock.is_stated()
    }

    /// Whether it is clear whose file it is.
    pub fn is_known(&self) -> bool {
        self.has_start() || self.has_timed_event
    }

    pub fn began(&self) -> Option<Time> {
        self.clock.began()
    }
}

pub fn read(
    bytes: impl BufRead,
    head: Head,
    zero: Time,
    receiver: &mut Receiver<'_>,
) -> io::Result<()> {
    let is_first_release = head.is_as_first_released == Some(true);
    let own_zero =
        Time::try_from(head.clock.shift(zero)).ok().filter(|_| head.has_start()).unwrap_or(zero);
    let mut copier = receiver.sink.json_file().is_some().then(|| Copier::new(head.clock, zero));
    let mut foreign = Foreign::default();
    let mut clock = Clock::default();
    let mut own_pids = FxHashSet::default();
    let result = split::for_each(bytes, &mut |piece| {
        let (text, line) = match piece {
            Piece::Event(text, line) => (text, line),
            Piece::Other(key, value) => {
                clock.add_key(key, value);
                copier.iter_mut().for_each(|copier| copier.add_key(key, value));
                return Ok(());
            }
        };
        receiver.line = Some(line);
        let parsed = match parse(text) {
            // We write only JSON, so this is damage, and the ranges that follow would be paired wrongly.
            Err(fault) if is_first_release || !own_pids.is_empty() => {
                return Err(invalid(at_line(&fault, line)));
            }
            parsed => parsed.and_then(properties),
        };
        let Ok(parsed) = parsed.map_err(|fault| receiver.skip_odd(fault)) else { return Ok(()) };
        let event = Raw::new(&parsed, text);
        if let Ok(event) = &event {
            clock.add(event);
            let pid = event.pid.as_u64();
            if event.is_our_process() && !foreign.has_process(event) {
                own_pids.insert(pid);
            }
            if is_first_release || own_pids.contains(&pid) {
                own::event(event, own_zero, receiver);
                return Ok(());
            }
        }
        match (&mut copier, event) {
            (Some(copier), _) => copier.add(parsed, text, receiver),
            (None, Ok(event)) => foreign.add(&event, receiver),
            (None, Err(fault)) => receiver.skip_odd(fault),
        }
        Ok(())
    });
    receiver.line = None;
    // Such a file has no event that says so, but only its last bracket.
    if result.is_ok() && is_first_release {
        receiver.finish_all();
    }
    copier.into_iter().for_each(|copier| copier.finish(receiver));
    foreign.send(clock, zero, result.is_ok(), receiver);
    match &receiver.odd {
        Some((_, fault)) if receiver.events == 0 => Err(invalid(&**fault)),
        _ => result,
    }
}
