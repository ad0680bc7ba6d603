//! A backend of your own: it prints each range that takes longer than a limit.

use range_core::backend::{self, Backend, Metadata, Token, Values};
use range_core::nvtx_range;
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

struct SlowCalls {
    limit: Duration,
    origin: Instant,
}

impl Backend for SlowCalls {
    type Site = &'static Metadata;

    fn register(&self, metadata: &'static Metadata) -> Option<Self::Site> {
        Some(metadata)
    }

    // The token comes back with the end, on whichever thread that is, so this needs no stack.
    fn begin(&self, _: &Self::Site, _: &Values<'_>) -> Token {
        Token(self.origin.elapsed().as_nanos() as u64)
    }

    fn end(&self, site: &Self::Site, Token(began): Token) {
        let elapsed = self.origin.elapsed().saturating_sub(Duration::from_nanos(began));
        if elapsed > self.limit {
            let (name, file, line) = (site.name(), site.file(), site.line());
            // Unlike `println!`, this can't panic.
            _ = writeln!(std::io::stdout(), "{name} took {elapsed:.0?}, at {file}:{line}");
        }
    }
}

static SLOW_CALLS: LazyLock<SlowCalls> =
    LazyLock::new(|| SlowCalls { limit: Duration::from_millis(20), origin: Instant::now() });

#[nvtx_range]
fn fetch(millis: u64) {
    std::thread::sleep(Duration::from_millis(millis));
}

fn main() {
    let _installed = backend::install(&*SLOW_CALLS);
    [0, 0, 50, 0].into_iter().for_each(fetch);
}
