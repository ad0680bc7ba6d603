//! What the throttle knows of one site: the times of its calls on all threads, a thousand at a time.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};
use core::time::Duration;

const BATCH: u64 = 1000;

/// The count of calls is in the low bits of one word, and their nanoseconds above it.
const COUNT_BITS: u32 = 10;

#[derive(Default)]
pub struct Meter {
    batch: AtomicU64,
    /// It is written only under the lock of the settings.
    pub is_muted: AtomicBool,
}

impl Meter {
    /// The call that completes the batch gets its mean, and starts the next.
    #[inline]
    pub fn add(&self, nanos: u64) -> Option<Duration> {
        let with_this_call = |word: u64| {
            let total = (word >> COUNT_BITS).saturating_add(nanos).min(u64::MAX >> COUNT_BITS);
            (total, word % (1 << COUNT_BITS) + 1)
        };
        let before = self.batch.fetch_update(Relaxed, Relaxed, |word| match with_this_call(word) {
            (_, BATCH) => Some(0),
            (total, calls) => Some(total << COUNT_BITS | calls),
        });
        let (total, calls) = with_this_call(before.ok()?);
        (calls == BATCH).then(|| Duration::from_nanos(total / BATCH))
    }

    pub fn clear(&self) {
        self.is_muted.store(false, Relaxed);
        self.batch.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn means(meter: &Meter, times: impl Iterator<Item = u64>) -> Vec<(usize, u128)> {
        let means = times.enumerate().filter_map(|(at, nanos)| Some((at + 1, meter.add(nanos)?)));
        means.map(|(calls, mean)| (calls, mean.as_nanos())).collect()
    }

    #[test]
    fn each_thousandth_call_gets_the_mean_of_its_batch() {
        let times = (0..2999).map(|call| if call == 0 { 9_000_000 } else { 2000 });
        assert_eq!(means(&Meter::default(), times), [(1000, 10_998), (2000, 2000)]);
    }

    #[test]
    fn long_calls_do_not_wrap_into_a_short_mean() {
        let [(_, mean)] = means(&Meter::default(), (0..1000).map(|_| u64::MAX))[..] else {
            panic!()
        };
        assert!(mean > Duration::from_secs(5 * 3600).as_nanos());
    }

    #[test]
    fn threads_lose_no_call() {
        let meter = Meter::default();
        let all = std::thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| means(&meter, (0..25_000).map(|_| 7))));
            threads.map(|thread| thread.join().unwrap()).concat()
        });
        assert!(all.len() == 100 && all.iter().all(|&(_, mean)| mean == 7));
    }
}
