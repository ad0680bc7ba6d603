//! Decides what becomes of each package.

use super::lock::Package;
use super::options::Options;
use super::project::Project;
use crate::plan::Treatment;
use anyhow::{Result, bail};
use std::collections::BTreeMap;

/// The crates of ours that a project has only through range-core and range-trace.
const INTERNAL: [&str; 7] = [
    "range-backend-cupti",
    "range-backend-nvtx",
    "range-backend-roctx",
    "range-formats",
    "range-probe",
    "range-report",
    "range-sys",
];

#[derive(Default)]
pub struct Packages {
    /// For those that aren't plain.
    pub treatments: BTreeMap<String, Treatment>,
    /// Those that `--mark` names.
    pub named: Vec<String>,
    /// The features that the runtime needs in order to stand in for the project's range-core.
    pub features: Vec<&'static str>,
}

impl Packages {
    pub fn sort(all: &[Package], project: &Project, options: &Options) -> Result<Self> {
        let named = options.marked.iter().map(|typed| find(typed, all));
        let named = named.collect::<Result<Vec<_>>>()?;
        let is_ours = |one: &&Package| one.name == "range-core" && one.depends_on("range-macros");
        let own_core = all.iter().find(is_ours);
        let core_uses = |name| own_core.is_some_and(|core| core.depends_on(name));
        let treat = |name: &String| match &**name {
            "range-backend" | "range-core" | "range-trace" if own_core.is_some() => {
                Treatment::Share
            }
            // Our adapters have to implement the project's own `Stream`.
            "futures-core" if core_uses("futures-core") => Treatment::Share,
            internal if INTERNAL.contains(&internal) => Treatment::Empty,
            _ if project.has_member(name) || named.contains(name) => {
                Treatment::Mark(options.selection)
            }
            _ => Treatment::Plain,
        };
        let treatments = all.iter().map(|one| (one.name.clone(), treat(&one.name)));
        let treatments =
            treatments.filter(|(_, treatment)| *treatment != Treatment::Plain).collect();
        let features = [("catalog", "linkme"), ("stream", "futures-core")].into_iter();
        let features = features.filter_map(|(feature, needs)| core_uses(needs).then_some(feature));
        Ok(Self { treatments, named, features: features.collect() })
    }
}

/// The package that the user means. Code spells `-` as `_`.
fn find(typed: &str, all: &[Package]) -> Result<String> {
    let spell = |name: &str| name.trim().to_lowercase().replace('_', "-");
    let mut names = Vec::from_iter(all.iter().map(|package| &*package.name));
    names.dedup();
    let likeness = |name: &str| strsim::jaro_winkler(&spell(typed), &spell(name));
    names.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    match names.first() {
        Some(&name) if spell(name) == spell(typed) => Ok(name.into()),
        _ => {
            let nearest = names[..names.len().min(3)].join(", ");
            bail!("--mark: {typed:?} is no dependency of this project; the nearest are {nearest}")
        }
    }
}
