//! The project's `Cargo.lock`, which names every package that any feature or platform can bring in.

use super::options::Options;
use super::project::{Project, output};
use crate::child::cargo;
use crate::files;
use anyhow::Result;
use serde::Deserialize;
use std::fs;
use std::path::PathBuf;

/// Cargo has to write the file if it is missing or out of date. Dropping this puts the old one back.
pub struct Lock {
    path: PathBuf,
    before: Option<String>,
    now: String,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    /// Each is a name, and its version too if the project has several.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Package {
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.split(' ').next() == Some(name))
    }
}

impl Lock {
    pub fn resolve(project: &Project, options: &Options) -> Result<Self> {
        let path = PathBuf::from(project.metadata.workspace_root.join("Cargo.lock"));
        let before = fs::read_to_string(&path).ok();
        // Of the commands that bring the file up to date, this downloads the least.
        let arguments = ["tree", "--depth=0", "--edges=normal", "--target", &project.target];
        let resolved = output(cargo().args(arguments).args(&options.project));
        // If it failed only in some download, the build may not need that.
        let now = files::read_text(&path).or_else(|error| resolved.and(Err(error)))?;
        Ok(Self { path, before, now })
    }

    pub fn packages(&self) -> Result<Vec<Package>> {
        #[derive(Deserialize)]
        struct Contents {
            package: Vec<Package>,
        }
        Ok(toml::from_str::<Contents>(&self.now)?.package)
    }
}

impl Drop for Lock {
    /// A file that has changed since is the user's work.
    fn drop(&mut self) {
        if files::read_text(&self.path).is_ok_and(|found| found == self.now) {
            match &self.before {
                Some(before) if *before == self.now => {}
                Some(before) => _ = fs::write(&self.path, before),
                None => _ = fs::remove_file(&self.path),
            }
        }
    }
}
