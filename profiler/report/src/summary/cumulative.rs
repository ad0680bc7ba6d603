//! How a row's time grew from call to call, which shows how steady the run was.

/// With this many points, every other one is dropped.
const MAX_POINTS: usize = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CumulativeTime {
    /// Each point is a number of calls, and the nanoseconds that those had taken. The last point
    /// covers all the calls.
    points: Vec<(u64, f64)>,
    /// Points are at least this many calls apart, less one.
    gap: u64,
}

impl CumulativeTime {
    pub fn add(&mut self, calls: u64, nanos: f64) {
        let [before, last] =
            [1, 0].map(|back| self.points.iter().nth_back(back).copied().unwrap_or_default());
        if last.0 - before.0 <= self.gap || calls == 0 {
            self.points.pop();
        } else if self.points.len() == MAX_POINTS {
            self.points = self.points.iter().copied().skip(1).step_by(2).collect();
            self.gap = 2 * self.gap + 1;
        }
        self.points.push((last.0.saturating_add(calls), last.1 + nanos));
    }

    /// Splits the calls into equal parts, and gives the time of each.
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

#[test]
fn any_number_of_calls_split_evenly_in_few_points() {
    for calls in [4, 100, 100_000] {
        let mut cumulative = CumulativeTime::default();
        (0..calls).for_each(|call| cumulative.add(1, if call < calls / 2 { 1.0 } else { 3.0 }));
        assert!(cumulative.points.len() <= MAX_POINTS);
        let shares =
            cumulative.split(4).into_iter().map(|part| (4.0 * part / f64::from(calls)).round());
        assert_eq!(Vec::from_iter(shares), [1.0, 1.0, 3.0, 3.0]);
    }
}
