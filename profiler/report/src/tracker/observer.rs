//! What the tracker tells its user.

use super::launches::Launch;
use super::open_ranges::OpenRanges;
use super::range::{Range, Task};
use crate::event::{Event, Fields, Process, Site, ThreadKey, Time, Work};

/// Hears from a [`Tracker`](super::Tracker). The [module](super) has an example.
///
/// Each method gets the open ranges of the event's process, whose `stack` is that of the event's
/// thread.
#[expect(unused_variables)]
pub trait Observer: Sized {
    /// What the observer stores with each process.
    type Process: Clone;
    /// What it stores with each thread.
    type Thread: Clone + Default;
    /// What it stores with each open range.
    type Range: Clone;
    /// What it stores with each launch on a GPU.
    type Launch: Clone + Default;

    /// The recording of a process begins.
    fn process(&mut self, event: &Event<'_>, process: &Process) -> Self::Process;

    /// Lets the observer replace the time of each event, before the tracker sees it.
    #[inline]
    fn adjust_time(process: &Self::Process, time: Time) -> Time {
        time
    }

    /// A range begins, and is not in `open` yet. If it is a poll, its future is in `open.tasks`. On
    /// the first poll, the future's `has_begun` is still `false`.
    fn begin(&mut self, open: &mut OpenRanges<Self>, range: &Range<()>) -> Self::Range;

    /// An open range has got these fields.
    fn record(&mut self, range: &mut Self::Range, fields: &Fields) {}

    /// The push/pop range `open.stack.ranges[depth]` ends, and is removed after this call.
    fn pop(&mut self, open: &mut OpenRanges<Self>, depth: usize, time: Time);

    /// A task has been ended by this thread, and has been removed from `open`.
    fn end_task(
        &mut self,
        open: &mut OpenRanges<Self>,
        task: Task<Self::Range>,
        thread: ThreadKey,
        time: Time,
    ) {
    }

    /// Takes an [`EventKind::Launch`](crate::event::EventKind::Launch).
    fn launch(&mut self, open: &mut OpenRanges<Self>, event: &Event<'_>) -> Self::Launch {
        Self::Launch::default()
    }

    /// A GPU has done work. `launch` is `None` if the launch is not known.
    fn work(
        &mut self,
        process: &mut Self::Process,
        event: &Event<'_>,
        site: &'static Site,
        work: Work,
        launch: Option<&mut Launch<Self::Launch>>,
    ) {
    }

    /// The tracker is forgetting a launch, so no more work will be matched with it.
    fn forget_launch(&mut self, launch: Launch<Self::Launch>) {}

    /// The tracker is forgetting a thread that has no open ranges, because the thread or its process
    /// has ended. `time` is that of the last event of the process.
    fn forget_thread(&mut self, process: &Self::Process, thread: Self::Thread, time: Time) {}

    /// Takes any other event. The last state of a process comes after the ends of all its ranges.
    fn other(&mut self, open: &mut OpenRanges<Self>, event: &Event<'_>) {}
}
