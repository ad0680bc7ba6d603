//! How large the HTML page of 100,000 call paths is, and how quickly a browser shows it.

use crate::builds::{HERE, run};
use crate::command::range_trace;
use crate::median::median;
use serde_json::{Value, json};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const PATHS: u64 = 100_000;
const ROUNDS: usize = 5;

fn random(seed: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(seed)
}

/// Calls `path`, whose children are the paths that have one more digit. Gives the time at its end.
fn call(path: u64, start: u64, names: u64, events: &mut Vec<Value>) -> u64 {
    let children = (10 * path..10 * path + 10).filter(|child| (1..PATHS).contains(child));
    let end = children.fold(start, |now, child| call(child, now, names, events));
    let end = end + 1 + random(start) % 1000;
    let name = path % names;
    let name = format!("app::module_{:03x}::function_{:08x}", name / 50, random(name) as u32);
    events.push(json!({ "ph": "X", "name": name, "pid": 1, "ts": start, "dur": end - start }));
    end
}

pub fn print() {
    let (command, folder) = (range_trace(), Path::new(HERE).join("target/work"));
    fs::create_dir_all(&folder).unwrap();
    let [trace, page] = ["paths.json", "paths.html"].map(|name| folder.join(name));
    println!(
        "| 100,000 call paths | MB | to write it, ms | open | zoom | switch the measure | search | sort |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (title, names) in [("of 1,000 functions", 1000), ("each of another function", PATHS)] {
        let mut events = Vec::new();
        (0..3).fold(0, |now, _| call(0, now, names, &mut events));
        fs::write(&trace, Value::from(events).to_string()).unwrap();
        let rounds = [(); ROUNDS].map(|()| {
            let start = Instant::now();
            let (html, _) =
                run(Command::new(&command).args(["report", "--format=html"]).arg(&trace));
            let written = 1000.0 * start.elapsed().as_secs_f64();
            fs::write(&page, html).unwrap();
            let script = Path::new(HERE).join("../cargo-ranges/page/scripts/bench.js");
            let (times, _) = run(Command::new("node").arg(script).arg(&page));
            let times = times.split_whitespace().map(|millis| millis.parse().unwrap());
            Vec::from_iter([written].into_iter().chain(times))
        });
        let cell = |at: usize| format!("{:.0}", median(rounds.iter().map(|round| round[at])));
        let cells = Vec::from_iter((0..rounds[0].len()).map(cell)).join(" | ");
        println!("| {title} | {:.1} | {cells} |", fs::metadata(&page).unwrap().len() as f64 / 1e6);
    }
    println!();
}
