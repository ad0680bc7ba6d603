//! Finds the sites that are too short to time, and picks the calls of theirs that are timed all the same.
//!
//! Each thread judges each site for itself, so threads share nothing. All limits are multiples of
//! what a range costs, and so hold for a debug build and a slow clock too.

use super::clock::RANGE_TICKS;
use crate::site::Site;
use range_backend::support::arena;
use range_backend::support::atomic_ref::AtomicRef;
use range_backend::support::counting;
use range_backend::support::thread_state::Table;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// A site is judged after this many calls.
const BATCH: u64 = 1000;
/// One that has been sampled before needs fewer. On a busy machine, each time slice makes a call look slow.
const LATER_BATCH: u64 = 100;

/// A site is sampled if its calls last less than this many ranges cost, and come less than
/// [`SELDOM`] apart. So is one whose calls come less than this far apart, as recursive ones may.
const SHORT: u64 = 60;
const SELDOM: u64 = 2000;

/// It is recorded whole again once its calls last longer than this, and are no closer than [`SHORT`].
const SLOW: u64 = 2 * SHORT;

/// The calls of a site get no frame if they last less than this, and none of its last
/// [`LEAF_SAMPLES`] has had a frame inside it.
const TINY: u64 = 2;
const LEAF_SAMPLES: u64 = 100;

/// At first, the samples of a site come about this far apart, and so cost a hundredth of its time.
const FIRST_GAP: u64 = 100;
/// The gap doubles after this many of them, up to [`MOST_DOUBLINGS`] times.
const SAMPLES_TO_DOUBLE: u64 = 512;
const MOST_DOUBLINGS: u64 = 4;

/// A change of this makes every thread judge every site anew.
static EPOCH: AtomicU64 = AtomicU64::new(1);

/// Whether any call may launch work on a GPU, and so needs a frame to be found by.
pub static MUST_FRAME: AtomicBool = AtomicBool::new(false);

/// In place of an epoch, it says that the site has launched such work.
const NEVER: u64 = u64::MAX;

pub fn judge_anew() {
    EPOCH.fetch_add(1, Relaxed);
}

/// Sites after these are recorded whole.
pub const SLOTS: usize = 1 << 14;
const WORDS_PER_SITE: usize = 7;

/// A thread's tables. It gets them only once it has had some ranges, as many threads have just a few.
pub struct Sampler {
    table: AtomicRef<Table>,
    verdicts: AtomicRef<[AtomicU64; SLOTS * WORDS_PER_SITE]>,
}

/// What one thread knows of one site.
pub struct Verdict<'a> {
    /// The slot in which the engine counts.
    slot: &'a AtomicU64,
    /// The [`EPOCH`] in which it began to sample the site, or else zero.
    sampled_in: &'a AtomicU64,
    /// How many calls of the batch have ended, or how many samples have.
    timed: &'a AtomicU64,
    /// The ticks of those calls together, or a running mean of the samples.
    ticks: &'a AtomicU64,
    /// When the batch began, or the last sample ended, and what the slot had counted by then.
    since: &'a AtomicU64,
    counted_then: &'a AtomicU64,
    /// How many samples in a row have had no frame inside them.
    leaves: &'a AtomicU64,
    /// The bits of the sum of the counted calls' payloads.
    payload: &'a AtomicU64,
}

impl Sampler {
    pub const fn new() -> Self {
        Self { table: AtomicRef::empty(), verdicts: AtomicRef::empty() }
    }

    pub fn table(&self) -> &'static Table {
        if self.table.get().is_none() {
            self.verdicts.set(Some(arena::zeroed_words()));
            self.table.set(Some(arena::zeroed_words()));
        }
        self.table.get().expect("it has just been set")
    }

    #[inline]
    pub fn verdict(&self, slot: u16) -> Option<Verdict<'_>> {
        let table = self.table.get()?;
        let [sampled_in, timed, ticks, since, counted_then, leaves, payload] =
            &self.verdicts.get()?.as_chunks::<WORDS_PER_SITE>().0[usize::from(slot) % SLOTS];
        Some(Verdict {
            slot: counting::slot(table, slot),
            sampled_in,
            timed,
            ticks,
            since,
            counted_then,
            leaves,
            payload,
        })
    }

    /// Forgets a thread that has ended. A page that was never written stays untouched.
    pub fn clear(&self) {
        let slots = Site::count().min(SLOTS);
        let counts = self.table.get().into_iter().flat_map(|table| &table[..slots]);
        let verdicts =
            self.verdicts.get().into_iter().flat_map(|all| &all[..slots * WORDS_PER_SITE]);
        counts
            .chain(verdicts)
            .filter(|word| word.load(Relaxed) != 0)
            .for_each(|word| word.store(0, Relaxed));
    }
}

impl Verdict<'_> {
    #[inline]
    pub fn is_sampled(&self) -> bool {
        self.sampled_in.load(Relaxed) == EPOCH.load(Relaxed)
    }

    /// How many calls have been counted and not timed, ever, and the sum of their payloads.
    pub fn counted(&self) -> (u64, f64) {
        (self.slot.load(Relaxed) >> 16, f64::from_bits(self.payload.load(Relaxed)))
    }

    pub fn add_payload(&self, payload: f64) {
        self.payload.store((self.counted().1 + payload).to_bits(), Relaxed);
    }

    /// Lets the engine count this many calls, before it hands one to the recorder. The highest bit is
    /// [`counting::FRAMED`].
    pub fn allow(&self, calls: u16) {
        self.slot.store(self.counted().0 << 16 | u64::from(calls), Relaxed);
    }

    /// The same as `allow(0)`, from another thread. It loses no count, but may itself be lost.
    pub fn withdraw_allowance(&self) {
        self.slot.fetch_and(!0xFFFF, Relaxed);
    }

    /// Takes a call of a site that is recorded whole.
    #[inline]
    pub fn add_call(&self, elapsed: u64, now: u64) {
        let calls = self.timed.load(Relaxed) + 1;
        let total = if calls == 1 { elapsed } else { self.ticks.load(Relaxed) + elapsed };
        if calls == 1 {
            self.since.store(now, Relaxed);
        }
        let batch = if self.counted().0 == 0 { BATCH } else { LATER_BATCH };
        self.timed.store(if calls < batch { calls } else { 0 }, Relaxed);
        self.ticks.store(total, Relaxed);
        if calls >= batch {
            self.judge(total / calls, calls, now);
        }
    }

    #[cold]
    fn judge(&self, mean: u64, calls: u64, now: u64) {
        let range = RANGE_TICKS.load(Relaxed);
        let apart = now.saturating_sub(self.since.load(Relaxed)) / calls;
        let is_short = mean < SHORT * range && apart < SELDOM * range || apart < SHORT * range;
        if is_short && self.sampled_in.load(Relaxed) != NEVER {
            self.sampled_in.store(EPOCH.load(Relaxed), Relaxed);
            self.timed.store(0, Relaxed);
            self.ticks.store(mean.min(apart), Relaxed);
            self.since.store(now, Relaxed);
            self.counted_then.store(self.counted().0, Relaxed);
        }
    }

    /// A sample begins. This sets how many calls come before the next.
    pub fn schedule(&self, random: u64) {
        let doublings = (self.timed.load(Relaxed) / SAMPLES_TO_DOUBLE).min(MOST_DOUBLINGS);
        let gap = (FIRST_GAP * RANGE_TICKS.load(Relaxed)) << doublings;
        let calls = (gap / self.ticks.load(Relaxed).max(1)).clamp(1, 20_000);
        // A fixed number could keep in step with a pattern in the calls.
        let jitter = (random.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) % (calls + 1);
        let is_framed = self.ticks.load(Relaxed) >= TINY * RANGE_TICKS.load(Relaxed)
            || self.leaves.load(Relaxed) < LEAF_SAMPLES
            || MUST_FRAME.load(Relaxed);
        self.allow(
            (calls / 2 + jitter) as u16 | if is_framed { counting::FRAMED as u16 } else { 0 },
        );
    }

    /// A sample has ended.
    pub fn add_sample(&self, elapsed: u64, now: u64, had_frames: bool) {
        self.leaves.store(if had_frames { 0 } else { self.leaves.load(Relaxed) + 1 }, Relaxed);
        let range = RANGE_TICKS.load(Relaxed);
        let calls = self.counted().0 - self.counted_then.swap(self.counted().0, Relaxed) + 1;
        let apart = now.saturating_sub(self.since.swap(now, Relaxed)) / calls;
        // The calls of a recursive site may each be long, and still come close together.
        let elapsed = if apart < SHORT * range { elapsed.min(SHORT * range) } else { elapsed };
        let mean = (7 * self.ticks.load(Relaxed) + elapsed) / 8;
        self.ticks.store(mean, Relaxed);
        self.timed.store(self.timed.load(Relaxed) + 1, Relaxed);
        if mean > SLOW * range {
            self.record_whole();
        }
    }

    pub fn record_whole(&self) {
        if self.sampled_in.load(Relaxed) != NEVER {
            self.sampled_in.store(0, Relaxed);
            self.timed.store(0, Relaxed);
            self.allow(0);
        }
    }

    pub fn never_sample(&self) {
        self.record_whole();
        self.sampled_in.store(NEVER, Relaxed);
    }
}
