//! How much time some intervals cover together, in little memory.
//!
//! They come roughly in the order of their ends. The latest are kept as they are, and older ones are
//! joined in ever larger stretches. So the result is exact, unless an interval reaches back into a
//! joined stretch. It is then taken to cover a fair share of what that stretch does.

const MOST_STRETCHES: usize = 64;

#[derive(Clone, Copy)]
struct Stretch {
    began: u64,
    ended: u64,
    covered: u64,
}

impl Stretch {
    fn part(self, began: u64, ended: u64) -> Self {
        let covered = u128::from(self.covered) * u128::from(ended - began)
            / u128::from(self.ended - self.began);
        Self { began, ended, covered: covered as u64 }
    }

    fn is_solid(self) -> bool {
        self.covered == self.ended - self.began
    }
}

/// The stretches are in order, and don't overlap.
#[derive(Clone, Default)]
pub struct Coverage(Vec<Stretch>);

impl Coverage {
    #[inline]
    pub fn add(&mut self, began: u64, ended: u64) {
        let new = Stretch { began, ended, covered: ended.saturating_sub(began) };
        match self.0.last() {
            _ if new.covered == 0 => {}
            Some(last) if last.ended > began => self.add_overlapping(new),
            _ => self.0.push(new),
        }
        if self.0.len() >= MOST_STRETCHES {
            self.join_older_half();
        }
    }

    fn add_overlapping(&mut self, mut new: Stretch) {
        let end = self.0.partition_point(|old| old.began < new.ended);
        let start = self.0[..end].partition_point(|old| old.ended <= new.began);
        let overlapped = &self.0[start..end];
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
        self.0.splice(start..end, before.into_iter().chain([new]).chain(after));
    }

    #[cold]
    fn join_older_half(&mut self) {
        let half = MOST_STRETCHES / 2;
        for at in 0..half / 2 {
            let [first, second] = [self.0[2 * at], self.0[2 * at + 1]];
            self.0[at] = Stretch {
                began: first.began,
                ended: second.ended,
                covered: first.covered + second.covered,
            };
        }
        self.0.drain(half / 2..half);
    }

    pub fn covered(&self) -> u64 {
        self.0.iter().map(|stretch| stretch.covered).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(intervals: impl IntoIterator<Item = (u64, u64)>) -> u64 {
        let mut coverage = Coverage::default();
        intervals.into_iter().for_each(|(began, ended)| coverage.add(began, ended));
        assert!(coverage.0.len() < MOST_STRETCHES);
        coverage.covered()
    }

    #[test]
    fn a_moment_counts_once_in_any_order() {
        assert_eq!(covered([(4, 6), (3, 7), (0, 10), (20, 30), (25, 27), (12, 22), (5, 5)]), 28);
        assert_eq!(covered([(20, 30), (0, 10), (8, 21)]), 30);
    }

    #[test]
    fn many_intervals_stay_exact_until_one_reaches_far_back() {
        let apart = || (0..100_000).map(|n| (10 * n, 10 * n + 3));
        assert_eq!(covered(apart()), 300_000);
        assert_eq!(covered(apart().chain([(0, 1_000_000)])), 1_000_000);
        assert!(covered(apart().chain([(500_000, 1_000_000)])).abs_diff(650_000) < 10);
    }
}
