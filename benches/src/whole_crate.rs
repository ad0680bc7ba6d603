//! What it costs to mark every function of a real crate, pulldown-cmark.

use crate::builds::{Builds, HERE, run};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

const ROUNDS: usize = 11;

const PROGRAM: &str = r#"
#[cfg(feature = "range-trace")]
use range_trace as _;

fn main() {
    let text = std::fs::read_to_string("input.md").unwrap();
    for _ in 0..30_000_000 / text.len() {
        let parser = pulldown_cmark::Parser::new_ext(&text, pulldown_cmark::Options::all());
        pulldown_cmark::html::push_html(std::hint::black_box(&mut String::new()), parser);
    }
}
"#;

/// Where in a file each function that can be marked begins.
#[derive(Default)]
struct Functions(Vec<usize>);

impl Functions {
    fn add(&mut self, function: &impl Spanned, signature: &syn::Signature) {
        self.0.extend(signature.constness.is_none().then(|| function.span().byte_range().start));
    }
}

impl Visit<'_> for Functions {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add(function, &function.sig);
        visit::visit_item_fn(self, function);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add(function, &function.sig);
        visit::visit_impl_item_fn(self, function);
    }
}

fn mark(file: &Path) {
    let mut source = fs::read_to_string(file).unwrap();
    let mut functions = Functions::default();
    functions.visit_file(&syn::parse_file(&source).unwrap());
    for &offset in functions.0.iter().rev() {
        source.insert_str(offset, "#[range_core::nvtx_range] ");
    }
    fs::write(file, source).unwrap();
}

fn published_source() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    let (json, _) = run(cargo.current_dir(HERE).args(["metadata", "--format-version=1"]));
    let metadata: Value = serde_json::from_str(&json).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "pulldown-cmark").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("")
}

/// Builds the program on the copy of the crate in `folder`, as `name`.
fn build(folder: &Path, features: &str, name: &str) {
    let mut cargo = Command::new(env!("CARGO"));
    run(cargo.current_dir(folder).args(["build", "--release", "--features", features]));
    fs::copy(folder.join("target/release/whole"), folder.join(name)).unwrap();
}

impl Builds {
    pub fn print_whole_crate(&self) {
        let folder = self.folder.join("whole");
        let library = folder.join("library");
        _ = fs::remove_dir_all(&library);
        fs::create_dir_all(folder.join("src")).unwrap();
        run(Command::new("cp").arg("-R").arg(published_source()).arg(&library));
        let own = fs::read_to_string(library.join("Cargo.toml")).unwrap();
        let dependency = format!("[dependencies.range-core]\npath = '{HERE}/../range-core'\n");
        fs::write(library.join("Cargo.toml"), own + &dependency).unwrap();
        let manifest = format!(
            "package = {{ name = 'whole', edition = '2024' }}\nworkspace = {{}}\n[dependencies]\n\
             pulldown-cmark = {{ path = 'library', default-features = false, features = ['html'] }}\n\
             range-trace = {{ path = '{HERE}/../range-trace', optional = true }}\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.join("src/main.rs"), PROGRAM).unwrap();
        build(&folder, "", "plain");
        fs::read_dir(library.join("src")).unwrap().for_each(|file| mark(&file.unwrap().path()));
        build(&folder, "", "inert");
        build(&folder, "range-trace", "live");

        println!("| Time, to the plain build | compiled out | idle | report | report, to idle |");
        println!("|---|--:|--:|--:|--:|");
        let dense = "- *a* **b** `c` [d](e) &amp; ~~f~~\n\n| g | h |\n|---|---|\n| 1 | 2 |\n\n";
        for (title, text) in [
            ("its own README", fs::read_to_string(library.join("README.md")).unwrap()),
            ("text that is all markup", dense.repeat(200)),
        ] {
            fs::write(folder.join("input.md"), text).unwrap();
            let rounds = [(); ROUNDS].map(|()| {
                let runs = [("./plain", "0"), ("./inert", "0"), ("./live", "0"), ("./live", "1")];
                let [plain, inert, idle, report] = runs.map(|(program, report)| {
                    let start = Instant::now();
                    run(Command::new(program)
                        .current_dir(&folder)
                        .env("NVTX_RANGE_REPORT", report));
                    start.elapsed().as_secs_f64()
                });
                [inert / plain, idle / plain, report / plain, report / idle]
            });
            let medians = [0, 1, 2, 3].map(|column| {
                let mut ratios = rounds.map(|round| round[column]);
                ratios.sort_by(f64::total_cmp);
                format!("{:.2}", ratios[ROUNDS / 2])
            });
            println!("| {title} | {} |", medians.join(" | "));
        }
        println!();
    }
}
