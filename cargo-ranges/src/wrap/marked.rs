//! Compiles a crate with marks, and with fewer each time that they break it.

use super::dep_info::DepInfo;
use super::mirror::Mirror;
use super::rustc::Rustc;
use crate::mark::{Crate, Line, Target, Width};
use crate::plan::{Failure, Notes, Plan, Selection};
use anyhow::Result;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::process::Output;
use std::{fs, iter};

/// How much is left unmarked after each failure, at least. After the last, the crate is compiled as it is.
const RETRIES: [Width; 5] =
    [Width::Function, Width::Function, Width::Function, Width::File, Width::File];

/// rustc's code for a second panic handler. A program that has its own can't link `std`'s.
const DUPLICATE_LANG_ITEM: &str = "E0152";

/// At the lightest levels of optimisation, LLVM needs these passes to see that a function which has
/// ended its range has nothing left to do after a call.
const TAIL_CALL_PASSES: &str = "-Cpasses=function(jump-threading,simplifycfg,tailcallelim)";

pub struct Attempt {
    pub output: Output,
    /// What the crate was built from. `None` if it failed, with no marks too.
    pub dep_info: Option<DepInfo>,
    pub notes: Notes,
}

pub fn compile(plain: &Rustc, selection: &Selection, plan: &Plan) -> Result<Attempt> {
    let folder = plan.folder.join("marked").join(plain.id());
    fs::create_dir_all(&folder)?;
    let emits = |kind| -> Result<bool> {
        Ok(plain.clone().emitting(kind, &folder.join(kind)).output()?.status.success())
    };
    let plainly = |notes| compile_plainly(plain, notes, plan, || emits("metadata"));
    // Only rustc knows which files a crate has, after `cfg`, `#[path]` and macros.
    if !emits("dep-info")? {
        return plainly(Notes::default());
    }
    let dep_info = DepInfo::read(&folder.join("dep-info"))?;
    let target = Target {
        name: plain.crate_name(),
        root: plain.root(),
        is_optimized: plain.opt_level() != "0",
    };
    let mut sources = Crate::read(&target, &dep_info.files, selection)?;
    let mut notes = Notes { left_out: Vec::new(), used_skips: sources.used_skips() };
    let mirror = Mirror::new(folder.join("files"), sources.paths(), &dep_info.files)?;
    let marked = mirror.compile(plain.with_runtime(&plan.runtime));
    let needs_passes = sources.has_tail_calls && ["1", "z"].contains(&plain.opt_level());
    let marked = marked.with(needs_passes.then_some(TAIL_CALL_PASSES));
    let write =
        |sources: &Crate| sources.copies().try_for_each(|(path, text)| mirror.write(path, text));
    if plain.is_whole_program() {
        // Only rustc knows whether there is an allocator already, after `cfg` and in any dependency. It
        // finds a second one while it resolves names, which is quick.
        sources.set_default_allocator(plain.root(), true);
        write(&sources)?;
        let resolving = marked.clone().emitting("dep-info", &folder.join("with-allocator"));
        sources.set_default_allocator(plain.root(), resolving.output()?.status.success());
    }
    let mut retries = RETRIES.into_iter();
    loop {
        write(&sources)?;
        let output = marked.output()?;
        if output.status.success() {
            return Ok(Attempt { output, dep_info: Some(dep_info), notes });
        }
        let is_users_error = notes.left_out.is_empty() && !emits("metadata")?;
        if is_users_error {
            return plainly(notes);
        }
        let errors = errors(&output);
        let reason = errors.first().and_then(|error| error.message.lines().next());
        let note = |what: &String| {
            format!("left out {what}, which marks break: {}", reason.unwrap_or("rustc failed"))
        };
        let blamed = Vec::from_iter(errors.iter().flat_map(lines));
        let left_out =
            retries.next().map(|width| sources.unmark(&blamed, width)).unwrap_or_default();
        if left_out.is_empty() {
            notes.left_out = vec![note(&format!("the crate {}", plain.crate_name()))];
            return plainly(notes);
        }
        notes.left_out.extend(left_out.iter().map(note));
    }
}

/// `checks` says whether the crate compiles as far as its metadata, which is all but the linking.
fn compile_plainly(
    plain: &Rustc,
    notes: Notes,
    plan: &Plan,
    checks: impl Fn() -> Result<bool>,
) -> Result<Attempt> {
    let output = plain.output()?;
    if output.status.success() {
        return Ok(Attempt { output, dep_info: Some(DepInfo::read(&plain.dep_info())?), notes });
    }
    // The runtime that a dependency has brought may be what is wrong. Two `dylib`s can't both have it,
    // and rustc has no code for that error.
    let is_conflict = match errors(&output).first() {
        Some(Diagnostic { code: Some(code), .. }) => code.code == DUPLICATE_LANG_ITEM,
        first => {
            first.is_some_and(|error| error.spans.is_empty())
                && plain.links_dynamically()
                && checks()?
        }
    };
    plan.set_failure(&if is_conflict {
        Failure::Conflict(plain.crate_name().into())
    } else {
        Failure::Other
    })?;
    Ok(Attempt { output, dep_info: None, notes: Notes::default() })
}

/// The first error, and those that have the same code. Others may only follow from these.
fn errors(output: &Output) -> Vec<Diagnostic> {
    let lines = output.stderr.split(|&byte| byte == b'\n');
    let all = lines.filter_map(|line| serde_json::from_slice::<Diagnostic>(line).ok());
    let mut errors =
        Vec::from_iter(all.filter(|diagnostic| diagnostic.level == DiagnosticLevel::Error));
    let code = |error: &Diagnostic| error.code.as_ref().map(|code| code.code.clone());
    let first = errors.first().and_then(code);
    errors.retain(|error| code(error) == first);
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
