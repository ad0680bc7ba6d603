use range_core::nvtx_range;

struct Buffer<P>(P);

impl<P: range_core::Policy> Buffer<P> {
    #[nvtx_range(skip_if = range_core::Seq)]
    fn push(&self) {}
}

fn main() {}
