//! What each format has to be able to write.

use super::streams::Track;
use crate::about::About;
use crate::args::Tag;
use range_report::event::{Fields, Id, NO_VALUES, Site, ThreadKey, Time, Value, Values};
use rustc_hash::FxHashMap;

/// The end of a file that has not been written out yet.
#[derive(Default)]
pub struct Buffer {
    /// Whole events.
    pub bytes: Vec<u8>,
    /// How many bytes the file has before these.
    pub written: u64,
}

impl Buffer {
    /// How long the file will be with these bytes. A compressed file will be shorter.
    #[inline]
    pub fn file_length(&self) -> u64 {
        self.written + self.bytes.len() as u64
    }
}

/// What an [`Entry`] is on the timeline.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// The beginning of a slice of its thread.
    Push,
    /// The beginning of a slice of its process, from which arrows may lead to other slices.
    Start(Id),
    Mark,
    Counter,
    Note,
    /// A launch on a GPU is an instant of its thread, with the tail of the arrow that has this id.
    Launch(u64),
    /// Work is a whole slice of this many nanoseconds on the track of its stream. It may have the head
    /// of its launch's arrow.
    Work(u64, Track, Option<u64>),
}

/// The beginning of a slice, or an instant.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub shape: Shape,
    pub site: &'static Site,
    pub thread: ThreadKey,
    pub time: Time,
    pub values: &'a Values,
    pub tags: &'a [(Tag, Value)],
    /// The id and the link of the open [`Shape::Start`] from which an arrow leads here.
    pub arrow_from: Option<(Id, u64)>,
}

impl Entry<'_> {
    /// An entry with no values, no tags and no arrow.
    #[inline]
    pub fn new(shape: Shape, site: &'static Site, thread: ThreadKey, time: Time) -> Self {
        Self { shape, site, thread, time, values: &NO_VALUES, tags: &[], arrow_from: None }
    }
}

/// A slice that has been begun in the file.
#[derive(Clone)]
pub struct Slice {
    pub site: &'static Site,
    /// The name, if it was formatted.
    pub name: Option<Box<str>>,
    pub began: Time,
    /// What pairs the two ends of a [`Shape::Start`]: an id in JSON, and a track in Perfetto's format.
    pub link: Option<u64>,
}

/// The end of a slice.
#[derive(Clone, Copy)]
pub struct End<'a> {
    pub slice: &'a Slice,
    /// The thread that ends it.
    pub thread: ThreadKey,
    pub time: Time,
    pub recorded: &'a Fields,
    pub tags: &'a [(Tag, Value)],
}

/// An end of the arrow from where a future was created to its first poll. Each end is at the
/// innermost slice of its thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrow {
    Tail,
    Head,
}

/// A CPU sample, as a viewer shows it.
pub struct Sample {
    pub thread: ThreadKey,
    pub os_thread: u64,
    pub time: Time,
    /// The names of the ranges, the outermost first, and then that of the function.
    pub stack: Vec<&'static str>,
}

pub trait Encoder: Send {
    fn process(&mut self, about: &About, began: Time, out: &mut Buffer);

    fn thread(&mut self, key: ThreadKey, os_id: Option<u64>, name: Option<&str>, out: &mut Buffer);

    /// Gives the [`link`](Slice::link) of a [`Shape::Start`].
    fn entry(&mut self, entry: &Entry<'_>, out: &mut Buffer) -> Option<u64>;

    fn end(&mut self, end: &End<'_>, out: &mut Buffer);

    fn arrow(&mut self, end: Arrow, future: Id, thread: ThreadKey, time: Time, out: &mut Buffer);

    fn cpu_sample(&mut self, sample: &Sample, out: &mut Buffer);

    /// `name` is what [`states`](crate::states) calls the state.
    fn state(&mut self, pid: u32, name: &str, time: Time, out: &mut Buffer);

    /// Forgets what the file has defined so far, so that later events need none of that. Gives the
    /// encoder for the header of the new part. `links` are those of the open slices, by process and id.
    fn cut(&mut self, links: FxHashMap<(u32, Id), u64>) -> Box<dyn Encoder>;

    /// Only JSON can take another tool's event as it is.
    fn foreign(&mut self, _json: &str, _time: Option<Time>, _out: &mut Buffer) {}
}

/// Viewers take the id of an arrow to hold across processes, so it has to include the process.
pub fn arrow_id(pid: u32, id: Id) -> u64 {
    u64::from(pid) << 40 ^ id
}
