//! A marked function beside its plain twin. `--cfg par` changes the policy and the foreign type.
#![allow(unexpected_cfgs)]

use range_core::{Policy, Seq, nvtx_block, nvtx_range};
use std::hint::black_box;

#[cfg(par)]
use range_core::Par as Chosen;
#[cfg(not(par))]
#[derive(Policy)]
#[policy(extends = Seq)]
struct Chosen;

trait Executor: Policy {
    #[nvtx_range("SECRET method", skip_if = [Host, Seq])]
    fn marked_seed(&self) -> u32 {
        black_box(7)
    }

    fn plain_seed(&self) -> u32 {
        black_box(7)
    }
}

impl Executor for Chosen {}

#[derive(Policy)]
struct Host;

/// SECRET documentation.
#[nvtx_range(
    "SECRET fill {n}", skip_if = Seq, domain = "SECRET domain", category = "SECRET category",
    args(first = xs.first()), payload = xs.len(), when = evaluated()
)]
fn fill(policy: impl Executor, xs: &mut [u32], n: u32) {
    let seed = policy.marked_seed();
    nvtx_block!("SECRET block", {
        xs.iter_mut().for_each(|x| *x = *x * n + seed);
    });
}

fn plain_fill(policy: impl Executor, xs: &mut [u32], n: u32) {
    let seed = policy.plain_seed();
    xs.iter_mut().for_each(|x| *x = *x * n + seed);
}

/// Stands for another crate's backend type.
#[cfg(not(par))]
type Foreign<'a> = std::str::Chars<'a>;
#[cfg(par)]
type Foreign<'a> = std::str::Bytes<'a>;

#[nvtx_range(
    "SECRET scale {n}", skip_if(B = [u8, std::str::Chars<'_>], T = u32),
    domain = "SECRET domain", when = evaluated()
)]
fn scale<B, T: Copy + std::ops::MulAssign + std::fmt::Display>(xs: &mut [T], n: T) {
    #[nvtx_range("SECRET loop")]
    xs.iter_mut().for_each(|x| *x *= n);
}

fn plain_scale<T: Copy + std::ops::MulAssign>(xs: &mut [T], n: T) {
    xs.iter_mut().for_each(|x| *x *= n);
}

fn evaluated() -> bool {
    println!("evaluated");
    true
}

#[unsafe(no_mangle)]
#[inline(never)]
fn twin_marked(xs: &mut [u32], n: u32) {
    fill(Chosen, xs, n);
    scale::<Foreign<'_>, _>(xs, n);
}

#[unsafe(no_mangle)]
#[inline(never)]
fn twin_plain(xs: &mut [u32], n: u32) {
    plain_fill(Chosen, xs, n);
    plain_scale(xs, n);
}

fn main() {
    for twin in [twin_marked, twin_plain] {
        black_box(twin)(&mut [1, 2, 3], 2);
    }
}
