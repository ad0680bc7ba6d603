//! Builds the *runtime*, which is the crates that get linked into the user's program.
//!
//! Their sources are inside this program. They are built with the project's compiler, once for each
//! toolchain and target, in a folder under Cargo's home.

use crate::{child, files};
use anyhow::{Context, Result, ensure};
use include_dir::{Dir, File, include_dir};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What marked code calls the runtime. Declared in the root, `::__ranges` is right in every edition.
pub const RUNTIME: &str = "__ranges";

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// The first keeps our libc, say, apart from the project's. The second lets the project use LTO.
const FLAGS: [&str; 2] = ["-Cmetadata=cargo-ranges", "-Cembed-bitcode=yes"];

/// The options of `-C` that all the crates of a program have to agree in.
const SHARED_OPTIONS: &str =
    "code-model control-flow-guard force-frame-pointers relocation-model soft-float target-feature";

fn all_files(folder: &Dir<'static>) -> Vec<&'static File<'static>> {
    folder.files().chain(folder.dirs().flat_map(all_files)).collect()
}

fn hash(value: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(value))
}

/// Whether the package in `folder` has the sources that this program carries in `own_folder`.
pub fn has_same_sources(own_folder: &str, folder: &Path) -> bool {
    let sources = SOURCES.get_dir(Path::new(own_folder).join("src")).map(all_files);
    sources.unwrap_or_default().iter().all(|own| {
        let path = folder.join(own.path().strip_prefix(own_folder).unwrap_or(own.path()));
        let own = own.contents_utf8().unwrap_or_default();
        fs::read_to_string(path).is_ok_and(|found| found.lines().eq(own.lines()))
    })
}

fn unpack(folder: &Path) -> Result<()> {
    for file in all_files(&SOURCES) {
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
    Ok(())
}

/// The folder for every runtime, unless Cargo's home can't be written to.
pub fn cache() -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let folder = std::path::absolute(home.or_else(|| Some(env::home_dir()?.join(".cargo")))?)
        .ok()?
        .join("ranges");
    fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).ok().map(|_| folder)
}

/// The user's flags that the runtime needs too. Leaving the others out lets projects share a runtime.
pub fn needed_flags(all: &[String]) -> Vec<String> {
    let mut words = all.iter();
    let flags = std::iter::from_fn(|| match &**words.next()? {
        "--codegen" | "-C" => Some(format!("-C{}", words.next()?)),
        "--sysroot" => Some(format!("--sysroot={}", words.next()?)),
        "-Z" => Some(format!("-Z{}", words.next()?)),
        whole => Some(whole.replacen("--codegen=", "-C", 1)),
    });
    let is_needed = |flag: &String| match flag.replace('_', "-").strip_prefix("-C") {
        Some(option) => SHARED_OPTIONS.split(' ').any(|shared| option.starts_with(shared)),
        None => flag.starts_with("-Z") || flag.starts_with("--sysroot="),
    };
    flags.filter(is_needed).collect()
}

/// What one build of the runtime is for.
pub struct Recipe {
    pub rustc: PathBuf,
    pub target: String,
    pub flags: Vec<String>,
    pub features: String,
}

#[derive(Deserialize, Serialize)]
pub struct Runtime {
    pub library: PathBuf,
    /// `library`, and every crate that it depends on.
    files: BTreeSet<PathBuf>,
}

impl Runtime {
    /// What rustc needs in order to compile a crate that uses the runtime.
    pub fn flags(&self) -> Vec<String> {
        let folders = BTreeSet::from_iter(self.files.iter().flat_map(|file| file.parent()));
        let searched = folders.iter().map(|folder| format!("-Ldependency={}", folder.display()));
        searched.chain([format!("--extern={RUNTIME}={}", self.library.display())]).collect()
    }

    /// Puts the runtime beside a crate that uses it. Cargo has rustc and rustdoc search there, for
    /// each crate and doctest that depends on that crate.
    pub fn link_into(&self, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|file| {
            files::link(file, &folder.join(file.file_name().unwrap_or_default()))
        })
    }
}

impl Recipe {
    /// Finds the runtime under `root`, or else builds it there. `is_offline` is passed on to Cargo.
    pub fn build(&self, root: &Path, is_offline: bool) -> Result<Runtime> {
        let version = child::output(Command::new(&self.rustc).arg("-vV"))?;
        let contents = all_files(&SOURCES).into_iter().map(|file| (file.path(), file.contents()));
        let sources = root.join(hash(Vec::from_iter(contents)));
        let Self { target, flags, features, .. } = self;
        let record = sources.join(hash((&version, target, flags, features))).with_extension("json");
        let known =
            fs::read(&record).ok().and_then(|json| serde_json::from_slice::<Runtime>(&json).ok());
        if let Some(runtime) =
            known.filter(|runtime| runtime.files.iter().all(|file| file.exists()))
        {
            return Ok(runtime);
        }
        let compiler = version.lines().next().unwrap_or_default();
        eprintln!("cargo-ranges: building the runtime, once for {compiler}, in {}", root.display());
        unpack(&sources)?;
        // Cargo's names for its outputs don't tell all compilers and flags apart.
        let runtime = self.compile(&sources, &sources.join(hash((&version, flags))), is_offline)?;
        files::write(&record, serde_json::to_vec(&runtime)?)?;
        Ok(runtime)
    }

    fn compile(&self, sources: &Path, target_folder: &Path, is_offline: bool) -> Result<Runtime> {
        let flags = Vec::from_iter(self.flags.iter().map(String::as_str).chain(FLAGS));
        let mut cargo = child::cargo();
        // Cargo obeys the configuration of its working folder and of each folder above that. The project's
        // may replace the registry with one that lacks our dependencies, and any user can put one in the
        // temporary folder. The root of the file system leaves only the user's own, in Cargo's home.
        cargo.current_dir(sources.ancestors().last().unwrap_or(sources));
        // Other projects get this build too, so what is set for this one must not reach it.
        let is_for_project = |name: &str| {
            name.starts_with("CARGO_PROFILE_")
                || name.starts_with("CARGO_BUILD_BUILD_DIR")
                || name.contains("RUSTC_W")
        };
        env::vars_os()
            .filter(|(name, _)| is_for_project(&name.to_string_lossy()))
            .for_each(|(name, _)| _ = cargo.env_remove(name));
        cargo.env("RUSTC", &self.rustc).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1F"));
        cargo.args([
            "build",
            "--profile=runtime",
            "--package=cargo-ranges-runtime",
            "--target",
            &self.target,
        ]);
        cargo.arg("--manifest-path").arg(sources.join("Cargo.toml"));
        cargo.arg("--target-dir").arg(target_folder);
        cargo.args(["--features", &self.features]).args(is_offline.then_some("--offline"));
        let (status, artifacts) = child::build(cargo.arg(child::AS_JSON))?;
        ensure!(status.success(), "cannot build the runtime for {}", self.target);

        let libraries = artifacts.iter().filter(|artifact| !artifact.target.is_custom_build());
        // The path of an `rmeta` has a hash of the features. That of the last `rlib` has none.
        let files =
            libraries.flat_map(|artifact| &artifact.filenames).filter_map(|file| {
                match file.extension() {
                    Some("rmeta") => Some(file.with_extension("rlib").into()),
                    Some(env::consts::DLL_EXTENSION) => Some(file.into()),
                    _ => None,
                }
            });
        let files = BTreeSet::<PathBuf>::from_iter(files);
        let is_root = |file: &&PathBuf| {
            file.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"libcargo_ranges_runtime"))
        };
        Ok(Runtime {
            library: files.iter().find(is_root).context("Cargo built no runtime")?.clone(),
            files,
        })
    }
}

#[test]
fn only_the_flags_that_crates_have_to_agree_in_reach_the_runtime() {
    let all = "--cfg tokio_unstable -C target-feature=+crt-static -Clink-arg=-s -D warnings -Z sanitizer=thread --codegen=code_model=large";
    let needed = needed_flags(&Vec::from_iter(all.split(' ').map(String::from)));
    assert_eq!(
        needed,
        ["-Ctarget-feature=+crt-static", "-Zsanitizer=thread", "-Ccode_model=large"]
    );
}
