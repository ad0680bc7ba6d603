//! What range-trace costs, beside other profilers.

use crate::builds::{Builds, run};
use crate::calls::{State, timed};
use std::fs;
use std::process::Command;

/// Far more than the recorder's queue holds.
const SUSTAINED_CALLS: u64 = 5_000_000;

impl Builds {
    pub fn print_recorders(&self) {
        let peers = "a burst, to Tracy | to hotpath | to two `Instant::now()`";
        println!(
            "| Ratio | {peers} | sustained, to the same | bytes for each range |\n|---|--:|--:|--:|--:|--:|"
        );
        // The disk limits the rounds of a file.
        for (title, recorder, rounds) in [
            ("`stats()`", "stats", 21),
            ("a `.pftrace` file", "trace.pftrace", 11),
            ("a JSON file", "trace.json", 3),
        ] {
            let mut profilers = Command::new("./profilers");
            profilers.current_dir(&self.folder).env("HOTPATH_METRICS_SERVER_OFF", "true");
            let (out, _) = run(profilers.env("NVTX_RANGE_THROTTLE", "off").arg(recorder));

            let mut sustained = self.command(State::Idle, &[], "constant");
            sustained.env("NVTX_RANGE_THROTTLE", "off");
            sustained.args([SUSTAINED_CALLS, rounds].map(|n| n.to_string()));
            let [ratio, _] = timed(sustained.env("RECORD", recorder).env("PAIRED", "1"));
            let file = self.folder.join(recorder);
            let bytes = fs::metadata(&file).map_or(String::new(), |found| {
                fs::remove_file(&file).unwrap();
                format!("{:.0}", found.len() as f64 / (SUSTAINED_CALLS * rounds) as f64)
            });
            println!("| {title} {} {ratio:.2} | {bytes} |", out.lines().next().unwrap());
        }
        println!();
    }
}
