//! Builds range-core and range-trace with the project's compiler, from the sources inside this program.

use crate::{child, files};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry, include_dir};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// The first keeps our libc, say, apart from the project's. The second lets the project use LTO.
const FLAGS: [&str; 2] = ["-Cmetadata=cargo-ranges", "-Cembed-bitcode=yes"];

fn unpack(sources: &Dir<'_>, root: &Path) -> Result<()> {
    sources.entries().iter().try_for_each(|entry| match entry {
        DirEntry::Dir(folder) => unpack(folder, root),
        DirEntry::File(file) => {
            let path = root.join(file.path());
            // Cargo prunes its lock file, so ours says whether that is up to date.
            if path.ends_with("versions.lock") && !files::has(&path, file.contents()) {
                files::write(&root.join("Cargo.lock"), file.contents())?;
            }
            let is_manifest = path.ends_with("manifest.toml");
            files::write(
                &if is_manifest { path.with_file_name("Cargo.toml") } else { path },
                file.contents(),
            )
        }
    })
}

#[derive(Deserialize, Serialize)]
pub struct Recipe {
    /// The folder for the sources, and for what is built from them.
    pub root: PathBuf,
    pub target: String,
    pub rustc: Option<PathBuf>,
    pub flags: Vec<String>,
    pub features: String,
    pub is_offline: bool,
}

/// The engine lets a backend's panic pass through `extern` functions, so it must agree with the program in this.
#[derive(Clone, Copy)]
pub enum Panic {
    Unwind,
    Abort,
}

#[derive(Deserialize, Serialize)]
pub struct Runtime {
    pub library: PathBuf,
    /// Where rustc finds the crates that `library` depends on. They are the same for either [`Panic`].
    folders: BTreeSet<PathBuf>,
}

impl Runtime {
    /// What rustc needs for any crate that has a marked one among its dependencies.
    pub fn search_flags(&self) -> impl Iterator<Item = String> {
        self.folders.iter().map(|folder| format!("-Ldependency={}", folder.display()))
    }
}

impl Recipe {
    pub fn build(&self, panic: Panic) -> Result<Runtime> {
        let Self { root, target, .. } = self;
        unpack(&SOURCES, root)?;
        let flags = Vec::from_iter(self.flags.iter().map(String::as_str).chain(FLAGS));
        let mut cargo = child::cargo();
        // The project's configuration may replace the registry with a folder that lacks our dependencies.
        cargo.current_dir(std::env::temp_dir());
        cargo.envs(self.rustc.iter().map(|rustc| ("RUSTC", rustc)));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1F"));
        cargo.args(["build", "--quiet", "--profile=runtime", "--target", target]);
        cargo.arg(match panic {
            Panic::Unwind => "--config=profile.runtime.panic='unwind'",
            Panic::Abort => "--config=profile.runtime.panic='abort'",
        });
        cargo.arg("--manifest-path").arg(root.join("Cargo.toml"));
        cargo.arg("--target-dir").arg(root.join("target"));
        cargo.args(["--features", &self.features]).args(self.is_offline.then_some("--offline"));
        let (status, artifacts) = child::build(cargo.arg(child::AS_JSON))?;
        ensure!(status.success(), "cannot build the recorder for {target}");

        let libraries = artifacts.iter().filter(|artifact| !artifact.target.is_custom_build());
        let files = libraries.flat_map(|artifact| &artifact.filenames);
        // This path has a hash of the features and flags. The one that Cargo gives for the library has none.
        let metadata = files.clone().find(|file| {
            file.extension() == Some("rmeta")
                && file.file_name().is_some_and(|name| name.starts_with("libcargo_ranges_runtime"))
        });
        Ok(Runtime {
            library: metadata.context("Cargo built no recorder")?.with_extension("rlib").into(),
            folders: files.filter_map(|file| file.parent().map(PathBuf::from)).collect(),
        })
    }
}
