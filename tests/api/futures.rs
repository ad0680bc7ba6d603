use crate::{block_on, pause, poll, tree};
use async_trait::async_trait;
use range_core::{Metric, nvtx_block, nvtx_mark, nvtx_range, nvtx_record, nvtx_scope};
use range_trace::Kind::{self, PushPop, StartEnd};
use range_trace::capture;
use std::pin::pin;

fn kinds(future: impl Future) -> Vec<Kind> {
    capture(|| block_on(future)).ranges().iter().map(|range| range.kind).collect()
}

#[nvtx_range("call")]
async fn call() {
    pause().await;
}

#[test]
fn a_range_runs_from_the_first_poll_to_completion_or_drop() {
    assert_eq!(tree(call), "");
    assert_eq!(kinds(call()), [StartEnd]);
    assert_eq!(tree(|| poll(pin!(call())).is_pending()), "call\n");
    let mut future = pin!(call());
    assert!(!capture(|| poll(future.as_mut())).ranges()[0].is_closed);
}

#[nvtx_range("poll {name}", per_poll, payload = xs.len())]
async fn polled(name: &str, xs: Vec<u8>) {
    drop(xs);
    pause().await;
    nvtx_mark!("inside");
}

#[test]
fn per_poll_shows_the_same_values_for_each_poll() {
    assert_eq!(tree(|| block_on(polled("a", vec![0]))), "poll a = 1\npoll a = 1\n  inside\n");
}

#[test]
fn per_poll_does_without_options_that_came_too_early() {
    #[nvtx_range(per_poll, when = true)]
    async fn conditional() {}
    let futures = (polled("a", vec![0]), conditional());
    assert_eq!(
        tree(|| (block_on(futures.0), block_on(futures.1))),
        "poll {name}\npoll {name}\n  inside\n"
    );
}

#[test]
fn a_block_that_may_suspend_is_start_end() {
    macro_rules! wait {
        () => {
            pause().await
        };
    }
    #[nvtx_range(skip)]
    async fn blocks() {
        #[nvtx_range]
        pause().await;
        nvtx_block!({ wait!() });
        #[nvtx_range]
        assert!(!(1..2).is_empty());
        #[nvtx_range]
        block_on(async { pause().await });
        #[nvtx_range]
        {
            let _later =
                (async |_: u8, _: u8| Result::<u8, u8>::Ok(1).map(|_| pause()).unwrap().await, 1);
            async fn _item() {
                pause().await
            }
        }
        #[nvtx_range]
        (async || pause().await, pause().await).0().await;
        let future = #[nvtx_range]
        async {};
        future.await;
        let future = #[nvtx_range(per_poll)]
        async {
            pause().await
        };
        future.await;
    }
    assert_eq!(
        kinds(blocks()),
        [StartEnd, StartEnd, PushPop, PushPop, PushPop, StartEnd, StartEnd, PushPop, PushPop]
    );
}

#[async_trait]
trait Store {
    async fn get(&mut self, pair: (u8, u8));
    async fn put(&self, key: &str);
}

#[nvtx_range(per_poll)]
#[async_trait]
impl Store for u8 {
    #[nvtx_range("get {self}", start_end, payload = *self + a)]
    async fn get(&mut self, (a, _): (u8, u8)) {
        #[nvtx_range("block {self}")]
        *self += a;
    }

    #[nvtx_range("put {key}")]
    async fn put(&self, key: &str) {
        pause().await;
    }
}

#[async_trait]
#[nvtx_range]
impl Store for () {
    async fn get(&mut self, _: (u8, u8)) {}

    async fn put(&self, _: &str) {}
}

#[test]
fn async_trait_works_in_either_order() {
    assert_eq!(tree(|| block_on(1_u8.get((2, 0)))), "get 1 = 3\nblock 1\n");
    assert_eq!(tree(|| block_on(1_u8.put("a"))), "put a\nput a\n");
    assert_eq!(tree(|| block_on(().put("a"))), "<() as futures::Store>::put\n");
    assert_eq!((tree(|| ().put("a")), kinds(().put("a"))), (String::new(), vec![StartEnd]));
}

type Boxed<T> = std::pin::Pin<Box<dyn Future<Output = T> + Send>>;

#[test]
fn a_body_that_is_one_boxed_block_has_its_range_around_the_work() {
    // The future is `'static`, so it must not capture `text` for the options' sake.
    #[nvtx_range("{text}", payload = n)]
    #[nvtx_range("second")]
    fn boxed(text: &str, n: u8) -> Boxed<u8> {
        std::boxed::Box::pin(async move {
            pause().await;
            n
        })
    }
    #[nvtx_range("eager")]
    fn eager(n: u8) -> Boxed<u8> {
        let n = n + 1;
        Box::pin(async move { n })
    }
    assert_eq!(tree(|| boxed("a", 1)), "");
    assert_eq!(tree(|| block_on(boxed(&String::from("a"), 1))), "second\na = 1\n");
    let seen = capture(|| (block_on(boxed("a", 1)), block_on(eager(1))));
    assert_eq!(Vec::from_iter(seen.ranges().iter().map(|r| r.kind)), [StartEnd; 3]);
}

#[test]
fn a_metric_that_a_boxed_block_cannot_hold_times_the_call() {
    static ALL: Metric = Metric::new();
    static IDLE: Metric = Metric::new();
    #[nvtx_range("borrows", metric = metric)]
    fn borrows(metric: &Metric) -> Boxed<()> {
        Box::pin(async { pause().await })
    }
    #[nvtx_range("excludes", metric = ALL, exclude = IDLE)]
    fn excludes() -> Boxed<()> {
        Box::pin(async { pause().await })
    }
    #[nvtx_range("owns", metric = metric)]
    fn owns(metric: &'static Metric) -> Boxed<u64> {
        Box::pin(async move { metric.count() })
    }
    let metric = Metric::new();
    let futures = [borrows(&metric), excludes()];
    assert_eq!((metric.count(), ALL.count()), (1, 1));
    assert_eq!(tree(|| futures.map(block_on)), "borrows\nexcludes\n");
    assert_eq!((block_on(owns(&ALL)), ALL.count()), (1, 2));
}

/// The kind of the only range that `make` and its future open, and whether it is open between them.
fn returned<F: Future>(make: impl FnOnce() -> F) -> (Kind, bool) {
    let mut future = None;
    let seen = capture(|| {
        let made = future.insert(Box::pin(make()));
        assert!(poll(made.as_mut()).is_pending());
    });
    let [range] = seen.ranges() else { panic!("{seen}") };
    (range.kind, !range.is_closed)
}

#[test]
fn a_function_that_returns_an_async_block_has_its_range_around_that() {
    #[nvtx_range]
    #[expect(clippy::manual_async_fn)]
    fn bare(n: u8) -> impl Future<Output = u8> + Send {
        async move { (pause().await, n).1 }
    }
    #[nvtx_range(payload = text.len())]
    fn prepared(text: &str) -> impl Future<Output = usize> + Send + use<> {
        let size = text.len();
        async move { (pause().await, size).1 }
    }
    #[nvtx_range]
    fn branches(n: u8) -> Option<Boxed<()>> {
        if n == 0 {
            return Some(Box::pin(async { pause().await }));
        }
        match n {
            1 => Some(Box::pin(async { pause().await }) as Boxed<()>),
            2 if n > 1 => Some(Box::pin(async { pause().await })),
            _ => None,
        }
    }
    #[nvtx_range]
    #[expect(clippy::let_and_return)]
    fn bound() -> Boxed<()> {
        let future = async { pause().await };
        let boxed = Box::pin(future);
        boxed
    }
    assert_eq!(returned(|| bare(1)), (StartEnd, true));
    assert_eq!(returned(|| prepared(&String::from("ab"))), (StartEnd, true));
    assert_eq!([0, 1, 2].map(|n| returned(|| branches(n).unwrap())), [(StartEnd, true); 3]);
    assert_eq!(returned(bound), (StartEnd, true));
    assert_eq!(tree(|| (branches(3), prepared("abc"), bare(1))).lines().count(), 2);
}

#[test]
fn a_block_that_is_run_or_marked_by_itself_leaves_the_range_around_the_call() {
    #[nvtx_range]
    fn runs() -> u8 {
        block_on(async { 1 })
    }
    #[nvtx_range("call")]
    fn marked() -> impl Future<Output = ()> {
        #[nvtx_range("block")]
        async {}
    }
    assert_eq!(crate::only(runs).kind, PushPop);
    let seen = capture(|| block_on(marked()));
    assert_eq!(Vec::from_iter(seen.ranges().iter().map(|range| range.kind)), [PushPop, StartEnd]);
}

#[test]
fn a_returned_block_takes_records_metrics_polls_and_stacked_marks() {
    static WHOLE: Metric = Metric::new();
    #[nvtx_range("inner", payload = n, metric = WHOLE)]
    #[nvtx_range("outer {n}")]
    fn both(n: u8) -> impl Future<Output = ()> + Send {
        nvtx_record!(before = n);
        async move {
            pause().await;
            nvtx_record!(after = n);
        }
    }
    #[nvtx_range("poll", per_poll)]
    fn polled(n: u8) -> impl Future<Output = ()> {
        let n = n + 1;
        async move {
            pause().await;
            nvtx_record!(n);
        }
    }
    let seen = tree(|| {
        let future = both(1);
        assert_eq!(WHOLE.count(), 0);
        block_on(future);
    });
    assert_eq!((&*seen, WHOLE.count()), ("outer 1\ninner {before=1, after=1} = 1\n", 1));
    assert_eq!(tree(|| block_on(polled(1))), "poll\npoll {n=2}\n");
}

#[test]
fn a_scope_is_start_end_if_its_block_goes_on_to_await() {
    #[nvtx_range(skip)]
    async fn scopes() {
        {
            nvtx_scope!("before");
        }
        nvtx_scope!("across");
        nvtx_record!(n = 1);
        pause().await;
        nvtx_scope!("after");
    }
    fn is_send(future: impl Future + Send) -> impl Future {
        future
    }
    assert_eq!(kinds(is_send(scopes())), [PushPop, StartEnd, PushPop]);
    let in_block = async {
        nvtx_block!("block", {
            nvtx_scope!("across");
            pause().await;
        });
    };
    assert_eq!(kinds(in_block), [StartEnd; 2]);
}

#[test]
fn a_scope_in_a_function_with_no_attribute_is_start_end_if_its_block_goes_on_to_await() {
    macro_rules! select {
        () => {};
    }
    async fn scopes() {
        {
            nvtx_scope!("béfore"); /* é */
        }
        let closure = || {
            nvtx_scope!("in a closure");
        };
        #[rustfmt::skip]
        let _é = { nvtx_scope!("across"); pause().await; 0 };
        fn plain() -> impl Future<Output = ()> {
            nvtx_scope!("in a plain function");
            select!();
            async { pause().await }
        }
        closure();
        plain().await;
        nvtx_scope!("after");
        _ = async { pause().await };
    }
    fn is_send(future: impl Future + Send) -> impl Future {
        future
    }
    assert_eq!(kinds(is_send(scopes())), [PushPop, StartEnd, PushPop, PushPop, PushPop]);
}
