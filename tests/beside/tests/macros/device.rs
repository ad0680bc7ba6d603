//! Macros that compile a function for a GPU.

#[range_core::nvtx_range]
mod kernels {
    use cubecl::prelude::*;

    #[cube]
    pub fn double(n: u32) -> u32 {
        n * 2
    }

    #[derive(CubeType)]
    pub struct Pair {
        pub first: u32,
    }

    #[cube]
    impl Pair {
        pub fn first(&self) -> u32 {
            self.first
        }
    }

    pub fn launch() -> u32 {
        double(Pair { first: 2 }.first())
    }
}

#[test]
fn a_marked_module_leaves_cubecl_alone() {
    assert_eq!(crate::ranges("kernels::launch", kernels::launch), 4);
}
