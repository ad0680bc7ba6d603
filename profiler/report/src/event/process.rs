//! What events say of a whole process.

use super::time::Time;
use std::fmt::{self, Display};

/// Describes one recording of one process.
#[derive(Clone, Debug, Default)]
pub struct Process {
    /// The name of the program.
    pub name: String,
    /// The name of the machine, or nothing.
    pub host: String,
    /// Tells a user which file and process this is, where a report covers several.
    pub title: String,
    /// Whether its times count from 1970.
    pub has_wall_clock: bool,
    /// Whether its wall time is that of the process before it, and so must not be added to that.
    /// Other tools make up a process for each GPU, for example.
    pub shares_clock: bool,
    /// When the first process of its file began. A [`Window`](crate::Window) counts from there.
    pub file_began: Time,
    /// The ranges that the throttle had muted before the recording began.
    pub muted: Vec<String>,
    /// The value of `NVTX_RANGE_FILTER`.
    pub filter: String,
    /// Whether only the events of each thread are in order, and not those of the whole process.
    /// The analysis then can't tell which calls overlap, and gives the sum of their times.
    pub is_unordered: bool,
    /// The nanoseconds that recording a range cost, if the recorder measured that. The totals of
    /// such a recorder's counted calls are its own estimates, and are reported as they are.
    pub range_cost: Option<u64>,
}

/// A change in a whole process. Its last event is [`Finished`](Self::Finished) or
/// [`CutShort`](Self::CutShort).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// The process was still running. If it is killed, this shows how long a hung range lasted.
    Alive,
    /// Ranges were switched off.
    SwitchedOff,
    /// Ranges were switched on again.
    SwitchedOn,
    /// This many ranges or marks could not be recorded.
    Lost(u64),
    /// This many counted calls ended before a range inside them did.
    OutOfOrder(u64),
    /// This many records of work on a GPU were dropped.
    GpuDropped(u64),
    /// The process has used CUDA, but its time on the GPU could not be recorded.
    NoGpuTime(NoGpuTime),
    /// The recording has ended. The ranges that are still open end with it.
    Finished,
    /// The events stop before the recording did, as when the process was killed.
    CutShort,
}

/// A reason that GPU time is missing. It displays as a clause.
///
/// ```
/// assert_eq!(range_report::event::NoGpuTime::Nsight.to_string(), "Nsight has CUPTI");
/// ```
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum NoGpuTime {
    /// No CUPTI library that suits the driver would load.
    NotFound,
    /// Nsight started the process, and needs CUPTI for itself.
    Nsight,
    /// PyTorch is loaded, and its profiler may need CUPTI at any time.
    PyTorch,
    /// Another profiler is using CUPTI.
    OtherClient,
    /// CUPTI was loaded before a `fork`.
    Forked,
    /// CUPTI was attached after CUDA had started, so the first launches may be missing.
    Late,
    /// CUPTI gave this error code.
    Error(u32),
}

impl Display for NoGpuTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "CUPTI was not found; install pip's nvidia-cuda-cupti (-cu12 for CUDA 12), or put its path in NVTX_RANGE_CUPTI",
            Self::Nsight => "Nsight has CUPTI",
            Self::PyTorch => "CUPTI is left to PyTorch's profiler; if that isn't used, set NVTX_RANGE_GPU=on",
            Self::OtherClient => "another profiler has CUPTI",
            Self::Forked => "CUPTI was loaded before this process was forked",
            Self::Late => "CUDA started before CUPTI did; NVTX_RANGE_GPU=on starts that first",
            Self::Error(code) => return write!(f, "CUPTI gave the error {code}"),
        })
    }
}
