//! The main job. `scripts/try-packages` builds this outside the checkout, with other paths for
//! range-core.

use range_core::{Par, Policy, Seq, nvtx_range};
use tracing_subscriber::prelude::*;

#[derive(Policy)]
#[policy(extends = Seq, crate = range_core)]
struct Pinned;

#[nvtx_range(skip_if = Seq, payload = xs.len(), crate = range_core)]
fn fill(_: impl Policy, xs: &mut [u8]) {
    #[nvtx_range("write")]
    xs.fill(1);
}

fn main() {
    tracing_subscriber::registry().with(tracing_ranges::layer()).init();
    let seen = range_trace::capture(|| {
        (0..1_000_000).for_each(|_| fill(Pinned, &mut [0]));
        tracing::info_span!("job").in_scope(|| fill(Par, &mut [0; 3]));
    });
    assert_eq!(seen.names(), ["job", concat!(module_path!(), "::fill"), "write"]);
}
