//! A sleep only bounds a time from below, and a time measured around it from above.

use crate::{block_on, fail, fails, pause, poll};
use range_core::{
    Metric, Seq, StartGuard, WallTimer, nvtx_block, nvtx_range, nvtx_scope, nvtx_start,
};
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(5);

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

#[test]
fn a_metric_counts_whatever_becomes_of_the_range() {
    #[nvtx_range(metric = metric, when = false, skip_if = Seq)]
    fn leave(_: Seq, metric: &Metric, how: u8) -> Option<()> {
        sleep(NAP);
        (how > 0).then_some(())?;
        (how > 1).then(|| fail())
    }
    let metric = Metric::new();
    let elapsed = timed(|| {
        (leave(Seq, &metric, 0), leave(Seq, &metric, 1), fails(|| leave(Seq, &metric, 2))).2
    });
    assert_eq!(metric.count(), 3);
    assert!((3 * NAP..=elapsed).contains(&metric.total()));
}

#[test]
fn only_the_outermost_use_counts() {
    #[nvtx_range(metric = [metric, metric])]
    fn recurse(metric: &Metric, depth: u8) {
        if depth == 0 { sleep(NAP) } else { recurse(metric, depth - 1) }
    }
    let metric = Metric::new();
    let elapsed = timed(|| recurse(&metric, 100));
    assert_eq!(metric.count(), 1);
    assert!((NAP..=elapsed).contains(&metric.total()));
}

#[test]
fn exclude_subtracts_only_this_threads_time() {
    let (work, all, wait) = (Metric::new(), Metric::new(), Metric::new());
    let waits = || nvtx_block!(metric = wait, { sleep(NAP) });
    nvtx_block!(metric = all, { nvtx_block!(metric = work, exclude = wait, { waits() }) });
    assert!(wait.total() >= NAP && work.total() + wait.total() <= all.total());

    let work = Metric::new();
    nvtx_block!(metric = work, exclude = wait, { thread::scope(|scope| _ = scope.spawn(waits)) });
    assert!(work.total() >= NAP);
}

#[test]
fn an_arc_leaves_self_free_and_every_form_counts() {
    #[derive(Default)]
    struct Stage {
        time: Arc<Metric>,
        runs: u8,
    }
    impl Stage {
        #[nvtx_range(skip, metric = self.time)]
        fn run(&mut self) {
            self.bump();
        }

        #[nvtx_range]
        fn forms(&mut self) {
            #[nvtx_range(metric = self.time.clone())]
            let _runs = self.bump();
            let started = nvtx_start!(metric = self.time);
            thread::spawn(move || drop(started)).join().unwrap();
            nvtx_scope!(metric = &self.time);
            self.bump();
        }

        fn bump(&mut self) -> u8 {
            self.runs += 1;
            self.runs
        }
    }
    let mut stage = Stage::default();
    assert_eq!(crate::tree(|| stage.run()), "");
    stage.forms();
    assert_eq!((stage.time.count(), stage.runs), (4, 3));
}

#[test]
fn a_future_counts_wall_time_or_with_per_poll_busy_time() {
    #[nvtx_range(metric = busy, per_poll)]
    async fn inner(busy: &Metric) {
        pause().await;
    }
    #[nvtx_range(metric = wall)]
    async fn outer(wall: &Metric, busy: &Metric) {
        inner(busy).await;
    }
    let (wall, busy) = (Metric::new(), Metric::new());
    let mut future = Box::pin(outer(&wall, &busy));
    assert!(poll(future.as_mut()).is_pending());
    sleep(NAP);
    thread::scope(|scope| _ = scope.spawn(|| block_on(future)));
    assert_eq!((wall.count(), busy.count()), (1, 2));
    assert!(wall.total() >= NAP + busy.total());
}

#[test]
fn no_sample_is_lost_between_threads() {
    let metric = Metric::new();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..20_000).for_each(|_| nvtx_block!(metric = metric, {})));
        }
    });
    assert_eq!(metric.count(), 160_000);
}

#[test]
fn a_skipped_container_still_times_its_members() {
    static TIME: Metric = Metric::new();
    struct Quiet;
    #[nvtx_range(skip, metric = TIME)]
    impl Quiet {
        fn timed() {}

        #[nvtx_range(skip)]
        fn left_alone() {}
    }
    assert_eq!(crate::tree(|| (Quiet::timed(), Quiet::left_alone())), "");
    assert_eq!(TIME.count(), 1);
}

#[test]
fn a_guard_with_metrics_can_be_a_field() {
    struct Request<'a> {
        _both: StartGuard<(WallTimer<&'a Metric>, WallTimer<std::sync::Arc<Metric>>)>,
    }
    let (all, own) = (Metric::new(), std::sync::Arc::new(Metric::new()));
    let request = Request { _both: range_core::nvtx_start!(metric = [all, own]) };
    assert_eq!((all.count(), own.count()), (0, 0));
    drop(request);
    assert_eq!((all.count(), own.count()), (1, 1));
}
