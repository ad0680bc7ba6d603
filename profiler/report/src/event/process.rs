//! What events say of a whole process.

use super::time::Time;
use range_sys::cuda::NoGpuTime;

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
    /// Threads are sampled while they are on a core, once in this many nanoseconds.
    CpuSampled(u64),
    /// The program uses a signal that sampling would disturb, so its CPU time is not known.
    CpuStoodDown,
    /// Threads were ready to run, but waited for a core, for this many more nanoseconds.
    Descheduled(u64),
    /// The program's allocations are counted.
    AllocationsCounted,
    /// The recording has ended. The ranges that are still open end with it.
    Finished,
    /// The events stop before the recording did, as when the process was killed.
    CutShort,
}
