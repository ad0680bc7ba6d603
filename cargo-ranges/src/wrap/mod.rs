//! rustc's wrapper, which gives each crate the treatment of its package.

mod dep_info;
mod marked;
mod mirror;
mod rustc;

use crate::files;
use crate::mark::RUNTIME;
use crate::plan::{self, Plan, Treatment};
use crate::runtime::Panic;
use anyhow::{Context, Result};
use dep_info::DepInfo;
use marked::Attempt;
use rustc::Rustc;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub fn run(plan: &OsStr, mut words: Vec<OsString>) -> Result<ExitCode> {
    let plan: Plan = serde_json::from_slice(plan.as_encoded_bytes())?;
    words.splice(..0, plan.wrapper.iter().map(OsString::from));
    let failure = match Rustc::recognize(words) {
        Ok(rustc) if rustc.is_for_host() => compile_for_host(rustc)?,
        Ok(rustc) => compile(&rustc.with(plan.runtime.search_flags()), &plan)?,
        Err(words) => failure_of(rustc::command(&words))?,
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
    let failure = failure_of(rustc.command())?;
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
    let runtime = match treatment != Treatment::Plain && rustc.aborts_on_panic() {
        true => plan.recipe.build(Panic::Abort)?.library,
        false => plan.runtime.library.clone(),
    };
    let as_it_is = |rustc: &Rustc| match failure_of(rustc.command())? {
        Some(code) => Ok(Err(code)),
        None => DepInfo::read(&rustc.dep_info()).map(Ok),
    };
    let built = match treatment {
        Treatment::Mark(selection) => {
            let Attempt { output, dep_info, notes } =
                marked::compile(rustc, &runtime, selection, plan)?;
            plan.set_notes(&package, &rustc.unit(), &notes)?;
            io::stdout().write_all(&output.stdout)?;
            io::stderr().write_all(&output.stderr)?;
            dep_info.ok_or(ExitCode::FAILURE)
        }
        Treatment::Share | Treatment::Empty if rustc.is_library() => {
            as_it_is(&rustc.with_runtime(&runtime).with_root(&stand_in(rustc, treatment, plan)?))?
        }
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
fn stand_in(rustc: &Rustc, treatment: Treatment, plan: &Plan) -> Result<PathBuf> {
    let root = plan.folder.join("stand-ins").join(rustc.id()).with_extension("rs");
    let export = format!("pub use {RUNTIME}::shared::{}::*;", rustc.crate_name());
    files::write(&root, if treatment == Treatment::Share { &export } else { "" })?;
    Ok(root)
}
