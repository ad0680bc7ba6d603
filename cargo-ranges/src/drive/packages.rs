//! Decides what becomes of each package.

use super::lock::Package;
use super::options::{Action, Options};
use super::project::Project;
use crate::child::{cargo, output};
use crate::plan::{Selection, Treatment};
use crate::runtime;
use anyhow::{Result, bail};
use cargo_metadata::MetadataCommand;
use std::collections::BTreeMap;

/// The crates that make up range-core, with their folders among the runtime's sources.
const CORE: [(&str, &str); 3] = [
    ("range-core", "range-core"),
    ("range-backend", "backends/api"),
    ("range-sys", "backends/sys"),
];

/// The crates that a project has only through range-core.
const BEHIND_CORE: [&str; 2] = ["range-backend-nvtx", "range-backend-roctx"];

/// The crates that a project has only through range-trace.
const BEHIND_TRACE: [&str; 7] = [
    "range-backend-cupti",
    "range-collector",
    "range-formats",
    "range-gpu",
    "range-probe",
    "range-remote",
    "range-report",
];

/// Crates that can load CUDA, besides those that have `cuda` in their names.
const FOR_CUDA: [&str; 4] = ["cust", "ort-sys", "tensorflow-sys", "torch-sys"];

#[derive(Default)]
pub struct Packages {
    /// For those that aren't plain.
    pub treatments: BTreeMap<String, Treatment>,
    /// Those that `--mark` names.
    pub named: Vec<String>,
    /// The features that the runtime needs, among them those of the project's range-core.
    pub features: Vec<&'static str>,
    /// Whether the runtime takes the place of a range-core of the project's own.
    pub shares_core: bool,
}

impl Packages {
    pub fn sort(
        all: &[Package],
        project: &Project,
        options: &Options,
        may_share: bool,
    ) -> Result<Self> {
        let is_all = options.marked.iter().any(|typed| typed == "*");
        let named =
            options.marked.iter().filter(|typed| *typed != "*").map(|typed| find(typed, all));
        let named = named.collect::<Result<Vec<_>>>()?;
        let own_core =
            all.iter().find(|one| one.name == "range-core" && one.depends_on("range-macros"));
        let shares_core = may_share && own_core.is_some();
        // Only `build` gives the program our range-trace. Otherwise it keeps its own.
        let shares_trace = shares_core && options.action == Action::Build;
        let core_uses = |name| shares_core && own_core.is_some_and(|core| core.depends_on(name));
        let may_use_cuda =
            all.iter().any(|one| one.name.contains("cuda") || FOR_CUDA.contains(&&*one.name));
        let selection = Selection { may_use_cuda, ..options.selection.clone() };
        let treat = |name: &str| {
            let is_core = CORE.iter().any(|(own, _)| *own == name);
            let [behind_core, behind_trace] =
                [&BEHIND_CORE[..], &BEHIND_TRACE].map(|all| all.contains(&name));
            let is_ours = is_core
                || behind_core
                || behind_trace
                || ["range-trace", "tracing-ranges"].contains(&name);
            if shares_core && is_core || shares_trace && name == "range-trace" {
                Treatment::Share
            } else if name == "futures-core" && core_uses("futures-core") {
                // Our adapters have to implement the project's own `Stream`.
                Treatment::Share
            } else if shares_core && behind_core || shares_trace && behind_trace {
                Treatment::Empty
            } else if own_core.is_some() && is_ours {
                Treatment::Plain
            } else if is_all || project.has_member(name) || named.iter().any(|own| own == name) {
                Treatment::Mark(selection.clone())
            } else {
                Treatment::Plain
            }
        };
        let treatments = all.iter().map(|one| (one.name.clone(), treat(&one.name)));
        let treatments =
            treatments.filter(|(_, treatment)| *treatment != Treatment::Plain).collect();
        let features = [("catalog", "linkme"), ("stream", "futures-core")].into_iter();
        let features = features.filter_map(|(feature, needs)| core_uses(needs).then_some(feature));
        let collector =
            if options.action == Action::Build { "standalone" } else { "shared-memory" };
        Ok(Self { treatments, named, features: features.chain([collector]).collect(), shares_core })
    }
}

/// Describes a part of the project's range-core whose sources are not those that this program carries.
pub fn other_release(project: &Project, options: &Options) -> Option<String> {
    let arguments = [
        "metadata",
        "--format-version=1",
        "--all-features",
        "--filter-platform",
        &project.settings.target,
    ];
    let metadata =
        MetadataCommand::parse(output(cargo().args(arguments).args(&options.project)).ok()?)
            .ok()?;
    CORE.iter().find_map(|(name, own_folder)| {
        metadata.packages.iter().filter(|package| package.name == name).find_map(|package| {
            let folder = package.manifest_path.parent()?;
            let is_same = runtime::has_same_sources(own_folder, folder.as_ref());
            (!is_same).then(|| format!("{name} {} in {folder}", package.version))
        })
    })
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
