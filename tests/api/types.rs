//! `skip_if(B = NdArray)`.

use crate::{block_on, tree};
use range_core::{nvtx_block, nvtx_mark, nvtx_range, nvtx_scope, nvtx_start};

trait Backend {
    type Device;
}

struct NdArray<E = f32>(E);
struct Cuda;
struct Cpu;
struct Mock;

impl<E> Backend for NdArray<E> {
    type Device = Cpu;
}

impl Backend for Cuda {
    type Device = Cuda;
}

impl Backend for Mock {
    type Device = Mock;
}

fn counts<const N: usize>(calls: [fn(); N]) -> [usize; N] {
    calls.map(|call| tree(call).lines().count())
}

#[test]
fn a_type_needs_no_bound_and_is_compared_whole() {
    #[nvtx_range(skip_if(B = NdArray))]
    fn run<B: ?Sized>() {}
    type Alias = NdArray<f32>;
    assert_eq!(counts([run::<NdArray>, run::<Alias>]), [0; 2]);
    assert_eq!(counts([run::<NdArray<f64>>, run::<&NdArray>, run::<Cuda>, run::<str>]), [1; 4]);
}

#[test]
fn lifetimes_do_not_count_and_brackets_are_a_list() {
    #[nvtx_range(skip_if(T = [&str, [u8]], U = [u8; 4]))]
    fn run<T: ?Sized, U>(_: &T, _: U) {}
    let local = String::new();
    assert_eq!(tree(|| (run(&&*local, [0_u8; 4]), run(local.as_bytes(), [0_u8; 4]))), "");
    assert_ne!(tree(|| run(&&*local, [0_u8; 5])), "");
}

#[test]
fn every_condition_has_to_match_one_of_its_list() {
    #[nvtx_range(skip_if(B::Device = [Cpu, Mock], Vec<T>= Vec<f32>,))]
    fn run<B: Backend, T>() {}
    let calls = [run::<NdArray, f32>, run::<Mock, f32>, run::<Mock, f64>, run::<Cuda, f32>];
    assert_eq!(counts(calls), [0, 0, 1, 1]);
}

#[test]
fn it_works_in_every_form_and_blocks_inherit_it() {
    fn forms<B>() {
        #[nvtx_range(skip_if(B = Cpu), payload = 1)]
        async fn call<B>() {
            #[nvtx_range]
            nvtx_block!({});
        }
        #[nvtx_range(per_poll, skip_if(B = Cpu))]
        async fn polled<B>() {}
        nvtx_scope!(skip_if(B = Cpu));
        nvtx_mark!(skip_if(B = Cpu));
        nvtx_block!(skip_if(B = Cpu), { drop(nvtx_start!(skip_if(B = Cpu))) });
        block_on(call::<B>());
        block_on(polled::<B>());
    }
    assert_eq!(counts([forms::<Cpu>, forms::<Cuda>]), [0, 8]);
}

struct Tensor<B>(B);

impl<B> Tensor<B> {
    #[nvtx_range(skip_if(B = Cpu))]
    fn method() {}
}

#[nvtx_range(skip_if(B = Cpu))]
mod ops {
    use super::{Cpu, Tensor};

    pub fn generic<B>() {}

    pub fn lacks_it<T>() {}

    impl<B> Tensor<B> {
        pub fn inherits() {}
    }

    impl Tensor<Cpu> {
        pub fn concrete() {}
    }

    #[range_core::nvtx_range(skip_if(Self = Cpu))]
    pub mod by_self {
        use super::Cpu;

        pub trait Device {
            fn launch() {}
        }

        impl<T> Device for T {}

        pub fn free() {}
    }
}

#[test]
fn a_member_without_the_parameter_keeps_its_range() {
    use ops::by_self::{Device, free};
    let calls = [Tensor::<Cpu>::method, ops::generic::<Cpu>, Tensor::<Cpu>::inherits, Cpu::launch];
    assert_eq!(counts(calls), [0; 4]);
    let calls =
        [Tensor::<Cuda>::method, ops::generic::<Cuda>, Tensor::<Cuda>::inherits, Cuda::launch];
    assert_eq!(counts(calls), [1; 4]);
    assert_eq!(counts([ops::lacks_it::<Cpu>, Tensor::concrete, free]), [1; 3]);
}

#[test]
fn the_left_side_may_be_any_type_in_scope() {
    type Chosen = Cpu;
    struct Engine;
    #[nvtx_range(skip_if(Chosen = Cpu))]
    impl Engine {
        fn run() {}
    }
    assert_eq!(tree(Engine::run), "");
}

#[test]
fn a_policy_may_be_in_a_module_that_is_spelt_like_an_enum() {
    #[allow(non_snake_case)]
    mod Policies {
        pub use range_core::Seq;
    }
    #[nvtx_range(skip_if = Policies::Seq)]
    fn run(_: impl range_core::Policy) {}
    assert_eq!(counts([|| run(range_core::Seq), || run(range_core::Par)]), [0, 1]);
}
