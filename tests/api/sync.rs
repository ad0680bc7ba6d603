use crate::{block_on, fail, fails, pause, tree};
use range_core::backend::{Backend, Metadata, Token, Values, install};
use range_core::{nvtx_block, nvtx_mark, nvtx_range, set_sync};
use std::cell::{Cell, RefCell};

thread_local! {
    static STEPS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
    /// The hook panics once it has been called this often.
    static CALLS_LEFT: Cell<u8> = const { Cell::new(u8::MAX) };
}

fn step(name: &'static str) {
    STEPS.with_borrow_mut(|steps| steps.push(name));
}

struct Steps;

impl Backend for Steps {
    type Site = ();

    fn register(&self, _: &'static Metadata) -> Option<()> {
        Some(())
    }

    fn is_listening(&self) -> bool {
        IS_WATCHED.get()
    }

    fn begin(&self, (): &(), _: &Values<'_>) -> Token {
        step("begin");
        Token::default()
    }

    fn end(&self, (): &(), _: Token) {
        step("end");
    }
}

fn steps(work: impl FnOnce()) -> String {
    set_sync(|| {
        nvtx_mark!("in the hook");
        step("sync");
        CALLS_LEFT.set(CALLS_LEFT.get().checked_sub(1).unwrap_or_else(|| fail()));
    });
    let _installed = install(&Steps);
    IS_WATCHED.set(true);
    assert!(!tree(work).contains("in the hook"));
    IS_WATCHED.set(false);
    STEPS.take().join(" ")
}

#[nvtx_range(sync)]
mod kernels {
    pub fn launch(work: fn()) {
        super::step("launch");
        work();
    }
}

#[test]
fn the_hook_runs_before_both_ends_and_only_for_a_listener() {
    assert_eq!(steps(|| kernels::launch(|| ())), "sync begin launch sync end");
    assert_eq!(steps(|| nvtx_block!("plain", {})), "begin end");
    kernels::launch(|| ());
    assert_eq!(STEPS.take(), ["launch"]);

    #[nvtx_range(sync, per_poll)]
    async fn polls() {
        pause().await;
    }
    assert_eq!(steps(|| block_on(polls())), "sync begin sync end sync begin sync end");
}

#[test]
fn a_hook_that_panics_leaves_ranges_balanced() {
    for (calls, work, expected) in [
        (0, (|| ()) as fn(), "sync"),
        (1, || (), "sync begin launch sync end"),
        (1, || fail(), "sync begin launch sync end"),
    ] {
        CALLS_LEFT.set(calls);
        assert_eq!(steps(|| fails(|| kernels::launch(work))), expected);
    }
}
