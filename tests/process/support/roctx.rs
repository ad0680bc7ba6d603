//! The ROCTx library of `tests/roctx.c`.

use super::tool::balanced_calls;
use super::{ROOT, Run, scratch};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub struct Roctx {
    pub library: PathBuf,
    log: PathBuf,
}

impl Roctx {
    /// Builds it under one of the names of AMD's libraries.
    pub fn new(name: &str) -> Self {
        Self::build(name, &[])
    }

    /// The same, with a stand-in for the HSA runtime in it.
    pub fn with_runtime(name: &str) -> Self {
        Self::build(name, &["-DRUNTIME"])
    }

    fn build(name: &str, flags: &[&str]) -> Self {
        let (library, log, mut cc) = (scratch(name), scratch("roctx.log"), Command::new("cc"));
        cc.current_dir(ROOT)
            .args("-shared -fPIC -Wall -Werror tests/roctx.c".split(' '))
            .args(flags);
        cc.args(name.starts_with("libroctx64").then_some("-DLEGACY"))
            .arg("-o")
            .arg(&library)
            .succeeds();
        Self { library, log }
    }

    /// Empties the log, and has `command` write to it.
    pub fn watch<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        fs::write(&self.log, "").unwrap();
        command.env("ROCTX_LOG", &self.log)
    }

    #[track_caller]
    pub fn calls(&self) -> Vec<String> {
        balanced_calls(&self.log)
    }
}
