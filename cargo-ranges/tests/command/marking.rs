//! Which functions get a mark, and what happens when one breaks the build.

use crate::project::{Printed, Project, report_of};
use std::collections::BTreeMap;

/// The calls of each row in the project's `a.json`.
fn flat_rows(project: &Project) -> BTreeMap<String, u64> {
    let report = report_of(&project.0.join("a.json"));
    let rows = report["rows"].as_array().unwrap().iter();
    rows.map(|row| (row["name"].as_str().unwrap().into(), row["calls"].as_u64().unwrap())).collect()
}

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
            assert!(!item.to_string().contains("let"));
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
        assert_eq!(
            project.ranges(arguments).functions(),
            ["descend", "main", "sum", "{{closure}}"]
        );
    }
}

#[test]
fn a_thread_at_two_fifths_of_its_own_stack_survives() {
    let project = Project::new("narrow", "");
    project.file(
        "src/main.rs",
        r#"use std::hint::black_box;
        #[inline(never)] fn descend(n: usize, bottom: &mut usize) -> usize {
            if n == 0 { *bottom = stack_pointer(); 0 } else { black_box(descend(n - 1, bottom)) + 1 }
        }
        #[inline(never)] extern "C" fn stack_pointer() -> usize { black_box(&raw const *black_box(&mut 0_u8)).addr() }
        fn main() {
            let Some(frame) = std::env::args().nth(1) else {
                let mut bottoms = [0; 2];
                for (depth, bottom) in bottoms.iter_mut().enumerate() { descend(black_box(depth * 100), bottom); }
                return print!("{}", (bottoms[0] - bottoms[1]) / 100);
            };
            let depth = (4 << 20) * 2 / 5 / frame.parse::<usize>().unwrap();
            std::thread::Builder::new().stack_size(4 << 20).spawn(move || descend(depth, &mut 0)).unwrap().join().unwrap();
        }"#,
    );
    for run in ["run", "run --release"] {
        let frame = Printed::of(&mut project.cargo(run), 0).out;
        assert!(project.ranges(&format!("{run} {frame}")).calls("descend") > 10_000);
    }
}

#[test]
fn tail_calls_of_every_kind_run_in_constant_stack_and_are_all_counted() {
    let project = Project::new("jumps", "");
    project.file(
        "src/main.rs",
        r#"use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        const TURNS: u64 = 3_000_000;
        static ZERO: AtomicUsize = AtomicUsize::new(0);
        static TABLE: [fn(u64) -> u64; 2] = [by_table, by_macro];
        macro_rules! next { ($left:expr) => { TABLE[ZERO.load(SeqCst)]($left) } }
        fn by_table(left: u64) -> u64 { if left == 0 { return 0; } let next = TABLE[ZERO.load(SeqCst) + 1]; next(left) }
        fn by_macro(left: u64) -> u64 { next!(left - 1) }
        #[inline(never)] fn ping(left: u64) { ZERO.store(0, SeqCst); if left > 0 { pong(left - 1); } }
        #[inline(never)] fn pong(left: u64) { ZERO.store(0, SeqCst); return ping(left); }
        trait Step { fn step(&self, left: u64) -> u64; }
        struct Again;
        static AGAIN: [&(dyn Step + Sync); 2] = [&Again; 2];
        impl Step for Again {
            fn step(&self, left: u64) -> u64 { match left { 0 => 0, _ => AGAIN[ZERO.load(SeqCst)].step(left - 1) } }
        }
        fn main() {
            let small = std::thread::Builder::new().stack_size(256 << 10);
            small.spawn(|| { by_table(TURNS); ping(TURNS); Again.step(TURNS) }).unwrap().join().unwrap();
        }"#,
    );
    for level in ["1", "2", "3", "'s'", "'z'"] {
        project.ranges(&format!(
            "run --release --config profile.release.opt-level={level} --trace a.json"
        ));
        let mut rows = flat_rows(&project);
        rows.retain(|_, calls| (3_000_000..=3_000_001).contains(calls));
        assert_eq!(rows.len(), 5, "{rows:?}");
    }
}

#[test]
fn a_few_tail_calls_keep_their_place_in_the_tree() {
    let project = Project::new("layers", "");
    project.file(
        "src/main.rs",
        "fn even(n: u8) { WORK if n > 0 { odd(n - 1) } } fn odd(n: u8) { WORK even(n - 1) }
        fn walk(depth: u8) { WORK for _ in 0..depth { walk(depth - 1) } }
        fn main() { even(2); walk(2) }",
    );
    let tree = project.ranges("run --release").tree();
    assert_eq!(
        tree,
        [
            "  layers::even 1",
            "      layers::even 1",
            "layers::main 1",
            "    layers::odd 1",
            "  layers::walk 5"
        ]
    );
}

#[test]
fn a_namesake_in_the_crate_makes_no_call_quick() {
    let project = Project::new("namesakes", "");
    project.file(
        "src/main.rs",
        "use std::sync::mpsc::{Receiver, channel};
        use std::thread::sleep;
        mod net { pub struct Socket; impl Socket { pub fn recv(&self) WORK } #[allow(dead_code)] pub fn sleep() {} }
        struct Server { socket: net::Socket, hook: fn() }
        fn from_channel(jobs: &Receiver<u8>) -> u8 { jobs.recv().unwrap() }
        fn from_socket(server: &Server) { server.socket.recv() }
        fn calls_hook(server: &Server) { (server.hook)() }
        fn naps() { sleep(Default::default()) }
        fn main() {
            let ((send, jobs), server) = (channel(), Server { socket: net::Socket, hook: || () });
            send.send(1).unwrap();
            from_channel(&jobs); from_socket(&server); calls_hook(&server); naps();
        }",
    );
    assert_eq!(
        project.ranges("run").functions(),
        ["calls_hook", "from_channel", "main", "naps", "recv"]
    );
}

#[test]
fn closures_that_run_elsewhere_or_loop_get_rows_with_their_lines() {
    let project = Project::new(
        "closures",
        "[dependencies]\ntokio = { version = '1', features = ['macros', 'rt'] }",
    );
    project.file(
        "src/main.rs",
        "fn main() {
            std::thread::spawn(move || WORK).join().unwrap();
            let stored: fn() = || std::thread::sleep(Default::default());
            stored();
            [1, 2].map(|n| n.to_string()).map(|text| for _ in text.chars() {});
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            runtime.block_on(runtime.spawn(async { tokio::task::yield_now().await; WORK })).unwrap();
        }",
    );
    let printed = project.ranges("run");
    let expected = [
        "main 1",
        "main::{{closure}} 1",
        "  main::{{closure}}#2 1",
        "  main::{{closure}}#3 2",
        "  main::{{closure}}#4 1",
    ];
    assert_eq!(
        printed.tree(),
        expected.map(|row| row.replacen("main", "closures::main", 1)),
        "{}",
        printed.err
    );
    assert!(
        printed.err.contains("closures::main::{{closure}}  src/main.rs:2\n"),
        "{}",
        printed.err
    );
}

#[test]
fn work_that_a_scope_or_rayon_hands_out_has_its_parent() {
    let project = Project::new("pools", "[dependencies]\nrayon = '1'");
    project.file(
        "src/main.rs",
        "use rayon::prelude::*;
        fn leaf() WORK
        fn scoped() { std::thread::scope(|scope| for _ in 0..2 { scope.spawn(|| leaf()); }) }
        fn joined() { rayon::join(|| leaf(), || ()); }
        fn mapped() -> usize { (0..8).into_par_iter().map(|n| n + 1).map(|n| { leaf(); n }).sum::<usize>() + 1 }
        fn quick() { (0..300_000).into_par_iter().for_each(|n| _ = std::hint::black_box(n)) }
        fn halves(depth: u8) { if depth > 0 { rayon::join(|| halves(depth - 1), || halves(depth - 1)); } }
        fn often() { rayon::join(|| std::hint::black_box(0), || ()); }
        fn main() { scoped(); joined(); mapped(); quick(); halves(15); rayon::scope(|_| for _ in 0..50_000 { often() }) }",
    );
    let printed = project.ranges("run --release --trace a.json");
    let tree = project.whole_tree("a.json");
    for (name, calls) in [("scoped", 2), ("joined", 1), ("mapped", 8)] {
        for row in [
            format!("    pools::{name}::{{{{parallel}}}} 1"),
            format!("      pools::{name}::{{{{closure}}}} {calls}"),
            format!("        pools::leaf {calls}"),
        ] {
            assert!(tree.contains(&row), "{row}\n{tree:#?}");
        }
    }
    let rows = flat_rows(&project);
    assert!(!rows.contains_key("pools::halves::{{closure}}"));
    assert_eq!(
        ["quick::{{closure}}", "often::{{parallel}}", "halves"]
            .map(|name| rows[&format!("pools::{name}")]),
        [300_000, 50_000, 65_535]
    );
    assert!(!printed.err.contains("left out"), "{}", printed.err);
}

#[test]
fn skip_takes_paths_and_patterns_and_a_star_marks_every_dependency() {
    let project = Project::new("choosy", "[dependencies]\nstrsim = '=0.11.1'");
    project.file("src/io/mod.rs", "pub fn load() WORK pub mod deep { pub fn deeper() WORK }").file(
        "src/main.rs",
        r#"mod io; struct Model<T>(T);
        impl<T: Into<u8>> Model<T> { fn shape(&self) WORK fn size(&self) WORK fn forward(&self) WORK }
        fn main() { io::load(); io::deep::deeper(); Model(1).shape(); Model(1).size(); Model(1).forward(); _ = strsim::hamming("a", "b"); }"#,
    );
    let mut command = project.command("run --mark *");
    let printed = Printed::of(
        command.args(["--skip", " Choosy::io, choosy::Model::shape", "--skip=*::si*e,typo"]),
        0,
    );
    assert_eq!(printed.functions(), ["forward", "generic_hamming", "main"]);
    assert!(
        printed.err.ends_with("\"typo\" in --skip matched no function of a marked crate\n"),
        "{}",
        printed.err
    );
    assert_eq!(printed.err.matches("--skip").count(), 1);
}

#[test]
fn the_filter_applies_to_automatic_marks() {
    let project = Project::new("filtered", "");
    project.file("src/main.rs", "fn kept() WORK fn dropped() { for _ in 0..2 { kept() } } fn main() { dropped(); dropped() }");
    let printed = Printed::of(
        project.command("run --release").env("NVTX_RANGE_FILTER", "-filtered::dropped"),
        0,
    );
    assert_eq!(printed.tree(), ["  filtered::kept 4", "filtered::main 1"]);
}

#[test]
fn the_retries_have_an_end() {
    let project = Project::new("stubborn", "[dependencies]\nstubborn-macros.path = 'macros'");
    project.package("macros", "stubborn-macros", 2021, "[lib]\nproc-macro = true").file(
        "macros/src/lib.rs",
        r#"use proc_macro::TokenStream;
        static HAS_FAILED: std::sync::Once = std::sync::Once::new();
        #[proc_macro_attribute] pub fn plain(_: TokenStream, item: TokenStream) -> TokenStream {
            let mut is_first = false;
            item.to_string().contains("let").then(|| HAS_FAILED.call_once(|| is_first = true));
            assert!(!is_first);
            item
        }"#,
    );
    let module = |n| {
        project.file(
            &format!("src/part{n}.rs"),
            "#[stubborn_macros::plain]\nmod inner {\n#[allow(dead_code)] fn work() WORK }",
        );
        format!("mod part{n};")
    };
    project.file("src/main.rs", &(String::from_iter((0..20).map(module)) + "fn main() {}"));
    let error = project.ranges("run").err;
    assert!(
        error.contains("left out the crate stubborn, ") && error.matches("left out").count() == 1,
        "{error}"
    );
}

#[test]
fn a_program_that_cannot_link_the_runtime_runs_without() {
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
    let printed = Printed::of(&mut project.command("run"), 5);
    assert!(
        printed.err.contains("left out every crate, as lonely can't be linked"),
        "{}",
        printed.err
    );
}

#[test]
fn marks_change_no_order_of_drops_no_static_and_no_column() {
    let main = r#"use rayon::prelude::*;
        struct Noisy(&'static str, Vec<u8>);
        impl Drop for Noisy { fn drop(&mut self) { println!("{}", self.0); } }
        fn noisy(name: &'static str) -> Noisy { Noisy(name, vec![1]) }
        fn recurses(_: &Noisy, n: u32) -> u32 { let _own = noisy("local"); if n == 0 { return 0 } recurses(&noisy("temporary"), n - 1) }
        macro_rules! fresh { () => {{ static N: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0); N.fetch_add(1, std::sync::atomic::Ordering::SeqCst) }} }
        fn next_id() -> u32 { fresh!() }
        fn deep(n: u32) -> u32 { if n == 0 { [next_id][0]() } else { deep(n - 1) } }
        macro_rules! twice { ($text:expr) => { let text = $text; println!("{text} {text}") } }
        fn ends_in_statement() { twice!(1); }
        fn ends_in_value() { twice! { 2 } }
        fn ends() -> ! {
            for hook in [ends_in_statement, ends_in_value] { hook() }
            println!("{}", column!());
            std::process::exit(0)
        }
        fn main() {
            recurses(&noisy("first"), 2);
            println!("{:?}", [next_id(), deep(100), next_id()]);
            for n in noisy("held").1.par_iter().map(|n| n.to_string()).collect::<Vec<_>>() { println!("{n}") }
            ends()
        }"#;
    let project = Project::new("same", "");
    for (edition, drops) in [(2021, 4), (2024, 5)] {
        project
            .package(".", "same", edition, "[dependencies]\nrayon = '1'\n[workspace]")
            .file("src/main.rs", main);
        let printed = project.ranges("run --release");
        assert_eq!(printed.out, Printed::of(&mut project.cargo("run --release"), 0).out);
        assert_eq!(
            ["ends", "{{parallel}}", "recurses"].map(|name| printed.calls(name)),
            [1, 1, 3],
            "{}",
            printed.err
        );
        assert!(!printed.err.contains("left out"), "{}", printed.err);
        // The destructor of a variable runs inside its function's range.
        assert!(
            printed
                .tree()
                .contains(&format!("    <same::Noisy as core::ops::drop::Drop>::drop {drops}")),
            "{}",
            printed.err
        );
    }
}
