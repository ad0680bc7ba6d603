//! Measures what recording costs, so that a report can take it out.

use super::backend::Recorder;
use super::clock::{CLOCK, RANGE_TICKS};
use super::hub::Hub;
use super::log::Cursor;
use super::this_thread::ThisThread;
use crate::event::Costs;
use crate::os::threads;
use crate::site::Site;
use range_backend::support::counting::{ALLOWANCE, FRAMED};
use range_backend::support::once::Once;
use range_backend::support::os::wait_until;
use range_backend::{Kind, Metadata};
use std::hint::black_box;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Each figure is the least of this many rounds, so that other load on the machine doesn't raise it.
const ROUNDS: u64 = 12;
const RANGES: u64 = 60;
const COUNTED_CALLS: u64 = 500;

/// In a program, the processor does some of a counted call beside the work around it. On pulldown-cmark,
/// such a call costs this much of what it does in a loop of nothing else.
const AMID_WORK: f64 = 0.7;

/// Windows starts no thread while a library's constructor runs. The costs are then unknown.
const PATIENCE: Duration = Duration::from_secs(3);

/// The first call takes a fraction of a millisecond.
///
/// It measures on a new thread, which has no log yet and no guard against ranges. One of `std`'s would
/// wait for the loader's lock, and the caller has that if this crate is in a library that `dlopen` is loading.
pub fn costs() -> Costs {
    static MEASURED: Once<Costs> = Once::new();
    static WAITED: Once<bool> = Once::new();

    fn run() {
        MEASURED.get_or_init(|| measure().unwrap_or_default());
    }

    WAITED.get_or_init(|| {
        if threads::spawn_bare(&(run as fn())) {
            wait_until(PATIENCE, || MEASURED.get().is_some());
        }
        true
    });
    MEASURED.get().copied().unwrap_or_default()
}

/// Times real ranges, which go through the engine to a hub that nobody reads.
fn measure() -> Option<Costs> {
    static HUB: Hub = Hub::new();
    static RECORDER: Recorder = Recorder(|| &HUB);
    static SITE: Metadata =
        Metadata::from_static("rehearsal", Kind::PushPop).with_domain("range-trace");

    HUB.is_listening.store(true, Relaxed);
    HUB.has_started.get_or_init(|| true);
    let range = range_core::backend::rehearsal(&RECORDER, &SITE)?;
    let least_ticks = |calls| {
        let round = |_| {
            let began = CLOCK.raw();
            (0..calls).for_each(|_| black_box(range)());
            CLOCK.raw().saturating_sub(began)
        };
        (0..ROUNDS).map(round).min().unwrap_or_default()
    };
    // These get the thread its tables.
    (0..2 * RANGES).for_each(|_| range());
    let log = ThisThread::get(&HUB).log;
    let mut cursor = Cursor::new(log);
    cursor.read(&mut Vec::new(), &mut Vec::new());

    let whole = least_ticks(RANGES) / RANGES;
    let mut words = Vec::new();
    cursor.read(&mut words, &mut Vec::new());
    let events = words.as_chunks().0;
    let round = |ranges: &[[u64; 4]]| {
        ranges.iter().map(|[_, began, _, ended]| ended.saturating_sub(*began)).sum::<u64>()
    };
    let inside = events.chunks_exact(RANGES as usize).map(round).min()? / RANGES;

    let site = Site::with_index((words[0] >> 24) as usize)?;
    let verdict = log.sampler.verdict(site.index.try_into().ok()?)?;
    let [counted, framed] = [0, FRAMED].map(|kind| {
        verdict.allow((kind | ALLOWANCE) as u16);
        AMID_WORK * CLOCK.delta_as_nanos(0, least_ticks(COUNTED_CALLS)) as f64
            / COUNTED_CALLS as f64
    });
    RANGE_TICKS.store(whole, Relaxed);
    let nanos = |ticks| CLOCK.delta_as_nanos(0, ticks);
    Some(Costs { range: nanos(whole), inside: nanos(inside), counted, framed })
}
