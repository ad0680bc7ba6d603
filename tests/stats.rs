//! `stats()` sees every thread, so these tests have a binary of their own, and take turns.

use range_core::{nvtx_block, nvtx_range, nvtx_record, nvtx_scope, nvtx_start};
use range_trace::{Breakdown, Stats, Summary, stats};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(20);

/// The turn comes first, so that it is dropped last, and the next test finds nothing listening.
fn alone() -> (MutexGuard<'static, ()>, Stats) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    (turn, stats())
}

fn outline(view: &Breakdown) -> String {
    Vec::from_iter(
        view.rows()
            .iter()
            .map(|row| format!("{}{} {}", ">".repeat(row.depth), row.name, row.calls)),
    )
    .join(", ")
}

fn calls(summary: &Summary, name: &str) -> u64 {
    summary.get(name).map_or(0, |row| row.calls)
}

#[test]
fn any_number_count_at_once_each_from_its_own_beginning() {
    let (_turn, first) = alone();
    let (before, step) = (nvtx_start!("before"), || nvtx_block!("step", {}));
    step();
    let second = stats();
    thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| (0..50_000).for_each(|_| step())))
    });
    drop(before);
    let counts = |stats: &Stats| ["step", "before"].map(|name| calls(&stats.summary(), name));
    assert_eq!([counts(&first), counts(&second)], [[200_001, 1], [200_000, 0]]);
    first.reset();
    step();
    assert_eq!([counts(&first), counts(&second)], [[1, 0], [200_001, 0]]);
}

#[test]
fn an_open_range_counts_up_to_now_and_keeps_its_children_after_a_reset() {
    let (_turn, stats) = alone();
    let port = 1;
    nvtx_scope!("serve {port}");
    nvtx_block!("warm up", { thread::sleep(Duration::from_millis(5)) });
    let reset = Instant::now();
    stats.reset();
    nvtx_block!("request", {});
    let summary = stats.summary();
    assert_eq!((&*outline(&summary.tree()), summary.unfinished()), ("serve 1 1, >request 1", 1));
    assert!(
        summary.rows()[0].total == summary.wall_time() && summary.wall_time() <= reset.elapsed()
    );
}

#[test]
fn recursion_counts_once_in_time_and_again_in_total() {
    #[nvtx_range("even", fields(kind = "same"))]
    fn even(n: u32) {
        if n > 0 {
            nvtx_block!("odd", { even(n - 2) });
        } else {
            thread::sleep(NAP);
        }
    }
    let (_turn, stats) = alone();
    // The second is deeper than the tree goes.
    for depth in [4, 400] {
        stats.reset();
        even(depth);
        let summary = stats.summary();
        let row = summary.get("even").unwrap();
        assert!(row.calls == u64::from(depth / 2 + 1) && row.total > row.max);
        assert!(row.time <= row.max && row.time >= NAP && row.self_time <= row.time, "{summary}");
        assert_eq!(summary.by_thread().rows()[0].time, row.time);
        assert_eq!(summary.by_field("kind").rows()[0].time, row.time);
    }
}

#[test]
fn deep_mutual_recursion_adds_up() {
    const DEPTH: u32 = 200_000;
    #[nvtx_range("ping", fields(n = 0))]
    fn ping(depth: u32) {
        if depth > 0 {
            nvtx_block!("pong", { ping(depth - 1) });
        }
    }
    let (_turn, stats) = alone();
    thread::Builder::new().stack_size(1 << 30).spawn(|| ping(DEPTH)).unwrap().join().unwrap();
    let summary = stats.summary();
    assert!(
        calls(&summary, "ping") == u64::from(DEPTH) + 1
            && summary.get("ping").unwrap().time <= summary.wall_time()
    );
}

#[test]
fn time_with_ranges_off_is_no_wall_time_and_in_no_range() {
    let (_turn, stats) = alone();
    let began = Instant::now();
    nvtx_block!("around", {
        range_core::set_enabled(false);
        thread::sleep(5 * NAP);
        range_core::set_enabled(true);
        nvtx_block!("measured", { thread::sleep(NAP) });
    });
    let summary = stats.summary();
    let around = summary.get("around").unwrap();
    assert!(
        around.time >= NAP
            && around.time + 4 * NAP < around.total
            && around.time <= summary.wall_time(),
        "{summary}"
    );
    assert!(
        summary.wall_time() + 4 * NAP < began.elapsed()
            && summary.to_string().contains("that ranges were off")
    );
}

#[test]
fn a_reset_forgets_the_threads_that_have_ended() {
    let (_turn, stats) = alone();
    let work = |name: &str| {
        let thread = thread::Builder::new().name(name.into());
        thread.spawn(|| nvtx_block!("work", {})).unwrap().join().unwrap();
    };
    (0..1100).for_each(|_| work("early"));
    stats.reset();
    work("late");
    assert!(stats.summary().by_thread().rows()[0].name.starts_with("late"));
}

#[test]
fn a_recorded_value_goes_to_its_own_range() {
    #[nvtx_range("outer", fields(status = "new"), args(n))]
    fn outer(n: u8) {
        let record = || nvtx_record!(status = "done");
        nvtx_block!("inner", { record() });
    }
    let (_turn, stats) = alone();
    outer(7);
    let summary = stats.summary();
    assert_eq!(outline(&summary.by_field("status")), "status = done 1, >outer 1");
    assert_eq!(outline(&summary.by_field("n")), "n = 7 1, >outer 1");
}

#[test]
fn values_without_end_take_bounded_rows_which_keep_the_heaviest() {
    let (_turn, stats) = alone();
    let request =
        |id| nvtx_block!("request", fields(id), { (id == 20_000).then(|| thread::sleep(NAP)) });
    (0..30_000).for_each(|id| _ = request(id));
    let ids = stats.summary().by_field("id");
    let values = Vec::from_iter(ids.rows().iter().filter(|row| row.depth == 0));
    assert!(values.len() < 3000 && values.iter().map(|row| row.calls).sum::<u64>() == 30_000);
    assert!(values.iter().any(|row| row.name == "id = 20000"));
}

#[test]
fn a_start_end_range_has_a_dash_for_its_self_time() {
    let (_turn, stats) = alone();
    drop(nvtx_start!("request"));
    let text = stats.summary().to_string();
    assert_eq!(text.lines().nth(1).unwrap().split_whitespace().nth(4), Some("-"), "{text}");
}

#[test]
fn no_estimate_of_what_recording_cost_is_taken_out() {
    let (_turn, stats) = alone();
    let task = nvtx_start!("task");
    nvtx_block!("loop", { (0..100_000).for_each(|_| range_core::nvtx_mark!("tick")) });
    drop(task);
    let summary = stats.summary();
    let [task, inside] = ["task", "loop"].map(|name| summary.get(name).unwrap());
    assert!(task.time == task.total && inside.time == inside.total);
    // The cost is what the CPU samples have found, and it stays in those times.
    assert!(inside.overhead <= summary.overhead());
    assert_eq!(inside.overhead.is_zero(), !cfg!(target_os = "linux"));
}

#[test]
fn a_value_that_is_recorded_last_counts_nested_time_once() {
    #[nvtx_range("descend")]
    fn descend(depth: u8) {
        if depth > 0 {
            nvtx_block!("between", { descend(depth - 1) });
        }
        thread::sleep(NAP / 20);
        nvtx_record!(ok = true);
    }
    let (_turn, stats) = alone();
    (0..2).for_each(|_| descend(5));
    let summary = stats.summary();
    let times = Vec::from_iter(summary.by_field("ok").rows().iter().map(|row| row.time));
    assert_eq!(times, [summary.get("descend").unwrap().time; 2]);
}

#[test]
fn a_mark_that_is_named_like_the_throttles_mutes_nothing() {
    let (_turn, stats) = alone();
    nvtx_block!("microphone", { range_core::nvtx_mark!("muted: microphone") });
    assert!(stats.summary().muted().is_empty());
}

#[test]
fn a_reset_does_not_bring_back_the_thread_that_began_an_open_range() {
    let (_turn, stats) = alone();
    let open = thread::spawn(|| nvtx_start!("handed on")).join().unwrap();
    stats.reset();
    drop(open);
    let by_thread = stats.summary().by_thread();
    assert_eq!(
        Vec::from_iter(by_thread.rows().iter().map(|row| &*row.name)),
        ["other threads", "handed on"]
    );
}
