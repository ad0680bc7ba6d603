//! The command is the collector: what the program is spared, and what the report survives.

use crate::project::{Printed, Project, report_of};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};

const LIBC: &str = r#"#[allow(dead_code)] unsafe extern "C" {
    safe fn fork() -> i32; safe fn _exit(code: i32) -> !; safe fn raise(signal: i32); fn wait(status: *mut i32) -> i32;
    fn syscall(number: i64, ...) -> i64;
}
fn tiny() { std::hint::black_box(0); }
"#;

fn program(name: &str, main: &str) -> Project {
    let project = Project::new(name, "");
    project.file("src/main.rs", &format!("{LIBC}{main}"));
    project
}

fn row<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["rows"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()
}

#[test]
fn the_program_gets_no_thread_descriptor_or_allocation() {
    let project = program(
        "alone",
        r#"use std::alloc::{GlobalAlloc, Layout, System};
        use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        struct Counting;
        unsafe impl GlobalAlloc for Counting {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { COUNT.fetch_add(1, SeqCst); unsafe { System.alloc(layout) } }
            unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { unsafe { System.dealloc(at, layout) } }
        }
        #[global_allocator] static ALLOCATOR: Counting = Counting;
        fn work() WORK
        fn say() {
            for _ in 0..2000 { work(); tiny(); }
            let allocations = COUNT.load(SeqCst);
            let entries = ["task", "fd"].map(|name| std::fs::read_dir(format!("/proc/self/{name}")).unwrap().count());
            println!("{allocations} {entries:?}");
        }
        fn main() { say(); if fork() == 0 { say() } else { unsafe { wait(&mut 0) }; } }"#,
    );
    let printed = project.ranges("run");
    assert_eq!(printed.out, Printed::of(&mut project.cargo("run"), 0).out);
    assert_eq!([printed.calls("::work"), printed.calls("::tiny")], [4000; 2]);
}

#[test]
fn the_report_has_every_call_however_the_program_ends() {
    let project = program(
        "mortal",
        r#"use std::os::unix::process::CommandExt;
        fn work() WORK
        fn main() {
            for _ in 0..100_000 { tiny() }
            work();
            match &*std::env::args().nth(1).unwrap() {
                "exec" => drop(std::process::Command::new("sleep").arg("3").exec()),
                "_exit" => _exit(3),
                "kill" => raise(9),
                _ => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(1) },
            }
        }"#,
    );
    for (way, code, signal) in [
        ("exec", Some(0), None),
        ("_exit", Some(3), None),
        ("kill", None, Some(9)),
        ("crash", None, Some(11)),
    ] {
        let output = project.command(&format!("run --trace {way}.pftrace {way}")).output().unwrap();
        assert_eq!((output.status.code(), output.status.signal()), (code, signal));
        assert_eq!(
            Printed::from(output).tree(),
            ["mortal::main 1", "  mortal::tiny 100000", "  mortal::work 1"]
        );
        let report = report_of(&project.0.join(way).with_extension("pftrace"));
        assert_eq!(row(&report, "mortal::tiny")["calls"], 100_000);
        // The program that `exec` starts is no part of `main`.
        assert!(
            row(&report, "mortal::main")["time_ns"].as_u64().unwrap() < 3_000_000_000,
            "{report}"
        );
    }
}

#[test]
fn children_of_every_kind_are_in_the_one_report_and_keep_their_stderr() {
    let project = program(
        "parent",
        r#"use std::os::unix::process::CommandExt;
        use std::process::Command;
        fn in_forked() WORK fn in_spawned() WORK fn after_exec() WORK
        fn main() {
            let own = std::env::current_exe().unwrap();
            match std::env::args().nth(1).as_deref() {
                Some("spawned") => return in_spawned(),
                Some(_) => return after_exec(),
                None => {}
            }
            for _ in 0..3000 {
                if fork() == 0 { in_forked(); _exit(0) }
                unsafe { wait(&mut 0) };
            }
            let mut cleared = Command::new("/bin/sh");
            let output = cleared.env_clear().args(["-c", r"'$0' spawned; exit".replace('\'', "\"").as_str()]).arg(&own).output().unwrap();
            assert_eq!(output.stderr, b"");
            panic!("{}", Command::new(own).arg("again").exec());
        }"#,
    );
    let printed = project.ranges("run --trace all.json");
    let expected = [("in_forked", 3000), ("in_spawned", 1), ("after_exec", 1), ("main", 3)];
    let report = report_of(&project.0.join("all.json"));
    for (name, calls) in expected {
        assert_eq!(printed.calls(name), calls, "{}", printed.err);
        assert_eq!(row(&report, &format!("parent::{name}"))["calls"], calls);
    }
    assert_eq!(printed.err.matches("wall time").count(), 1);
    // The children ran during their parent's time, which counts once.
    let longest = row(&report, "parent::main")["max_ns"].as_u64().unwrap();
    assert!(
        (longest..longest + longest / 2).contains(&report["wall_ns"].as_u64().unwrap()),
        "{report}"
    );
}

#[test]
fn the_child_of_a_raw_clone_leaves_its_parents_ranges_alone() {
    let project = program(
        "cloner",
        r#"fn work() WORK
        fn main() {
            const CLONE: i64 = if cfg!(target_arch = "x86_64") { 56 } else { 220 };
            work();
            let is_child = unsafe { syscall(CLONE, 17_i64, 0_i64, 0_i64, 0_i64, 0_i64) } == 0;
            for _ in 0..100 { work() }
            if !is_child { unsafe { wait(&mut 0) }; }
        }"#,
    );
    let printed = project.ranges("run");
    assert_eq!(printed.tree(), ["cloner::main 1", "  cloner::work 101"]);
    assert!(printed.err.contains("101 ranges"), "{}", printed.err);
}

#[test]
fn a_flood_of_threads_and_timed_calls_loses_nothing() {
    let project = program(
        "flood",
        "fn main() {
            for _ in 0..20_000 { std::thread::spawn(tiny).join().unwrap() }
            for _ in 0..1_000_000 { tiny() }
        }",
    );
    let printed =
        Printed::of(project.command("run --release").env("NVTX_RANGE_THROTTLE", "off"), 0);
    assert_eq!(
        printed.tree(),
        ["flood::main 1", "  flood::tiny 1000000", "flood::tiny 20000"].map(String::from).to_vec(),
        "{}",
        printed.err
    );
}

/// Starts a program that prints the path of the shared memory, and then floods it until its input ends.
fn start_server(name: &str) -> (Project, std::process::Child, String) {
    let project = program(
        name,
        r#"fn main() {
            println!("{}", std::env::var("CARGO_RANGES_MEMORY").unwrap());
            std::io::stdin().lines().count();
            for _ in 0..2_000_000 { tiny() }
            println!("done");
        }"#,
    );
    // A shell's background job ignores SIGINT, and its children inherit that.
    let mut command = project.command_under("env --default-signal=INT", "run");
    command.env("NVTX_RANGE_THROTTLE", "off").env("CARGO_TARGET_DIR", project.0.join("target"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap();
    let mut path = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut path).unwrap();
    (project, child, path.trim().into())
}

#[test]
fn only_the_user_can_open_the_memory_and_ctrl_c_leaves_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let (project, mut child, path) = start_server("private");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fs::read_link(&path).unwrap().to_string_lossy().starts_with("/memfd:"));
    assert!(fs::File::options().write(true).open(&path).unwrap().set_len(0).is_err());
    let _input = child.stdin.take();
    Printed::of(Command::new("sh").args(["-c", &format!("kill -s INT -- -{}", child.id())]), 0);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(2));
    assert_eq!(Printed::from(output).tree(), ["private::main 1"]);
    let files = project.snapshot();
    assert_eq!(files.keys().find(|path| path.to_string_lossy().contains("/.tmp")), None);
    assert!(!Path::new(&path).exists());
}

#[test]
fn the_program_goes_on_if_the_command_is_killed() {
    let (_project, mut child, _) = start_server("orphan");
    child.kill().unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"done\n");
}

#[test]
fn a_failed_build_leaves_the_last_trace_and_a_limit_ends_a_new_one() {
    let project = program("traced", "fn main() { for _ in 0..1000 { tiny() } }");
    let printed = Printed::of(
        project
            .command("run")
            .env("NVTX_RANGE_TRACE", "%q{NAME}.json")
            .env("NAME", "a")
            .env("NVTX_RANGE_TRACE_LIMIT", " 20 kB"),
        0,
    );
    assert!(
        printed.calls("tiny") == 1000 && printed.err.contains("has reached NVTX_RANGE_TRACE_LIMIT"),
        "{}",
        printed.err
    );
    let trace = fs::read(project.0.join("a.json")).unwrap();
    assert!(trace.len() <= 20_000 && serde_json::from_slice::<Value>(&trace).is_ok());
    project.file("src/main.rs", "no Rust");
    for file in ["a.json", "b.json"] {
        Printed::of(&mut project.command(&format!("run --trace {file}")), 101);
    }
    assert!(
        fs::read(project.0.join("a.json")).unwrap() == trace && !project.0.join("b.json").exists()
    );
}

#[test]
fn a_child_that_returns_from_a_counted_call_leaves_its_parent_in_it() {
    let project = program(
        "returning",
        "fn maybe_fork(turn: u32) -> bool { turn == 500_000 && (fork() == 0 || unsafe { wait(&mut 0) } < 0) }
        fn main() { for turn in 0..1_000_000 { if maybe_fork(turn) { _exit(0) } } }",
    );
    let printed = project.ranges("run --release");
    assert!(
        printed.calls("maybe_fork") == 1_000_000 && !printed.err.contains("order"),
        "{}",
        printed.err
    );
}
