//! The events of a recording.
//!
//! There are three kinds of range:
//!
//! - A *push/pop range* begins and ends on one thread. A thread's open ones form its *stack*.
//! - A *start/end range* has an [`Id`], and may end on any thread.
//! - A *future* has an [`Id`] too. Each of its polls is a push/pop range.
//!
//! Calls that are too short to time have no events of their own. They are *counted*, and come in
//! bulk as [`Counted`]. CPU time and allocations come as [`Usage`].
//!
//! The events of a process come in the order of their times, or very nearly so.

mod process;
mod site;
mod time;
mod usage;
mod value;

pub use process::{Process, State};
pub use range_sys::cuda::NoGpuTime;
pub use site::{
    GPU_WAIT, LAUNCH, LIMIT, MUTED, OWN_DOMAIN, PathStep, Shed, Site, SiteKind, SiteName, USAGE,
    WAIT,
};
pub(crate) use site::{OUTSIDE_ANY_RANGE, UNKNOWN_LAUNCH};
pub use time::{SAMPLE_INTERVAL, Time};
pub use usage::{Allocations, Amount, Code, Location, Owner, Usage};
pub use value::{Fields, NO_VALUES, Value, Values, intern, set_field};

/// Tells a start/end range or a future from the others of its process.
pub type Id = u64;

/// A consumer of events. The [crate documentation](crate) has an example.
pub trait Sink {
    /// Takes the next event.
    fn event(&mut self, event: &Event<'_>);
}

/// One thing that happened. The [crate documentation](crate) has an example.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    /// What happened.
    pub kind: EventKind<'a>,
    /// Where it happened. An event of a whole process uses only the `pid`.
    pub thread: ThreadKey,
    /// When it happened.
    pub time: Time,
    /// The formatted name, the payload and the fields, if the event has any.
    pub values: &'a Values,
}

impl<'a> Event<'a> {
    /// An event with no values.
    #[inline]
    #[must_use]
    pub fn new(kind: EventKind<'a>, thread: ThreadKey, time: Time) -> Self {
        Self { kind, thread, time, values: &NO_VALUES }
    }
}

/// Identifies a thread.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ThreadKey {
    /// The id of the process.
    pub pid: u32,
    /// Unlike the operating system's id for the thread, this is never reused within the process.
    pub number: u64,
}

impl ThreadKey {
    /// The key for an event that belongs to a whole process, and not to any of its threads.
    #[must_use]
    pub fn of_process(pid: u32) -> Self {
        Self { pid, number: 0 }
    }
}

/// What an [`Event`] says.
#[derive(Clone, Copy)]
pub enum EventKind<'a> {
    /// The recording of a process begins. This comes before any other event of the process.
    Process(&'a Process),
    /// Something has changed for the whole process.
    State(State),
    /// Describes a thread, before its first range and again whenever it is renamed.
    Thread {
        /// The operating system's id for the thread, if that is known.
        os_id: Option<u64>,
        /// `None` leaves the thread the name that it has.
        name: Option<&'a str>,
    },
    /// The thread has ended.
    ThreadEnd,
    /// A range begins, or a future is created.
    Begin {
        /// The place in the source.
        site: &'static Site,
        /// What kind of range it is.
        role: Role,
        /// Where it belongs in the call tree.
        parent: Parent,
    },
    /// An open range gets the event's fields.
    Record(Target),
    /// A range ends. It gets the event's fields first.
    End(Target, Ending),
    /// An instant.
    Mark(&'static Site),
    /// One sample of a counter, which is the event's payload.
    Counter(&'static Site),
    /// Calls that were counted and not timed, or time that samples have found in such calls.
    Counted(&'a Counted<'a>),
    /// CPU time or allocations. Those of threads that have had no range belong to the process.
    Usage(&'a Usage<'a>),
    /// Recording has cost the thread this many nanoseconds, inside the ranges that it has open.
    Overhead(u64),
    /// The thread has launched work on a GPU.
    Launch {
        /// The number by which the [`Work`] refers to this launch.
        id: u32,
        /// Whether work has to follow. A copy, or a launch that a graph captures, may have none.
        expects_work: bool,
    },
    /// A GPU has done work, which began at the event's time. The payload is the bytes of a copy.
    /// It comes after its launch, but otherwise in no order, and belongs to no thread.
    Work(&'static Site, Work),
    /// An event from another tool's file, which is only passed on to a JSON file.
    Foreign {
        /// The event as a JSON object, less its `ts`.
        json: &'a str,
        /// Whether it had a `ts`, which is then this event's time.
        has_time: bool,
    },
}

impl EventKind<'_> {
    /// The end of the thread's innermost push/pop range.
    pub const POP: Self = Self::End(Target::Pushed { inner: 0 }, Ending::Now);

    /// The beginning of an ordinary push/pop range.
    #[must_use]
    pub fn push(site: &'static Site) -> Self {
        Self::Begin { site, role: Role::Call, parent: Parent::Enclosing }
    }
}

/// What a range stands for. All but the last two are push/pop ranges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A timed call.
    Call,
    /// A timed call whose callers are not all known, because its call path was too deep for the
    /// probe, or was one too many.
    Detached,
    /// A counted call. It is open only while a timed range inside it is, to give that its parent.
    CountedCaller,
    /// One poll of the future with this id.
    Poll(Id),
    /// A start/end range with this id.
    StartEnd(Id),
    /// A future with this id. Its time begins with its first poll.
    Future(Id),
}

/// The parent of a range in the call tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parent {
    /// The innermost push/pop range that is open on the thread.
    Enclosing,
    /// The start/end range or future that `parent =` named.
    Named(Id),
    /// The range is a root.
    None,
}

/// Identifies an open range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// A push/pop range of the event's thread.
    Pushed {
        /// How many open ranges are inside it. That is zero unless ranges end out of order.
        inner: usize,
    },
    /// A start/end range or a future.
    Id(Id),
}

/// When a range ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// At the time of the event.
    Now,
    /// The future is dropped now, but its time stops with its last poll.
    WithLastPoll,
    /// The range goes on, but its recording or its file stops here.
    Unfinished,
}

/// News of one call path whose calls are counted and not timed.
#[derive(Clone, Copy, Default)]
pub struct Counted<'a> {
    /// The calls from one of the thread's open ranges down to the counted one, outermost first.
    pub path: &'a [PathStep],
    /// How many of the thread's open ranges, from the innermost, `path` is not under.
    pub inner: u32,
    /// How many more calls there have been.
    pub calls: u64,
    /// The sum of the payloads of those calls.
    pub payload: f64,
    /// How much more self time samples have found in the path, in nanoseconds.
    pub nanos: u64,
    /// The standard error of `nanos`.
    pub error: u64,
    /// Whether the totals of the path's callers include `nanos` already.
    pub is_in_callers: bool,
    /// How many nanoseconds one of the calls was seen to last, or zero.
    pub longest: u64,
}

/// A kernel, a copy or a memset on a GPU.
#[derive(Clone, Copy)]
pub struct Work {
    /// The id of its [`EventKind::Launch`].
    pub launch: u32,
    /// The number of the GPU.
    pub device: u32,
    /// The number of the stream on that GPU.
    pub stream: u32,
    /// How long it ran.
    pub nanos: u64,
}
