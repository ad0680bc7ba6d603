// Macro fragments keep their grouping in marked blocks, options, signatures and containers.
#![deny(warnings)]

use range_core::{nvtx_block, nvtx_range};

struct Holder {
    call: fn() -> i32,
}

macro_rules! define {
    ($sum:expr, $negative:expr, $field:expr, $choice:expr, $ty:ty, $pat:pat, $block:block,
     $unit:block, $statement:stmt, $item:item) => {
        #[nvtx_range]
        fn blocks(holder: &$ty, _: [u8; $sum * 10]) -> Vec<i32> {
            #[nvtx_range(payload = $sum * 10, when = $sum * 10 == 30)]
            let product = $sum * 10;
            let in_macro = nvtx_block!({ $sum * 10 });
            assert_eq!($sum * 10, 30);
            let alternative = match 2 {
                n @ $pat => n * 15,
                _ => 0,
            };
            let statement = $choice * 10;
            $unit
            $statement;
            $item
            let shown = holder.to_string().len() as i32 * 30;
            let whole = nvtx_block!("whole", $block);
            vec![product, in_macro, $negative.abs(), $field(), alternative, statement, shown, whole]
        }

        #[nvtx_range]
        impl Holder {
            const PRODUCT: i32 = $sum * 10;

            fn product() -> i32 {
                $sum * 10
            }

            fn whole() -> i32 $block
        }
    };
}

const HOLDER: Holder = Holder { call: || 30 };

define!(1 + 2, -30_i32, HOLDER.call, if true { 3 } else { 0 }, dyn ToString + Send, 1 | 2, { 30 },
    {}, let _spare = 1 + 2, struct _Spare;);

macro_rules! negated {
    ($either:pat, $range:pat, $ty:ty) => {
        #[nvtx_range]
        impl Holder {
            fn negated(done: bool, n: &u8) -> bool {
                if !done {
                    match (*n, n) {
                        (m @ $either, &$range) => m as $ty < 3,
                        _ => false,
                    }
                } else {
                    false
                }
            }
        }
    };
}

negated!(1 | 2, 1..=2, usize);

fn main() {
    assert!(Holder::negated(false, &2));
    assert_eq!(blocks(&1, [0; 30]), [30; 8]);
    assert_eq!([Holder::PRODUCT, Holder::product(), Holder::whole()], [30; 3]);
}
