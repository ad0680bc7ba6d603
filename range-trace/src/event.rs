//! The stream of events that every part of this crate reads or writes.
//!
//! A running program and a trace file are both sources of it, and hand it to a [`Sink`]. The events
//! of a process come in the order of their times, or very nearly so. In revision 0, only those of
//! each thread do.

use crate::call_path::CallPath;
use crate::site::Site;
use crate::value::Value;
use range_core::Payload;
use std::fmt::{self, Display};

pub use range_backend_cupti::Obstacle;

/// When a future's time stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Now,
    WithLastPoll,
}

/// Nanoseconds since 1970, or since its own zero in a file that has no wall clock.
pub type Time = u64;

/// Tells a start/end range or a future from the others in a stream.
pub type Id = u64;

/// Counts the changes in what events mean. A file that names no revision has 0, in which nothing is the
/// parent of a start/end range. The reader turns revision 1 into this one.
pub const REVISION: u32 = 2;

/// About how many nanoseconds lie between two samples of a thread that counts calls.
pub const SAMPLE_GAP: u64 = 300_000;

pub trait Sink {
    /// Comes before anything else of that process.
    fn process(&mut self, process: &Process);

    /// Comes before the thread's first event, and again if it gets another name.
    fn thread(&mut self, thread: &Thread);

    fn event(&mut self, event: &Event<'_>);

    fn state(&mut self, pid: u32, state: State, time: Time);
}

/// One recording of one process.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub revision: u32,
    pub pid: u32,
    pub name: String,
    pub began: Time,
    /// Whether its times are on the wall clock.
    pub has_wall_clock: bool,
    pub host: String,
    /// The nanoseconds that a range cost, in a file from a release that measured that. Otherwise zero.
    pub range_cost: u64,
    /// The part of that between the range's own two times.
    pub inside_cost: u64,
    /// The ranges that the throttle had muted before the recording began.
    pub muted: Vec<String>,
    /// Its `NVTX_RANGE_FILTER`.
    pub filter: String,
    /// Whether its wall time is that of the process before it. Other tools make up a process for each GPU, say.
    pub shares_clock: bool,
    /// When the first process of its file began, and what tells a user which file and process this is.
    pub file_began: Time,
    pub title: String,
}

/// What a stream can say of a process at some time.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// It was still running. That is all that a killed process leaves of a range that hung.
    Alive,
    SwitchedOff,
    SwitchedOn,
    /// So many ranges could not be recorded.
    Lost(u64),
    /// So many counted calls ended before a range inside them.
    OutOfOrder(u64),
    /// So many records of work on the GPU were lost.
    GpuDropped(u64),
    /// CUDA has run, and its time could not be had.
    NoGpuTime(Obstacle),
    /// Its recording ends. That of a killed process never does.
    Finished,
}

/// What the files call each obstacle. An error is its number.
const OBSTACLES: [(Obstacle, &str); 6] = [
    (Obstacle::NotFound, "not_found"),
    (Obstacle::Nsight, "nsight"),
    (Obstacle::PyTorch, "pytorch"),
    (Obstacle::OtherClient, "other_client"),
    (Obstacle::Forked, "forked"),
    (Obstacle::Late, "late"),
];

impl State {
    /// The reverse of `to_string`, which is what both formats call it.
    #[cfg(feature = "cli")]
    pub fn named(name: &str) -> Option<Self> {
        let number = name.rsplit(' ').next().and_then(|last| last.parse().ok()).unwrap_or(0);
        let all = [
            Self::Alive,
            Self::SwitchedOff,
            Self::SwitchedOn,
            Self::Finished,
            Self::Lost(number),
            Self::OutOfOrder(number),
            Self::GpuDropped(number),
            Self::NoGpuTime(Obstacle::Error(number as u32)),
        ];
        let obstacles = OBSTACLES.map(|(obstacle, _)| Self::NoGpuTime(obstacle));
        all.into_iter().chain(obstacles).find(|state| state.to_string() == name)
    }
}

impl Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alive => f.write_str("range_trace_alive"),
            Self::SwitchedOff => f.write_str("range_trace_off"),
            Self::SwitchedOn => f.write_str("range_trace_on"),
            Self::Lost(count) => write!(f, "range_trace_lost {count}"),
            Self::OutOfOrder(count) => write!(f, "range_trace_out_of_order {count}"),
            Self::GpuDropped(count) => write!(f, "range_trace_gpu_dropped {count}"),
            Self::NoGpuTime(Obstacle::Error(code)) => write!(f, "range_trace_no_gpu_time {code}"),
            Self::NoGpuTime(obstacle) => {
                let name = OBSTACLES.iter().find(|(own, _)| own == obstacle).map(|(_, name)| *name);
                write!(f, "range_trace_no_gpu_time {}", name.unwrap_or_default())
            }
            Self::Finished => f.write_str("range_trace_finish"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ThreadKey {
    pub pid: u32,
    /// Unlike the operating system's id, this is never used again in the process.
    pub number: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub key: ThreadKey,
    pub os_id: Option<u64>,
    /// `None` leaves it the name that it has.
    pub name: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub step: Step,
    pub thread: ThreadKey,
    pub time: Time,
    pub values: &'a Values,
}

/// With no `parent`, a range is the child of the innermost that is open on its thread.
#[derive(Clone, Copy)]
pub enum Step {
    Push(&'static Site, Role),
    /// Ends the push/pop range that has `inner` open ones inside it.
    Pop {
        inner: usize,
    },
    Start {
        site: &'static Site,
        id: Id,
        parent: Option<Id>,
    },
    /// A future has been made. Its time begins with its first poll.
    Create {
        site: &'static Site,
        id: Id,
        parent: Option<Id>,
    },
    End(Id, Ending),
    Record(Target),
    /// The end that follows is that of the recording or of its file, and not the range's own.
    StillOpen(Target),
    Mark(&'static Site),
    /// The counter's sample is the payload.
    Counter(&'static Site),
    /// Something about the calls of a path that were only counted. The path begins under an open range.
    Counted(&'static CallPath, Counted),
    /// The thread has launched work on a GPU, under this number. A copy or a launch that is captured may
    /// rightly have none.
    Launch {
        id: u32,
        expects_work: bool,
    },
    /// Comes after its launch, but otherwise in no order, and belongs to no thread. The event's time is
    /// when it began, and the payload is the bytes of a copy.
    Work(&'static Site, Work),
}

/// A kernel, a copy or a memset.
#[derive(Clone, Copy)]
pub struct Work {
    pub launch: u32,
    pub device: u32,
    pub stream: u32,
    pub nanos: u64,
}

impl Step {
    pub const POP: Self = Self::Pop { inner: 0 };
}

/// What a push/pop range stands for.
#[derive(Clone, Copy)]
pub enum Role {
    Call {
        parent: Option<Id>,
    },
    /// A call whose callers are not all known, as it was too deep or too varied for the probe.
    Stray,
    /// A call that was only counted, for as long as something inside it is recorded.
    Caller,
    /// One poll of a future.
    Poll(Id),
}

impl Role {
    pub const PLAIN: Self = Self::Call { parent: None };
}

#[derive(Clone, Copy, Default)]
pub struct Counted {
    /// How many of the thread's open ranges, from the innermost, the path is not under.
    pub inner: u32,
    /// Whether the totals of the path's callers have `nanos` already.
    pub is_in_callers: bool,
    pub calls: u64,
    /// The sum of their payloads.
    pub payload: f64,
    /// The time that samples have found in the path itself, and its standard error.
    pub nanos: u64,
    pub error: u64,
    /// How long one of the calls was seen to last, or zero.
    pub longest: u64,
}

/// The range that fields are recorded on.
#[derive(Clone, Copy)]
pub enum Target {
    /// As for [`Step::Pop`].
    Pushed {
        inner: usize,
    },
    Id(Id),
}

/// What belongs to one event: an owned copy of range-core's `Values`.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// The name, if the site has only a template.
    pub name: Option<String>,
    pub payload: Option<Payload>,
    /// Args too, which are text.
    pub fields: Fields,
}

impl Values {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.name.is_none() && self.payload.is_none() && self.fields.is_empty()
    }
}

pub static NO_VALUES: Values = Values { name: None, payload: None, fields: Vec::new() };

pub type Fields = Vec<(&'static str, Value)>;

/// A later value replaces an earlier one of the same name.
pub fn set_field(fields: &mut Fields, name: &'static str, value: Value) {
    match fields.iter_mut().find(|field| field.0 == name) {
        Some(field) => field.1 = value,
        None => fields.push((name, value)),
    }
}

pub fn to_float(payload: Payload) -> f64 {
    match payload {
        Payload::Unsigned(n) => n as f64,
        Payload::Signed(n) => n as f64,
        Payload::Float(n) => n,
    }
}
