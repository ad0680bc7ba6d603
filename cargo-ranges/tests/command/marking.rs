//! Which functions get a mark, and what happens when one breaks the build.

use crate::project::Project;

#[test]
fn a_short_function_is_left_out_only_if_it_is_quick() {
    let project = Project::new("sizes", "");
    project.file(
        "src/main.rs",
        "fn getter(all: &[u8]) -> usize { all.len().max(1) }
        fn forwards() { sleeps() }
        fn sleeps() WORK
        fn sums(all: &[u8]) -> u8 { all.iter().sum::<u8>() }
        fn loops(all: &[u8]) { for _ in all {} }
        fn recurses(n: u8) -> u8 { if n == 0 { 0 } else { 1 + recurses(n - 1) } }
        fn new() {}
        fn constructs() { std::process::Command::new(\"x\"); new() }
        fn replaces(text: &str) -> String { text.replace('a', \"b\") }
        fn main() { getter(&[]); forwards(); sums(&[]); loops(&[]); recurses(1); constructs(); replaces(\"a\"); }",
    );
    assert_eq!(
        project.ranges("run").functions(),
        ["constructs", "loops", "main", "recurses", "replaces", "sleeps", "sums"]
    );
    let every = project.ranges("run --every-function").functions();
    assert_eq!(
        every,
        [
            "constructs",
            "forwards",
            "getter",
            "loops",
            "main",
            "new",
            "recurses",
            "replaces",
            "sleeps",
            "sums"
        ]
    );
}

#[test]
fn what_must_not_have_a_range_gets_none() {
    let project =
        Project::new("unmarkable", "[dependencies]\ncfg-if = '1'\nunmarkable-gpu.path = 'gpu'");
    project.package("gpu", "unmarkable-gpu", 2021, "[lib]\nproc-macro = true").file(
        "gpu/src/lib.rs",
        r#"use proc_macro::TokenStream;
        #[proc_macro_attribute] pub fn cube(_: TokenStream, item: TokenStream) -> TokenStream { item }"#,
    );
    project.file(
        "src/main.rs",
        r#"use std::alloc::{GlobalAlloc, Layout, System};
        struct Mine<const N: usize>;
        unsafe impl GlobalAlloc for Mine<0> {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { unsafe { System.alloc(layout) } }
            unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { unsafe { System.dealloc(at, layout) } }
        }
        #[global_allocator] static MINE: Mine<0> = Mine;
        pub(crate) const fn constant() {}
        extern "C" fn handler() WORK
        #[cfg(target_arch = "x86_64")] #[unsafe(naked)] extern "C" fn naked() { std::arch::naked_asm!("ret") }
        #[unmarkable_gpu::cube] fn device() WORK
        cfg_if::cfg_if! { if #[cfg(all())] { fn chosen() WORK } }
        fn braces(_: extern "C" fn()) -> Mine<{ 1 + 1 }> { fn nested() {} nested(); Mine }
        fn main() {
            constant(); handler(); device(); chosen(); braces(handler); drop(vec![1]);
            print!("{}", stringify! { fn quoted() {} });
        }"#,
    );
    let printed = project.ranges("run --every-function");
    assert_eq!(printed.functions(), ["braces", "chosen", "main", "nested"], "{}", printed.err);
    assert!(printed.out == "fn quoted() {}" && !printed.err.contains("left out"), "{printed:?}");
}

#[test]
fn an_async_function_has_its_children_under_it() {
    let project = Project::new(
        "awaits",
        "[dependencies]\nasync-trait = '0.1'\ntokio = { version = '1', features = ['macros', 'rt'] }",
    );
    project.file(
        "src/main.rs",
        r#"#[async_trait::async_trait] trait Store { async fn get(&self); }
        #[async_trait::async_trait] impl Store for () { async fn get(&self) { query().await } }
        async fn query() { tokio::task::yield_now().await; WORK }
        async fn adder() -> impl Fn(u8) -> u8 { query().await; |n| n.pow(1) }
        #[tokio::main(flavor = "current_thread")]
        async fn main() { tokio::spawn(().get()).await.unwrap(); adder().await(1); }"#,
    );
    let printed = project.ranges("run");
    let mut depths = Vec::from_iter(printed.tree().iter().map(|row| {
        (row.rsplit("::").next().unwrap().to_owned(), (row.len() - row.trim().len()) / 2)
    }));
    depths.sort();
    let expected = [("adder 1", 1), ("get 1", 1), ("main 1", 0), ("query 1", 1), ("query 1", 2)];
    assert_eq!(depths, expected.map(|(name, depth)| (name.into(), depth)), "{}", printed.err);
    assert!(!printed.err.contains("left out"), "{}", printed.err);
}

#[test]
fn what_marks_break_goes_on_without_them_and_is_named() {
    let project = Project::new(
        "fussy",
        "[dependencies]\nfussy-macros.path = 'macros'\nfussy-clash.path = 'clash'",
    );
    project.package("macros", "fussy-macros", 2021, "[lib]\nproc-macro = true").file(
        "macros/src/lib.rs",
        r#"use proc_macro::TokenStream;
        #[proc_macro_attribute] pub fn constant(_: TokenStream, item: TokenStream) -> TokenStream {
            "const".parse::<TokenStream>().unwrap().into_iter().chain(item).collect()
        }
        #[proc_macro_attribute] pub fn plain(_: TokenStream, item: TokenStream) -> TokenStream {
            assert!(!item.to_string().contains('#'));
            item
        }"#,
    );
    project
        .package("clash", "fussy-clash", 2021, "")
        .file("clash/src/lib.rs", "mod __ranges {} pub fn clash() WORK");
    project.file(
        "src/strict.rs",
        "#[fussy_macros::plain]\npub mod inner {\n    pub fn strict() WORK\n}",
    );
    project.file(
        "src/main.rs",
        "mod strict;\n#[fussy_macros::constant] fn spins() { loop { break } }\nfn fine() WORK
        fn main() { spins(); fine(); strict::inner::strict(); fussy_clash::clash(); }",
    );
    for _also_when_nothing_is_rebuilt in 0..2 {
        let printed = project.ranges("run");
        assert_eq!(printed.functions(), ["fine", "main"], "{}", printed.err);
        for what in ["`spins` at src/main.rs:2, ", "src/strict.rs, ", "the crate fussy_clash, "] {
            assert!(
                printed.err.contains(&format!("cargo-ranges: left out {what}")),
                "{}",
                printed.err
            );
        }
    }
}

#[test]
fn deep_recursion_still_fits_the_stack() {
    let project = Project::new("deep", "");
    project.file(
        "src/main.rs",
        "fn sum(all: &[u64], so_far: u64) -> u64 { match all { [] => so_far, [one, rest @ ..] => sum(rest, so_far + one) } }
        fn descend(n: u32) -> u32 { if n == 0 { 0 } else { 1 + descend(n - 1) } }
        fn main() {
            sum(&vec![1; if cfg!(debug_assertions) { 1 } else { 20_000_000 }], 0);
            descend(100_000);
            std::thread::spawn(|| descend(25_000)).join().unwrap();
        }",
    );
    for arguments in ["run", "run --release"] {
        assert_eq!(project.ranges(arguments).functions(), ["descend", "main"]);
    }
}

#[test]
fn a_program_that_cannot_link_the_recorder_runs_without() {
    let project = Project::new(
        "lonely",
        "[dependencies]\nlonely-core.path = 'core'\n[profile.dev]\npanic = 'abort'\nopt-level = 1",
    );
    project
        .package("core", "lonely-core", 2021, "")
        .file("core/src/lib.rs", "#![no_std] pub fn code() -> i32 { loop { break 5 } }");
    project.file(
        "src/main.rs",
        r#"#![no_std] #![no_main]
        #[link(name = "c")] unsafe extern "C" {}
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[unsafe(no_mangle)] extern "C" fn main() -> i32 { lonely_core::code() }"#,
    );
    let printed = crate::project::Printed::of(&mut project.command("run"), 5);
    assert!(
        printed.err.contains("left out every crate, as lonely can't be linked"),
        "{}",
        printed.err
    );
}
