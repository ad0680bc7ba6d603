//! Measures how much time a stream of intervals covers together, in little memory.
//!
//! The intervals come roughly in the order of their ends. Time is kept as a few *segments*, each of
//! which knows how much of itself is covered, and older segments are joined into ever longer ones.
//! The result is exact unless an interval begins or ends inside a joined segment. The covered time
//! of that segment is then taken to be spread evenly over it.

const MAX_SEGMENTS: usize = 64;

#[derive(Clone, Copy)]
struct Segment {
    began: u64,
    ended: u64,
    covered: u64,
}

impl Segment {
    fn part(self, began: u64, ended: u64) -> Self {
        let covered = u128::from(self.covered) * u128::from(ended - began)
            / u128::from(self.ended - self.began);
        Self { began, ended, covered: covered as u64 }
    }

    fn join(self, next: Self) -> Self {
        Self { began: self.began, ended: next.ended, covered: self.covered + next.covered }
    }

    /// The most by which an interval from inside this segment to `now` could be miscounted, as a
    /// share of the interval's length.
    fn uncertainty(self, now: u64) -> f32 {
        let gaps = self.ended - self.began - self.covered;
        self.covered.min(gaps) as f32 / (now - self.ended + 1) as f32
    }

    fn is_solid(self) -> bool {
        self.covered == self.ended - self.began
    }
}

#[derive(Clone, Default)]
pub struct Coverage {
    /// The segments are in order, and don't overlap.
    segments: Vec<Segment>,
    has_had_overlaps: bool,
}

impl Coverage {
    #[inline]
    pub fn add(&mut self, began: u64, ended: u64) {
        let new = Segment { began, ended, covered: ended.saturating_sub(began) };
        match self.segments.last_mut() {
            _ if new.covered == 0 => {}
            // A busy server's requests mostly just make the last segment longer.
            Some(last) if (last.began..last.ended).contains(&began) && last.is_solid() => {
                last.ended = last.ended.max(ended);
                (last.covered, self.has_had_overlaps) = (last.ended - last.began, true);
            }
            Some(last) if last.ended > began => self.add_overlapping(new),
            // Many rows have only one call, and a first `push` would make room for four.
            None => self.segments = vec![new],
            Some(_) => self.segments.push(new),
        }
        if self.segments.len() >= MAX_SEGMENTS {
            self.make_room();
        }
    }

    fn add_overlapping(&mut self, mut new: Segment) {
        self.has_had_overlaps = true;
        let end = self.segments.partition_point(|old| old.began < new.ended);
        let start = self.segments[..end].partition_point(|old| old.ended <= new.began);
        let overlapped = &self.segments[start..end];
        let mut before = overlapped
            .first()
            .filter(|old| old.began < new.began)
            .map(|old| old.part(old.began, new.began));
        let mut after = overlapped
            .last()
            .filter(|old| old.ended > new.ended)
            .map(|old| old.part(new.ended, old.ended));
        new.began = before.take_if(|part| part.is_solid()).map_or(new.began, |part| part.began);
        new.ended = after.take_if(|part| part.is_solid()).map_or(new.ended, |part| part.ended);
        new.covered = new.ended - new.began;
        self.segments.splice(start..end, before.into_iter().chain([new]).chain(after));
    }

    /// Joins the neighbours that leave the least uncertainty. If no intervals have overlapped yet,
    /// any neighbours will do.
    #[cold]
    fn make_room(&mut self) {
        if !self.has_had_overlaps {
            let older = self.segments.drain(..MAX_SEGMENTS / 2).reduce(Segment::join);
            return self.segments.splice(..0, older).for_each(drop);
        }
        let now = self.segments[self.segments.len() - 1].ended;
        let mut uncertainties = Vec::from_iter(
            self.segments.windows(2).map(|pair| pair[0].join(pair[1]).uncertainty(now)),
        );
        let limit = *uncertainties.select_nth_unstable_by(MAX_SEGMENTS / 2, f32::total_cmp).1;
        self.segments.dedup_by(|next, kept| {
            let joined = kept.join(*next);
            (joined.uncertainty(now) <= limit).then(|| *kept = joined).is_some()
        });
    }

    pub fn covered(&self) -> u64 {
        self.segments.iter().map(|segment| segment.covered).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(intervals: impl IntoIterator<Item = (u64, u64)>) -> u64 {
        let mut coverage = Coverage::default();
        intervals.into_iter().for_each(|(began, ended)| coverage.add(began, ended));
        assert!(coverage.segments.len() < MAX_SEGMENTS);
        coverage.covered()
    }

    #[test]
    fn a_moment_counts_once_in_any_order() {
        assert_eq!(covered([(4, 6), (3, 7), (0, 10), (20, 30), (25, 27), (12, 22), (5, 5)]), 28);
        assert_eq!(covered([(20, 30), (0, 10), (8, 21)]), 30);
    }

    #[test]
    fn a_few_long_intervals_among_many_short_ones_count_nearly_in_full() {
        let with_long =
            |n: u64| (1000 * n - if n.is_multiple_of(500) { 400_000 } else { 1 }, 1000 * n);
        let covered = covered((1..=50_000).map(with_long));
        assert!(covered.abs_diff(40_010_000) < 400_000, "{covered}");
    }

    #[test]
    fn many_intervals_stay_exact_until_one_reaches_far_back() {
        let apart = || (0..100_000).map(|n| (10 * n, 10 * n + 3));
        assert_eq!(covered(apart()), 300_000);
        assert_eq!(covered(apart().chain([(0, 1_000_000)])), 1_000_000);
        assert!(covered(apart().chain([(500_000, 1_000_000)])).abs_diff(650_000) < 10);
    }
}
