//! Runs Cargo so that this process outlives it, and then ends as Cargo or the user's program did.

#[cfg(unix)]
use crate::signals;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message};
use std::io::{self, BufReader};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};

/// What [`build`] needs among Cargo's arguments.
pub const AS_JSON: &str = "--message-format=json-render-diagnostics";

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// What the command prints, or else its errors.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.trim().trim_start_matches("error: "));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn run(cargo: &mut Command) -> Result<ExitStatus> {
    supervise(cargo, |_| Ok(()))
}

/// Also gives what Cargo has built.
pub fn build(cargo: &mut Command) -> Result<(ExitStatus, Vec<Artifact>)> {
    let mut artifacts = Vec::new();
    let status = supervise(cargo.stdout(Stdio::piped()), |child| {
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        for message in Message::parse_stream(stdout) {
            if let Message::CompilerArtifact(artifact) = message? {
                artifacts.push(artifact);
            }
        }
        Ok(())
    })?;
    Ok((status, artifacts))
}

fn supervise(
    cargo: &mut Command,
    meanwhile: impl FnOnce(&mut Child) -> io::Result<()>,
) -> Result<ExitStatus> {
    #[cfg(unix)]
    let (mut child, _forwarding) = signals::Forwarding::spawn(cargo).context("cannot run cargo")?;
    #[cfg(not(unix))]
    let mut child = cargo.spawn().context("cannot run cargo")?;
    meanwhile(&mut child)?;
    Ok(child.wait()?)
}

/// Ranges make frames larger, by up to three times in a debug build. This gives every thread room for
/// that. `own` is the `RUST_MIN_STACK` that the program would have had.
pub fn enlarge_stacks(cargo: &mut Command, own: Option<u64>) {
    const FACTOR: u64 = 8;
    const THREADS_DEFAULT: u64 = 2 << 20;
    cargo.env("RUST_MIN_STACK", FACTOR.saturating_mul(own.unwrap_or(THREADS_DEFAULT)).to_string());
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // The main thread goes by this limit, which children inherit. `None` is no limit.
        let Rlimit { current, maximum } = getrlimit(Resource::Stack);
        let enlarge = |bytes: u64| bytes.saturating_mul(FACTOR).min(maximum.unwrap_or(u64::MAX));
        _ = setrlimit(Resource::Stack, Rlimit { current: current.map(enlarge), maximum });
    }
}

/// If a signal ended the child, the same one ends this process.
pub fn end_like(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    std::os::unix::process::ExitStatusExt::signal(&status).into_iter().for_each(signals::die_of);
    status.code().map_or(ExitCode::FAILURE, |code| std::process::exit(code))
}
