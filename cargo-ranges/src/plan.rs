//! What the command tells the wrapper, and what the wrapper tells it in return.

use crate::files;
use crate::runtime::{Recipe, Runtime};
use anyhow::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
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
    pub recipe: Recipe,
    /// It is built to unwind. Only the wrapper learns that a crate needs the other kind.
    pub runtime: Runtime,
    /// The user's own `RUSTC_WRAPPER`.
    pub wrapper: Option<PathBuf>,
}

/// What becomes of a package.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Treatment {
    Plain,
    Mark(Selection),
    /// The runtime has this crate too, so it becomes a re-export of that copy.
    Share,
    /// Only the crates that are shared depend on it.
    Empty,
}

/// Which functions get a mark.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Selection {
    Worthwhile,
    Every,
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
    pub fn ask_for(&self, package: &str, treatment: Treatment) -> Result<(String, String)> {
        let runtime = self.runtime.library.file_stem().map(OsStr::to_string_lossy);
        Ok((treatment_variable(package), serde_json::to_string(&(treatment, runtime))?))
    }

    /// Says that this crate can't be linked while its dependencies have marks.
    pub fn set_conflict(&self, name: &str) -> Result<()> {
        files::write(&self.scratch.join("conflict"), name)
    }

    pub fn conflict(&self) -> Option<String> {
        fs::read_to_string(self.scratch.join("conflict")).ok()
    }

    /// Stores what was left unmarked in one crate of a package, for this run and those that don't rebuild it.
    pub fn set_notes(&self, package: &str, unit: &str, notes: &[String]) -> Result<()> {
        files::write(&self.folder.join("notes").join(package).join(unit), notes.join("\n"))
    }

    /// `None` if no crate of the package has been through the marking.
    pub fn notes(&self, package: &str) -> Option<Vec<String>> {
        let units = fs::read_dir(self.folder.join("notes").join(package)).ok()?.flatten();
        let texts = Vec::from_iter(units.flat_map(|unit| fs::read_to_string(unit.path())));
        Some(texts.iter().flat_map(|text| text.lines()).map(String::from).collect())
    }
}
