//! What each format has to be able to write.

use super::output::Output;
use crate::event::{Event, Fields, Process, Site, Thread, ThreadKey, Time};

/// What a file needs to remember of a range that it has begun.
#[derive(Clone, Default)]
pub struct Written {
    /// The name, if it was formatted.
    pub name: Option<Box<str>>,
    /// What pairs the ends of a start/end range: an id, or a track.
    pub link: u64,
}

/// The end of a range.
pub struct End<'a> {
    pub site: &'static Site,
    pub written: &'a Written,
    pub is_start_end: bool,
    pub began: Time,
    /// The thread that ends it.
    pub thread: ThreadKey,
    pub time: Time,
    pub recorded: &'a Fields,
}

/// What a file can say of a process at some time.
#[derive(Clone, Copy)]
pub enum State {
    Alive,
    Finished,
}

impl State {
    /// What both formats call it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Alive => "range_trace_alive",
            Self::Finished => "range_trace_finish",
        }
    }

    #[cfg(feature = "cli")]
    pub fn named(name: &str) -> Option<Self> {
        [Self::Alive, Self::Finished].into_iter().find(|state| state.name() == name)
    }
}

pub trait Writer: Send {
    fn process(&mut self, process: &Process, out: &mut Output);

    fn thread(&mut self, thread: &Thread, out: &mut Output);

    /// Writes anything but an end, and gives the [`link`](Written::link) if it starts a start/end range.
    fn event(&mut self, event: &Event<'_>, site: &'static Site, out: &mut Output) -> u64;

    fn end(&mut self, end: &End<'_>, out: &mut Output);

    fn state(&mut self, pid: u32, state: State, time: Time, out: &mut Output);
}
