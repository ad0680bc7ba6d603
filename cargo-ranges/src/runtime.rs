//! Builds range-core and range-trace with the project's compiler, from the sources inside this program.

use crate::{child, files};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, File, include_dir};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// The first keeps our libc, say, apart from the project's. The second lets the project use LTO.
const FLAGS: [&str; 2] = ["-Cmetadata=cargo-ranges", "-Cembed-bitcode=yes"];

fn all_files(folder: &Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(all_files)).collect()
}

/// Gives the folder, which is named after the sources, so that it has no file of another version's.
fn unpack(root: &Path) -> Result<PathBuf> {
    let sources = all_files(&SOURCES);
    let mut hasher = DefaultHasher::new();
    sources.iter().for_each(|file| (file.path(), file.contents()).hash(&mut hasher));
    let folder = root.join(format!("{:016x}", hasher.finish()));
    for file in sources {
        let mut path = folder.join(file.path());
        match path.file_name().and_then(|name| name.to_str()) {
            Some("manifest.toml") => path.set_file_name("Cargo.toml"),
            Some("versions.lock") => path.set_file_name("Cargo.lock"),
            _ => {}
        }
        // Cargo prunes the lock file, and that has to stay.
        if !path.exists() {
            files::write(&path, file.contents())?;
        }
    }
    Ok(folder)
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
        let sources = unpack(root)?;
        let flags = Vec::from_iter(self.flags.iter().map(String::as_str).chain(FLAGS));
        let mut cargo = child::cargo();
        // Cargo obeys the configuration of its working folder and of each folder above that. The project's
        // may replace the registry with one that lacks our dependencies, and any user can put one in the
        // temporary folder. The root of the file system leaves only the user's own, in Cargo's home.
        cargo.current_dir(sources.ancestors().last().unwrap_or(&sources));
        cargo.envs(self.rustc.iter().map(|rustc| ("RUSTC", rustc)));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1F"));
        cargo.args(["build", "--quiet", "--profile=runtime", "--target", target]);
        cargo.arg(match panic {
            Panic::Unwind => "--config=profile.runtime.panic='unwind'",
            Panic::Abort => "--config=profile.runtime.panic='abort'",
        });
        cargo.arg("--manifest-path").arg(sources.join("Cargo.toml"));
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
