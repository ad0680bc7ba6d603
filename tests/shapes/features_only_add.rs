// What compiles with the features off compiles with them on: constants, and the auto traits.
#![deny(warnings)]

use range_core::{NvtxIterator, RangeId, StartGuard, nvtx_ids, nvtx_range, nvtx_start};
use std::panic::{RefUnwindSafe, UnwindSafe};

nvtx_ids! {
    /// Reads.
    static READ = "read";
}

const ONE: &RangeId = &READ;
const ALL: [&RangeId; 2] = [ONE, &READ];

fn portable<T: Send + Sync + UnwindSafe + RefUnwindSafe>(value: T) -> T {
    value
}

#[nvtx_range(id = ONE)]
async fn call() {
    std::future::ready(()).await;
}

#[nvtx_range(per_poll, args(n))]
async fn polled(n: u8) {
    std::future::ready(n).await;
}

fn main() {
    let guard: StartGuard = portable(nvtx_start!("started"));
    let _unpinned: &dyn Unpin = &guard;
    let _futures = (portable(call()), portable(polled(1)));
    assert_eq!(portable((0..3).in_nvtx_range(portable(ALL[0]))).count(), 3);
}
