//! A range for each way to take a name from a constant, and two from numbers, which are not names.

use range_core::{nvtx_block, nvtx_ids, nvtx_range};

const STEP: &str = "step";
const NAMES: [&str; 3] = ["first", "second", "id"];
const LOAD: &str = "load";
const SEVEN: u8 = 7;

nvtx_ids! {
    /// Named by a constant.
    static ID = const { NAMES[2] };
}

trait Layer {
    const NAME: &str;
}

impl Layer for () {
    const NAME: &str = "conv";
}

macro_rules! kernel {
    ($name:ident) => {
        #[nvtx_range(name = concat!("kernel ", stringify!($name)))]
        fn $name() {}
    };
}

kernel!(add);

#[nvtx_range(name = STEP)]
fn step() {}

#[nvtx_range(name = L::NAME)]
fn forward<L: Layer>() {}

#[nvtx_range(name = SIZE)]
fn sized<const SIZE: u8>() {}

fn main() {
    const LOCAL: &str = "local";
    step();
    add();
    nvtx_block!(name = const { NAMES[1] }, {});
    nvtx_block!(name = const { LOAD }, {});
    nvtx_block!(name = const { if self::SEVEN > 4 { "many" } else { "few" } }, {});
    nvtx_block!(name = const { if SEVEN == 9 { "big" } else { "small" } }, {});
    forward::<()>();
    nvtx_block!(name = LOCAL, {});
    nvtx_block!(id = ID, {});
    nvtx_block!(name = SEVEN, {});
    sized::<3>();
    #[cfg(feature = "catalog")]
    match std::env::args().nth(1) {
        Some(path) => range_core::catalog().check(path),
        None => print!("{}", range_core::catalog().to_markdown()),
    }
}
