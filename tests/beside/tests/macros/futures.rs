//! Macros that rewrite an `async fn`.

use crate::{block_on, pause, ranges};
use async_recursion::async_recursion;
use async_trait::async_trait;
use range_core::{Metric, Policy, Seq, nvtx_block, nvtx_range};
use std::cell::RefCell;
use tracing::instrument;

#[async_trait]
trait Store {
    async fn get(&mut self, pair: (u8, u8)) -> u8;
}

/// Implements `Store` for a new type, with these attributes on the `impl` and on the method.
macro_rules! stores {
    ($($name:ident: $(#[$outer:meta])*; $(#[$inner:meta])*;)*) => {$(
        #[derive(Debug)]
        struct $name;

        $(#[$outer])*
        impl Store for $name {
            $(#[$inner])*
            async fn get(&mut self, (a, b): (u8, u8)) -> u8 {
                #[nvtx_range("{self:?}")]
                pause().await;
                a + b
            }
        }
    )*};
}

stores! {
    Outermost: #[nvtx_range] #[async_trait]; #[instrument(skip_all)];
    Cured: #[nvtx_range(skip)] #[async_trait]; #[instrument(skip_all)] #[nvtx_range("get")];
    Between: #[async_trait] #[nvtx_range]; #[instrument(skip_all)];
    Above: #[async_trait]; #[nvtx_range("get")] #[instrument(skip_all, ret)];
    Below: #[async_trait]; #[instrument(skip_all, ret)] #[nvtx_range("get", payload = 1)];
    Fastrace: #[async_trait]; #[fastrace::trace] #[nvtx_range("get")];
    PolledFirst: #[nvtx_range(skip)] #[async_trait]; #[instrument(skip_all)] #[nvtx_range("get", per_poll)];
    PolledLast: #[async_trait]; #[instrument(skip_all)] #[nvtx_range("get", per_poll)];
}

#[test]
fn async_trait_with_tracing_in_any_order() {
    let check = || {
        for (store, expected) in [
            (&mut Outermost as &mut dyn Store, "<Outermost as Store>::get~ Outermost~"),
            (&mut Cured, "get~ Cured~"),
            (&mut Between, "<Between as Store>::get~ Between~"),
            (&mut Above, "get~ Above~"),
            (&mut Below, "get~ Below~"),
            (&mut Fastrace, "get~ Fastrace~"),
            (&mut PolledFirst, "get PolledFirst~ get"),
            (&mut PolledLast, "get PolledLast~ get"),
        ] {
            ranges("", || drop(store.get((1, 2))));
            assert_eq!(ranges(expected, || block_on(store.get((1, 2)))), 3);
        }
    };
    check();
    // Only an enabled span takes the other branch of what `instrument` writes.
    tracing::subscriber::with_default(tracing_subscriber::registry(), check);
}

#[nvtx_range(skip)]
#[async_trait]
impl Store for u8 {
    #[nvtx_range("{self}+{a}")]
    async fn get(&mut self, (a, _): (u8, u8)) -> u8 {
        *self + a
    }
}
#[async_trait]
impl Store for u16 {
    #[nvtx_range("{self}+{a}")]
    async fn get(&mut self, (a, _): (u8, u8)) -> u8 {
        nvtx_block!(name = *self, { a })
    }
}

#[test]
fn options_see_the_receiver_and_patterns_on_either_side_of_async_trait() {
    assert_eq!(ranges("1+2~", || block_on(Store::get(&mut 1_u8, (2, 0)))), 3);
    assert_eq!(ranges("1+2~ 1", || block_on(Store::get(&mut 1_u16, (2, 0)))), 2);
}

#[test]
fn async_recursion_in_either_order_has_its_range_around_the_work() {
    static WALKING: Metric = Metric::new();

    #[async_recursion]
    #[nvtx_range("below{depth}", metric = WALKING, skip_if = Seq)]
    async fn below(policy: impl Policy + Copy + Send + 'async_recursion, depth: u8, _: &str) -> u8 {
        assert_eq!(WALKING.count(), 0, "a timer ended before its work began");
        if depth == 0 { 0 } else { below(policy, depth - 1, "").await + 1 }
    }

    #[nvtx_range("above{depth}")]
    #[async_recursion]
    async fn above(depth: u8) -> u8 {
        if depth == 0 { 0 } else { above(depth - 1).await + 1 }
    }

    assert_eq!(ranges("below1~ below0~", || block_on(below(range_core::Par, 1, ""))), 1);
    assert_eq!(WALKING.count(), 2);
    assert_eq!(ranges("above1~ above0~", || block_on(above(1))), 1);
}

#[test]
fn tokio_main_in_either_order() {
    macro_rules! run {
        ($expected:literal, $(#[$attr:meta])*) => {{
            $(#[$attr])*
            async fn run() -> u8 {
                tokio::task::yield_now().await;
                7
            }
            assert_eq!(ranges($expected, run), 7);
        }};
    }
    run!("run", #[tokio::main(flavor = "current_thread")] #[nvtx_range("run")]);
    run!("run~", #[nvtx_range("run")] #[tokio::main(flavor = "current_thread")]);
    run!("run run", #[tokio::main(flavor = "current_thread")] #[nvtx_range("run", per_poll)]);
    run!("run run", #[nvtx_range("run", per_poll)] #[tokio::main(flavor = "current_thread")]);
}

#[nvtx_range]
mod entry {
    use range_core::{Metric, nvtx_range};

    pub static BUSY: Metric = Metric::new();
    static IDLE: Metric = Metric::new();

    #[tokio::main(flavor = "current_thread")]
    #[nvtx_range("run", metric = BUSY, exclude = IDLE)]
    pub async fn run() {
        tokio::task::yield_now().await;
    }
}

#[test]
fn a_metric_can_exclude_under_tokio_main_in_a_marked_module() {
    ranges("run~", entry::run);
    assert_eq!(entry::BUSY.count(), 1);
}

#[test]
fn per_poll_above_another_macro_drops_variables_in_order() {
    struct Noisy<'a>(u8, &'a RefCell<Vec<u8>>);
    impl Drop for Noisy<'_> {
        fn drop(&mut self) {
            self.1.borrow_mut().push(self.0);
        }
    }
    #[nvtx_range("drops", per_poll)]
    #[instrument(skip_all)]
    async fn drops(_a: Noisy<'_>, (mut b, _c): (Noisy<'_>, Noisy<'_>), _d: Noisy<'_>) {
        b.0 += 10;
    }
    let log = RefCell::default();
    let [a, b, c, d] = [1, 2, 3, 4].map(|n| Noisy(n, &log));
    ranges("drops", || block_on(drops(a, (b, c), d)));
    assert_eq!(*log.borrow(), [4, 3, 12, 1]);
}

#[tokio::test]
#[nvtx_range("test", per_poll)]
async fn tokio_test_with_per_poll() {
    assert_eq!(tokio::spawn(async { 7 }).await.unwrap(), 7);
}

#[test]
fn instrument_on_plain_and_async_functions() {
    #[nvtx_range("first")]
    #[instrument(ret)]
    fn first(n: u8) -> u8 {
        n
    }
    #[instrument(err)]
    #[nvtx_range("second")]
    async fn second(n: u8) -> Result<u8, String> {
        #[nvtx_range("inner")]
        Ok(first(n))
    }
    assert_eq!(ranges("second~ inner first", || block_on(second(7))), Ok(7));
}

#[test]
fn trait_variant_keeps_its_bounds() {
    #[nvtx_range]
    #[trait_variant::make(Send)]
    trait Source {
        async fn next(&self) -> u8;
    }
    #[nvtx_range(per_poll)]
    impl Source for () {
        #[nvtx_range("next")]
        async fn next(&self) -> u8 {
            pause().await;
            7
        }
    }
    assert_eq!(ranges("next next", || block_on(().next())), 7);
}
