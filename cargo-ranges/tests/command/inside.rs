//! CPU time, hot spots and allocations, with no edit to the project.

use crate::project::{Project, report_of};
use serde_json::Value;

/// `fill` makes 1,000 allocations of 8 bytes.
const FILL: &str = "pub fn fill() { for n in 0..1000_u64 { std::hint::black_box(Box::new(n)); } }";

/// An allocator whose own count shows that it still does the work.
const ALLOCATOR: &str = "
    use std::alloc::*;
    pub struct Own(pub std::sync::atomic::AtomicUsize);
    unsafe impl GlobalAlloc for Own {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            unsafe { System.alloc(layout) }
        }
        unsafe fn dealloc(&self, old: *mut u8, layout: Layout) { unsafe { System.dealloc(old, layout) } }
    }";
const NEW: &str = "Own(std::sync::atomic::AtomicUsize::new(0))";

/// What the program prints, and the allocations and the bytes of `fill`.
fn run(project: &Project, options: &str) -> (String, [Value; 2]) {
    let printed = project.ranges(&format!("run --trace run.pftrace {options}"));
    assert!(!printed.err.contains("left out"), "{}", printed.err);
    (printed.out, of_fill(project))
}

fn of_fill(project: &Project) -> [Value; 2] {
    let report = report_of(&project.0.join("run.pftrace"));
    let is_fill = |row: &&Value| row["name"].as_str().unwrap().ends_with("::fill");
    let fill = report["rows"].as_array().unwrap().iter().find(is_fill).unwrap();
    ["allocations", "allocated_bytes"].map(|key| fill[key].clone())
}

#[test]
fn allocations_are_counted_around_whichever_allocator_the_program_has() {
    let project = Project::new("allocators", "[features]\nown = []");
    let print = "#[cfg(feature = \"own\")] print!(\"{}\", A.0.load(std::sync::atomic::Ordering::Relaxed) >= 1000);";
    for declaration in [
        format!("#[cfg(feature = \"own\")]\n#[global_allocator]\nstatic A: Own = {NEW};"),
        format!("#[cfg_attr(\nfeature = \"own\",\nglobal_allocator\n)]\n/// Docs.\npub(crate) static A: Own =\n{NEW};"),
        format!(
            "macro_rules! declare {{ ($name:ident) => {{ #[global_allocator] static $name: Own = {NEW}; }} }}
            #[cfg(feature = \"own\")] declare!(A);"
        ),
    ] {
        let main = format!("{ALLOCATOR}\n{declaration}\n{FILL}\nfn main() {{ fill(); {print} }}");
        // The allocator's name may be one that a counting allocator would have too.
        let main = main.replace(" A:", " COUNTING:").replace("A.0", "COUNTING.0").replace("(A)", "(COUNTING)");
        project.file("src/main.rs", &main);
        assert_eq!(run(&project, ""), ("".into(), [1000.into(), 8000.into()]));
        assert_eq!(run(&project, "--features own"), ("true".into(), [1000.into(), 8000.into()]));
    }
}

#[test]
fn an_allocator_in_a_dependency_is_counted_once_that_is_marked() {
    let project =
        Project::new("borrows-allocator", "[dependencies]\nlender = { path = 'outside' }");
    project.package("outside", "lender", 2024, "");
    project.file(
        "outside/src/lib.rs",
        &format!("{ALLOCATOR} #[global_allocator] static A: Own = {NEW};"),
    );
    project.file("src/main.rs", &format!("use lender as _; {FILL} fn main() {{ fill() }}"));
    assert_eq!(run(&project, "").1, [Value::Null, Value::Null]);
    assert_eq!(run(&project, "--mark lender").1, [1000, 8000]);
}

#[test]
fn a_program_that_counts_for_itself_is_not_counted_twice() {
    let root = crate::project::ROOT;
    let project = Project::new(
        "counts-itself",
        &format!("[dependencies]\nrange-trace = {{ path = '{root}/range-trace' }}"),
    );
    let counting = "#[global_allocator] static A: range_trace::Counting<std::alloc::System> = range_trace::Counting::new(std::alloc::System);";
    project.file("src/main.rs", &format!("{counting} {FILL} fn main() {{ fill() }}"));
    let mut program = std::process::Command::new(project.ranges("build").out.trim());
    assert!(
        program.env("NVTX_RANGE_TRACE", project.0.join("run.pftrace")).status().unwrap().success()
    );
    assert_eq!(of_fill(&project), [1000, 8000]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_stripped_profile_still_names_a_busy_dependency_and_the_mark_for_it() {
    let more =
        "[dependencies]\nbusy-work = { path = '../busy work' }\n[profile.release]\nstrip = true";
    let project = Project::new("stripped", more);
    project.package("../busy work", "busy-work", 2024, "[workspace]").file(
        "../busy work/src/lib.rs",
        "#[inline(never)]
        pub fn grind(mut n: u64) -> u64 { for _ in 0..300_000_000 { n = n.wrapping_mul(n) ^ 5 } n }
        pub fn on_thread() { std::hint::black_box(grind(*std::hint::black_box(Box::new(3)))); }",
    );
    // The thread has no range, and is busy while the main thread has none of the CPU.
    let main = "fn main() { std::thread::spawn(busy_work::on_thread).join().unwrap(); }";
    project.file("src/main.rs", main);

    let printed = project.ranges("run --release").err;
    assert!(printed.contains("in busy_work::grind  ") && printed.contains("lib.rs:2"), "{printed}");
    assert!(
        printed.contains("(outside any range)") && printed.contains("--mark busy_work"),
        "{printed}"
    );
    let marked = project.ranges("run --release --mark busy_work");
    assert!(marked.calls("::grind") == 1 && !marked.err.contains("--mark"), "{}", marked.err);
}
