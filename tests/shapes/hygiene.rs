// The expansion's names don't meet the user's, and odd names and parameters are fine.
#![deny(warnings)]
#![allow(uncommon_codepoints)]

use range_core::{Policy, Seq, nvtx_range, nvtx_scope};

trait Everything {
    fn open(&self) {}
    fn find(&self) {}
}

impl<T> Everything for T {}

#[nvtx_range(payload = __nvtx_emit, when = __nvtx_when)]
fn r#match(__nvtx_guard: u8, __nvtx_emit: u8, __nvtx_when: bool) -> u8 {
    nvtx_scope!();
    __nvtx_guard
}

#[nvtx_range(args(r#type))]
fn größe(r#type: u8) -> u8 {
    fn helper(n: u8) -> u8 {
        n
    }
    helper(r#type)
}

#[nvtx_range(skip_if = Seq)]
fn attributes<#[cfg(any())] Q: Missing, P: Policy>(
    _: P,
    #[cfg(any())] gone: Missing,
    #[cfg(any())] also_gone: impl Missing,
    #[expect(unused_variables)] spare: u8,
) -> u8 {
    1
}

#[nvtx_range]
async fn attributes_later(#[cfg(any())] gone: Missing, #[allow(unused_variables)] spare: u8) -> u8 {
    2
}

#[nvtx_range]
async fn never(code: u8) -> ! {
    std::panic::resume_unwind(Box::new(code))
}

#[nvtx_range(payload = größe(n))]
fn late_item(n: u8) -> u8 {
    let sum = n + größe();
    fn größe() -> u8 {
        1
    }
    sum
}

#[nvtx_range]
fn empty() {}

#[nvtx_range]
fn line() -> u32 {
    line!()
}
const NEXT_LINE: u32 = line!();

fn main() {
    assert_eq!(late_item(1), 2);
    (().open(), ().find(), empty()).0;
    assert_eq!((r#match(1, 2, true), größe(3), attributes(Seq, 0)), (1, 3, 1));
    assert_eq!((block_on(attributes_later(0)), line() + 2), (2, NEXT_LINE));
    assert!(std::panic::catch_unwind(|| block_on(never(1))).is_err());
}

fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        if let std::task::Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}
