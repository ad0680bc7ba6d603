//! rustc's list of what a crate was built from, by which Cargo knows when to build it again.
//!
//! It is a Makefile. The first rule has the files, and comments have the variables.

use crate::files;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub struct DepInfo {
    pub files: Vec<PathBuf>,
    comments: String,
}

impl DepInfo {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path)?;
        let rule = text.lines().find_map(|line| line.split_once(": "));
        let (_, list) = rule.with_context(|| format!("{} names no file", path.display()))?;
        let files = list.replace("\\ ", "\0");
        Ok(Self {
            files: files.split(' ').map(|file| file.replace('\0', " ").into()).collect(),
            comments: text.split_inclusive('\n').filter(|line| line.starts_with('#')).collect(),
        })
    }

    /// The crate is built again when this variable has another value than now.
    pub fn add_variable(&mut self, name: &str) {
        let value = std::env::var(name).map(|value| format!("={}", value.replace('\\', "\\\\")));
        self.comments += &format!("# env-dep:{name}{}\n", value.unwrap_or_default());
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let escaped = self.files.iter().map(|file| file.to_string_lossy().replace(' ', "\\ "));
        files::write(
            path,
            format!("output: {}\n{}", Vec::from_iter(escaped).join(" "), self.comments),
        )
    }
}
