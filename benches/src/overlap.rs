//! How much of a default report's time is where `perf` puts it in the build with no marks.

use crate::builds::{HERE, run};
use crate::command::range_trace;
use crate::median::median;
use crate::whole_crate::{TIMED_MAIN, cargo_ranges, published_source, seconds};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

const ROUNDS: usize = 5;

/// Each published crate, its version, and a program that gives it pulldown-cmark's README as `text`.
/// Each runs for a few seconds, which gives some hundreds of CPU samples.
pub const PROGRAMS: [(&str, &str, &str); 4] = [
    (
        "pulldown-cmark",
        "0.13.0",
        "for _ in 0..90_000 {
            let parser = pulldown_cmark::Parser::new_ext(&text, pulldown_cmark::Options::all());
            pulldown_cmark::html::push_html(black_box(&mut String::new()), parser);
        }",
    ),
    (
        "hexyl",
        "0.16.0",
        "let mut out = std::io::BufWriter::new(std::fs::File::create(\"/dev/null\").unwrap());
        hexyl::PrinterBuilder::new(&mut out).build().print_all(text.repeat(24_000).as_bytes()).unwrap();",
    ),
    (
        "miniz_oxide",
        "0.8.9",
        "for _ in 0..16_000 {
            let packed = miniz_oxide::deflate::compress_to_vec(text.as_bytes(), 6);
            black_box(miniz_oxide::inflate::decompress_to_vec(&packed).unwrap());
        }",
    ),
    (
        "roxmltree",
        "0.20.0",
        "let lines = text.lines().map(|line| line.replace('&', \"&amp;\").replace('<', \"&lt;\"));
        let lines = String::from_iter(lines.map(|line| format!(\"<p n='{}'><b>{line}</b></p>\", line.len())));
        let xml = format!(\"<page>{lines}</page>\");
        for _ in 0..90_000 {
            black_box(roxmltree::Document::parse(&xml).unwrap());
        }",
    ),
];

/// The name of a source file, and that of a function in it.
type Function = (String, String);
type Amounts = BTreeMap<Function, f64>;

fn function(file: &Value, name: &str) -> Option<Function> {
    let name = name.split('<').next()?.into();
    Some((Path::new(file.as_str()?).file_name()?.to_str()?.into(), name))
}

/// What `range-trace report` gives with these options, as JSON.
pub fn report(command: &Path, trace: &Path, options: &[&str]) -> Value {
    let mut report = Command::new(command);
    serde_json::from_str(&run(report.args(["report", "--format=json"]).args(options).arg(trace)).0)
        .unwrap()
}

/// The figure `key` of each function in a report. That of a closure goes to the function around it.
fn amounts(report: &Value, key: &str) -> Amounts {
    let mut times = Amounts::new();
    for row in report["rows"].as_array().unwrap() {
        let name = row["name"].as_str().unwrap().rsplit("::").find(|part| !part.starts_with('{'));
        if let Some(function) = function(&row["file"], name.unwrap()) {
            *times.entry(function).or_default() += row[key].as_f64().unwrap_or_default();
        }
    }
    times
}

/// The names of the functions that have been seen inlined in each function of the plain program.
type Inlined = BTreeMap<String, BTreeSet<String>>;

/// Each of `perf`'s samples of the plain program, as its functions from the innermost, the inlined ones too.
fn perf_stacks(folder: &Path) -> (Vec<Vec<Function>>, Inlined) {
    let program = folder.join("plain").canonicalize().unwrap();
    let tool = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(folder);
        command
    };
    let hex = |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
    // perf gives offsets in the file, and the symbolizer takes addresses.
    let (headers, _) = run(&mut tool("readelf --program-headers --wide plain"));
    let code =
        headers.lines().find(|line| line.contains("LOAD") && line.contains(" R E ")).unwrap();
    let [offset, address] =
        [1, 2].map(|column| code.split_whitespace().nth(column).and_then(hex).unwrap());

    run(tool("perf record --output=samples --event=cpu-clock --freq=1000 --call-graph=dwarf,4096")
        .arg(&program));
    let (script, _) = run(&mut tool("perf script --input=samples --no-inline --fields=ip,dso"));
    let suffix = format!("({})", program.display());
    let place = |line: &str| Some(hex(line.trim_end().strip_suffix(&suffix)?)? + address - offset);
    let samples = Vec::from_iter(
        script.split("\n\n").map(|sample| Vec::from_iter(sample.lines().filter_map(place))),
    );

    let places = BTreeSet::from_iter(samples.iter().flatten());
    fs::write(
        folder.join("places"),
        String::from_iter(places.iter().map(|place| format!("{place:#x}\n"))),
    )
    .unwrap();
    let mut symbolizer = tool("llvm-symbolizer --obj=plain --functions=short --output-style=JSON");
    let (answers, _) = run(symbolizer.stdin(File::open(folder.join("places")).unwrap()));
    let functions = answers.lines().map(|answer| {
        let answer = serde_json::from_str::<Value>(answer).unwrap();
        let frames = answer["Symbol"].as_array().unwrap().iter();
        let frames =
            frames.filter(|frame| !frame["FileName"].as_str().unwrap().starts_with("/rustc/"));
        Vec::from_iter(
            frames
                .filter_map(|frame| function(&frame["FileName"], frame["FunctionName"].as_str()?)),
        )
    });
    let functions = BTreeMap::from_iter(places.into_iter().zip(functions));
    let mut inlined = Inlined::new();
    for ((_, outer), inner) in functions.values().filter_map(|frames| frames.split_last()) {
        inlined
            .entry(outer.clone())
            .or_default()
            .extend(inner.iter().map(|(_, name)| name.clone()));
    }
    let stack =
        |sample: &Vec<u64>| sample.iter().flat_map(|place| functions[place].clone()).collect();
    (samples.iter().map(stack).collect(), inlined)
}

/// The last segment of a function's path, without its generic arguments.
fn last_segment(name: &str) -> String {
    let mut depth = 0;
    let outside = String::from_iter(name.chars().filter(|&char| {
        depth += i32::from(char == '<') - i32::from(char == '>');
        depth == 0 && char != '>'
    }));
    let last = outside.rsplit("::").find(|part| !part.is_empty() && !part.starts_with('{'));
    last.unwrap_or_default().trim_start_matches("__GI_").trim_start_matches("__libc_").into()
}

/// The three symbols with the most of the samples that [`perf_stacks`] has taken.
fn perfs_heaviest(folder: &Path) -> Vec<String> {
    let arguments = "report --input=samples --no-children --call-graph=none --fields=overhead,symbol --no-inline --quiet --stdio";
    let (table, _) = run(Command::new("perf").args(arguments.split(' ')).current_dir(folder));
    let symbols = table.lines().filter_map(|line| Some(line.split_once("[.] ")?.1.trim()));
    symbols.map(last_segment).take(3).collect()
}

/// The overlap, and the rank in the report of the function that has the most of perf's samples.
fn compare(ours: &Amounts, stacks: &[Vec<Function>]) -> (f64, usize) {
    let mut perfs = Amounts::new();
    for function in
        stacks.iter().filter_map(|stack| stack.iter().find(|own| ours.contains_key(own)))
    {
        *perfs.entry(function.clone()).or_default() += 1.0;
    }
    let [our_sum, perfs_sum] = [ours, &perfs].map(|amounts| amounts.values().sum::<f64>());
    let shared =
        perfs.iter().map(|(function, samples)| (samples / perfs_sum).min(ours[function] / our_sum));
    let (top, _) = perfs.iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
    (shared.sum(), 1 + ours.values().filter(|&&time| time > ours[top]).count())
}

/// Writes and builds the project `app`. With its feature `uncounted`, a dependency has the allocator,
/// so that `cargo ranges` counts no allocations.
pub fn build(folder: &Path, name: &str, version: &str, body: &str) {
    fs::create_dir_all(folder.join("plain-allocator")).unwrap();
    let manifest = "[package]\nname = 'plain-allocator'\nedition = '2024'\n[lib]\npath = 'lib.rs'";
    fs::write(folder.join("plain-allocator/Cargo.toml"), manifest).unwrap();
    let allocator = "#[global_allocator] static A: std::alloc::System = std::alloc::System;";
    fs::write(folder.join("plain-allocator/lib.rs"), allocator).unwrap();
    fs::create_dir_all(folder.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\n{name} = '={version}'\n\
         plain-allocator = {{ path = 'plain-allocator', optional = true }}\n\
         [features]\nuncounted = ['plain-allocator']\n\
         [profile.release]\ndebug = true\n[workspace]\nexclude = ['plain-allocator']\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::copy(
        published_source("pulldown-cmark", HERE).join("README.md"),
        folder.join("src/input.md"),
    )
    .unwrap();
    let text = "let text = std::hint::black_box(String::from(include_str!(\"input.md\")));";
    let main = format!(
        "#[cfg(feature = \"uncounted\")]\nuse plain_allocator as _;\n\
         #[allow(unused)]\nuse std::hint::black_box;\nfn work() {{\n{text}\n{body}\n}}{TIMED_MAIN}"
    );
    fs::write(folder.join("src/main.rs"), main).unwrap();
    run(Command::new(env!("CARGO")).args(["build", "--release"]).current_dir(folder));
    fs::copy(folder.join("target/release/app"), folder.join("plain")).unwrap();
}

pub fn print() {
    let command = range_trace();
    println!(
        "| Against perf | overlap of `cpu self` | of `self` | rank of perf's top function | \
         perf's top 3 symbols in our 10 hot spots | or a function inlined in them | \
         time, to the plain build |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (name, version, body) in PROGRAMS {
        let folder = Path::new(HERE).join("target/work/overlap").join(name);
        build(&folder, name, version, body);
        let ((stacks, inlined), trace) = (perf_stacks(&folder), folder.join("run.pftrace"));
        let heaviest = perfs_heaviest(&folder);
        let rounds = [(); ROUNDS].map(|()| {
            let plain = seconds(&mut Command::new(folder.join("plain")));
            let mut marked = cargo_ranges();
            marked.args(["run", "--release", "--mark", name, "--trace"]).arg(&trace);
            let marked = seconds(marked.current_dir(&folder));
            let rows = report(&command, &trace, &[]);
            let (by_cpu, rank) = compare(&amounts(&rows, "cpu_self_ns"), &stacks);
            let (by_wall, _) = compare(&amounts(&rows, "self_ns"), &stacks);
            let spots = report(&command, &trace, &["--hot-spots", "--top=10"]);
            let spots = spots["rows"].as_array().unwrap().iter();
            let spots =
                Vec::from_iter(spots.map(|spot| last_segment(spot["name"].as_str().unwrap())));
            let found = heaviest.iter().filter(|symbol| spots.contains(symbol)).count();
            let has_part = |symbol| {
                inlined.get(symbol).is_some_and(|all| spots.iter().any(|spot| all.contains(spot)))
            };
            let in_part = heaviest
                .iter()
                .filter(|&symbol| spots.contains(symbol) || has_part(symbol))
                .count();
            eprintln!("{name}: perf has {heaviest:?}, and the hot spots are {spots:?}");
            [by_cpu, by_wall, rank as f64, found as f64, in_part as f64, marked / plain]
        });
        let [by_cpu, by_wall, rank, found, in_part, time] =
            [0, 1, 2, 3, 4, 5].map(|column| median(rounds.map(|round| round[column])));
        println!(
            "| {name} {version} | {by_cpu:.2} | {by_wall:.2} | {rank} | {found} | {in_part} | {time:.1} |"
        );
    }
    println!();
}
