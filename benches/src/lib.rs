//! Subjects that are compiled as a library's functions are.

#![cfg(feature = "libraries")]

use range_core::nvtx_range;
use std::hint::black_box;

#[nvtx_range]
#[inline(never)]
pub fn constant(n: u64) -> u64 {
    black_box(n).wrapping_mul(31) ^ 7
}

#[nvtx_range(payload = n)]
#[inline(never)]
pub fn payload(n: u64) -> u64 {
    black_box(n).wrapping_mul(31) ^ 7
}
