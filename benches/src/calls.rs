//! What a range adds to each call.

use crate::builds::{Builds, run};
use std::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    CompiledOut,
    Skipped,
    Idle,
    Filtered,
    Muted,
    NullTool,
    Throttled,
    Nsys,
    Recording,
    Counted,
}

impl Builds {
    /// Instructions, nanoseconds and allocations, beyond those of `plain`.
    pub fn added(&self, subject: &str, plain: &str, state: State) -> [f64; 3] {
        let subject = if state == State::Skipped { &format!("skipped_{subject}") } else { subject };
        let quiet = if state == State::CompiledOut { state } else { State::Idle };
        let [marked, plain] = [(subject, state), (plain, quiet)].map(|(subject, state)| {
            // Short runs are repeated the most, as other load on the machine upsets them the most.
            let bursts = match state {
                State::Nsys | State::Recording | State::Counted => "21",
                _ => "201",
            };
            let calls = if state == State::Nsys { "20000" } else { "100000" };
            let [time, allocations] =
                timed(self.command(state, &[], subject).args([calls, bursts]));
            [self.instructions(subject, state), time, allocations]
        });
        [0, 1, 2].map(|index| marked[index] - plain[index])
    }

    /// The slope between two loop counts.
    fn instructions(&self, subject: &str, state: State) -> f64 {
        let valgrind = [
            "valgrind",
            "--tool=callgrind",
            "--toggle-collect=measured_loop",
            "--callgrind-out-file=counts",
        ];
        let [fewer, more] = ["8000", "16000"].map(|calls| {
            let (out, err) = run(self.command(state, &valgrind, subject).args([calls, "1"]));
            let report = out + &err;
            let count = report.split("Collected : ").nth(1).and_then(|rest| rest.lines().next());
            count.unwrap_or_else(|| panic!("{report}")).parse::<f64>().unwrap()
        });
        (more - fewer) / 8000.0
    }

    pub fn command(&self, state: State, launcher: &[&str], subject: &str) -> Command {
        let mut command = Command::new("env");
        command.current_dir(&self.folder);
        match state {
            State::Filtered => {
                command.args(["NVTX_INJECTION64_PATH=./tool.so", "NVTX_RANGE_FILTER=-subjects"])
            }
            // Every call is quicker than an hour, and none than a nanosecond.
            State::Muted => {
                command.args(["NVTX_INJECTION64_PATH=./tool.so", "NVTX_RANGE_THROTTLE=3600s"])
            }
            State::Throttled => {
                command.args(["NVTX_INJECTION64_PATH=./tool.so", "NVTX_RANGE_THROTTLE=1ns"])
            }
            State::NullTool => command.arg("NVTX_INJECTION64_PATH=./tool.so"),
            State::Recording => command.args(["RECORD=trace.pftrace", "NVTX_RANGE_THROTTLE=off"]),
            State::Counted => command.arg("RECORD=trace.pftrace"),
            State::Nsys => {
                command.arg(std::env::var("NSYS").unwrap_or("nsys".into()));
                command
                    .args("profile -t nvtx -s none --cpuctxsw=none -f true -o profile".split(' '))
            }
            State::CompiledOut | State::Skipped | State::Idle => &mut command,
        };
        let program = match state {
            _ if subject.starts_with("cpp") => "./cpp",
            _ if subject.starts_with("debug") => "./debug",
            _ if subject.starts_with("dlopen") => "./dlopen",
            _ if subject.starts_with("library") || subject.contains('+') => "./libraries",
            State::CompiledOut => "./inert",
            _ => "./live",
        };
        command.args(launcher).args([program, subject]);
        command
    }

    pub fn print_ratios(&self) {
        println!("| Paired | Ratio |\n|---|--:|");
        for (title, state, subject) in [
            ("a metric", State::Idle, "metric"),
            ("recording with puffin", State::Recording, "puffin"),
            ("recording with tracing-chrome", State::Recording, "tracing"),
        ] {
            let mut command = self.command(state, &[], subject);
            let [ratio, _] = timed(command.args(["100000", "41"]).env("PAIRED", "1"));
            println!("| {title}, to two `Instant::now()` | {ratio:.2} |");
        }
        self.print_check_ratios();
    }

    pub fn print_layer_ratios(&self) {
        println!(
            "| Time, to the nvtx crate's layer | idle | null tool | nsys |\n|---|--:|--:|--:|"
        );
        for (title, subject) in
            [("a span", "ranges+tracing"), ("a span with a field", "ranges+tracing_payload")]
        {
            let ratios = [State::Idle, State::NullTool, State::Nsys].map(|state| {
                let mut command = self.command(state, &[], subject);
                format!("{:.2}", timed(command.args(["10000", "41"]).env("RIVAL", "nvtx"))[0])
            });
            println!("| {title} | {} |", ratios.join(" | "));
        }
        println!();
    }

    pub fn print_rates(&self) {
        println!(
            "| Nanoseconds for each call, the leaf included | one thread | two threads |\n|---|--:|--:|"
        );
        for (title, state, subject, size) in [
            ("constant name, null tool", State::NullTool, "constant", ["5000000", "11"]),
            ("formatted name, null tool", State::NullTool, "formatted", ["1000000", "11"]),
            ("recording, sustained", State::Recording, "constant", ["5000000", "1"]),
        ] {
            let [one, two] = ["1", "2"].map(|threads| {
                timed(self.command(state, &[], subject).args(size).env("THREADS", threads))[0]
            });
            println!("| {title} | {one:.0} | {two:.0} |");
        }
        std::fs::remove_file(self.folder.join("trace.pftrace")).unwrap();
        println!();
    }
}

/// nsys prints lines of its own around the subject's.
pub fn timed(command: &mut Command) -> [f64; 2] {
    let (out, _) = run(command);
    let figures = |line: &str| {
        let (time, allocations) = line.split_once(' ')?;
        Some([time.parse().ok()?, allocations.parse().ok()?])
    };
    out.lines().find_map(figures).unwrap_or_else(|| panic!("{out}"))
}
