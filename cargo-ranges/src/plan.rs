//! What the command tells the wrapper, and what the wrapper tells it in return.

use crate::files;
use crate::runtime::Runtime;
use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::{env, fs};

/// Has the [`Plan`], as JSON.
pub const VARIABLE: &str = "CARGO_RANGES_PLAN";

/// Has the flags for build scripts and proc macros, as JSON.
pub const HOST_FLAGS: &str = "CARGO_RANGES_HOST_FLAGS";

#[derive(Deserialize, Serialize)]
pub struct Plan {
    /// `target/ranges`
    pub folder: PathBuf,
    /// A folder that lasts for one command.
    pub scratch: PathBuf,
    pub runtime: Runtime,
    /// The user's own `RUSTC_WRAPPER`.
    pub wrapper: Option<PathBuf>,
}

/// What becomes of a package.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Treatment {
    Plain,
    Mark(Selection),
    /// The runtime has this crate too, so it becomes a re-export of that copy.
    Share,
    /// Only the crates that are shared depend on it.
    Empty,
}

/// Which functions get a mark.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Selection {
    /// Whether the functions that are too small to matter do.
    pub has_small: bool,
    /// The entries of a filter. The functions that they match don't.
    pub skipped: Vec<String>,
    /// Whether the program is sure to be recorded. One from `build` is often idle.
    pub is_recorded: bool,
    /// Whether the project depends on a crate for CUDA.
    pub may_use_cuda: bool,
}

/// What the marking of one crate has to tell the user.
#[derive(Default, Deserialize, Serialize)]
pub struct Notes {
    /// What was left without marks because they broke it, and why.
    pub left_out: Vec<String>,
    /// The entries of [`Selection::skipped`] that matched a function.
    pub used_skips: Vec<String>,
}

/// Why a crate has failed to compile, even with no marks of its own.
#[derive(Deserialize, Serialize)]
pub enum Failure {
    /// This crate can't be linked while its dependencies have marks.
    Conflict(String),
    Other,
}

/// Cargo is told that the package is built from this variable, so a new treatment rebuilds just that package.
pub fn treatment_variable(package: &str) -> String {
    format!("CARGO_RANGES_FOR_{}", package.replace('-', "_"))
}

pub fn treatment(package: &str) -> Result<Treatment> {
    let Ok(json) = env::var(treatment_variable(package)) else { return Ok(Treatment::Plain) };
    Ok(serde_json::from_str::<(Treatment, IgnoredAny)>(&json)?.0)
}

impl Plan {
    /// The variable that gives a package this treatment, with this runtime.
    pub fn ask_for(&self, package: &str, treatment: &Treatment) -> Result<(String, String)> {
        let runtime = &self.runtime.library;
        Ok((treatment_variable(package), serde_json::to_string(&(treatment, runtime))?))
    }

    pub fn set_failure(&self, failure: &Failure) -> Result<()> {
        files::write(&self.scratch.join("failure"), serde_json::to_vec(failure)?)
    }

    pub fn take_failure(&self) -> Option<Failure> {
        let path = self.scratch.join("failure");
        serde_json::from_slice(&fs::read(&path).ok()?).ok().inspect(|_| _ = fs::remove_file(path))
    }

    /// Stores the notes of one crate of a package, for this run and those that don't rebuild it.
    pub fn set_notes(&self, package: &str, unit: &str, notes: &Notes) -> Result<()> {
        files::write(
            &self.folder.join("notes").join(package).join(unit),
            serde_json::to_vec(notes)?,
        )
    }

    /// The notes of each crate of the package that has been through the marking.
    pub fn notes(&self, package: &str) -> Vec<Notes> {
        let units =
            fs::read_dir(self.folder.join("notes").join(package)).into_iter().flatten().flatten();
        units.filter_map(|unit| serde_json::from_slice(&fs::read(unit.path()).ok()?).ok()).collect()
    }
}
