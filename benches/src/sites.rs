//! What each site adds to the binary and to the build, in a crate of 1,000 functions.

use crate::builds::{Builds, run};
use std::fs;
use std::process::Command;
use std::time::Instant;

const FUNCTIONS: usize = 1000;

/// Each row's title, attribute, qualifier and first statement.
const ROWS: &[[&str; 4]] = &[
    ["compiled out", "#[range_core::nvtx_range]", "", ""],
    ["constant name", "#[range_core::nvtx_range]", "", ""],
    ["payload", "#[range_core::nvtx_range(payload = n)]", "", ""],
    ["formatted name", "#[range_core::nvtx_range(\"leaf {n}\")]", "", ""],
    ["async function", "#[range_core::nvtx_range]", "async", ""],
    ["nvtx crate", "", "", "let _range = nvtx::LocalRange::new(c\"leaf\");"],
    ["tracing", "#[tracing::instrument(skip_all)]", "", ""],
    ["tracing, a field", "#[tracing::instrument]", "", ""],
    ["fastrace", "#[fastrace::trace]", "", ""],
    ["puffin", "", "", "puffin::profile_function!();"],
];

impl Builds {
    pub fn print_sites(&self) {
        println!(
            "| For each site | bytes of code | bytes of data | check, ms | release build, ms |\n|---|--:|--:|--:|--:|"
        );
        let [plain, plain_async] =
            ["", "async"].map(|qualifier| self.costs(["", "", qualifier, ""]));
        for &row @ [title, _, qualifier, _] in ROWS {
            let (marked, plain) =
                (self.costs(row), if qualifier.is_empty() { plain } else { plain_async });
            let [code, data, check, build] =
                [0, 1, 2, 3].map(|index| (marked[index] - plain[index]) / FUNCTIONS as f64);
            println!("| {title} | {code:.0} | {data:.0} | {check:.2} | {build:.1} |");
        }
    }

    fn costs(&self, [title, attribute, qualifier, statement]: [&str; 4]) -> [f64; 4] {
        let functions = (0..FUNCTIONS).map(|f| {
            format!("{attribute} #[inline(never)] {qualifier} fn f{f}(n: u64) -> u64 {{ {statement} black_box(n) ^ {f} }}\n")
        });
        let calls = (0..FUNCTIONS).map(|f| match qualifier {
            "" => format!("black_box(f{f} as fn(u64) -> u64);\n"),
            _ => format!("black_box(&f{f}(1) as &dyn Future<Output = u64>);\n"),
        });
        let (functions, calls) = (String::from_iter(functions), String::from_iter(calls));
        fs::write(
            self.folder.join("sites.rs"),
            format!("use std::hint::black_box;\n{functions}fn main() {{\n{calls}}}"),
        )
        .unwrap();

        let milliseconds = |arguments: &[&str]| {
            _ = fs::remove_dir_all(self.folder.join("incremental"));
            let mut rustc = Command::new("rustc");
            rustc.current_dir(&self.folder).args(["sites.rs", "--edition=2024"]).args(arguments);
            let start = Instant::now();
            run(rustc.args(if title == "compiled out" {
                &self.inert_flags
            } else {
                &self.live_flags
            }));
            start.elapsed().as_secs_f64() * 1e3
        };
        // What `cargo check` runs.
        let checks =
            (0..3).map(|_| milliseconds(&["--emit=metadata", "-Cincremental=incremental"]));
        let (check, build) = (checks.fold(f64::MAX, f64::min), milliseconds(&["-Copt-level=3"]));

        let (sections, _) = run(Command::new("size").arg("-A").arg(self.folder.join("sites")));
        let bytes = |prefixes: &[&str]| {
            let lines = sections
                .lines()
                .filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)));
            lines.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()).sum()
        };
        [bytes(&[".text"]), bytes(&[".data", ".rodata", ".bss"]), check, build]
    }
}
