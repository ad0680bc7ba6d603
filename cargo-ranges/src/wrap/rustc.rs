//! One of Cargo's calls of rustc, and variations on it.

use crate::files;
use crate::runtime::Runtime;
use anyhow::{Context, Result};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{self, Command, Output};

/// The flags that make a linker strip a program.
const STRIPS: [&str; 4] = ["-s", "-S", "--strip-all", "--strip-debug"];

/// A command line that compiles one crate.
#[derive(Clone)]
pub struct Rustc {
    /// The first is the program, which may be another wrapper.
    words: Vec<OsString>,
    /// Cargo puts the arguments in a file if they are too long for the system. This is then the index
    /// of the first word from that file, and the path for a file of our own.
    argument_file: Option<(usize, PathBuf)>,
}

impl Rustc {
    /// `None` unless the words compile a crate. `scratch` is a folder for a file of arguments.
    pub fn recognize(words: &[OsString], scratch: &Path) -> Result<Option<Self>> {
        let mut rustc = Self { words: Vec::new(), argument_file: None };
        for word in words {
            match word
                .to_str()
                .and_then(|word| word.strip_prefix('@'))
                .filter(|path| Path::new(path).is_file())
            {
                Some(path) => {
                    let own = scratch.join(format!("arguments-{}", process::id()));
                    rustc.argument_file.get_or_insert((rustc.words.len(), own));
                    rustc
                        .words
                        .extend(files::read_text(path.as_ref())?.lines().map(OsString::from));
                }
                None => rustc.words.push(word.clone()),
            }
        }
        Ok(rustc.value("--out-dir").is_some().then_some(rustc))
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

    /// Whether it is a library of any kind, and not a test or a program.
    pub fn may_be_dependency(&self) -> bool {
        self.value("--crate-type").is_some_and(|kind| kind != "bin")
    }

    /// Whether it is a program, a test or a library for another language, with its own copy of `std`.
    pub fn is_whole_program(&self) -> bool {
        let kinds = self.words.windows(2).filter(|pair| pair[0] == "--crate-type");
        let has_shared_std = self.words.iter().any(|word| word == "prefer-dynamic");
        !has_shared_std && kinds.map(|pair| &pair[1]).all(|kind| kind == "bin" || kind == "cdylib")
    }

    /// Hot spots need the symbols, and the lines and names of inlined functions, whatever the profile says.
    pub fn with_debug_info(mut self) -> Self {
        if !self.value("--target").is_some_and(|target| target.contains("linux")) {
            return self;
        }
        let mut is_full = false;
        for word in &mut self.words {
            let text = word.to_str().unwrap_or_default();
            let option = text.trim_start_matches("-C");
            match option.split_once('=') {
                Some(("debuginfo", level)) => is_full = ["2", "full"].contains(&level),
                Some(("link-arg" | "link-args", flag))
                    if STRIPS.contains(&flag.trim_start_matches("-Wl,")) =>
                {
                    *word = text.replace(option, "strip=none").into();
                }
                _ => {}
            }
        }
        self.with((!is_full).then_some("-Cdebuginfo=limited"))
            .with(["-Cstrip=none", "-Csplit-debuginfo=off"])
    }

    pub fn opt_level(&self) -> &str {
        let mut words = self.words.iter().rev().flat_map(|word| word.to_str());
        words
            .find_map(|word| word.trim_start_matches("-C").strip_prefix("opt-level="))
            .unwrap_or("0")
    }

    /// Whether it depends on a Rust `dylib`, or is one.
    pub fn links_dynamically(&self) -> bool {
        let is_dylib = |word: &OsString| {
            word.as_encoded_bytes().ends_with(std::env::consts::DLL_SUFFIX.as_bytes())
        };
        self.words.iter().any(|word| word == "dylib" || word == "prefer-dynamic" || is_dylib(word))
    }

    pub fn out_folder(&self) -> &Path {
        self.value("--out-dir").unwrap_or_default().as_ref()
    }

    /// No lint of the user's may fail what we add.
    pub fn with_runtime(&self, runtime: &Runtime) -> Self {
        let mut rustc = self.clone();
        if let Some(at) = rustc.words.iter().position(|word| word == "--cap-lints") {
            rustc.words.drain(at..at + 2);
        }
        rustc.with(["--cap-lints=allow"]).with(runtime.flags())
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
        self.out_folder().join(name.concat())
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

    pub fn command(&self) -> Result<Command> {
        let Some((first, path)) = &self.argument_file else { return Ok(command(&self.words)) };
        let (direct, in_file) = self.words.split_at(*first);
        files::write(path, in_file.join(OsStr::new("\n")).as_encoded_bytes())?;
        let mut command = command(direct);
        command.arg(format!("@{}", path.display()));
        Ok(command)
    }

    pub fn output(&self) -> Result<Output> {
        self.command()?.output().with_context(|| format!("cannot run {}", self.words[0].display()))
    }
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
