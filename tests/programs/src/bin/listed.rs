//! Prints its catalog, or checks it against the file in its argument. Nothing marked ever runs.
#![allow(dead_code, unexpected_cfgs)]

use range_core::{nvtx_ids, nvtx_range};

#[cfg(with_dependency)]
use dependency as _;

nvtx_ids! {
    /// Reads <one> row | group
    /// from storage.
    ///
    /// Not this.
    static READ = "read|<b>\n*x*", domain = "io", category = "disk";

    /// Removed.
    #[cfg(any())]
    static GONE = "gone";

    /// The same name, in the same domain.
    #[cfg(duplicate)]
    static AGAIN = "read|<b>\n*x*", domain = "io";
}

struct Model<T>(T);

#[nvtx_range(domain = "model")]
impl<T> Model<T> {
    /**
     * Runs the
     * layers.
     *
     * Not this.
     */
    fn forward_all<U>(n: u8, _: U) {
        #[nvtx_range("layer {n}")]
        {}
    }

    #[cfg(any())]
    fn gone() {}

    #[nvtx_range(id = READ)]
    fn read() {}
}

fn main() {
    let catalog = range_core::catalog();
    match std::env::args().nth(1) {
        Some(path) => catalog.in_crate("listed").check(path),
        None => print!("{}", catalog.to_markdown()),
    }
}
