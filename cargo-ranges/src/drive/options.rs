//! The command line. What isn't ours goes to Cargo as it is.

use crate::plan::Selection;
use anyhow::{Context, Result, bail};
use pico_args::Arguments;
use range_core::backend::{Kind, Metadata, admits};
use std::ffi::OsString;
use std::path::PathBuf;

pub const HELP: &str = "\
Profiles a project with no edit

Usage: cargo ranges run|test|bench|build [OPTIONS] [cargo's own arguments] [-- ARGS]

`run`, `test` and `bench` print a report. `build` prints the path of a program for nsys.

Options:
      --mark CRATE,..   Marks these dependencies, as well as the workspace's own crates; '*' marks all
      --skip PATTERN,.. Leaves these functions unmarked: app::io, app::Model::shape or '*::shape'
      --every-function  Marks the functions that are too small to matter, too
      --trace FILE      Writes a timeline: Perfetto's format for .pftrace, and otherwise JSON
      --open            Writes a page with a flame graph and the source, and opens it in a browser
  -h, --help            Prints this
  -V, --version         Prints the version";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Run,
    Test,
    Bench,
    Build,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Test => "test",
            Self::Bench => "bench",
            Self::Build => "build",
        }
    }
}

pub enum Request {
    Help,
    Version,
    Profile(Box<Options>),
}

pub struct Options {
    pub action: Action,
    pub marked: Vec<String>,
    pub selection: Selection,
    pub trace: Option<PathBuf>,
    pub opens_page: bool,
    pub target: Option<String>,
    pub target_dir: Option<PathBuf>,
    pub has_message_format: bool,
    /// The arguments that any command of Cargo's needs in order to see the same project.
    pub project: Vec<OsString>,
    /// Those of them that change Cargo's settings.
    pub config: Vec<OsString>,
    /// The rest of Cargo's, and then `--` and the program's.
    pub rest: Vec<OsString>,
}

/// The options of `cargo run`, and ours, whose value may be the next word.
const WITH_VALUE: &str = "--bin --color --config --example --features --jobs --manifest-path --mark \
    --message-format --package --profile --skip --target --target-dir --trace -F -Z -j -p";

/// Where the program's own arguments begin. For `run`, as in Cargo, the first word that is no option will do for `--`.
fn start_of_program(all: &[OsString]) -> usize {
    let end = all.iter().position(|one| one == "--").unwrap_or(all.len());
    let is_value = |at: usize| at > 0 && WITH_VALUE.split(' ').any(|option| all[at - 1] == option);
    let mut words =
        (0..end).filter(|&at| !is_value(at) && !all[at].to_string_lossy().starts_with('-'));
    let is_run = words
        .next()
        .is_some_and(|at| ["run", "r"].iter().any(|run| all[at].eq_ignore_ascii_case(run)));
    words.next().filter(|_| is_run).unwrap_or(end)
}

/// The entry of a filter that a pattern of `--skip` stands for. One with a `*` needs no `name=`.
fn filter_entry(pattern: &str) -> Result<String> {
    let pattern = pattern.trim_start_matches('-').trim();
    let is_glob = pattern.contains('*') && !pattern.contains('=');
    let entry = if is_glob { format!("name={pattern}") } else { pattern.into() };
    admits(&entry, Metadata::from_static("", Kind::PushPop)).context("--skip")?;
    Ok(entry)
}

impl Options {
    pub fn is_offline(&self) -> bool {
        self.project.iter().any(|flag| flag == "--offline" || flag == "--frozen")
    }
}

impl Request {
    pub fn parse(mut all: Vec<OsString>) -> Result<Self> {
        let of_program = all.split_off(start_of_program(&all));
        let mut arguments = Arguments::from_vec(all);
        if arguments.contains(["-h", "--help"]) {
            return Ok(Self::Help);
        }
        if arguments.contains(["-V", "--version"]) {
            return Ok(Self::Version);
        }
        let lists: Vec<String> = arguments.values_from_str("--mark")?;
        let names = lists.iter().flat_map(|list| list.split([',', ' ']));
        let marked = names.filter(|name| !name.is_empty()).map(String::from).collect();
        let lists: Vec<String> = arguments.values_from_str("--skip")?;
        let patterns = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
        let skipped = patterns
            .filter(|pattern| !pattern.is_empty())
            .map(filter_entry)
            .collect::<Result<_>>()?;
        let has_small = arguments.contains("--every-function");
        let trace = arguments.opt_value_from_str("--trace")?;
        let opens_page = arguments.contains("--open");

        let action = match arguments.subcommand()?.map(|word| word.to_lowercase()).as_deref() {
            Some("run" | "r") => Action::Run,
            Some("test" | "t") => Action::Test,
            Some("bench") => Action::Bench,
            Some("build" | "b") => Action::Build,
            Some(other) => bail!("there is no command {other:?}; use run, test, bench or build"),
            None => bail!("name a command first\n\n{HELP}"),
        };
        if action == Action::Build && trace.is_some() {
            bail!("`build` runs nothing to trace; run its program with NVTX_RANGE_TRACE=FILE");
        }
        if action == Action::Build && opens_page {
            bail!("`build` runs nothing to show; give --open to run, test or bench");
        }
        let mut targets: Vec<String> = arguments.values_from_str("--target")?;
        if targets.len() > 1 {
            bail!("give one --target at a time");
        }
        let mut values_of = |name: &'static str| -> Result<Vec<OsString>> {
            let values: Vec<String> = arguments.values_from_str(name)?;
            let words = values.into_iter().flat_map(|value| [name.into(), value.into()]);
            Ok(words.collect())
        };
        let config = [values_of("--config")?, values_of("-Z")?].concat();
        let mut project = [values_of("--manifest-path")?, config.clone()].concat();
        let flags = ["--offline", "--locked", "--frozen"].into_iter();
        project.extend(flags.filter(|&flag| arguments.contains(flag)).map(OsString::from));
        let target_dir = arguments.opt_value_from_str("--target-dir")?;
        let rest = arguments.finish();
        let has = |start| rest.iter().any(|one| one.to_string_lossy().starts_with(start));
        Ok(Self::Profile(Box::new(Options {
            action,
            marked,
            selection: Selection {
                has_small,
                skipped,
                is_recorded: action != Action::Build,
                may_use_cuda: false,
            },
            trace,
            opens_page,
            target: targets.pop(),
            target_dir,
            has_message_format: has("--message-format"),
            project,
            config,
            rest: [rest, of_program].concat(),
        })))
    }
}
