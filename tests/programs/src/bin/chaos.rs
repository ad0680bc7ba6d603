//! `chaos SEED PATH`: threads open ranges and pass guards around, while the controls and the recording
//! change. `stats()` and a backend of its own listen throughout. It prints how many ranges each saw.

use fastrand::Rng;
use range_core::backend::{self, Backend, Kind, Metadata, Token, Values};
use range_core::{nvtx_record, nvtx_scope, nvtx_start, set_enabled, set_filter, set_throttle};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{env, thread};

/// Checks that each range ends once, and a push/pop range on its own thread.
struct Checker {
    count: AtomicU64,
    open: Mutex<BTreeSet<(u64, Option<u64>)>>,
}

static CHECKER: Checker = Checker { count: AtomicU64::new(0), open: Mutex::new(BTreeSet::new()) };

impl Backend for Checker {
    type Site = Kind;

    fn register(&self, metadata: &'static Metadata) -> Option<Kind> {
        Some(metadata.kind())
    }

    fn begin(&self, kind: &Kind, _: &Values<'_>) -> Token {
        let number = self.count.fetch_add(1, Relaxed);
        self.open
            .lock()
            .unwrap()
            .insert((number, (*kind == Kind::PushPop).then(backend::thread_id)));
        Token(number)
    }

    fn end(&self, kind: &Kind, Token(number): Token) {
        assert!(
            self.open
                .lock()
                .unwrap()
                .remove(&(number, (*kind == Kind::PushPop).then(backend::thread_id)))
        );
    }
}

#[range_core::nvtx_range(skip)]
fn walk(random: &mut Rng, depth: u8, act: &impl Fn(&mut Rng)) {
    nvtx_scope!("depth {depth}");
    for _ in 0..random.u8(1..4) {
        nvtx_scope!("child", domain = "d");
        act(random);
        nvtx_record!(depth);
        if depth > 0 {
            walk(random, depth - 1, act);
        }
    }
}

/// Enters a span, or exits any that any thread has entered.
#[cfg(feature = "spans")]
fn enter_or_exit(random: &mut Rng, entered: &Mutex<Vec<tracing::Span>>) {
    let mut entered = entered.lock().unwrap();
    if entered.is_empty() || random.bool() {
        entered.push(tracing::info_span!("span", n = 1));
        entered.last().unwrap().with_subscriber(|(id, subscriber)| subscriber.enter(id));
    } else {
        let index = random.usize(..entered.len());
        entered
            .remove(index)
            .record("n", 2)
            .with_subscriber(|(id, subscriber)| subscriber.exit(id));
    }
}

fn run(seed: u64, path: &str) {
    #[cfg(feature = "spans")]
    let entered = {
        use tracing_subscriber::prelude::*;
        tracing_subscriber::registry().with(tracing_ranges::layer()).init();
        Mutex::default()
    };
    let (passed, recordings) = (Mutex::new(Vec::new()), Mutex::new((None, 0)));
    let act = |random: &mut Rng| match random.u8(..40) {
        0..2 => set_enabled(random.u8(..4) > 0),
        2..4 => set_filter(["", "chaos", "-chaos"][random.usize(..3)]).unwrap(),
        4 => {
            let (recording, count) = &mut *recordings.lock().unwrap();
            match recording.take() {
                Some(recording) => _ = range_trace::Recording::finish(recording).unwrap(),
                None if *count < 20 => {
                    *count += 1;
                    *recording = Some(range_trace::record(format!("{path}{count}")).unwrap());
                }
                None => {}
            }
        }
        5..10 => passed.lock().unwrap().push(nvtx_start!("passed")),
        10..15 => drop(passed.lock().unwrap().pop()),
        15 => set_throttle(random.bool().then_some(Duration::MAX)),
        #[cfg(feature = "spans")]
        16..26 => enter_or_exit(random, &entered),
        _ => thread::yield_now(),
    };
    let mut seeds = Rng::with_seed(seed);
    thread::scope(|scope| {
        let threads = [(); 4].map(|()| {
            let mut random = seeds.fork();
            scope.spawn(move || (0..20).for_each(|_| walk(&mut random, 3, &act)))
        });
        // Unlike the end of the scope, this waits for their destructors too.
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

fn main() {
    let [_, seed, path] = <[String; 3]>::try_from(Vec::from_iter(env::args())).unwrap();
    let (stats, _installed) = (range_trace::stats(), backend::install(&CHECKER));
    run(seed.parse().unwrap(), &path);
    let summary = stats.summary();
    assert_eq!((summary.unfinished(), CHECKER.open.lock().unwrap().len()), (0, 0));
    println!(
        "{} {}",
        summary.rows().iter().map(|row| row.calls.max(row.polls)).sum::<u64>(),
        CHECKER.count.load(Relaxed)
    );
}
