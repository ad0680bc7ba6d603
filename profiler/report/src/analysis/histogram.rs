//! Percentiles in little memory.
//!
//! Each row and each call path has a histogram, so it stores only the buckets between its least and
//! its greatest value. A histogram of the hdrhistogram crate takes 14 KB for a single millisecond.

/// Each power of two has 32 buckets, so the middle of a bucket is within 1.6% of the values in it.
const BITS: u32 = 5;

const MAX_BARS: usize = 48;

#[derive(Clone, Default)]
pub struct Histogram {
    /// The bucket that `counts` starts with.
    first: usize,
    counts: Vec<u64>,
}

#[inline]
fn bucket(value: u64) -> usize {
    let shift = (value | 1 << BITS).ilog2() - BITS;
    ((u64::from(shift) << BITS) + (value >> shift)) as usize
}

/// The least value in a bucket.
fn start(bucket: usize) -> u64 {
    let shift = (bucket as u64 >> BITS).saturating_sub(1);
    (bucket as u64 - (shift << BITS)).saturating_mul(1 << shift.min(63))
}

fn middle(bucket: usize) -> u64 {
    start(bucket) + (1 << (bucket as u64 >> BITS).saturating_sub(1) >> 1)
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, value: u64, times: u64) {
        let bucket = bucket(value);
        match self.counts.get_mut(bucket.wrapping_sub(self.first)) {
            Some(count) => *count += times,
            None => *self.grow_to(bucket) += times,
        }
    }

    #[cold]
    fn grow_to(&mut self, bucket: usize) -> &mut u64 {
        if self.counts.is_empty() {
            self.first = bucket;
        } else if bucket < self.first {
            self.counts.splice(..0, std::iter::repeat_n(0, self.first - bucket));
            self.first = bucket;
        }
        self.counts.resize(self.counts.len().max(bucket - self.first + 1), 0);
        &mut self.counts[bucket - self.first]
    }

    pub fn merge(&mut self, other: &Self) {
        (other.first..).zip(&other.counts).for_each(|(bucket, n)| *self.grow_to(bucket) += n);
    }

    /// Joins the buckets into at most [`MAX_BARS`], and gives the two ends and the count of each.
    pub fn bars(&self) -> Vec<[u64; 3]> {
        let width = self.counts.len().div_ceil(MAX_BARS).max(1);
        let bars = (self.first..).step_by(width).zip(self.counts.chunks(width));
        bars.map(|(first, counts)| [start(first), start(first + width), counts.iter().sum()])
            .collect()
    }

    /// The least value that `percent` of the values don't exceed.
    pub fn percentile(&self, percent: u64) -> u64 {
        let mut left = self.counts.iter().sum::<u64>().saturating_mul(percent).div_ceil(100);
        let reached = self.counts.iter().position(|count| {
            left = left.saturating_sub(*count);
            left == 0
        });
        reached.map_or(0, |index| middle(self.first + index))
    }
}

#[test]
fn percentiles_are_within_two_percent() {
    for step in [1, 7, 1_000, 123_456_789, u64::MAX / 1000] {
        let (mut odd, mut even) = (Histogram::default(), Histogram::default());
        (1..=500).for_each(|n| odd.add((2 * n - 1) * step, 1));
        (1..=500).rev().for_each(|n| even.add(2 * n * step, 1));
        even.merge(&odd);
        for percent in 1..=100 {
            let exact = percent * 10 * step;
            assert!(even.percentile(percent).abs_diff(exact) <= exact / 50, "{step} {percent}");
        }
    }
}

#[test]
fn each_value_is_in_the_bar_that_spans_it() {
    let (mut histogram, values) = (Histogram::default(), [0, 3, 900, 901, 5_000_000, u64::MAX - 1]);
    values.iter().for_each(|&value| histogram.add(value, 1));
    assert!(histogram.bars().len() <= MAX_BARS);
    for [from, to, count] in histogram.bars() {
        assert_eq!(values.iter().filter(|value| (from..to).contains(value)).count() as u64, count);
    }
}
