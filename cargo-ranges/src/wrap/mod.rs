//! rustc's wrapper, which gives each crate the treatment of its package.
//!
//! [`rustc`] is the command line that Cargo has given. [`marked`] compiles the crate from a copy in a
//! [`mirror`] of the file system, and [`dep_info`] tells Cargo to watch the originals.

mod dep_info;
mod marked;
mod mirror;
mod rustc;

use crate::files;
use crate::plan::{self, Failure, Plan, Treatment};
use crate::runtime::RUNTIME;
use anyhow::{Context, Result};
use dep_info::DepInfo;
use marked::Attempt;
use rustc::Rustc;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// Whether this first argument is a compiler or another wrapper, and not one of our commands.
pub fn is_compiler(first: Option<&OsString>) -> bool {
    first.map(|first| first.to_string_lossy()).is_some_and(|first| {
        !first.starts_with('-')
            && (first.contains("rustc") || first.contains(std::path::is_separator))
    })
}

/// Cargo gives a build script the path of this program as `RUSTC_WRAPPER`. The script may run rustc
/// or Cargo with that, and with any other variables removed. The build that we began has no such variable.
fn is_under_build_script() -> bool {
    let is_own = |wrapper| env::current_exe().and_then(|own| same_file::is_same_file(own, wrapper));
    env::var_os("RUSTC_WRAPPER").is_some_and(|wrapper| is_own(wrapper).unwrap_or(false))
}

pub fn run(mut words: Vec<OsString>) -> Result<ExitCode> {
    let plan = env::var_os(plan::VARIABLE)
        .map(|json| serde_json::from_slice::<Plan>(json.as_encoded_bytes()));
    let plan = plan.transpose()?;
    words.splice(..0, plan.iter().flat_map(|plan| &plan.wrapper).map(OsString::from));
    let plan = plan.filter(|_| !is_under_build_script());
    let rustc = plan.as_ref().map(|plan| Rustc::recognize(&words, &plan.scratch)).transpose()?;
    let failure = match plan.zip(rustc.flatten()) {
        Some((_, rustc)) if rustc.is_for_host() => compile_for_host(rustc)?,
        Some((plan, rustc)) => compile(&rustc.with_debug_info(), &plan)?,
        None => failure_of(rustc::command(&words))?,
    };
    Ok(failure.unwrap_or(ExitCode::SUCCESS))
}

fn failure_of(mut command: Command) -> Result<Option<ExitCode>> {
    let status = command.status();
    let status =
        status.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let code = status.code().with_context(|| format!("rustc ended with {status}"))?;
    Ok((code != 0).then(|| ExitCode::from(code as u8)))
}

/// Cargo leaves out the user's flags here, because we have named a target.
fn compile_for_host(rustc: Rustc) -> Result<Option<ExitCode>> {
    let rustc = rustc.with(serde_json::from_str::<Vec<String>>(&env::var(plan::HOST_FLAGS)?)?);
    let failure = failure_of(rustc.command()?)?;
    if failure.is_none() {
        let mut dep_info = DepInfo::read(&rustc.dep_info())?;
        dep_info.add_variable(plan::HOST_FLAGS);
        dep_info.write(&rustc.dep_info())?;
    }
    Ok(failure)
}

/// Gives rustc's exit code if it fails.
fn compile(rustc: &Rustc, plan: &Plan) -> Result<Option<ExitCode>> {
    let package = env::var("CARGO_PKG_NAME")?;
    let treatment = plan::treatment(&package)?;
    if treatment != Treatment::Plain && rustc.may_be_dependency() {
        plan.runtime.link_into(rustc.out_folder())?;
    }
    let as_it_is = |rustc: &Rustc| match failure_of(rustc.command()?)? {
        Some(code) => plan.set_failure(&Failure::Other).map(|()| Err(code)),
        None => DepInfo::read(&rustc.dep_info()).map(Ok),
    };
    let built = match &treatment {
        Treatment::Mark(selection) => {
            let Attempt { output, dep_info, notes } = marked::compile(rustc, selection, plan)?;
            plan.set_notes(&package, &rustc.unit(), &notes)?;
            io::stdout().write_all(&output.stdout)?;
            io::stderr().write_all(&output.stderr)?;
            dep_info.ok_or(ExitCode::FAILURE)
        }
        Treatment::Share | Treatment::Empty if rustc.is_library() => as_it_is(
            &rustc.with_runtime(&plan.runtime).with_root(&stand_in(rustc, &treatment, plan)?),
        )?,
        _ => as_it_is(rustc)?,
    };
    let mut dep_info = match built {
        Ok(dep_info) => dep_info,
        Err(code) => return Ok(Some(code)),
    };
    // A file that was written during the build would look like an edit.
    dep_info.files.retain(|file| !file.starts_with(plan.folder.join("stand-ins")));
    dep_info.add_variable(&plan::treatment_variable(&package));
    if treatment != Treatment::Plain {
        dep_info.files.extend([plan.runtime.library.clone(), env::current_exe()?]);
    }
    dep_info.write(&rustc.dep_info())?;
    Ok(None)
}

/// The one line that is compiled in place of a crate that the runtime has too.
fn stand_in(rustc: &Rustc, treatment: &Treatment, plan: &Plan) -> Result<PathBuf> {
    let root = plan.folder.join("stand-ins").join(rustc.id()).with_extension("rs");
    let export = format!("pub use {RUNTIME}::shared::{}::*;", rustc.crate_name());
    files::write(&root, if *treatment == Treatment::Share { &export } else { "" })?;
    Ok(root)
}
