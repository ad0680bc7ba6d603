//! Finds the sites that flood the timeline, and mutes them. A muted site gets no route, just as a filtered one doesn't.

use super::settings;
use super::state::{SITES, SiteState};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use range_backend::Metadata;
use std::vec::Vec;

/// A site is judged by the mean of so many calls, on all threads together.
const BATCH: u64 = 1000;

/// A batch is one word, with the count of its calls in the low bits and their nanoseconds above that.
const COUNT_BITS: u32 = 10;

pub fn set_throttle(least: Option<Duration>) {
    settings::change(|settings| {
        settings.throttle = least.unwrap_or_default();
        settings::IS_THROTTLE_SET.store(true, Relaxed);
        SITES.for_each(&mut |site| {
            site.is_muted.store(false, Relaxed);
            site.batch.store(0, Relaxed);
        });
    });
}

/// Whether the user has set the throttle, even if to `off`. A backend should then leave no call untimed.
///
/// ```
/// range_core::set_throttle(None);
/// assert!(range_core::backend::is_throttle_set());
/// ```
#[must_use]
pub fn is_throttle_set() -> bool {
    settings::IS_THROTTLE_SET.load(Relaxed)
}

/// The sites that the throttle has muted.
///
/// ```
/// assert!(range_core::backend::muted_sites().is_empty());
/// ```
#[must_use]
pub fn muted_sites() -> Vec<&'static Metadata> {
    let mut muted = Vec::new();
    SITES.for_each(&mut |site| {
        muted.extend(site.is_muted.load(Relaxed).then_some(&site.subject.metadata))
    });
    muted
}

/// Takes the time of a call. Returns `true` if that has muted the site.
pub fn judge(site: &SiteState, nanos: u64) -> bool {
    add(&site.batch, nanos).is_some_and(|mean| {
        settings::with(|settings| {
            let is_muted_now = mean < settings.throttle && !site.is_muted.swap(true, Relaxed);
            is_muted_now.then(|| settings.gates.reset()).is_some()
        })
    })
}

/// The call that completes the batch gets its mean, and starts the next.
fn add(batch: &AtomicU64, nanos: u64) -> Option<Duration> {
    let with_this_call = |word: u64| {
        let total = (word >> COUNT_BITS).saturating_add(nanos).min(u64::MAX >> COUNT_BITS);
        (total, word % (1 << COUNT_BITS) + 1)
    };
    let before = batch.fetch_update(Relaxed, Relaxed, |word| match with_this_call(word) {
        (_, BATCH) => Some(0),
        (total, calls) => Some(total << COUNT_BITS | calls),
    });
    let (total, calls) = with_this_call(before.ok()?);
    (calls == BATCH).then(|| Duration::from_nanos(total / BATCH))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn means(batch: &AtomicU64, times: impl Iterator<Item = u64>) -> Vec<(usize, u128)> {
        let means = times.enumerate().filter_map(|(at, nanos)| Some((at + 1, add(batch, nanos)?)));
        means.map(|(calls, mean)| (calls, mean.as_nanos())).collect()
    }

    #[test]
    fn each_thousandth_call_gets_the_mean_of_its_batch() {
        let times = (0..2999).map(|call| if call == 0 { 9_000_000 } else { 2000 });
        assert_eq!(means(&AtomicU64::new(0), times), [(1000, 10_998), (2000, 2000)]);
    }

    #[test]
    fn long_calls_do_not_wrap_into_a_short_mean() {
        let [(_, mean)] = means(&AtomicU64::new(0), (0..1000).map(|_| u64::MAX))[..] else {
            panic!()
        };
        assert!(mean > Duration::from_secs(5 * 3600).as_nanos());
    }

    #[test]
    fn threads_lose_no_call() {
        let batch = AtomicU64::new(0);
        let all = std::thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(|| means(&batch, (0..25_000).map(|_| 7))));
            threads.map(|thread| thread.join().unwrap()).concat()
        });
        assert!(all.len() == 100 && all.iter().all(|&(_, mean)| mean == 7));
    }
}
