// Marked blocks in async code keep the future Send, and small.
#![deny(warnings)]

use range_core::{nvtx_block, nvtx_range, nvtx_scope, nvtx_start};
use std::future::ready;

macro_rules! wait {
    ($value:expr) => {
        ready($value).await
    };
}

#[nvtx_range]
async fn blocks() -> u8 {
    #[nvtx_range]
    let first = 1;
    #[nvtx_range]
    let second = ready(first).await;
    #[nvtx_range]
    let third = wait!(second);
    let fourth = nvtx_block!({ wait!(third) });
    let closure = #[nvtx_range]
    async |n: u8| ready(n).await;
    let future = #[nvtx_range(per_poll)]
    async move {
        ready(fourth).await
    };
    closure(future.await).await
}

async fn unmarked() -> u8 {
    nvtx_scope!(start_end);
    let _started = nvtx_start!();
    nvtx_block!({ ready(1).await }) + nvtx_block!(start_end, { wait!(1) })
}

async fn plain(n: u64) -> u64 {
    ready(n).await
}

#[nvtx_range("{n}", payload = n)]
async fn marked(n: u64) -> u64 {
    ready(n).await
}

fn send<T: Send>(value: T) -> T {
    value
}

fn main() {
    assert_eq!((block_on(send(blocks())), block_on(send(unmarked()))), (1, 2));
    assert!(size_of_val(&send(marked(1))) <= size_of_val(&plain(1)) + 64);
}

fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        if let std::task::Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}
