//! What each site adds to the binary and to the build, in a crate of 1,000 functions.

use crate::builds::{Builds, run};
use crate::median::median;
use std::fs;
use std::process::Command;
use std::time::Instant;

const FUNCTIONS: usize = 1000;

/// What `cargo check` runs.
const CHECK: &[&str] = &["--emit=metadata", "-Cincremental=incremental"];

/// The title of the row whose functions are in one `impl`, which has the attribute.
const METHOD: &str = "method of a marked `impl`";

/// Each row's title, attribute, qualifier and first statement.
const ROWS: &[[&str; 4]] = &[
    ["compiled out", "#[range_core::nvtx_range]", "", ""],
    ["constant name", "#[range_core::nvtx_range]", "", ""],
    ["payload", "#[range_core::nvtx_range(payload = n)]", "", ""],
    ["formatted name", "#[range_core::nvtx_range(\"leaf {n}\")]", "", ""],
    ["async function", "#[range_core::nvtx_range]", "async", ""],
    [METHOD, "#[range_core::nvtx_range]", "", ""],
    ["nvtx crate", "", "", "let _range = nvtx::LocalRange::new(c\"leaf\");"],
    ["tracing", "#[tracing::instrument(skip_all)]", "", ""],
    ["tracing, a field", "#[tracing::instrument]", "", ""],
    ["fastrace", "#[fastrace::trace]", "", ""],
    ["puffin", "", "", "puffin::profile_function!();"],
];

impl Builds {
    pub fn print_sites(&self) {
        let columns = "bytes of code | bytes of data | check, ms | release build, ms | KB, once";
        println!("| For each site | {columns} |\n|---|--:|--:|--:|--:|--:|");
        let [plain, plain_async] =
            ["", "async"].map(|qualifier| self.costs(["", "", qualifier, ""]));
        for &row @ [title, _, qualifier, _] in ROWS {
            let plain = if qualifier.is_empty() { plain } else { plain_async };
            let (marked, (_, first)) = (self.costs(row), self.build(row, 1));
            let [code, data] =
                [0, 1].map(|index| (marked[index] - first[index]) / (FUNCTIONS - 1) as f64);
            let [check, build] =
                [2, 3].map(|index| (marked[index] - plain[index]) / FUNCTIONS as f64);
            let once = (first[0] + first[1] - plain[0] - plain[1]) / 1e3;
            println!("| {title} | {code:.0} | {data:.0} | {check:.2} | {build:.1} | {once:.0} |");
        }
    }

    /// The median of rounds in which each crate is checked once.
    pub fn print_check_ratios(&self) {
        let peers = ["#[tracing::instrument]", "#[tracing::instrument(skip_all)]"];
        let rounds = Vec::from_iter((0..7).map(|_| {
            let check = |attribute| self.milliseconds(["", attribute, "", ""], FUNCTIONS, CHECK);
            let [plain, ours] = ["", "#[range_core::nvtx_range]"].map(check);
            peers.map(|peer| (ours - plain) / (check(peer) - plain))
        }));
        for (index, peer) in peers.iter().enumerate() {
            let ratio = median(rounds.iter().map(|round| round[index]));
            println!("| time added to `cargo check`, to `{peer}` | {ratio:.2} |");
        }
        println!();
    }

    /// Only the first `sites` functions are marked.
    fn milliseconds(
        &self,
        [title, attribute, qualifier, statement]: [&str; 4],
        sites: usize,
        arguments: &[&str],
    ) -> f64 {
        let (path, open, attribute, close) = match title {
            METHOD if sites == FUNCTIONS => {
                ("S::", format!("struct S;\n{attribute} impl S {{\n"), "", "}\n")
            }
            _ => ("", String::new(), attribute, ""),
        };
        let functions = (0..FUNCTIONS).map(|f| {
            let (attribute, statement) = if f < sites { (attribute, statement) } else { ("", "") };
            format!("{attribute} #[inline(never)] {qualifier} fn f{f}(n: u64) -> u64 {{ {statement} black_box(n) ^ {f} }}\n")
        });
        let calls = (0..FUNCTIONS).map(|f| match qualifier {
            "" => format!("black_box({path}f{f} as fn(u64) -> u64);\n"),
            _ => format!("black_box(&f{f}(1) as &dyn Future<Output = u64>);\n"),
        });
        let (functions, calls) = (String::from_iter(functions), String::from_iter(calls));
        fs::write(
            self.folder.join("sites.rs"),
            format!("use std::hint::black_box;\n{open}{functions}{close}fn main() {{\n{calls}}}"),
        )
        .unwrap();

        _ = fs::remove_dir_all(self.folder.join("incremental"));
        let mut rustc = Command::new("rustc");
        rustc.current_dir(&self.folder).args(["sites.rs", "--edition=2024"]).args(arguments);
        let start = Instant::now();
        run(rustc.args(if title == "compiled out" { &self.inert_flags } else { &self.live_flags }));
        start.elapsed().as_secs_f64() * 1e3
    }

    /// Bytes of code and of data, and milliseconds to check and to build.
    fn costs(&self, row: [&str; 4]) -> [f64; 4] {
        let checks = (0..3).map(|_| self.milliseconds(row, FUNCTIONS, CHECK));
        let (check, (build, [code, data])) =
            (checks.fold(f64::MAX, f64::min), self.build(row, FUNCTIONS));
        [code, data, check, build]
    }

    /// The milliseconds of a release build, and its bytes of code and of data.
    fn build(&self, row: [&str; 4], sites: usize) -> (f64, [f64; 2]) {
        let build = self.milliseconds(row, sites, &["-Copt-level=3"]);
        let (sections, _) = run(Command::new("size").arg("-A").arg(self.folder.join("sites")));
        let bytes = |prefixes: &[&str]| {
            let lines = sections
                .lines()
                .filter(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)));
            lines.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap()).sum()
        };
        (build, [bytes(&[".text"]), bytes(&[".data", ".rodata", ".bss"])])
    }
}
