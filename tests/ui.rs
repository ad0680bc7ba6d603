//! Each file in `ui-tests` is one mistake, beside the error that `cargo check` gives for it.

#[test]
#[cfg_attr(
    feature = "trace",
    ignore = "needs every feature off: add --no-default-features -p range-examples"
)]
fn mistakes_get_clear_errors() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}
