use crate::tree;
use range_core::{nvtx_block, nvtx_mark, nvtx_range, nvtx_scope, nvtx_start};
use range_trace::{Kind, capture};

fn here(name: &str) -> u8 {
    nvtx_mark!("{name}");
    1
}

#[test]
fn a_mark_covers_its_statement_or_expression() {
    #[nvtx_range(skip)]
    fn work() -> u8 {
        #[nvtx_range("let")]
        let mut total = here("a");
        #[nvtx_range("loop")]
        for n in 0..2 {
            #[nvtx_range("step {n}")]
            total += here("b");
        }
        let closure = #[nvtx_range("call", payload = n)]
        |n: u8| n;
        here("c");
        total = total.max(
            #[nvtx_range("operand")]
            here("d"),
        ) + here("e");
        #[nvtx_range("tail")]
        closure(total)
    }
    let expected =
        "let\n  a\nloop\n  step 0\n    b\n  step 1\n    b\nc\noperand\n  d\ne\ntail\n  call = 4\n";
    assert_eq!(tree(work), expected);
}

#[test]
fn blocks_inherit_domain_and_category_from_the_nearest() {
    #[nvtx_range("f", domain = "d", category = "c", color = 1, payload = 2)]
    fn work() {
        #[nvtx_range("own", category = "own")]
        {
            nvtx_block!("inner", {});
        }
        #[nvtx_range("next")]
        {}
        nvtx_mark!("mark");
    }
    let seen = capture(work);
    let looks = Vec::from_iter(seen.ranges().iter().map(|range| (range.domain, range.category)));
    let [c, own] = [(Some("d"), Some("c")), (Some("d"), Some("own"))];
    assert_eq!(looks, [c, own, own, c, (None, None)]);
    assert!(seen.ranges()[1..].iter().all(|range| range.color != 1 && range.payload.is_none()));
}

#[test]
fn nested_marks_go_by_any_path_and_through_cfg_attr() {
    use range_core::nvtx_range as outer;
    mod other {
        pub use range_core::nvtx_range;
    }
    #[outer(skip)]
    fn work() {
        #[other::nvtx_range("path")]
        here("a");
        #[cfg_attr(test, cfg_attr(test, range_core::nvtx_range("on")))]
        #[cfg_attr(not(test), nvtx_range("off"))]
        here("b");
    }
    assert_eq!(tree(work), "path\n  a\non\n  b\n");
}

#[test]
fn the_macros_work_in_unmarked_code() {
    let seen = tree(|| {
        let started = nvtx_start!("start");
        let value = nvtx_block!("block", {
            nvtx_scope!("scope");
            drop(started);
            #[nvtx_range("nested")]
            here("a")
        });
        nvtx_mark!("mark", payload = value);
    });
    assert_eq!(seen, "start\nblock\n  scope\n    nested\n      a\nmark = 1\n");
}

#[test]
fn a_macro_call_in_sync_code_stays_push_pop() {
    macro_rules! launch {
        () => {
            ()
        };
    }
    let range = crate::only(|| nvtx_block!({ launch!() }));
    assert_eq!(range.kind, Kind::PushPop);
}
