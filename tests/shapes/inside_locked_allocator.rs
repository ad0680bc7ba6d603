// A site can run for the first time while the allocator holds its own lock.
#![deny(warnings)]

use range_core::{Metric, nvtx_range};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

struct Locked(Mutex<usize>);

static TIME: Metric = Metric::new();

#[global_allocator]
static ALLOCATOR: Locked = Locked(Mutex::new(0));

#[nvtx_range("grow by {size}", domain = "memory", category = "heap", metric = TIME)]
fn grow(total: &mut usize, size: usize) {
    *total += size;
}

unsafe impl GlobalAlloc for Locked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        grow(&mut self.0.lock().unwrap(), layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

fn main() {
    range_core::set_filter("inside_locked_allocator").unwrap();
    drop(std::hint::black_box(vec![0_u8; 1000]));
    assert!(*ALLOCATOR.0.lock().unwrap() >= 1000 && TIME.count() > 0);
}
