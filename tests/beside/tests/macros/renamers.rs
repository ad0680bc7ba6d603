//! Macros that rename a function, or move its body into another.

use crate::ranges;
use pin_project::{pin_project, pinned_drop};
use range_core::nvtx_range;
use std::cell::Cell;
use std::pin::Pin;

#[nvtx_range]
#[bon::builder]
fn resize(width: u8) -> u8 {
    #[nvtx_range]
    let doubled = width * 2;
    doubled + 1
}

#[nvtx_range(generics)]
#[bon::builder]
fn cast<T: From<u8>>(value: u8) -> T {
    value.into()
}

struct Image(u8);

#[nvtx_range]
#[bon::bon]
impl Image {
    #[builder]
    fn new(#[builder(default = 3)] width: u8) -> Self {
        Self(width)
    }

    #[builder]
    #[nvtx_range(per_poll)]
    async fn load(&self, #[builder(default)] mut extra: u8) -> u8 {
        crate::pause().await;
        extra += self.0;
        extra
    }
}

mod crop {
    #[range_core::nvtx_range]
    #[bon::builder]
    pub fn crop(width: u8) -> u8 {
        width
    }
}

#[test]
fn bon_gives_the_written_names() {
    assert_eq!(ranges("resize resize", || resize().width(1).call()), 3);
    assert_eq!(ranges("cast<u32>", || cast::<u32>().value(1).call()), 1);
    assert_eq!(ranges("crop::crop", || crop::crop().width(1).call()), 1);
    let image = ranges("Image::new", || Image::builder().build());
    assert_eq!(ranges("Image::load Image::load", || crate::block_on(image.load().call())), 3);
}

#[salsa::input]
struct Source {
    length: usize,
}

#[nvtx_range]
#[salsa::tracked]
fn doubled(db: &dyn salsa::Database, source: Source) -> usize {
    source.length(db) * 2
}

#[nvtx_range]
#[salsa::tracked]
impl Source {
    #[salsa::tracked]
    fn tripled(self, db: &dyn salsa::Database) -> usize {
        self.length(db) * 3
    }
}

#[test]
fn salsa_gives_the_written_names() {
    let db = salsa::DatabaseImpl::new();
    let source = Source::new(&db, 2);
    ranges("doubled", || _ = doubled(&db, source));
    ranges("Source::tripled", || _ = source.tripled(&db));
}

#[pin_project(PinnedDrop)]
struct Transfer<'a> {
    flushed: &'a Cell<u8>,
}

#[nvtx_range]
#[pinned_drop]
impl PinnedDrop for Transfer<'_> {
    #[nvtx_range(payload = self.flushed.get())]
    fn drop(self: Pin<&mut Self>) {
        #[nvtx_range("flush")]
        self.flushed.set(1);
    }
}

#[test]
fn pinned_drop_gives_the_written_name() {
    let flushed = Cell::new(0);
    let name = "<Transfer as pin_project::__private::PinnedDrop>::drop";
    ranges(&format!("{name} flush"), || drop(Transfer { flushed: &flushed }));
    assert_eq!(flushed.get(), 1);
}

#[nvtx_range]
#[multiversion::multiversion(targets("x86_64+avx2", "aarch64+neon"))]
fn sum(xs: &[u8]) -> u8 {
    xs.iter().sum()
}

#[test]
fn multiversion_gives_one_range_with_the_written_name() {
    assert_eq!(ranges("sum", || sum(&[1, 2])), 3);
}
