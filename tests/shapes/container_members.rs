// Members are told apart without a parse, whatever braces, angles and fragments they have.
#![deny(warnings)]

use range_core::nvtx_range;

struct Count<const N: usize>;

struct Pair {
    a: u8,
}

macro_rules! ty {
    () => {
        u8
    };
}

macro_rules! members {
    ($sum:expr, $object:ty, $reference:expr, $vis:vis, $body:block, $($item:item)*) => {
        #[nvtx_range]
        impl Pair {
            const TEN_TIMES: u8 = $sum * 10;
            const SUM: u8 = $sum;
            const LEN: usize = $reference.len();
            const ONE: u8 = Pair { a: 1 }.a;
            const LESS: bool = 1 < Self::SUM;

            $vis fn object(value: &$object) -> &$object {
                value
            }

            $vis fn block() -> u8 $body

            $($item)*
        }
    };
}

members! {
    1 + 2, dyn Send + Sync, &[1, 2], pub(crate), { 4 },
    fn first() -> u8 { 5 }
    #[nvtx_range("second")]
    fn second() -> u8 { 6 }
}

#[nvtx_range]
mod shapes {
    use super::{Count, Pair};

    pub struct Tuple<F: Fn() -> u8>(pub F);

    macro_rules! function {
        ($name:ident) => {
            pub fn $name() {}
        };
    }

    function! { generated }

    pub static PAIR: Pair = Pair { a: 2 };

    pub fn braces<const N: usize>(_: Count<{ 1 + 1 }>) -> Count<{ 2 + 1 }>
    where
        Count<{ 3 + 1 }>: Sized,
    {
        Count
    }

    pub fn from_macro<F: Fn() -> u8>(Tuple(call): Tuple<F>) -> ty! {} {
        call()
    }

    unsafe extern "C" {
        pub safe fn abs(n: i32) -> i32;
    }
}

fn main() {
    assert_eq!((Pair::TEN_TIMES, Pair::LEN, Pair::ONE, Pair::LESS), (30, 2, 1, true));
    let _ = Pair::object(&1);
    assert_eq!([Pair::block(), Pair::first(), Pair::second(), shapes::PAIR.a], [4, 5, 6, 2]);
    let Count::<3> = shapes::braces::<0>(Count);
    shapes::generated();
    assert_eq!((shapes::from_macro(shapes::Tuple(|| 7)), shapes::abs(-1)), (7, 1));
}
