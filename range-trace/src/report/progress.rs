//! How a row's time came about over its calls, which shows how steady the run was.

/// When it has this many points, it drops every other one.
const MOST_POINTS: usize = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// So many calls had taken so many nanoseconds. The last is the whole.
    points: Vec<(u64, f64)>,
    /// Points are at least this many calls apart, less one.
    gap: u64,
}

impl Progress {
    pub fn add(&mut self, calls: u64, nanos: f64) {
        let [before, last] =
            [1, 0].map(|back| self.points.iter().nth_back(back).copied().unwrap_or_default());
        if last.0 - before.0 <= self.gap || calls == 0 {
            self.points.pop();
        } else if self.points.len() == MOST_POINTS {
            self.points = self.points.iter().copied().skip(1).step_by(2).collect();
            self.gap = 2 * self.gap + 1;
        }
        self.points.push((last.0.saturating_add(calls), last.1 + nanos));
    }

    /// The time of the first part of the calls, of the second, and so on.
    #[cfg(feature = "cli")]
    pub fn split(&self, parts: u64) -> Vec<f64> {
        let all = self.points.last().map_or(0, |last| last.0) as f64;
        let time_by = |part: u64| {
            let calls = all * part as f64 / parts as f64;
            let next = self.points.partition_point(|point| (point.0 as f64) < calls);
            let from = next.checked_sub(1).map_or((0, 0.0), |before| self.points[before]);
            let to = self.points.get(next).copied().unwrap_or(from);
            from.1 + (to.1 - from.1) * (calls - from.0 as f64) / (to.0 - from.0).max(1) as f64
        };
        (0..parts).map(|part| time_by(part + 1) - time_by(part)).collect()
    }
}

#[cfg(feature = "cli")]
#[test]
fn any_number_of_calls_split_evenly_in_few_points() {
    for calls in [4, 100, 100_000] {
        let mut progress = Progress::default();
        (0..calls).for_each(|call| progress.add(1, if call < calls / 2 { 1.0 } else { 3.0 }));
        assert!(progress.points.len() <= MOST_POINTS);
        let shares =
            progress.split(4).into_iter().map(|part| (4.0 * part / f64::from(calls)).round());
        assert_eq!(Vec::from_iter(shares), [1.0, 1.0, 3.0, 3.0]);
    }
}
