//! `range-trace top` and `record`, on a program that the command runs.
#![cfg(target_os = "linux")]

use crate::project::{Printed, Project, report_of};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[test]
fn a_running_program_is_reached_by_its_own_id_and_keeps_its_report() {
    let project = Project::new("served", "");
    project.file(
        "src/main.rs",
        r#"fn tick() WORK
        fn main() {
            std::thread::spawn(|| loop { tick() });
            println!("{}", std::process::id());
            std::io::stdin().lines().count();
        }"#,
    );
    let mut run = project.command("run");
    run.env("NVTX_RANGE_TRACE_KEEP", "10s").stdin(Stdio::piped());
    let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pid = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let ask = |subcommand: &str, options: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_range-trace"));
        command.args([subcommand, &pid]).args(options.split(' ')).current_dir(&project.0);
        Printed::of(&mut command, 0).out
    };

    assert!(ask("top", "--every 500ms -n 1").contains("  served::tick\n"));
    for options in ["--for 200ms", "--last"] {
        ask("record", &format!("{options} -o part.json"));
        let tree = project.whole_tree("part.json");
        // `main` began before the recording did, and is cut to it.
        assert!(tree.contains(&"served::main 1".into()), "{options}: {tree:?}");
        assert!(tree.iter().any(|row| row.starts_with("  served::tick ")), "{options}: {tree:?}");
        assert_eq!(report_of(&project.0.join("part.json"))["is_cut_short"], false);
    }
    let printed = Printed::from(child.wait_with_output().unwrap());
    assert!(printed.calls("::main") == 1 && printed.calls("::tick") > 0, "{}", printed.err);
}
