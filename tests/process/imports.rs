//! Imports run one way: no module of a crate leads back to itself, and no crate depends on one below it.

use crate::support::{ROOT, Run};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Each module's path, with its code.
fn modules(folder: &Path, path: &str, found: &mut BTreeMap<String, String>) {
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let child = format!("{path}::{}", file.file_stem().unwrap().display());
        if file.is_dir() {
            modules(&file, &child, found);
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
        let is_parent = child.ends_with("::mod")
            || child == "crate::lib"
            || child == "crate::main" && !file.with_file_name("lib.rs").exists();
        found.insert(if is_parent { path.into() } else { child }, code.join("\n"));
    }
}

/// The modules that the `use` lines of `module` name.
fn imports<'a>(module: &str, all: &'a BTreeMap<String, String>) -> Vec<&'a str> {
    let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
    let statements = all[module].split("use ").skip(1).map(|rest| rest.split(';').next().unwrap());
    let paths = statements.flat_map(|statement| {
        let (prefix, list) = statement.split_once('{').unwrap_or(("", statement));
        list.split([',', '}']).map(move |item| format!("{prefix}{}", item.trim()))
    });
    let named = paths.filter(|path| !path.is_empty() && !path.ends_with("::")).filter_map(|path| {
        let path = match path.split_once("::")? {
            ("crate", _) => path,
            ("super", rest) => format!("{parent}::{rest}"),
            _ => format!("{module}::{path}"),
        };
        let holds = |name: &&String| format!("{path}::").starts_with(&format!("{name}::"));
        all.keys().filter(holds).max_by_key(|name| name.len()).map(String::as_str)
    });
    named.filter(|name| *name != module).collect()
}

/// The folder of every published crate, in the order of docs/code.md.
const CRATES: [&str; 16] = [
    "range-macros",
    "backends/api",
    "backends/sys",
    "backends/nvtx",
    "backends/roctx",
    "backends/cupti",
    "range-core",
    "profiler/probe",
    "profiler/gpu",
    "profiler/report",
    "profiler/formats",
    "profiler/collector",
    "profiler/remote",
    "range-trace",
    "tracing-ranges",
    "cargo-ranges",
];

#[test]
fn each_crate_is_listed_and_depends_only_on_those_before_it() {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = cargo.current_dir(ROOT).args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&metadata.succeeds().out).unwrap();
    let position = |folder: &Path| {
        let position = CRATES.iter().position(|known| Path::new(ROOT).join(known) == folder);
        position.unwrap_or_else(|| panic!("{} is not listed", folder.display()))
    };
    let packages = metadata["packages"].as_array().unwrap();
    let published = Vec::from_iter(packages.iter().filter(|package| package["publish"].is_null()));
    assert_eq!(published.len(), CRATES.len());
    for package in published {
        let own = position(Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap());
        for used in package["dependencies"].as_array().unwrap() {
            if let (Some(folder), true) = (used["path"].as_str(), used["kind"].is_null()) {
                assert!(position(folder.as_ref()) < own, "{} uses {folder}", CRATES[own]);
            }
        }
    }
}

#[test]
fn there_is_no_cycle() {
    for name in CRATES.into_iter().chain(["profiler/runtime"]) {
        let mut all = BTreeMap::new();
        modules(&Path::new(ROOT).join(name).join("src"), "crate", &mut all);
        let mut left =
            BTreeMap::from_iter(all.keys().map(|module| (&**module, imports(module, &all))));
        assert!(
            left.values().flatten().count() >= all.len() / 2,
            "no imports were found: {left:?}"
        );
        // What imports nothing that is left can be in no cycle.
        while let Some((&leaf, _)) =
            left.iter().find(|(_, used)| !used.iter().any(|m| left.contains_key(m)))
        {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "{name} has a cycle among {left:#?}");
    }
}

/// The crates that a build of a package compiles, with these features.
fn compiled(package: &str, features: &str) -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ROOT).args(["tree", "--edges=normal,build", "--prefix=none", "--no-dedupe"]);
    let tree = cargo.args(["--no-default-features", "-p", package, "-F", features]).succeeds().out;
    let crates = BTreeSet::from_iter(tree.lines().flat_map(|line| line.split(" (").next()));
    crates.iter().flat_map(|one| one.split(' ').next()).map(String::from).collect()
}

#[test]
fn range_trace_brings_few_crates() {
    let (core, mut bare) = (compiled("range-core", "runtime"), compiled("range-trace", ""));
    assert!(bare.iter().filter(|name| !name.starts_with("range-")).count() < 15, "{bare:?}");
    bare.retain(|name| !core.contains(name));
    assert_eq!(
        bare,
        ["ctor", "range-collector", "range-probe", "range-report", "range-trace", "rustc-hash"]
    );

    let whole = compiled("range-trace", "default");
    assert!(!whole.contains(&"serde_json".into()));
    for crates in [whole, compiled("cargo-ranges", "")] {
        assert_eq!(crates.iter().filter(|name| *name == "syn").count(), 1);
    }
}
