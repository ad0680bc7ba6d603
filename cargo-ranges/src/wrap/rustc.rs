//! One of Cargo's calls of rustc, and variations on it.

use crate::mark::RUNTIME;
use anyhow::{Context, Result};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Cargo sets this for a build script, which may run rustc, or Cargo, with this program as the wrapper.
const IN_BUILD_SCRIPT: &str = "CARGO_CFG_TARGET_OS";

/// A command line that compiles one crate.
#[derive(Clone)]
pub struct Rustc {
    /// The first is the program, which may be another wrapper.
    words: Vec<OsString>,
}

impl Rustc {
    /// Gives the words back unless they compile a crate of the build that we began.
    pub fn recognize(words: Vec<OsString>) -> Result<Self, Vec<OsString>> {
        let rustc = Self { words };
        let is_ours = env::var_os(IN_BUILD_SCRIPT).is_none() && rustc.value("--out-dir").is_some();
        if is_ours { Ok(rustc) } else { Err(rustc.words) }
    }

    /// Whether it is a build script or a proc macro, or is compiled for one.
    pub fn is_for_host(&self) -> bool {
        self.value("--target").is_none()
    }

    /// The word after this one.
    fn value(&self, flag: &str) -> Option<&str> {
        self.words.windows(2).find(|pair| pair[0] == flag)?[1].to_str()
    }

    /// The rest of the word that starts like this.
    fn suffix(&self, start: &str) -> Option<&str> {
        self.words.iter().find_map(|word| word.to_str()?.strip_prefix(start))
    }

    pub fn crate_name(&self) -> &str {
        self.value("--crate-name").unwrap_or_default()
    }

    /// Whether it is a package's library, and not one of its tests or programs.
    pub fn is_library(&self) -> bool {
        self.value("--crate-type") == Some("lib")
    }

    pub fn aborts_on_panic(&self) -> bool {
        self.suffix("panic=") == Some("abort")
    }

    /// No lint of the user's may fail what we add.
    pub fn with_runtime(&self, library: &Path) -> Self {
        let mut rustc = self.clone();
        if let Some(at) = rustc.words.iter().position(|word| word == "--cap-lints") {
            rustc.words.drain(at..at + 2);
        }
        rustc.with(["--cap-lints=allow", &format!("--extern={RUNTIME}={}", library.display())])
    }

    /// Tells this crate from the others of its package, in any profile.
    pub fn unit(&self) -> String {
        format!("{}-{}", self.crate_name(), self.value("--crate-type").unwrap_or("test"))
    }

    /// Tells this build of the crate from all others.
    pub fn id(&self) -> String {
        format!("{}-{}", self.crate_name(), self.suffix("metadata=").unwrap_or_default())
    }

    /// Where Cargo looks for the list of files that the crate was built from.
    pub fn dep_info(&self) -> PathBuf {
        let name = [self.crate_name(), self.suffix("extra-filename=").unwrap_or_default(), ".d"];
        Path::new(self.value("--out-dir").unwrap_or_default()).join(name.concat())
    }

    /// Cargo puts the root's path after the crate's name and its edition.
    fn root_index(&self) -> usize {
        let name =
            self.words.iter().position(|word| word == "--crate-name").unwrap_or_default() + 1;
        name + 1 + usize::from(self.suffix("--edition=").is_some())
    }

    pub fn root(&self) -> &Path {
        self.words[self.root_index()].as_ref()
    }

    pub fn with_root(mut self, root: &Path) -> Self {
        let index = self.root_index();
        self.words[index] = root.into();
        self
    }

    pub fn with(mut self, flags: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(flags.into_iter().map(|flag| flag.as_ref().into()));
        self
    }

    /// Stops once it has made this one kind of output.
    pub fn emitting(mut self, kind: &str, path: &Path) -> Self {
        let starts =
            |word: &OsStr, start: &str| word.as_encoded_bytes().starts_with(start.as_bytes());
        self.words.retain(|word| !starts(word, "--emit="));
        if let Some(at) = self.words.iter().position(|word| starts(word, "incremental=")) {
            self.words.drain(at - 1..=at);
        }
        self.with([format!("--emit={kind}={}", path.display())])
    }

    pub fn command(&self) -> Command {
        command(&self.words)
    }

    pub fn output(&self) -> Result<Output> {
        self.command().output().with_context(|| format!("cannot run {}", self.words[0].display()))
    }
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
