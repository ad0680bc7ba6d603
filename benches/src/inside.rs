//! Whether CPU times add up, and what sampling, counting allocations and naming hot spots cost.

use crate::builds::{HERE, run};
use crate::command::range_trace;
use crate::median::median;
use crate::overlap::{PROGRAMS, build, report};
use crate::whole_crate::{cargo_ranges, seconds};
use std::fs;
use std::path::Path;
use std::process::Command;

const ROUNDS: usize = 15;

const ON_THREADS: &str = "std::thread::scope(|scope| {
    for _ in 0..8 {
        scope.spawn(|| (0..1000).for_each(|_| _ = black_box(miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 6))));
    }
});";

/// Uses many crates, and prints the CPU seconds of the thread that has named its hot spots.
const LARGE: &str = r#"
fn main() {
    std::hint::black_box([cargo_ranges::cargo_ranges, cargo_ranges::range_trace]);
    let (stats, text) = (range_trace::stats(), include_str!("main.rs"));
    let start = std::time::Instant::now();
    while start.elapsed().as_secs() < 2 {
        range_core::nvtx_scope!("parse");
        let file = format!("{:?}", syn::parse_file(text).unwrap());
        std::hint::black_box(serde_json::to_string(&file).unwrap());
    }
    assert!(stats.summary().hot_spots().iter().any(|spot| spot.name.contains("syn::")));
    for task in std::fs::read_dir("/proc/self/task").unwrap().flatten() {
        let read = |name| std::fs::read_to_string(task.path().join(name)).unwrap();
        if read("comm").trim() == "range-symbols" {
            println!("{}", read("schedstat").split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9);
        }
    }
}
"#;

/// Prints the cells for one program, which [`build`] has put in `folder`.
fn print_program(title: &str, name: &str, folder: &Path, command: &Path) {
    let run_with = |options: &str| {
        let mut cargo = cargo_ranges();
        cargo.args(["run", "--release", "--mark", name]).args(options.split_whitespace());
        cargo.current_dir(folder);
        cargo
    };
    // GNU time gives what `getrusage` has for the program alone.
    let runner = "--config=target.'cfg(all())'.runner=['time','--format=%U+%S','--output=used']";
    let to_getrusage = [(); 3].map(|()| {
        run(run_with("--trace run.pftrace").arg(runner));
        let used = fs::read_to_string(folder.join("used")).unwrap();
        let used = used.trim().split('+').map(|part| part.parse::<f64>().unwrap()).sum::<f64>();
        let report = report(command, &folder.join("run.pftrace"), &[]);
        ["cpu_ns", "overhead_ns"].map(|key| report[key].as_f64().unwrap()).iter().sum::<f64>()
            / 1e9
            / used
    });
    let added = [(); ROUNDS].map(|()| {
        let mut without = run_with("--features=uncounted --target-dir=uncounted");
        seconds(&mut run_with("")) / seconds(without.env("NVTX_RANGE_CPU", "off"))
    });
    println!("| {title} | {:.2} | {:.2} |", median(to_getrusage), median(added));
}

fn print_large(folder: &Path) {
    fs::create_dir_all(folder.join("src")).unwrap();
    let ours = ["cargo-ranges", "range-core", "range-trace"]
        .map(|name| format!("{name} = {{ path = '{HERE}/../{name}' }}"));
    let manifest = format!(
        "[package]\nname = 'large'\nedition = '2024'\n[dependencies]\n{}\nserde_json = '1'\n\
         syn = {{ version = '3', features = ['full', 'extra-traits'] }}\n[profile.release]\ndebug = true\n[workspace]\n",
        ours.join("\n")
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/main.rs"), LARGE).unwrap();
    run(Command::new(env!("CARGO")).args(["build", "--release"]).current_dir(folder));
    let program = folder.join("target/release/large");
    let naming = median([(); 3].map(|()| seconds(&mut Command::new(&program))));
    let megabytes = fs::metadata(program).unwrap().len() / 1_000_000;
    println!("Naming the hot spots of a program of {megabytes} MB takes {naming:.2} s.\n");
}

pub fn print() {
    let (command, work) = (range_trace(), Path::new(HERE).join("target/work"));
    println!(
        "| Under `cargo ranges run` | CPU time, to `getrusage` | time, to no sampling or counting |\n|---|--:|--:|"
    );
    let on_threads = ("miniz_oxide on 8 threads", (PROGRAMS[2].0, PROGRAMS[2].1, ON_THREADS));
    for (title, (name, version, body)) in
        PROGRAMS.map(|own| (own.0, own)).into_iter().chain([on_threads])
    {
        let folder = work.join("overlap").join(title);
        build(&folder, name, version, body);
        print_program(title, name, &folder, &command);
    }
    println!();
    print_large(&work.join("large"));
}
