//! What a recorder costs a server, and whether a trace that keeps its newest part stays bounded.

use crate::builds::{HERE, run};
use crate::median::median;
use crate::whole_crate::seconds;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

const ROUNDS: usize = 7;

/// Each row's title, its feature of `server.rs`, and its variables.
const RECORDERS: &[(&str, &str, &str)] = &[
    ("range-trace, listening", "ours", "NVTX_RANGE_LISTEN=1"),
    ("range-trace, a report", "ours", "NVTX_RANGE_REPORT=1"),
    ("range-trace, a trace", "ours", "NVTX_RANGE_TRACE=trace.pftrace"),
    ("tracing-chrome", "chrome", ""),
    ("fastrace, with no output", "fastrace", ""),
];

/// Has wrk print the requests a second, and their p99.
const SCRIPT: &str = "function done(summary, latency)
    print(summary.requests / summary.duration * 1e6 .. ' ' .. latency:percentile(99))
end";

fn build(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let manifest = format!(
        "[package]\nname = 'server'\nedition = '2024'\n[[bin]]\nname = 'server'\npath = '{HERE}/server.rs'\n\
         [features]\nplain = []\nours = ['range-core', 'range-trace']\n\
         chrome = ['tracing', 'tracing-chrome', 'tracing-subscriber']\n\
         [dependencies]\naxum = '0.8'\nserde_json = '1'\ntokio = {{ version = '1', features = ['full'] }}\n\
         fastrace = {{ version = '0.7', features = ['enable'], optional = true }}\n\
         range-core = {{ path = '{HERE}/../range-core', optional = true }}\n\
         range-trace = {{ path = '{HERE}/../range-trace', optional = true }}\n\
         tracing = {{ version = '0.1', optional = true }}\n\
         tracing-chrome = {{ version = '0.7', optional = true }}\n\
         tracing-subscriber = {{ version = '0.3', optional = true }}\n[workspace]\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("summary.lua"), SCRIPT).unwrap();
    for feature in ["plain", "ours", "chrome", "fastrace"] {
        let mut cargo = Command::new(env!("CARGO"));
        run(cargo.args(["build", "--release", "--features", feature]).current_dir(folder));
        fs::copy(folder.join("target/release/server"), folder.join(feature)).unwrap();
    }
}

fn server(folder: &Path, feature: &str, variables: &str) -> Command {
    let mut server = Command::new(folder.join(feature));
    server.envs(variables.split(' ').filter_map(|variable| variable.split_once('=')));
    server.current_dir(folder);
    server
}

struct Served {
    rate: f64,
    p99: f64,
    peak_megabytes: f64,
}

fn under_load(mut server: Command, seconds: u32) -> Served {
    server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = server.spawn().unwrap();
    let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut wrk = Command::new("wrk");
    wrk.args(["--threads=1", "--connections=32", "--script=summary.lua"]);
    wrk.args([format!("--duration={seconds}"), format!("http://127.0.0.1:{port}/7")]);
    let (printed, _) = run(wrk.current_dir(server.get_current_dir().unwrap()));
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    assert!(child.wait().unwrap().success() && !printed.contains("Non-2xx"), "{printed}");

    let (rate, p99) = printed.lines().last().unwrap().split_once(' ').unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    let [rate, p99, peak] = [rate, p99, peak].map(|number| number.parse::<f64>().unwrap());
    Served { rate, p99, peak_megabytes: peak / 1024.0 }
}

fn print_costs(folder: &Path) {
    println!(
        "| To the plain build | axum's requests a second | axum's p99 | near-empty handlers, time | the same, ten times as many |\n|---|--:|--:|--:|--:|"
    );
    for (title, feature, variables) in RECORDERS {
        let both = || [server(folder, "plain", ""), server(folder, feature, variables)];
        let rounds = [(); ROUNDS].map(|()| both().map(|server| under_load(server, 4)));
        let rate = median(rounds.each_ref().map(|[plain, own]| own.rate / plain.rate));
        let p99 = median(rounds.each_ref().map(|[plain, own]| own.p99 / plain.p99));
        let handlers = |calls| {
            let times = [(); ROUNDS].map(|()| both().map(|mut server| seconds(server.arg(calls))));
            format!("{:.1}", median(times.map(|[plain, own]| own / plain)))
        };
        // tracing-chrome would write gigabytes.
        let many = if *feature == "chrome" { "-".into() } else { handlers("200000") };
        println!("| {title} | {rate:.2} | {p99:.2} | {} | {many} |", handlers("20000"));
    }
    fs::remove_file(folder.join("trace")).unwrap();
    println!();
}

fn print_kept(folder: &Path) {
    println!(
        "| Megabytes with `NVTX_RANGE_TRACE_KEEP` | memory, 4 s | memory, 40 s | file, 4 s | file, 40 s |\n|---|--:|--:|--:|--:|"
    );
    for keep in ["1s", "20MB"] {
        let variables = format!("NVTX_RANGE_TRACE=trace.pftrace NVTX_RANGE_TRACE_KEEP={keep}");
        let [(memory, file), (later_memory, later_file)] = [4, 40].map(|seconds| {
            let served = under_load(server(folder, "ours", &variables), seconds);
            (
                served.peak_megabytes,
                folder.join("trace.pftrace").metadata().unwrap().len() / 1_000_000,
            )
        });
        println!("| `{keep}` | {memory:.0} | {later_memory:.0} | {file} | {later_file} |");
    }
    println!();
}

pub fn print() {
    let folder = Path::new(HERE).join("target/work/server");
    build(&folder);
    print_costs(&folder);
    print_kept(&folder);
}
