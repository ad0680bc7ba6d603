//! The project's `Cargo.lock`, which names every package that any feature or platform can bring in.

use super::options::Options;
use super::project::Project;
use crate::child::{cargo, output};
use crate::files;
use anyhow::Result;
use serde::Deserialize;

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

/// Has Cargo write the file if it is missing or out of date, as a build would, and reads it.
pub fn packages(project: &Project, options: &Options) -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct Contents {
        #[serde(default)]
        package: Vec<Package>,
    }

    // Of the commands that bring the file up to date, this downloads the least.
    let arguments = ["tree", "--depth=0", "--edges=normal", "--target", &project.settings.target];
    let resolved = output(cargo().args(arguments).args(&options.project));
    // If it failed only in some download, the build may not need that.
    let path = project.metadata.workspace_root.join("Cargo.lock");
    let text = files::read_text(path.as_ref()).or_else(|error| resolved.and(Err(error)))?;
    Ok(toml::from_str::<Contents>(&text)?.package)
}
