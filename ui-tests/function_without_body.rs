use range_core::nvtx_range;

trait Layer {
    #[nvtx_range]
    fn forward(&self);
}

fn main() {}
