//! Our ranges beside tokio's scheduler, and beside NVIDIA's own crate.

use range_core::{nvtx_block, nvtx_range};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::thread;

static MOVES: AtomicUsize = AtomicUsize::new(0);

/// Takes 21 polls. Each wake comes from outside, so any worker may take the next.
async fn wander() {
    let (mut left, mut home) = (20, thread::current().id());
    let step = |context: &mut std::task::Context<'_>| {
        let here = thread::current().id();
        MOVES.fetch_add(usize::from(std::mem::replace(&mut home, here) != here), Relaxed);
        if left == 0 {
            return Poll::Ready(());
        }
        left -= 1;
        let waker = context.waker().clone();
        thread::spawn(|| waker.wake());
        Poll::Pending
    };
    std::future::poll_fn(step).await;
}

#[nvtx_range("call")]
async fn call() {
    wander().await;
}

#[nvtx_range("poll", per_poll, payload = task)]
async fn poll(task: u8) {
    wander().await;
}

fn main() {
    if std::env::args().nth(1).unwrap() == "nvidia" {
        return nvtx_block!("ours", {
            let _theirs = nvtx::LocalRange::new(c"theirs");
            nvtx_block!("ours again", {});
        });
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).build().unwrap();
    let tasks = (0..16).flat_map(|task| [runtime.spawn(call()), runtime.spawn(poll(task))]);
    for task in Vec::from_iter(tasks) {
        runtime.block_on(task).unwrap();
    }
    assert!(MOVES.load(Relaxed) > 0, "no task changed threads");
}
