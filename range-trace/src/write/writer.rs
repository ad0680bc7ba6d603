//! What each format has to be able to write.

use super::args::Tag;
use super::output::Output;
use super::streams::Track;
use crate::event::{Fields, Id, Process, State, Thread, ThreadKey, Time, Values};
use crate::site::Site;
use crate::value::Value;

/// What begins, or happens at an instant.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A slice of its thread.
    Push,
    /// A slice of its process, which other slices may have arrows from.
    Start(Id),
    Mark,
    Counter,
    /// What only our reader needs, and no viewer shows.
    Note,
}

/// A beginning or an instant.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub shape: Shape,
    pub site: &'static Site,
    pub thread: ThreadKey,
    pub time: Time,
    pub values: &'a Values,
    pub tags: &'a [(Tag, Value)],
    /// The open slice of a process that an arrow leads here from, by its id and its link.
    pub source: Option<(Id, u64)>,
}

/// What a file needs to remember of a slice that it has begun.
#[derive(Clone)]
pub struct Written {
    pub site: &'static Site,
    /// The name, if it was formatted.
    pub name: Option<Box<str>>,
    pub began: Time,
    /// What pairs the ends of a slice of a process: an id, or a track.
    pub link: Option<u64>,
    /// Whether its range has outlasted the recording.
    pub is_still_open: bool,
}

/// The end of a slice.
pub struct End<'a> {
    pub written: &'a Written,
    /// The thread that ends it.
    pub thread: ThreadKey,
    pub time: Time,
    pub recorded: &'a Fields,
    pub tags: &'a [(Tag, Value)],
}

/// An end of the arrow to a future, which is at the innermost slice of a thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrow {
    Tail,
    Head,
}

pub trait Writer: Send {
    fn process(&mut self, process: &Process, out: &mut Output);

    fn thread(&mut self, thread: &Thread, out: &mut Output);

    /// Gives the [`link`](Written::link) of a [`Shape::Start`].
    fn entry(&mut self, entry: &Entry<'_>, out: &mut Output) -> Option<u64>;

    fn end(&mut self, end: &End<'_>, out: &mut Output);

    fn arrow(&mut self, end: Arrow, future: Id, thread: ThreadKey, time: Time, out: &mut Output);

    /// An instant of its thread, with the tail of this arrow.
    fn launch(&mut self, entry: &Entry<'_>, arrow: u64, out: &mut Output);

    /// A whole slice on the track of a GPU's stream, with the head of that arrow.
    fn work(
        &mut self,
        entry: &Entry<'_>,
        nanos: u64,
        track: Track,
        arrow: Option<u64>,
        out: &mut Output,
    );

    fn state(&mut self, pid: u32, state: State, time: Time, out: &mut Output);

    /// Only JSON can take another tool's event as it is.
    #[cfg(feature = "cli")]
    fn copy(&mut self, _event: &str, _time: Option<Time>, _out: &mut Output) {}
}

/// Viewers take the id of an arrow to hold across processes.
pub fn arrow_id(pid: u32, id: Id) -> u64 {
    u64::from(pid) << 40 ^ id
}
