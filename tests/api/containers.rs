use crate::tree;
use range_core::nvtx_range;
use range_trace::capture;

#[nvtx_range(domain = "outer", category = "outer", payload = 1)]
mod engine {
    use range_core::nvtx_range;

    pub struct Motor;

    pub fn start() {}

    #[nvtx_range(category = "impl")]
    impl Motor {
        pub fn inherits() {}

        #[nvtx_range("own", payload = 2)]
        pub fn named() {}

        #[cfg_attr(test, nvtx_range("conditional"))]
        pub fn conditional() {}

        #[nvtx_range(skip)]
        pub fn skipped() {
            #[nvtx_range("block")]
            {}
        }

        pub const fn constant() {}
    }

    #[nvtx_range(skip)]
    pub mod quiet {
        pub fn silent() {}

        #[range_core::nvtx_range("loud")]
        pub fn loud() {}
    }
}

use engine::{Motor, quiet};

#[test]
fn each_function_gets_one_range() {
    let seen = tree(|| {
        for call in
            [engine::start, Motor::named, Motor::conditional, Motor::skipped, Motor::constant]
        {
            call();
        }
        (quiet::silent(), quiet::loud())
    });
    assert_eq!(seen, "containers::engine::start = 1\nown = 2\nconditional = 1\nblock\nloud = 1\n");
}

#[test]
fn the_nearer_option_wins() {
    let seen = capture(|| (engine::start(), Motor::inherits(), Motor::skipped()));
    let looks =
        Vec::from_iter(seen.ranges().iter().map(|r| (r.domain.unwrap(), r.category.unwrap())));
    assert_eq!(looks, [("outer", "outer"), ("outer", "impl"), ("outer", "impl")]);
}
