//! The folder that has the marked copy of a crate.
//!
//! Each file lies under its whole path, so `#[path]` and `include_str!` find what they did, however far
//! they climb. An absolute path, such as one from `CARGO_MANIFEST_DIR` or `OUT_DIR`, finds the original.

use super::rustc::Rustc;
use crate::files;
use anyhow::Result;
use std::env;
use std::path::{Component, Path, PathBuf};

pub struct Mirror {
    folder: PathBuf,
    current: PathBuf,
}

impl Mirror {
    pub fn new(folder: PathBuf) -> Result<Self> {
        Ok(Self { folder, current: env::current_dir()? })
    }

    fn copy_of(&self, original: &Path) -> PathBuf {
        let whole = self.current.join(original);
        let is_root =
            |part: &Component<'_>| matches!(part, Component::Prefix(_) | Component::RootDir);
        self.folder.join(PathBuf::from_iter(whole.components().skip_while(is_root)))
    }

    pub fn write(&self, original: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write(&self.copy_of(original), contents)
    }

    /// Compiles the copy. `file!()`, panics, errors and debug info still have the original's paths.
    pub fn compile(&self, rustc: Rustc) -> Rustc {
        let root = rustc.root().to_owned();
        // That is empty for a relative path.
        let base = root.ancestors().last().unwrap_or(&root);
        let remap =
            format!("--remap-path-prefix={}={}", self.copy_of(base).display(), base.display());
        rustc.with_root(&self.copy_of(&root)).with([remap])
    }
}
