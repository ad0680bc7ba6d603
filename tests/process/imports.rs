//! Imports run one way: no module of a crate leads back to itself.

use crate::support::ROOT;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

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

#[test]
fn there_is_no_cycle() {
    let backends = ["backends/api", "backends/nvtx", "backends/roctx", "profiler/probe"];
    for name in backends.into_iter().chain([
        "range-core",
        "range-macros",
        "range-trace",
        "tracing-ranges",
        "cargo-ranges",
    ]) {
        let mut all = BTreeMap::new();
        modules(&Path::new(ROOT).join(name).join("src"), "crate", &mut all);
        let mut left =
            BTreeMap::from_iter(all.keys().map(|module| (&**module, imports(module, &all))));
        assert!(left.values().flatten().count() >= all.len(), "{left:?}");
        // What imports nothing that is left can be in no cycle.
        while let Some((&leaf, _)) =
            left.iter().find(|(_, used)| !used.iter().any(|m| left.contains_key(m)))
        {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "{name} has a cycle among {left:#?}");
    }
}
