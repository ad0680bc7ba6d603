//! What Cargo knows of the user's project.

use super::options::Options;
use crate::child::cargo;
use crate::runtime::Recipe;
use anyhow::{Context, Result, bail, ensure};
use cargo_config2::Config;
use cargo_metadata::{Metadata, MetadataCommand};
use std::path::{self, PathBuf};
use std::process::Command;

pub struct Project {
    pub config: Config,
    pub metadata: Metadata,
    /// `target/ranges`, which has all that we write.
    pub folder: PathBuf,
    /// It is always named. Cargo then builds what build scripts and macros use apart, and with no `--target`.
    pub target: String,
    /// Whether the user has named none, so that their flags are for those builds too.
    pub is_target_ours: bool,
}

/// What the command prints, or else its errors.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run cargo")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.trim().trim_start_matches("error: "));
    Ok(String::from_utf8(output.stdout)?)
}

impl Project {
    pub fn find(options: &Options) -> Result<Self> {
        let arguments = ["metadata", "--format-version=1", "--no-deps"];
        let json = output(cargo().args(arguments).args(&options.project))?;
        let metadata = MetadataCommand::parse(json)?;
        let config = Config::load()?;
        let targets = config.build_target_for_cli(&options.target)?;
        let target = match &*targets {
            [] => config.host_triple()?.into(),
            [one] => one.clone(),
            _ => bail!("Cargo's configuration names several targets; pick one with --target"),
        };
        let target_dir = options.target_dir.as_deref();
        let folder = path::absolute(target_dir.unwrap_or(metadata.target_directory.as_ref()))?;
        Ok(Self {
            config,
            metadata,
            folder: folder.join("ranges"),
            target,
            is_target_ours: targets.is_empty(),
        })
    }

    pub fn recipe(&self, features: &[&str], options: &Options) -> Result<Recipe> {
        Ok(Recipe {
            root: self.folder.join("runtime"),
            target: self.target.clone(),
            rustc: self.config.build.rustc.clone(),
            flags: self.config.rustflags(&self.target)?.unwrap_or_default().flags,
            features: features.join(","),
            is_offline: options
                .project
                .iter()
                .any(|flag| flag == "--offline" || flag == "--frozen"),
        })
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.metadata.packages.iter().any(|package| package.name == name)
    }

    /// Whether `build.build-dir` keeps the build cache outside the target folder.
    pub fn has_separate_cache(&self) -> bool {
        let Metadata { build_directory, target_directory, .. } = &self.metadata;
        build_directory.as_ref().is_some_and(|cache| cache != target_directory)
    }
}
