//! Keeps account of each thread's CPU time, so that all of it is charged once.
//!
//! A sample stands for the time that its thread has been on a core since the sample before. A *scan*
//! reads the scheduler's own times of all the threads of a process. It finds the threads that have no
//! timer yet, those that block the timers' signal, and how long threads have waited for a core.

use super::procfs::{self, ThreadTimes};
use range_probe::{Memory, cpu};
use rustc_hash::FxHashMap;

/// A thread that has run for this many periods since its last sample is looked into. It can't be sampled
/// if it has never had a sample, or if it blocks the signal.
const MAX_PERIODS: u64 = 6;

/// Nor can a thread whose samples have stopped for this many nanoseconds of its time. A shorter gap
/// may be one long system call, which gets its sample when it returns.
const MAX_GAP: u64 = 1_000_000_000;

/// The names of the profiler's own threads.
const OWN_THREADS: [&str; 4] = ["range-trace", "range-trace GPU", "range-symbols", "range-scan"];

#[derive(Default)]
struct Account {
    /// How much of the thread's time on a core has been charged, or was before the recording.
    charged: u64,
    descheduled: Option<u64>,
    has_samples: bool,
    needs_timer: bool,
    is_ours: bool,
}

/// The accounts of one process, by the operating system's ids for its threads.
#[derive(Default)]
pub struct Accounts {
    threads: FxHashMap<u32, Account>,
    has_scanned: bool,
    /// The nanoseconds that threads have waited for a core, and that the sink has not heard of.
    pub descheduled: u64,
}

/// What a scan has found of one thread.
pub struct Scanned {
    thread: u32,
    times: ThreadTimes,
    is_ours: bool,
    blocks_signal: bool,
}

pub type Scan = Vec<Scanned>;

impl Accounts {
    /// The nanoseconds that a sample stands for.
    pub fn add_sample(&mut self, thread: u32, cpu_time: u64, period: u64) -> u64 {
        let before = self.threads.get(&thread).map(|account| account.charged);
        let account = self.threads.entry(thread).or_default();
        // A thread's time after its last sample is never charged. A whole period for its first
        // makes up for that on average, even if threads are shorter than a period.
        let least = if account.has_samples { 0 } else { period };
        (account.charged, account.has_samples, account.needs_timer) = (cpu_time, true, false);
        before
            .and_then(|before| cpu_time.checked_sub(before))
            .map_or(period, |nanos| nanos.max(least))
    }

    /// The job that makes a scan. It also asks for a timer for each thread that may lack one.
    pub fn scanner(
        &self,
        pid: u32,
        period: u64,
        memory: &'static Memory,
    ) -> impl FnOnce() -> Scan + use<> {
        let settled = self.threads.iter().filter(|(_, account)| !account.needs_timer);
        let settled = FxHashMap::from_iter(settled.map(|(&thread, own)| (thread, own.charged)));
        move || {
            let read = |thread| {
                let (times, charged) = (procfs::times(pid, thread)?, settled.get(&thread));
                let is_own = |name: String| OWN_THREADS.contains(&name.trim_end());
                let is_ours =
                    charged.is_none() && procfs::thread_name(pid, thread).is_some_and(is_own);
                let has_gap = charged.is_none_or(|&charged| {
                    times.on_core.saturating_sub(charged) > MAX_PERIODS * period
                });
                let blocks_signal = has_gap && procfs::blocks_signal(pid, thread, cpu::SIGNAL);
                if has_gap && !is_ours && !blocks_signal {
                    memory.ask_for_timer(thread);
                    // This has an effect only if the collector is in the program's own process.
                    cpu::serve_requests();
                }
                Some(Scanned { thread, times, is_ours, blocks_signal })
            };
            procfs::threads(pid).filter_map(read).collect()
        }
    }

    /// Gives each thread that can't be sampled, with its time since that was last charged.
    pub fn add_scan(&mut self, scan: Scan, period: u64) -> Vec<(u32, u64)> {
        let is_first = !std::mem::replace(&mut self.has_scanned, true);
        let (mut old, mut unsampled) = (std::mem::take(&mut self.threads), Vec::new());
        for Scanned { thread, times, is_ours, blocks_signal } in scan {
            let charged = if is_first { times.on_core } else { 0 };
            let new = Account { charged, ..Account::default() };
            let account = self.threads.entry(thread).or_insert(old.remove(&thread).unwrap_or(new));
            account.is_ours |= is_ours;
            if account.is_ours {
                (account.charged, account.needs_timer) = (times.on_core, false);
                continue;
            }
            let before = account.descheduled.replace(times.descheduled);
            let waited = times.descheduled.saturating_sub(before.unwrap_or_default());
            self.descheduled += if is_first { 0 } else { waited };

            let uncharged = times.on_core.saturating_sub(account.charged);
            let limit =
                if account.has_samples && !blocks_signal { MAX_GAP } else { MAX_PERIODS * period };
            account.needs_timer = !account.has_samples && uncharged > period;
            // A thread that has only just been asked to get a timer has until the next scan.
            if uncharged > limit && before.is_some() {
                account.charged = times.on_core;
                unsampled.push((thread, uncharged));
            }
        }
        // A thread may have begun, and had its first sample, since the scan.
        let unseen = old.into_iter().filter(|(_, account)| account.descheduled.is_none());
        self.threads
            .extend(unseen.map(|(thread, own)| (thread, Account { descheduled: Some(0), ..own })));
        unsampled
    }
}

#[test]
fn all_of_a_threads_time_is_charged_once_whether_it_has_samples_or_not() {
    let scan = |all: &[(u32, u64)]| {
        let times = |on_core| ThreadTimes { on_core, descheduled: on_core / 10 };
        Vec::from_iter(all.iter().map(|&(thread, on_core)| Scanned {
            thread,
            times: times(on_core),
            is_ours: false,
            blocks_signal: false,
        }))
    };
    let mut accounts = Accounts::default();
    // Thread 1 has run before the recording, and thread 2 never gets a sample.
    assert_eq!(accounts.add_scan(scan(&[(1, 500)]), 4), []);
    assert_eq!([503, 511].map(|time| accounts.add_sample(1, time, 4)), [4, 8]);
    assert_eq!(accounts.add_scan(scan(&[(1, 600), (2, 50), (3, 50)]), 4), []);
    assert_eq!(accounts.add_sample(3, 53, 4), 53);
    assert_eq!(accounts.add_scan(scan(&[(1, 700), (2, 100), (3, 60)]), 4), [(2, 100)]);
    assert_eq!([(1, 701), (4, 1)].map(|(id, time)| accounts.add_sample(id, time, 4)), [190, 4]);
    assert_eq!(accounts.descheduled, 20 + 10 + 6);
}
