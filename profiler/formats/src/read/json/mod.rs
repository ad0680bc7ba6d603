//! Reads JSON.
//!
//! [`split`] cuts the file into its events, and [`raw`] parses each. The events of a process that
//! range-trace recorded are in order, so [`own`] streams them. Those of another tool may come in any
//! order, so [`foreign`] sorts them first, unless [`copy`] only passes them on. A merged file has
//! processes of both kinds.

mod clock;
mod copy;
mod foreign;
mod nest;
mod own;
pub mod raw;
mod split;
mod spool;

use super::decoder::Decoder;
use super::faults::{at_line, invalid};
use super::upgrade::first_release;
use clock::Clock;
use copy::Copier;
use foreign::Foreign;
use range_report::event::{State, Time};
use raw::{Raw, parse, properties};
use rustc_hash::FxHashSet;
use split::Piece;
use std::io::{self, BufRead};

/// What the first events of a file say about it.
#[derive(Clone, Copy, Default)]
pub struct Head {
    /// Whether it is from our first release. It is `None` until the first event.
    is_first_release: Option<bool>,
    /// Whether any event is more than the name of a process or a thread.
    has_timed_event: bool,
    clock: Clock,
}

impl Head {
    /// The text may stop anywhere.
    pub fn of(text: impl BufRead) -> Self {
        let mut head = Self::default();
        _ = split::for_each(text, &mut |piece| {
            match piece {
                Piece::Event(text, _) => {
                    let event = parse(text).and_then(properties);
                    event
                        .iter()
                        .flat_map(|event| Raw::new(event, text))
                        .for_each(|raw| head.add(&raw));
                }
                Piece::Other(key, value) => head.clock.add_key(key, value),
            }
            Ok(())
        });
        head
    }

    fn add(&mut self, event: &Raw<'_>) {
        let fits = || first_release::has_its_form(event, self.is_first_release.is_none());
        self.is_first_release = Some(self.is_first_release != Some(false) && fits());
        self.has_timed_event |= event.ph != "M";
        self.clock.add(event, own::begins_process(event));
    }

    /// Whether the file has said when it starts, as the files that we write do.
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
    text: impl BufRead,
    head: Head,
    zero: Time,
    decoder: &mut Decoder<'_>,
) -> io::Result<()> {
    let is_first_release = head.is_first_release == Some(true);
    let stated_zero = Time::try_from(head.clock.shift(zero)).ok().filter(|_| head.has_start());
    let mut copier = decoder.copies_foreign_events.then(|| Copier::new(head.clock, zero));
    let (mut foreign, mut clock, mut own_pids) =
        (Foreign::new(), Clock::default(), FxHashSet::default());
    let result = split::for_each(text, &mut |piece| {
        let (text, line) = match piece {
            Piece::Event(text, line) => (text, line),
            Piece::Other(key, value) => {
                clock.add_key(key, value);
                copier.iter_mut().for_each(|copier| copier.add_key(key, value));
                return Ok(());
            }
        };
        decoder.faults.line = Some(line);
        let parsed = match parse(text) {
            // We write only valid JSON, so this is damage, and the later ranges would be paired wrongly.
            Err(fault) if is_first_release || !own_pids.is_empty() => {
                return Err(invalid(at_line(&fault, line)));
            }
            parsed => parsed.and_then(properties),
        };
        let Ok(parsed) = parsed.map_err(|fault| decoder.faults.skip(fault)) else { return Ok(()) };
        let event = Raw::new(&parsed, text);
        if let Ok(event) = &event {
            let (pid, begins_ours) = (event.pid.as_u64(), own::begins_process(event));
            clock.add(event, begins_ours);
            if begins_ours && !foreign.has_process(event) {
                own_pids.insert(pid);
            }
            if is_first_release || own_pids.contains(&pid) {
                own::decode(event, stated_zero.unwrap_or(zero), decoder);
                return Ok(());
            }
        }
        match (&mut copier, event) {
            (Some(copier), _) => copier.add(&parsed, text, decoder),
            (None, Ok(event)) => foreign.add(&event, &mut decoder.faults)?,
            (None, Err(fault)) => decoder.faults.skip(fault),
        }
        Ok(())
    });
    decoder.faults.line = None;
    if result.is_ok() && is_first_release {
        decoder.end_processes(State::Finished);
    }
    copier.into_iter().for_each(|copier| copier.finish(decoder));
    foreign.send(clock, zero, result.is_ok(), decoder)?;
    match &decoder.faults.skipped {
        Some((_, fault)) if decoder.faults.good == 0 => Err(invalid(&**fault)),
        _ => result,
    }
}
