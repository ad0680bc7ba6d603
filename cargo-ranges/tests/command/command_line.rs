//! Each command, and what stays the user's own.

use crate::project::{Printed, Project};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

#[test]
fn the_program_keeps_its_arguments_streams_and_exit_code() {
    let project = Project::new("echo", "");
    project.file(
        "src/main.rs",
        r#"fn main() {
            let input = std::io::read_to_string(std::io::stdin()).unwrap();
            print!("{input} {:?} {:?}", Vec::from_iter(std::env::args().skip(1)), std::env::var("RUSTC_WRAPPER").ok());
            std::process::exit(7);
        }"#,
    );
    Printed::of(project.cargo("generate-lockfile").stdin(Stdio::null()), 0);
    let before = project.snapshot();
    let mut command = project.command("run --release -- --mark x --help");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(b"input").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    let printed = Printed::from(output);
    assert_eq!(printed.out, r#"input ["--mark", "x", "--help"] None"#);
    assert_eq!(printed.tree(), ["echo::main 1"]);
    assert!(printed.err.contains("echo::main  src/main.rs:1\n"), "{}", printed.err);
    assert_eq!(project.snapshot(), before);

    let unseparated =
        Printed::of(&mut project.command("run --release -p echo word --trace x -h"), 7);
    assert_eq!(unseparated.out, r#" ["word", "--trace", "x", "-h"] None"#);
}

#[test]
fn the_lock_file_is_what_cargo_makes_of_it() {
    let project = Project::new("locked", "");
    project.file("src/main.rs", "fn main() {}").file("Cargo.lock", "version = 3\n");
    let refusal = Printed::of(&mut project.command("run --locked"), 101).err;
    assert!(refusal.contains("--locked"), "{refusal}");
    project.ranges("run");
    let ours = project.snapshot();
    Printed::of(&mut project.file("Cargo.lock", "version = 3\n").cargo("check"), 0);
    assert_eq!(project.snapshot(), ours);
}

#[test]
fn a_signal_reaches_the_program_which_reports_and_dies_of_it() {
    let project = Project::new("server", "");
    project.file(
        "src/main.rs",
        r#"fn serve() WORK fn main() { serve(); println!("up"); loop { std::thread::park() } }"#,
    );
    let mut child =
        project.command("run").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    Printed::of(Command::new("sh").arg("-c").arg(format!("kill {}", child.id())), 0);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(15));
    assert_eq!(Printed::from(output).tree(), ["server::main 1", "  server::serve 1"]);
}

#[test]
fn a_signal_that_is_ignored_stays_ignored_in_the_program() {
    let project = Project::new("daemon", "");
    let main = r#"fn main() { std::process::Command::new("sh").args(["-c", "kill -HUP $PPID"]).status().unwrap(); println!("alive") }"#;
    project.file("src/main.rs", main);
    assert_eq!(Printed::of(&mut project.command_under("nohup", "run"), 0).out, "alive\n");
}

#[test]
fn a_signal_that_is_ignored_reaches_a_program_that_handles_it() {
    let project = Project::new("reloader", "");
    project.file(
        "src/main.rs",
        r#"unsafe extern "C" { fn signal(number: i32, handler: extern "C" fn(i32)); fn _exit(code: i32); }
        extern "C" fn leave(_: i32) { unsafe { _exit(9) } }
        fn main() {
            unsafe { signal(1, leave) };
            let script = format!("kill -HUP {}", std::os::unix::process::parent_id());
            std::process::Command::new("sh").args(["-c", &script]).status().unwrap();
            std::thread::sleep(std::time::Duration::from_secs(20));
        }"#,
    );
    Printed::of(&mut project.command_under("nohup", "run"), 9);
}

#[test]
fn all_the_tests_give_one_report_and_one_trace_though_one_fails() {
    let project = Project::new("tested", "");
    project.file(
        "src/lib.rs",
        "/// ```\n/// tested::work();\n/// ```\npub fn work() WORK\n#[test] fn unit() { work() }",
    );
    project.file("tests/outer.rs", "#[test] fn fails() { tested::work(); panic!() }");
    let printed = Printed::of(&mut project.command("test --no-fail-fast --trace all.json"), 101);
    assert_eq!(printed.err.matches("wall time").count(), 1);
    let expected = [
        "outer::fails 1",
        "tested::unit 1",
        "  tested::work 1",
        "  tested::work 1",
        "tested::work 1",
    ];
    let mut tree = printed.tree();
    tree[2..].sort();
    assert_eq!(tree, expected, "{}", printed.err);
    assert!(printed.out.contains("panicked at tests/outer.rs:1:"), "{}", printed.out);
    let trace = fs::read_to_string(project.0.join("all.json")).unwrap();
    assert_eq!(trace.matches(r#""ph":"B","name":"tested::work""#).count(), 3);
}

#[test]
fn a_benchmark_gives_a_report() {
    let project = Project::new(
        "benched",
        "[[bench]]\nname = 'speed'\nharness = false\n[profile.bench]\nlto = true",
    );
    project
        .file("src/lib.rs", "pub fn work() WORK")
        .file("benches/speed.rs", "fn main() { benched::work() }");
    assert_eq!(project.ranges("bench").tree(), ["  benched::work 1", "speed::main 1"]);
}

fn flooder(name: &str) -> String {
    let project = Project::new(name, "[profile.release]\npanic = 'abort'");
    project.file(
        "src/main.rs",
        "fn tiny() { std::hint::black_box(0); } fn main() { (0..100_000).for_each(|_| tiny()) }",
    );
    project.ranges("build --release").out.trim().into()
}

#[test]
fn a_built_program_is_quiet_until_a_variable_asks() {
    let program = flooder("built");
    assert_eq!(Printed::of(&mut Command::new(&program), 0).err, "");
    let printed = Printed::of(Command::new(&program).env("NVTX_RANGE_REPORT", "1"), 0);
    assert_eq!(printed.tree(), ["built::main 1", "  built::tiny 100000"]);
}

#[test]
#[ignore = "needs Nsight Systems"]
fn under_nsys_a_built_program_makes_no_flood() {
    let program = flooder("flooder");
    let report = format!("{program}.nsys-rep");
    let nsys = || Command::new(std::env::var_os("NSYS").unwrap_or("nsys".into()));
    Printed::of(
        nsys()
            .args("profile -t nvtx -s none --cpuctxsw=none -f true -o".split(' '))
            .args([&report, &program]),
        0,
    );
    let table = Printed::of(
        nsys().args("stats -r nvtx_sum -f csv --force-export=true".split(' ')).arg(report),
        0,
    )
    .out;
    let calls = |name| {
        table
            .lines()
            .find(|row| row.ends_with(name))
            .unwrap()
            .split(',')
            .nth(2)
            .unwrap()
            .parse::<u32>()
    };
    assert_eq!(calls("flooder::main"), Ok(1));
    assert!((1000..=5000).contains(&calls("flooder::tiny").unwrap()), "{table}");
}

#[test]
fn only_what_changed_is_built_again() {
    let project = Project::new(
        "edited",
        "[dependencies]\nedited-far.path = 'outside/far'\nedited-near.path = 'outside/near'",
    );
    project
        .package("outside/far", "edited-far", 2021, "")
        .file("outside/far/src/lib.rs", "pub fn far() WORK");
    project
        .package("outside/near", "edited-near", 2021, "")
        .file("outside/near/src/lib.rs", "pub fn near() WORK");
    project.file(
        "src/main.rs",
        "mod part; fn main() { edited_far::far(); edited_near::near(); part::run() }",
    );
    project.file("src/part.rs", "pub fn run() {}");
    assert_eq!(project.ranges("run").functions(), ["main"]);
    assert!(project.ranges("run").compiled().is_empty());

    project.file("src/part.rs", "pub fn run() WORK");
    let printed = project.ranges("run");
    assert_eq!(
        (printed.compiled(), printed.functions()),
        (vec!["edited"], vec!["main".into(), "run".into()])
    );
    let printed = project.ranges("run --mark=Edited_Near,");
    assert_eq!(printed.compiled(), ["edited-near", "edited"]);
    assert_eq!(printed.functions(), ["main", "near", "run"]);
    assert_eq!(project.ranges("run").functions(), ["main", "run"]);
}

#[test]
fn mistakes_get_errors_that_name_the_cause() {
    let project = Project::new("mistaken", "[dependencies]\nitoa = '1'");
    project.file("src/main.rs", "fn main() {\n    let _: u8 = \"text\";\n}");
    for (arguments, cause) in [
        ("run --mark iota", "\"iota\" is no dependency of this project; the nearest are itoa"),
        ("run --skip app:io", "--skip: \"app:io\" is not a module path"),
        ("run --trace src/main.rs", "src/main.rs: it is no trace of ours"),
        ("run --trace none/a.json", "cannot write the trace none/a.json"),
        ("check", "there is no command \"check\""),
        ("--release", "name a command first"),
        ("run --mark", "'--mark' option doesn't have an associated value"),
        ("build --trace x.json", "NVTX_RANGE_TRACE"),
        ("build --open", "give --open to run, test or bench"),
        ("run --manifest-path none/Cargo.toml", "none/Cargo.toml` does not exist"),
    ] {
        let error = Printed::of(&mut project.command(arguments), 2).err;
        assert!(error.starts_with("cargo-ranges: ") && error.contains(cause), "{error}");
    }
    let error = Printed::of(&mut project.command("run"), 101).err;
    assert!(error.contains("--> src/main.rs:2:17") && !error.contains("left out"), "{error}");
}

#[test]
fn open_writes_the_page_under_the_target_folder_and_gives_it_to_a_browser_if_there_is_one() {
    let project = Project::new("opened", "");
    project.file("src/main.rs", "fn main() { WORK std::process::exit(3) }");
    project.file("browser", "#!/bin/sh\ncp \"$1\" copy && mv copy seen.html\n");
    let [browser, seen] = ["browser", "seen.html"].map(|name| project.0.join(name));
    fs::set_permissions(&browser, PermissionsExt::from_mode(0o755)).unwrap();
    let run = |browser| {
        let printed = Printed::of(project.command("run --open").env("BROWSER", browser), 3).err;
        let path = printed.split_once("the page is in ").unwrap().1.trim_end();
        assert!(path.ends_with("/shared target/ranges/opened.html"), "{printed}");
        fs::read_to_string(path).unwrap()
    };
    assert!(run(project.0.join("no browser")).ends_with("</html>\n"));
    let page = run(browser);
    // The command doesn't wait for the browser.
    (0..6000).take_while(|_| !seen.exists()).for_each(|_| thread::sleep(Duration::from_millis(10)));
    assert!(fs::read_to_string(seen).unwrap() == page);
}
