//! Adds work on a GPU to the totals of the ranges that launched it.
//!
//! Each launch remembers its [`LaunchOrigin`]. Its work goes to the totals of its kernel at once,
//! and to those of its ranges when the tracker forgets the launch. By then the ranges have usually
//! ended, so all their fields are known.

use super::aggregate::{Aggregate, OTHER_THREADS, ThreadRef};
use super::call::{Contribution, Cost};
use super::origin::Origin;
use crate::event::{Event, EventKind, OUTSIDE_ANY_RANGE, Site, UNKNOWN_LAUNCH, Work};
use crate::tracker::OpenRanges;
use range_backend::Payload;

/// After this many pairs of a range and a kernel, the new kernels of each range share a row.
const MAX_KERNEL_ROWS: usize = 20_000;

/// The ranges that a launch came from, and the work that it has had.
#[derive(Clone, Default)]
pub struct LaunchOrigin {
    /// A launch outside any range gets its placement with its work.
    pub origin: Origin,
    /// The time of its work so far, if it has had any.
    nanos: Option<u64>,
    /// Whether work is missing if it has none.
    expects_work: bool,
}

/// The origin of a launch by the current thread.
pub fn origin(
    open: &mut OpenRanges<Aggregate>,
    event: &Event<'_>,
    aggregate: &mut Aggregate,
) -> LaunchOrigin {
    LaunchOrigin {
        origin: Origin::of(open, None, event.time, aggregate),
        nanos: None,
        expects_work: matches!(event.kind, EventKind::Launch { expects_work: true, .. }),
    }
}

/// Adds work to its launch, and to the totals of its kernel. `launch` is `None` if that is unknown.
pub fn add_work(
    event: &Event<'_>,
    site: &'static Site,
    work: Work,
    launch: Option<&mut LaunchOrigin>,
    aggregate: &mut Aggregate,
) {
    let thread = ThreadRef { pid: event.thread.pid, index: OTHER_THREADS };
    let mut unknown = LaunchOrigin { origin: Origin::outside(thread), ..LaunchOrigin::default() };
    let (launch, substitute) = match launch {
        Some(launch) => (launch, &OUTSIDE_ANY_RANGE),
        None => (&mut unknown, &UNKNOWN_LAUNCH),
    };
    let placement = *launch.origin.placement.get_or_insert_with(|| {
        let label = aggregate.labels.find(substitute, None, false);
        let attribution = aggregate.attribute(label, launch.origin.thread, None, false);
        aggregate.add(&attribution, &Contribution { calls: 1, ..Contribution::default() });
        attribution.placement
    });
    launch.nanos = Some(launch.nanos.unwrap_or_default().saturating_add(work.nanos));
    add_to_ranges(&unknown, aggregate);

    let (kernels, row) = (&mut aggregate.kernels, aggregate.labels[placement.label].row);
    let has_room = kernels.len() < MAX_KERNEL_ROWS || kernels.contains_key(&(row, site.name));
    let totals = kernels.entry((row, if has_room { site.name } else { "other kernels" }));
    let totals = totals.or_default();
    let payload = event.values.payload.map(Payload::to_f64);
    totals.add(&Contribution { payload, ..Contribution::lasting(work.nanos) }, false);
    totals.add_cost(Cost { gpu: work.nanos, ..Cost::default() }, true);
}

/// Adds a launch's work to each range that it came from.
pub fn add_to_ranges(launch: &LaunchOrigin, aggregate: &mut Aggregate) {
    let lacks_work = launch.expects_work && launch.origin.is_wanted && launch.nanos.is_none();
    aggregate.launches_without_work += u64::from(lacks_work);
    launch.nanos.inspect(|&gpu| launch.origin.charge(Cost { gpu, ..Cost::default() }, aggregate));
}
