//! Whatever a name's spelling suggests, it compiles and shows its value.
#![allow(non_snake_case)]

use crate::tree;
use range_core::{nvtx_mark, nvtx_range};
use std::sync::LazyLock;

const STEP: &str = "step";
static FIXED: &str = "fixed";
static LATE: LazyLock<String> = LazyLock::new(|| "late".into());

mod names {
    pub const LOAD: &str = "load";
}

trait Named {
    const NAME: &str;
}

struct Layer<const LANES: usize>;

impl Named for u8 {
    const NAME: &str = "u8";
}

impl<const LANES: usize> Named for Layer<LANES> {
    const NAME: &str = "layer";
}

impl<const LANES: usize> Layer<LANES> {
    #[nvtx_range(name = LANES)]
    fn lanes() {}

    #[nvtx_range(name = Self::NAME, args(n = 1))]
    fn own() {}

    #[nvtx_range(name = const { if LANES > 4 { "wide" } else { "narrow" } })]
    fn width() {}
}

#[test]
fn items_of_any_type() {
    let seen = tree(|| {
        nvtx_mark!(name = STEP, payload = 1);
        nvtx_mark!(name = FIXED);
        nvtx_mark!(name = names::LOAD, when = true);
        nvtx_mark!(name = LATE.as_str());
        nvtx_mark!(name = u8::MAX);
        nvtx_mark!(name = const { STEP.len() });
        nvtx_mark!(name = std::concat!("a", 1, "{b}"));
    });
    assert_eq!(seen, "step = 1\nfixed\nload\nlate\n255\n4\na1{b}\n");
}

#[test]
fn generic_parameters() {
    #[nvtx_range(name = T::NAME)]
    fn path<T: Named>() {
        nvtx_mark!(name = const { T::NAME });
    }
    #[nvtx_range(name = const { if WIDTH > 4 { "wide" } else { "narrow" } })]
    fn width<const WIDTH: u8>() {}
    let calls =
        [path::<u8>, path::<Layer<1>>, width::<8>, width::<2>, Layer::<4>::lanes, Layer::<4>::own];
    let seen = tree(|| calls.map(|call| call()));
    assert_eq!(seen, "u8\n  u8\nlayer\n  layer\nwide\nnarrow\n4\nlayer (n=1)\n");
}

#[test]
fn generic_parameters_that_the_macro_does_not_see() {
    fn unmarked<KV: Named, const FAST: bool>() {
        nvtx_mark!(name = const { KV::NAME });
        nvtx_mark!(name = const { FAST });
        nvtx_mark!(name = const { ["slow", "fast"][FAST as usize] });
    }
    let calls = [Layer::<8>::width, Layer::<2>::width, unmarked::<u8, true>];
    assert_eq!(tree(|| calls.map(|call| call())), "wide\nnarrow\nu8\ntrue\nfast\n");
}

#[test]
fn variables_in_capitals_and_constants_that_shadow() {
    #[nvtx_range(name = N)]
    fn variable(N: &str) {}
    let seen = tree(|| {
        const STEP: &str = "inner";
        const FIXED: u8 = 2;
        nvtx_mark!(name = STEP);
        nvtx_mark!(name = FIXED);
        ["a", "b\0", "a"].map(|name| variable(&String::from(name)))
    });
    assert_eq!(seen, "inner\n2\na\nb\u{FFFD}\na\n");
}
