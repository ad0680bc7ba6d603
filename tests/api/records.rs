use crate::{block_on, fail, fails, pause, tree};
use range_core::{Metric, Seq, nvtx_block, nvtx_range, nvtx_record, nvtx_scope, nvtx_start};
use std::pin::Pin;

static TIME: Metric = Metric::new();

#[test]
fn values_go_to_the_nearest_range_and_the_last_wins() {
    #[nvtx_range("function", fields(status = "new"), metric = [TIME, TIME])]
    fn work() -> u8 {
        #[nvtx_range("block")]
        {
            nvtx_record!(a = 1);
        }
        #[nvtx_range("let")]
        let n = Some(2).inspect(|n| nvtx_record!(n));
        nvtx_block!("macro", { nvtx_record!(b = ?n) });
        {
            nvtx_scope!("scope", metric = TIME);
            #[cfg(any())]
            nvtx_scope!("left out");
            nvtx_record!(c = 3);
        }
        let sum = 1 + #[nvtx_range("operand")]
        Some(1).inspect(|_| nvtx_record!(d = 4)).map_or(0, |n| n * n);
        #[nvtx_range(skip, metric = TIME)]
        assert!(matches!(
            (nvtx_record!(status = "ok"), nvtx_block!("inside", { nvtx_record!(e = 5) })),
            ((), ())
        ));
        #[cfg_attr(any(), nvtx_range("off"))]
        nvtx_record!(sum);
        #[cfg_attr(all(), nvtx_range("on"))]
        nvtx_record!(f = 6);
        sum
    }

    let expected = "function {status=\"ok\", sum=2}\n  block {a=1}\n  let {n=2}\n  \
                    macro {b=\"Some(2)\"}\n  scope {c=3}\n  operand {d=4}\n  inside {e=5}\n  on {f=6}\n";
    assert_eq!(tree(work), expected);
    assert_eq!(tree(|| nvtx_block!("alone", { nvtx_record!(a = 1) })), "alone {a=1}\n");
}

#[test]
fn a_closure_records_on_the_range_that_it_is_written_in() {
    #[nvtx_range("inner")]
    fn call(work: impl FnOnce()) {
        work();
    }

    #[nvtx_range("outer")]
    fn outer(n: u8) {
        call(move || nvtx_record!(n));
        call(|| ());
    }

    assert_eq!(tree(|| outer(1)), "outer {n=1}\n  inner\n  inner\n");
}

#[test]
fn a_body_from_a_macro_finds_its_range() {
    macro_rules! marked {
        ($body:block) => {
            #[nvtx_range("generated")]
            fn generated() $body
        };
    }
    marked!({ nvtx_record!(n = 1) });
    assert_eq!(tree(generated), "generated {n=1}\n");
}

#[test]
fn futures_record_and_stay_send() {
    #[nvtx_range("whole")]
    async fn whole() {
        #[nvtx_range("let")]
        let _n = Some(1).inspect(|n| nvtx_record!(n));
        pause().await;
        nvtx_record!(done = true);
    }

    #[nvtx_range("inner", per_poll, skip_if = Seq)]
    async fn skipped(_: Seq) {
        nvtx_record!(lost = true);
    }

    #[nvtx_range("poll", per_poll)]
    async fn polls() {
        skipped(Seq).await;
        nvtx_record!(step = 1);
        pause().await;
        nvtx_record!(step = 2);
    }

    #[nvtx_range("boxed")]
    fn boxed() -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async { nvtx_record!(n = 1) })
    }

    #[async_trait::async_trait]
    trait Service {
        async fn call(&self);
    }

    #[async_trait::async_trait]
    impl Service for u8 {
        #[nvtx_range("call")]
        async fn call(&self) {
            nvtx_record!(this = self);
        }
    }

    fn run(future: impl Future + Send) -> String {
        tree(|| block_on(future))
    }
    assert_eq!(run(whole()), "whole {done=true}\nlet {n=1}\n");
    assert_eq!(run(polls()), "poll {step=1}\npoll {step=2}\n");
    assert_eq!(tree(|| block_on(boxed())), "boxed {n=1}\n");
    assert_eq!(run(7.call()), "call {this=7}\n");
}

#[test]
fn a_guard_takes_values_wherever_it_is_kept() {
    struct Request(range_core::StartGuard);
    let seen = tree(|| {
        let request = Request(nvtx_start!("request"));
        nvtx_record!(request.0; status = 200);
        let guard = &request.0;
        nvtx_record!(guard; crate = range_core, rows = [1]);
    });
    assert_eq!(seen, "request {status=200, rows=[1]}\n");
}

#[test]
fn values_are_evaluated_only_for_a_range_that_opened() {
    fn doomed() -> u8 {
        fail()
    }

    #[nvtx_range("work", when = is_wanted)]
    fn work(is_wanted: bool) {
        nvtx_record!(n = doomed());
    }

    work(true);
    assert_eq!(tree(|| work(false)), "");
    assert_eq!(tree(|| fails(|| work(true))), "work\n");
}
