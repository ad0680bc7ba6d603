use range_core::nvtx_range;

#[nvtx_range]
#[unsafe(naked)]
extern "C" fn entry() {
    std::arch::naked_asm!("")
}

fn main() {}
