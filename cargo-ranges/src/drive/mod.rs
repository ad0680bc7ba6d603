//! The command. It reads its [`options`], asks Cargo about the [`project`] and its [`settings`],
//! sorts the [`packages`] of the [`lock`] file, and runs Cargo with this program as rustc's wrapper.

mod lock;
mod options;
mod packages;
mod project;
mod settings;

use crate::child::{self, cargo};
use crate::collect::{self, Collected, Outputs, WallTime};
use crate::files;
use crate::page::{self, Sources};
use crate::plan::{self, Failure, Plan};
use crate::runtime::{self, Recipe};
use crate::traces::{self, Trace};
use anyhow::Result;
use cargo_metadata::Artifact;
use options::{Action, HELP, Options, Request};
use packages::Packages;
use project::Project;
use range_report::page::Page;
use range_report::tables::Overview;
use range_report::{Analysis, Details, Query, Summary};
use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::time::SystemTime;

const TRACE: &str = "NVTX_RANGE_TRACE";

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
    let all = lock::packages(&project, options)?;
    let mut packages = Packages::sort(&all, &project, options, true)?;
    let mut other_release =
        packages.shares_core.then(|| packages::other_release(&project, options)).flatten();
    if let Some(other) = &other_release {
        eprintln!(
            "cargo-ranges: the project's {other} is not the one that this command carries, which takes its place; \
             install cargo-ranges from the same source to make them agree"
        );
    }
    let scratch = tempfile::tempdir_in(&project.folder)?;
    // Each case below rules itself out for the next round.
    loop {
        let plan = plan(&project, &packages, scratch.path(), options)?;
        let status = act(&project, &plan, &packages, options)?;
        match plan.take_failure() {
            Some(Failure::Conflict(name)) if !packages.treatments.is_empty() => {
                eprintln!(
                    "cargo-ranges: left out every crate, as {name} can't be linked with the runtime; building again"
                );
                (packages.treatments, other_release) = Default::default();
            }
            Some(_) if other_release.take().is_some() => {
                eprintln!(
                    "cargo-ranges: building again with the project's range-core, whose marks the report then lacks"
                );
                packages = Packages::sort(&all, &project, options, false)?;
            }
            _ => {
                print_notes(&plan, &packages, options, status);
                return Ok(status);
            }
        }
    }
}

fn plan(project: &Project, packages: &Packages, scratch: &Path, options: &Options) -> Result<Plan> {
    let settings = &project.settings;
    let recipe = Recipe {
        rustc: settings.rustc.clone(),
        target: settings.target.clone(),
        flags: runtime::needed_flags(&settings.flags),
        features: packages.features.join(","),
    };
    let cache = runtime::cache().unwrap_or(project.folder.join("runtime"));
    let runtime = recipe.build(&cache, options.is_offline())?;
    Ok(Plan {
        folder: project.folder.clone(),
        scratch: scratch.into(),
        runtime,
        wrapper: settings.wrapper.clone(),
    })
}

fn act(
    project: &Project,
    plan: &Plan,
    packages: &Packages,
    options: &Options,
) -> Result<ExitStatus> {
    let mut cargo = wrapped_cargo(project, plan, options)?;
    for (name, treatment) in &packages.treatments {
        cargo.envs([plan.ask_for(name, treatment)?]);
    }
    match options.action {
        Action::Build if options.has_message_format => child::run(cargo.args(&options.rest)),
        Action::Build => build(cargo.arg(child::AS_JSON).args(&options.rest), project),
        _ => {
            child::enlarge_stacks(&mut cargo, project.settings.min_stack);
            run_and_report(cargo.args(&options.rest), project, plan, options)
        }
    }
}

/// Cargo, with this program as rustc's wrapper. That goes by `--config`, and not by a variable, because
/// the user's program may run Cargo too.
fn wrapped_cargo(project: &Project, plan: &Plan, options: &Options) -> Result<Command> {
    let settings = &project.settings;
    let mut cargo = cargo();
    cargo.arg(options.action.name()).args(&options.project);
    // With a target, Cargo builds what build scripts and macros use apart, and that gets no marks.
    let target =
        options.target.as_ref().or((!settings.is_target_named).then_some(&settings.target));
    cargo.args(target.map(|target| format!("--target={target}")));
    cargo.args(project::build_in(&plan.folder, &project.metadata)?);
    cargo
        .env_remove("RUSTC_WRAPPER")
        .arg(project::config("build.rustc-wrapper", &env::current_exe()?)?);
    let host_flags = if settings.is_target_named { &[] } else { &*settings.flags };
    cargo.env(plan::HOST_FLAGS, serde_json::to_string(host_flags)?);
    cargo.env(plan::VARIABLE, serde_json::to_string(plan)?);
    Ok(cargo)
}

fn run_and_report(
    cargo: &mut Command,
    project: &Project,
    plan: &Plan,
    options: &Options,
) -> Result<ExitStatus> {
    let from_variable = env::var_os(TRACE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let trace = options
        .trace
        .clone()
        .or(from_variable)
        .map(|path| Trace::open(&path, project.name(), traces::size()?))
        .transpose()?;
    // A program that links range-trace would otherwise record the same ranges again.
    cargo.env_remove(TRACE).env_remove("NVTX_RANGE_REPORT").env_remove("NVTX_RANGE_LISTEN");
    // Cargo builds doctests between the programs of `test`.
    let wall_time =
        if options.action == Action::Run { WallTime::Span } else { WallTime::WhileRunning };
    let began = SystemTime::now();
    let details = if options.opens_page { Details::Calls } else { Details::None };
    let (status, Collected { summary, mut trace }) = collect::during(
        cargo,
        &plan.scratch,
        project.metadata.workspace_root.as_ref(),
        wall_time,
        Outputs { analysis: Analysis::new(Query { details, ..Query::default() }), trace },
        child::run,
    )?;
    if let Some(summary) = summary {
        let has_colour = range_sys::os::wants_colour(&io::stderr());
        // The terminal may have gone, as after SIGHUP.
        _ = writeln!(io::stderr(), "\n{}", Overview { summary: &summary, has_colour });
        if options.opens_page {
            trace = trace.and(open_page(&summary, project, began));
        }
    }
    trace.and(status)
}

/// `began` is when the build did.
fn open_page(summary: &Summary, project: &Project, began: SystemTime) -> Result<()> {
    let mut sources = Sources::new(project.metadata.workspace_root.as_ref(), Some(began));
    let page =
        Page::of_run(project.name(), summary, &mut |file, line| sources.function_at(file, line));
    let (path, mut html) = (project.folder.join(format!("{}.html", project.name())), Vec::new());
    page::write(&page, &mut html)?;
    files::write(&path, html)?;
    _ = writeln!(io::stderr(), "\ncargo-ranges: the page is in {}", path.display());
    // On a machine with no browser, the path has to do.
    _ = opener::open_browser(path);
    Ok(())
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

fn print_notes(plan: &Plan, packages: &Packages, options: &Options, status: ExitStatus) {
    let (mut lines, mut unused) =
        (BTreeSet::new(), BTreeSet::from_iter(&options.selection.skipped));
    for name in packages.treatments.keys() {
        let notes = plan.notes(name);
        if notes.is_empty() && packages.named.contains(name) && status.success() {
            lines.insert(format!(
                "left out {name}: this build has no use for it, or only in macros and build scripts"
            ));
        }
        for notes in notes {
            lines.extend(notes.left_out);
            unused.retain(|entry| !notes.used_skips.contains(entry));
        }
    }
    let unused = unused.iter().filter(|_| status.success());
    lines.extend(
        unused.map(|entry| format!("{entry:?} in --skip matched no function of a marked crate")),
    );
    lines.iter().for_each(|line| eprintln!("cargo-ranges: {line}"));
}
