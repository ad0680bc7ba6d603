use range_core::nvtx_range;

enum Device {
    Cpu,
    Cuda(u32),
}

#[nvtx_range(skip_if = Device::Cpu)]
fn launch(_: &Device) {}

fn main() {}
