use range_core::nvtx_range;

pub struct Cpu;

#[nvtx_range(skip_if(device = Cpu))]
fn launch<D>(device: D) -> D {
    device
}

fn main() {}
