//! The command.

mod lock;
mod options;
mod packages;
mod project;
mod traces;

use crate::child::{self, cargo};
use crate::plan::{self, Plan};
use crate::runtime::Panic;
use anyhow::{Context, Result};
use cargo_metadata::Artifact;
use lock::Lock;
use options::{Action, HELP, Options, Request};
use packages::Packages;
use project::Project;
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    match Request::parse(arguments)? {
        Request::Help => println!("{HELP}"),
        Request::Version => println!("cargo-ranges {}", env!("CARGO_PKG_VERSION")),
        Request::Profile(options) => return profile(&options).map(child::end_like),
    }
    Ok(ExitCode::SUCCESS)
}

fn profile(options: &Options) -> Result<ExitStatus> {
    let project = Project::find(options)?;
    let lock = Lock::resolve(&project, options)?;
    let mut packages = Packages::sort(&lock.packages()?, &project, options)?;
    if !project.folder.join("runtime").exists() && !options.is_quiet {
        eprintln!("cargo-ranges: building the recorder, once for this target folder");
    }
    let recipe = project.recipe(&packages.features, options)?;
    let runtime = recipe.build(Panic::Unwind)?;
    let scratch = tempfile::tempdir_in(&project.folder)?;
    let plan = Plan {
        folder: project.folder.clone(),
        scratch: scratch.path().into(),
        recipe,
        runtime,
        wrapper: project.config.build.rustc_wrapper.clone(),
    };
    let mut status = act(&project, &plan, &packages, options)?;
    if let Some(name) = plan.conflict() {
        eprintln!(
            "cargo-ranges: left out every crate, as {name} can't be linked with the recorder; building again"
        );
        packages = Packages::default();
        status = act(&project, &plan, &packages, options)?;
    }
    traces::report(&plan, options)
        .with_context(|| format!("the traces are in {}", scratch.keep().display()))?;
    print_notes(&plan, &packages, status);
    Ok(status)
}

fn act(
    project: &Project,
    plan: &Plan,
    packages: &Packages,
    options: &Options,
) -> Result<ExitStatus> {
    let mut cargo = wrapped_cargo(project, plan, options)?;
    for (name, &treatment) in &packages.treatments {
        cargo.envs([plan.ask_for(name, treatment)?]);
    }
    if options.action == Action::Build && !options.has_message_format {
        return build(cargo.arg(child::AS_JSON).args(&options.rest), project);
    }
    traces::ask_for(&mut cargo, plan, options)?;
    child::enlarge_stacks(&mut cargo);
    child::run(cargo.args(&options.rest))
}

/// Cargo, with this program as rustc's wrapper. That goes by `--config`, and not by a variable, because
/// the user's program may run Cargo too.
fn wrapped_cargo(project: &Project, plan: &Plan, options: &Options) -> Result<Command> {
    let set =
        |key, path: &Path| serde_json::to_string(path).map(|text| format!("--config={key}={text}"));
    let mut cargo = cargo();
    cargo.arg(options.action.name()).args(&options.project).args(["--target", &project.target]);
    cargo.arg("--target-dir").arg(&plan.folder);
    if project.has_separate_cache() {
        cargo.arg(set("build.build-dir", &plan.folder)?);
    }
    cargo.env_remove("RUSTC_WRAPPER").arg(set("build.rustc-wrapper", &env::current_exe()?)?);
    let host_flags = if project.is_target_ours { &*plan.recipe.flags } else { &[] };
    cargo.env(plan::HOST_FLAGS, serde_json::to_string(host_flags)?);
    cargo.env(plan::VARIABLE, serde_json::to_string(plan)?);
    if options.action == Action::Test {
        // rustdoc has no wrapper, and its tests link the marked crates.
        let mut flags = project.config.rustdocflags(&project.target)?.unwrap_or_default();
        flags.flags.extend(plan.runtime.search_flags());
        cargo.env("CARGO_ENCODED_RUSTDOCFLAGS", flags.encode()?);
    }
    Ok(cargo)
}

/// Prints the path of each program, or else of each library that another language can load.
fn build(cargo: &mut Command, project: &Project) -> Result<ExitStatus> {
    let (status, artifacts) = child::build(cargo)?;
    let mut paths = Vec::from_iter(artifacts.iter().flat_map(|artifact| &artifact.executable));
    if paths.is_empty() {
        let is_own = |artifact: &&Artifact| {
            artifact.target.is_cdylib()
                && project.metadata.workspace_members.contains(&artifact.package_id)
        };
        let files = artifacts.iter().filter(is_own).flat_map(|artifact| &artifact.filenames);
        paths.extend(files.filter(|file| file.as_str().ends_with(env::consts::DLL_SUFFIX)));
    }
    if paths.is_empty() && status.success() {
        eprintln!("cargo-ranges: that builds no program; try --examples or --tests");
    }
    paths.iter().for_each(|path| println!("{path}"));
    Ok(status)
}

fn print_notes(plan: &Plan, packages: &Packages, status: ExitStatus) {
    let mut lines = BTreeSet::new();
    for name in packages.treatments.keys() {
        match plan.notes(name) {
            Some(notes) => lines.extend(notes),
            None if packages.named.contains(name) && status.success() => {
                lines.insert(format!("left out {name}: this build has no use for it, or only in macros and build scripts"));
            }
            None => {}
        }
    }
    lines.iter().for_each(|line| eprintln!("cargo-ranges: {line}"));
}
