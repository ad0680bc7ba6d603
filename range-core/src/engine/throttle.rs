//! The throttle, which finds hot sites and mutes them. A site is hot if the mean time of its calls
//! is below the user's limit. A muted site gets no route, like a site that the filter excludes.

use super::settings;
use super::state::{SITES, SiteState};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use range_backend::Metadata;
use std::vec::Vec;

/// How many calls of a site, on all threads together, are averaged for one comparison with the
/// limit.
const BATCH_SIZE: u64 = 1000;

/// A batch is one atomic word. This many low bits count its calls, and the bits above them hold the
/// calls' total time in nanoseconds.
const COUNT_BITS: u32 = 10;

pub fn set_throttle(limit: Option<Duration>) {
    settings::change(|settings| {
        settings.throttle = limit.unwrap_or_default();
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

/// Adds the time of one call to the site's batch. Returns `true` if this call has caused the site
/// to be muted.
pub fn record_call(site: &SiteState, nanos: u64) -> bool {
    add_to_batch(&site.batch, nanos).is_some_and(|mean| {
        settings::with(|settings| {
            let is_muted_now = mean < settings.throttle && !site.is_muted.swap(true, Relaxed);
            is_muted_now.then(|| settings.gates.reset()).is_some()
        })
    })
}

/// Adds one call to `batch`. If that completes the batch, this resets it and returns its mean.
fn add_to_batch(batch: &AtomicU64, nanos: u64) -> Option<Duration> {
    let with_this_call = |word: u64| {
        let total = (word >> COUNT_BITS).saturating_add(nanos).min(u64::MAX >> COUNT_BITS);
        (total, word % (1 << COUNT_BITS) + 1)
    };
    let before = batch.fetch_update(Relaxed, Relaxed, |word| match with_this_call(word) {
        (_, BATCH_SIZE) => Some(0),
        (total, calls) => Some(total << COUNT_BITS | calls),
    });
    let (total, calls) = with_this_call(before.ok()?);
    (calls == BATCH_SIZE).then(|| Duration::from_nanos(total / BATCH_SIZE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    fn means(batch: &AtomicU64, times: impl Iterator<Item = u64>) -> Vec<(usize, u128)> {
        let means =
            times.enumerate().filter_map(|(at, nanos)| Some((at + 1, add_to_batch(batch, nanos)?)));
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
