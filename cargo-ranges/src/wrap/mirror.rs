//! A mirror of the file system, in which a crate's Rust files are replaced by their marked copies.
//!
//! The folders on the way to those files are real. Every other entry of those folders is a symbolic
//! link to the original. So a relative path leads to the same contents as under plain Cargo, whether
//! `#[path]`, `include_str!` or a macro follows it, and however far it climbs. An absolute path,
//! such as one from `CARGO_MANIFEST_DIR` or `OUT_DIR`, leads to the original.
//!
//! Links need a privilege on Windows, so there the mirror has copies of just the files that rustc reads.

use super::rustc::Rustc;
use crate::files;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

/// It is deleted when it is dropped, so that no file of it outlives its original.
pub struct Mirror {
    folder: PathBuf,
    current: PathBuf,
}

impl Mirror {
    /// Makes all of the mirror but the copies. `replaced` are the files that will get copies, and
    /// `read` are all that rustc reads.
    pub fn new<'a>(
        folder: PathBuf,
        replaced: impl Iterator<Item = &'a Path>,
        read: &[PathBuf],
    ) -> Result<Self> {
        _ = fs::remove_dir_all(&folder);
        let mirror = Self { folder, current: env::current_dir()? };
        // A path may pass through links, so each of its prefixes may be in another part of the tree.
        let mut real = BTreeSet::new();
        for file in replaced {
            for prefix in mirror.current.join(file).ancestors().flat_map(fs::canonicalize) {
                real.extend(prefix.ancestors().map(PathBuf::from));
            }
        }
        for original in real.iter().filter(|path| path.is_dir()) {
            let copy = mirror.place_of(original);
            fs::create_dir_all(&copy)
                .with_context(|| format!("cannot write {}", copy.display()))?;
            // One may be allowed to pass through a folder, and not to list it.
            let entries =
                fs::read_dir(original).into_iter().flatten().flatten().filter(|_| cfg!(unix));
            for entry in entries.filter(|entry| !real.contains(&entry.path())) {
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let target = is_link.then(|| entry.path().canonicalize().ok()).flatten();
                let target = target.filter(|target| real.contains(target));
                let target = target.map_or(entry.path(), |target| mirror.place_of(&target));
                files::link(&target, &copy.join(entry.file_name()))?;
            }
        }
        for file in read.iter().filter(|file| cfg!(not(unix)) && file.is_file()) {
            mirror.write(file, files::read(file)?)?;
        }
        Ok(mirror)
    }

    fn place_of(&self, original: &Path) -> PathBuf {
        let whole = self.current.join(original);
        let is_root =
            |part: &Component<'_>| matches!(part, Component::Prefix(_) | Component::RootDir);
        self.folder.join(PathBuf::from_iter(whole.components().skip_while(is_root)))
    }

    /// Writes the copy of a file that the mirror was told to replace.
    pub fn write(&self, original: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        let place = self.place_of(&original.canonicalize()?);
        // Writing through a link would change the user's own file.
        let folder = place.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
        anyhow::ensure!(
            folder.is_some_and(|folder| self
                .folder
                .canonicalize()
                .is_ok_and(|own| folder.starts_with(own))),
            "{} has moved during the build",
            original.display()
        );
        files::write(&place, contents)
    }

    /// Compiles the copy. `file!()`, panics, errors and debug info still have the original's paths.
    pub fn compile(&self, rustc: Rustc) -> Rustc {
        let root = rustc.root().to_owned();
        // That is empty for a relative path.
        let base = root.ancestors().last().unwrap_or(&root);
        let remap =
            format!("--remap-path-prefix={}={}", self.place_of(base).display(), base.display());
        rustc.with_root(&self.place_of(&root)).with([remap])
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}
