use range_core::nvtx_range;

struct Reader;

#[nvtx_range]
impl Reader {
    #[nvtx_range]
    const SIZE: usize = 1;

    #[nvtx_range(colour = "red")]
    fn open() {}
}

fn main() {}
