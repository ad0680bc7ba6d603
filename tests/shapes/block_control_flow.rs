// Jumps, labels, divergence, `cfg` and coercions pass through marked blocks.
#![deny(warnings)]

use range_core::{nvtx_block, nvtx_range};
use std::fmt::Display;

#[nvtx_range]
fn jumps(text: &str) -> Result<u32, std::num::ParseIntError> {
    let mut total = 0;
    #[nvtx_range]
    'words: for word in text.split(' ') {
        #[nvtx_range]
        if word == "skip" {
            continue;
        }
        nvtx_block!("word", {
            if word == "stop" {
                break 'words;
            }
            #[nvtx_range]
            total += word.parse::<u32>()?;
        });
    }
    let found = #[nvtx_range]
    'search: {
        if total > 5 {
            break 'search 100;
        }
        0
    };
    #[nvtx_range]
    return Ok(total + found);
}

#[nvtx_range]
fn diverges(n: u8) -> u8 {
    let kept = match n {
        #[nvtx_range]
        0 => return 9,
        1 => {
            #[nvtx_range]
            panic!("one")
        }
        _ => n,
    };
    #[nvtx_range]
    loop {
        if kept > 1 {
            break kept;
        }
    }
}

#[nvtx_range]
fn coerces(text: bool) -> Box<dyn Display> {
    #[nvtx_range]
    let slice: &[u8] = &[1, 2];
    let shown = show(
        #[nvtx_range]
        if text { &"a" } else { &1 },
    );
    #[nvtx_range]
    match text {
        true => Box::new(shown),
        false => Box::new(slice.len()),
    }
}

fn show(value: &dyn Display) -> String {
    value.to_string()
}

macro_rules! declare {
    ($name:ident) => {
        let $name = 3_u8;
    };
}

#[nvtx_range]
fn configured() -> u8 {
    #[cfg(any())]
    #[nvtx_range]
    let n = missing();
    #[nvtx_range]
    #[cfg(any())]
    missing();
    #[nvtx_range]
    declare!(first);
    #[nvtx_range]
    declare! { second }
    #[nvtx_range(skip)]
    let n = first.max(second);
    #[nvtx_range]
    #[expect(unused_variables)]
    let spare = 1;
    #[cfg_attr(all(), nvtx_range("on"), allow(unused_mut))]
    #[cfg_attr(any(), nvtx_range(payload = missing))]
    let mut late: u8;
    late = n;
    #[rustfmt::skip]
    let short = #[nvtx_range] { late };
    short
}

#[nvtx_range]
fn closures() -> (fn(u8) -> u8, impl Fn(&str) -> &str) {
    (
        #[nvtx_range]
        |n| n + 1,
        #[nvtx_range]
        |text| -> &str { text.trim() },
    )
}

fn main() {
    assert_eq!((jumps("1 skip 2 stop x"), jumps("6")), (Ok(3), Ok(106)));
    assert!(jumps("x").is_err());
    assert_eq!((diverges(0), diverges(2), configured()), (9, 2, 3));
    assert_eq!([true, false].map(|text| coerces(text).to_string()), ["a", "2"]);
    let (next, trim) = closures();
    assert_eq!((next(1), trim(" a ")), (2, "a"));
}
