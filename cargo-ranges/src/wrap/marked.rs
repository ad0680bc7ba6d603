//! Compiles a crate with marks, and with fewer each time that they break it.

use super::dep_info::DepInfo;
use super::mirror::Mirror;
use super::rustc::Rustc;
use crate::mark::{Crate, Line};
use crate::plan::{Plan, Selection};
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::path::Path;
use std::process::Output;
use std::{fs, iter};

/// What rustc says if the runtime that a dependency has brought can't be in this crate: two `dylib`s
/// would each have it, or its `std` has a panic handler too.
const CONFLICTS: [&str; 2] = ["only shows up once", "duplicate lang item"];

pub struct Attempt {
    pub output: Output,
    /// What the crate was built from. `None` if it failed, with no marks too.
    pub dep_info: Option<DepInfo>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

pub fn compile(
    plain: &Rustc,
    runtime: &Path,
    selection: Selection,
    plan: &Plan,
) -> Result<Attempt> {
    let folder = plan.folder.join("marked").join(plain.id());
    fs::create_dir_all(&folder)?;
    let emits = |kind| -> Result<bool> {
        Ok(plain.clone().emitting(kind, &folder.join(kind)).output()?.status.success())
    };
    // Only rustc knows which files a crate has, after `cfg`, `#[path]` and macros.
    if !emits("dep-info")? {
        return compile_plainly(plain, Vec::new(), plan);
    }
    let dep_info = DepInfo::read(&folder.join("dep-info"))?;
    let mut sources = Crate::read(plain.root(), &dep_info.files, selection)?;
    let mirror = Mirror::new(folder.join("files"))?;
    let marked = mirror.compile(plain.with_runtime(runtime));
    let mut notes = Vec::new();
    loop {
        sources.copies().try_for_each(|(path, contents)| mirror.write(path, contents))?;
        let output = marked.output()?;
        if output.status.success() {
            return Ok(Attempt { output, dep_info: Some(dep_info), notes });
        }
        let is_users_error = notes.is_empty() && !emits("metadata")?;
        if is_users_error {
            return compile_plainly(plain, notes, plan);
        }
        let errors = errors(&output);
        let reason = errors.first().and_then(|error| error.message.lines().next());
        let note = |what: &String| {
            format!("left out {what}, which marks break: {}", reason.unwrap_or("rustc failed"))
        };
        let left_out = sources.unmark(&Vec::from_iter(errors.iter().flat_map(lines)));
        if left_out.is_empty() {
            return compile_plainly(
                plain,
                vec![note(&format!("the crate {}", plain.crate_name()))],
                plan,
            );
        }
        notes.extend(left_out.iter().map(note));
    }
}

fn compile_plainly(plain: &Rustc, notes: Vec<String>, plan: &Plan) -> Result<Attempt> {
    let output = plain.output()?;
    if output.status.success() {
        return Ok(Attempt { output, dep_info: Some(DepInfo::read(&plain.dep_info())?), notes });
    }
    if errors(&output).iter().any(|error| CONFLICTS.iter().any(|text| error.message.contains(text)))
    {
        plan.set_conflict(plain.crate_name())?;
    }
    Ok(Attempt { output, dep_info: None, notes: Vec::new() })
}

/// The first error, and those of its kind. Others may only follow from these.
fn errors(output: &Output) -> Vec<Diagnostic> {
    let lines = output.stderr.split(|&byte| byte == b'\n');
    let all = lines.filter_map(|line| serde_json::from_slice::<Diagnostic>(line).ok());
    let mut errors =
        Vec::from_iter(all.filter(|diagnostic| diagnostic.level == DiagnosticLevel::Error));
    let kind =
        |error: &Diagnostic| error.code.as_ref().map_or(&error.message, |code| &code.code).clone();
    let first = errors.first().map(kind);
    errors.retain(|error| Some(kind(error)) == first);
    errors
}

/// The lines that an error points at, and those that have called the macros there.
fn lines(error: &Diagnostic) -> impl Iterator<Item = Line<'_>> {
    fn caller<'a>(span: &&'a DiagnosticSpan) -> Option<&'a DiagnosticSpan> {
        Some(&span.expansion.as_ref()?.span)
    }
    let own = error.spans.iter().chain(error.children.iter().flat_map(|note| &note.spans));
    own.flat_map(|span| iter::successors(Some(span), caller))
        .map(|span| Line { file: span.file_name.as_ref(), number: span.line_start })
}
