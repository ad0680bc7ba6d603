use crate::{block_on, tree};
use range_core::{Par, Seq, nvtx_range, nvtx_scope};

struct Model<T>(T);
struct Pair<'a, A, B, const N: usize>(std::marker::PhantomData<(&'a A, B)>);

#[nvtx_range]
trait Layer {
    fn forward(&self) {}
}

#[nvtx_range]
impl<T> Model<T> {
    fn any<U>() {}

    #[nvtx_range(generics)]
    async fn instance<U>(_: impl Sized) {}
}

#[nvtx_range]
impl Model<f32> {
    fn concrete() {}
}

#[nvtx_range]
impl<A, B, const N: usize> Pair<'_, A, B, N> {
    fn open() {}
}

#[nvtx_range]
impl<A, const N: usize> Pair<'_, A, u8, N> {
    fn half() {}
}

impl Layer for u8 {}

#[nvtx_range]
mod r#type {
    use super::{Layer, Model};

    impl<T> Layer for Model<T> {
        fn forward(&self) {}
    }

    impl From<u8> for Model<u8> {
        fn from(n: u8) -> Self {
            Self(n)
        }
    }

    impl<T> Model<T> {
        pub fn r#fn() {}
    }

    impl Layer for fn(&u8) -> Vec<u8> {
        fn forward(&self) {}
    }
}

#[test]
fn the_default_name_is_the_path() {
    let pointer: fn(&u8) -> Vec<u8> = |_| Vec::new();
    let cases: [(&dyn Fn(), &str); 9] = [
        (&Model::<u8>::any::<u8>, "names::Model::any"),
        (&Model::concrete, "names::Model<f32>::concrete"),
        (&Pair::<u8, u8, 1>::open, "names::Pair::open"),
        (&Pair::<u8, u8, 1>::half, "names::Pair<_, u8, _>::half"),
        (&|| 1.forward(), "names::Layer::forward"),
        (&|| Model(1).forward(), "<names::Model as names::Layer>::forward"),
        (&|| _ = Model::<u8>::from(1), "<names::Model<u8> as core::convert::From<u8>>::from"),
        (&Model::<u8>::r#fn, "names::Model::fn"),
        (&|| pointer.forward(), "<fn(&u8) -> alloc::vec::Vec<u8> as names::Layer>::forward"),
    ];
    for (call, name) in cases {
        assert_eq!(tree(call).trim_end(), name);
    }
}

#[test]
fn closures_and_futures_leave_no_trace_in_it() {
    #[nvtx_range]
    async fn outer() {
        (0..1).for_each(|_| {
            nvtx_scope!();
        });
    }
    let name = "names::closures_and_futures_leave_no_trace_in_it::outer\n";
    assert_eq!(tree(|| block_on(outer())), name.repeat(2));
}

#[nvtx_range(generics)]
fn sort<P, T, const N: usize>() {}

#[test]
fn generics_shows_each_instantiation() {
    let seen = tree(|| {
        sort::<Par, f32, 1>();
        sort::<Seq, Vec<(String, &str)>, 2>();
        sort::<Par, f32, 1>();
        block_on(Model::<u8>::instance::<Par>(|| ()));
    });
    let expected = [
        "names::sort<Par, f32, 1>",
        "names::sort<Seq, Vec<(String, &str)>, 2>",
        "names::sort<Par, f32, 1>",
        "names::Model<u8>::instance<Par, closure>",
    ];
    assert_eq!(Vec::from_iter(seen.lines()), expected);
}
