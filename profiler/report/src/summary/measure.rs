//! The kinds of figure that rows can be weighed by.

use super::row::Row;
use std::time::Duration;

/// What a flame graph's widths are, or what two runs are compared by.
///
/// ```
/// assert!(range_report::Measure::Calls.is_exact());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Measure {
    /// Wall time, in nanoseconds.
    #[default]
    Time,
    /// Time on a core, in nanoseconds.
    Cpu,
    /// The number of calls.
    Calls,
    /// The number of allocations.
    Allocations,
}

impl Measure {
    /// Whether it is counted, so that the same work gives the same figure.
    #[must_use]
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Calls | Self::Allocations)
    }

    /// A row's own amount, without that of the rows under it. A future has its waiting too.
    pub(crate) fn own(self, row: &Row) -> u128 {
        let waiting = if row.polls > 0 { row.waiting } else { Duration::ZERO };
        match self {
            Self::Time if row.is_kernel => row.gpu_time.as_nanos(),
            Self::Time => (row.self_time + waiting).as_nanos(),
            Self::Cpu => row.cpu_self_time.as_nanos(),
            Self::Calls => row.calls.into(),
            Self::Allocations => row.allocations.into(),
        }
    }
}
