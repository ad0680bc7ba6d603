//! What Cargo knows of the user's project.

use super::options::Options;
use super::settings::Settings;
use crate::child::{cargo, output};
use anyhow::Result;
use cargo_metadata::{Metadata, MetadataCommand};
use std::path::{self, Path, PathBuf};

pub struct Project {
    pub metadata: Metadata,
    pub settings: Settings,
    /// `target/ranges`, which has all that we write for this project.
    pub folder: PathBuf,
}

impl Project {
    pub fn find(options: &Options) -> Result<Self> {
        let arguments = ["metadata", "--format-version=1", "--no-deps"];
        let json = output(cargo().args(arguments).args(&options.project))?;
        let metadata = MetadataCommand::parse(json)?;
        let target_dir =
            options.target_dir.as_deref().unwrap_or(metadata.target_directory.as_ref());
        let folder = path::absolute(target_dir)?.join("ranges");
        let settings =
            Settings::ask(&folder.join("settings"), |built| build_in(built, &metadata), options)?;
        Ok(Self { metadata, settings, folder })
    }

    /// The name of the root package, or else that of the workspace's folder.
    pub fn name(&self) -> &str {
        let folder = self.metadata.workspace_root.file_name().unwrap_or_default();
        self.metadata.root_package().map_or(folder, |package| &package.name)
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.metadata.packages.iter().any(|package| package.name == name)
    }
}

/// Sets one of Cargo's settings to a path.
pub fn config(key: &str, path: &Path) -> Result<String> {
    Ok(format!("--config={key}={}", serde_json::to_string(path)?))
}

/// The arguments that make Cargo build in this folder, even if `build.build-dir` keeps the project's
/// build cache outside its target folder.
pub fn build_in(folder: &Path, metadata: &Metadata) -> Result<Vec<String>> {
    let has_separate_cache =
        metadata.build_directory.as_ref().is_some_and(|cache| *cache != metadata.target_directory);
    let cache = has_separate_cache.then(|| config("build.build-dir", folder)).transpose()?;
    Ok([format!("--target-dir={}", folder.display())].into_iter().chain(cache).collect())
}
