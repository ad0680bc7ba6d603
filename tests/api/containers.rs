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

#[test]
fn members_may_be_marked_by_another_name_for_the_attribute() {
    use range_core::nvtx_range as range;
    struct Pump;
    #[range(payload = 1)]
    impl Pump {
        #[range("own")]
        fn run() {}

        #[range(skip)]
        fn quiet() {}
    }
    assert_eq!(tree(|| (Pump::run(), Pump::quiet())), "own = 1\n");
}

#[nvtx_range(domain = "outer")]
mod conditional {
    #[cfg_attr(test, range_core::nvtx_range(category = "on"))]
    pub mod on {
        #[cfg_attr(test, cfg_attr(not(test), range_core::nvtx_range(skip)), inline)]
        pub fn run() {}
    }

    #[cfg_attr(not(test), unsafe(naked))]
    pub extern "C" fn clothed() {}

    #[cfg(not(test))]
    #[range_core::nvtx_range(no_such_option)]
    const fn never_compiled() {}
}

#[test]
fn a_condition_decides_whether_a_mark_or_a_mistake_counts() {
    let seen = capture(|| (conditional::on::run(), conditional::clothed()));
    let looks = Vec::from_iter(seen.ranges().iter().map(|r| (r.domain, r.category)));
    assert_eq!(looks, [(Some("outer"), Some("on")), (Some("outer"), None)]);
}

#[test]
fn each_further_mark_adds_a_range() {
    #[nvtx_range("a")]
    #[nvtx_range("b")]
    #[cfg_attr(test, nvtx_range("c"))]
    fn stacked() {}
    struct Pump;
    #[nvtx_range(skip)]
    #[nvtx_range(domain = "x")]
    #[nvtx_range(category = "y")]
    impl Pump {
        #[nvtx_range("d")]
        #[nvtx_range("e")]
        fn run() {}
    }
    assert_eq!(
        range_trace::capture(|| (stacked(), Pump::run())).names(),
        ["c", "b", "a", "e", "d"]
    );
}
