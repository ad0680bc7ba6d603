//! Code that the macros can't parse, or that is built in an unusual way, keeps its ranges.

use crate::support::{Build, Run, command, scratch};
use std::fs;
use std::process::Command;

/// rustc on `text`, with unstable features allowed.
fn rustc(build: &Build, edition: &str, text: &str) -> Command {
    let source = scratch("app.rs");
    fs::write(&source, text).unwrap();
    let mut rustc = build.rustc(&source, edition);
    rustc.env("RUSTC_BOOTSTRAP", "1").arg("-o").arg(source.with_extension(""));
    rustc
}

fn output(build: &Build, edition: &str, text: &str) -> String {
    let binary = scratch("app");
    rustc(build, edition, text).succeeds();
    command(binary).succeeds().out
}

#[test]
fn gen_blocks() {
    let text = r#"#![feature(gen_blocks)]
        #![deny(warnings)]
        use range_core::{nvtx_block, nvtx_range};
        struct Table;
        #[nvtx_range]
        impl Table {
            fn rows(&self) -> impl Iterator<Item = u8> { gen { yield 1; } }
            #[nvtx_range("sum")]
            fn sum(&self) -> u8 {
                #[nvtx_range("let")]
                let rows = gen { yield 2; #[nvtx_range("inside")] let n = 3; yield n; };
                let mut sum = 0;
                #[nvtx_range("for")]
                for row in gen { yield 4; } { nvtx_block!("row", { sum += row }) }
                #[nvtx_range("parsed")]
                { sum += self.rows().sum::<u8>(); }
                #[nvtx_range("tail")]
                rows.chain(gen move { yield sum; }).sum()
            }
        }
        fn main() { print!("{}", range_trace::capture(|| assert_eq!(Table.sum(), 10))) }"#;
    let expected =
        "sum\n  let\n  for\n    row\n  parsed\n    app::Table::rows\n  tail\n    inside\n";
    assert_eq!(output(&Build::debug("trace"), "2024", text), expected);
}

#[test]
fn a_mark_that_needs_a_parse_and_cannot_have_one_is_an_error() {
    let text = "#![feature(gen_blocks)]
        #[range_core::nvtx_range]
        fn main() { drop((gen { yield 1; }, #[range_core::nvtx_range] u8::from(true))); }";
    let error = rustc(&Build::debug(""), "2024", text).ends(false).err;
    assert!(
        error.contains("can't read; mark the whole statement")
            && error.contains("1 previous error"),
        "{error}"
    );
}

#[test]
fn trait_objects_without_dyn() {
    let text = r#"#![allow(bare_trait_objects)]
        use range_core::{Par, Policy, Seq, nvtx_range};
        struct Runner;
        #[nvtx_range(skip_if = Seq)]
        impl Runner {
            fn run<P: Policy, F: Fn(&Fn(u8))>(_: P, call: &Fn(u8), _: F) {
                #[nvtx_range("let")]
                let call: Box<Fn(u8) + '_> = Box::new(move |n| call(n));
                let _ = &call;
            }
            #[nvtx_range(per_poll)]
            async fn polled(call: &Fn(u8)) -> &Fn(u8) { call }
        }
        fn main() {
            use std::{future::Future, task::{Context, Waker}};
            print!("{}", range_trace::capture(|| {
                Runner::run(Seq, &|_| (), |_| ());
                Runner::run(Par, &|_| (), |_| ());
                std::pin::pin!(Runner::polled(&|_| ())).poll(&mut Context::from_waker(Waker::noop())).is_ready()
            }))
        }"#;
    assert_eq!(
        output(&Build::debug("trace"), "2018", text),
        "app::Runner::run\n  let\napp::Runner::polled\n"
    );
}

#[test]
fn a_renamed_crate_reaches_blocks_and_members() {
    let mut build = Build::debug("trace");
    build
        .flags
        .iter_mut()
        .for_each(|flag| *flag = flag.replace("extern=range_core=", "extern=renamed="));
    let text = r#"#![deny(warnings)]
        #[renamed::nvtx_range(crate = renamed)]
        mod work {
            use renamed::{nvtx_block, nvtx_range};
            #[nvtx_range("run")]
            pub fn run() -> u8 { nvtx_block!("block", { #[nvtx_range("inner")] { 7 } }) }
        }
        fn main() { print!("{}", range_trace::capture(work::run)) }"#;
    assert_eq!(output(&build, "2024", text), "run\n  block\n    inner\n");
}

#[test]
fn coverage_counts_the_lines_of_a_marked_body() {
    for mark in ["", "(per_poll)"] {
        let text = format!(
            "#[range_core::nvtx_range{mark}]
            pub async fn clamp(n: u8) -> u8 {{
                if n > 9 {{
                    return 9;
                }}
                n
            }}"
        );
        let mir = scratch("app");
        let mut rustc = rustc(&Build::debug("runtime"), "2024", &text);
        rustc.args(["--crate-type=lib", "-Cinstrument-coverage", "--emit=mir"]).succeeds();
        let mir = fs::read_to_string(mir).unwrap();
        let is_counted =
            |line| mir.lines().any(|text| text.contains("coverage Code") && text.contains(line));
        assert!(is_counted("app.rs:4:") && is_counted("app.rs:6:"), "{mark}");
    }
}
