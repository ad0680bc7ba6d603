//! Turns the files of earlier releases into today's events. Nothing that gets those events knows of revisions.
//!
//! | Revision | What differs | What the upgrade does |
//! |---|---|---|
//! | 0 | Threads are written in batches, and a start/end range has no parent | It marks the process as unordered, and makes such ranges roots |
//! | 0 | The throttle's mark is in the domain of the muted range | It moves the mark to the profiler's domain |
//! | 0 to 2 | There are fewer tags | It leaves an arg with the name of a later tag as a field |
//! | 0, 1 | The recorder measured what a range cost | It adds an [`EventKind::Overhead`] for each event |
//! | 1 | One timed call stands for many | [`revision_1`] estimates their time |
//!
//! A copy that `merge` makes of such a file has today's revision. It still says that it is unordered
//! and what a range cost, and those two parts of the upgrade apply to it as well.

pub mod first_release;
mod revision_1;

use super::record::{Phase, Record, Tags};
use crate::about::{About, REVISION};
use crate::args::Tag;
use range_report::event::{
    Counted, Event, EventKind, MUTED, OWN_DOMAIN, Parent, Role, Sink, Time, Value,
};
use range_report::tracker::Tracker;
use revision_1::{Addition, Estimator};

/// The upgrade of one process.
pub struct Upgrade {
    revision: u32,
    is_unordered: bool,
    /// Whether the recorder measured what a range cost.
    has_costs: bool,
    tracker: Tracker<Estimator>,
    estimator: Estimator,
}

impl Upgrade {
    /// Brings `about` up to date. It gives `None` if the events of the process need no upgrade.
    pub fn new(about: &mut About, began: Time) -> Option<Self> {
        let revision = about.revision;
        if revision == 0 {
            about.is_unordered = true;
            about.range_cost_ns.get_or_insert(0);
        }
        let estimator = Estimator::new(about, began);
        let has_costs = revision < 2 || about.range_cost_ns.is_some();
        let is_needed = revision < REVISION || has_costs;
        let (is_unordered, tracker) = (about.is_unordered, Tracker::default());
        is_needed.then_some(Self { revision, is_unordered, has_costs, tracker, estimator })
    }

    /// Takes the tags out of a record, and makes both what they would be today.
    pub fn take_tags(&mut self, record: &mut Record<'_>) -> Tags {
        let mut tags =
            Tags::take(&mut record.args, |tag| first_revision_with(tag) <= self.revision);
        match (self.revision, record.phase) {
            (0, Phase::Mark) if record.site.name.starts_with(MUTED) => {
                record.site.domain = OWN_DOMAIN
            }
            (1, Phase::Push | Phase::Pop) => self.estimator.next_counts = tags.counted(),
            (1, Phase::Note) if tags.counted().is_some() => {
                tags.0.push((Tag::Path, Value::Unsigned(0)));
            }
            _ => {}
        }
        tags
    }

    /// Sends `sink` what an event of this process amounts to.
    pub fn send(&mut self, event: &Event<'_>, sink: &mut dyn Sink) {
        if !self.has_costs {
            return sink.event(event);
        }
        let mut event = *event;
        let Event { thread, time, values, .. } = event;
        let overhead = EventKind::Overhead(self.estimator.cost_of(values, false));
        match &mut event.kind {
            EventKind::Begin { role: Role::StartEnd(_) | Role::Future(_), parent, .. } => {
                *parent = if self.is_unordered { Parent::None } else { *parent };
                sink.event(&Event::new(overhead, thread, time));
            }
            EventKind::Mark(_) | EventKind::Counter(_) => {
                sink.event(&Event::new(overhead, thread, time))
            }
            _ => {}
        }
        // The estimator replaces the counts of revision 1, which have no time and no callers.
        if self.revision != 1 || !matches!(event.kind, EventKind::Counted(_)) {
            sink.event(&event);
        }
        self.tracker.event(&event, &mut self.estimator);
        for addition in self.estimator.additions.drain(..) {
            let mut send = |kind: EventKind<'_>| sink.event(&Event::new(kind, thread, time));
            match addition {
                Addition::Overhead(nanos) => send(EventKind::Overhead(nanos)),
                Addition::Counted(path, counted) => {
                    send(EventKind::Counted(&Counted { path: &path, ..counted }));
                }
            }
        }
    }
}

fn first_revision_with(tag: Tag) -> u32 {
    match tag {
        Tag::StillOpen | Tag::NonFiniteSample => 0,
        Tag::Path | Tag::ParentPath | Tag::Detached => 2,
        Tag::Sampled | Tag::SamplingError | Tag::InCallers => 2,
        Tag::CpuTime | Tag::Code | Tag::OsThread | Tag::Allocations | Tag::AllocatedBytes => 3,
        Tag::Function | Tag::Owner | Tag::OwnerName | Tag::Shed => 3,
        _ => 1,
    }
}
