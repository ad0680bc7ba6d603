//! Gives each instruction that a sample has found its [`Code`], and has a worker name it.

use super::frames;
use super::procfs::Mapping;
use super::symbolizer::Symbolizer;
use super::worker::Worker;
use range_report::event::{Code, Location, Owner, intern};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// The names that are still being looked up. The [crate documentation](crate) has an example.
#[derive(Clone, Default)]
pub struct PendingNames(Arc<Lookup>);

/// Each lookup holds a clone until it has finished, or has been dropped.
#[derive(Clone, Default)]
struct Lookup(Arc<()>);

impl PendingNames {
    /// Waits until the code of every sample so far has its name, or until `timeout` has passed.
    pub fn wait(&self, timeout: Duration) {
        range_sys::os::wait_until(timeout, || Arc::strong_count(&self.0.0) == 1);
    }
}

pub struct Names {
    /// The folder of the user's own packages, if that is known.
    pub workspace: Option<Arc<Path>>,
    pub pending: PendingNames,
    pub worker: Worker<Symbolizer>,
    /// By the file and the offset, so that processes share them.
    in_files: FxHashMap<(Arc<str>, u64), &'static Code>,
    fixed: FxHashMap<Location, &'static Code>,
}

impl Names {
    pub fn new() -> Self {
        let (workspace, pending, in_files, fixed) = Default::default();
        Self { workspace, pending, worker: Worker::new(c"range-symbols"), in_files, fixed }
    }

    /// Code whose location needs no lookup.
    pub fn fixed(&mut self, location: Location) -> &'static Code {
        self.fixed.entry(location).or_insert_with(|| {
            let code = Code::leak();
            code.location.get_or_init(|| location);
            code
        })
    }

    pub fn at(&mut self, mapping: &Mapping, address: u64) -> &'static Code {
        let (path, is_program) = (mapping.path.clone(), mapping.is_program);
        if !path.starts_with('/') {
            let name =
                if path.is_empty() { "generated code" } else { path.trim_matches(['[', ']']) };
            return self.fixed(nameless(name, Owner::Unknown));
        }
        let offset = (address - mapping.addresses.start).wrapping_add(mapping.offset);
        let in_library = (!is_program).then_some(address.wrapping_sub(mapping.base));
        self.in_files.entry((path.clone(), offset)).or_insert_with(|| {
            let (code, workspace) = (Code::leak(), self.workspace.clone());
            let pending = Lookup::clone(&self.pending.0);
            self.worker.run(move |symbolizer| {
                let file = path.rsplit('/').next().unwrap_or_default();
                let (frames, library) =
                    (symbolizer.frames(&path, offset, in_library), (!is_program).then_some(file));
                let owner = library.map_or(Owner::Program, |name| Owner::Library(intern(name)));
                let found = frames::locate(&frames, library, workspace.as_deref());
                code.location.get_or_init(|| found.unwrap_or_else(|| nameless(file, owner)));
                drop(pending);
            });
            code
        })
    }
}

fn nameless(file: &str, owner: Owner) -> Location {
    Location { function: intern(&format!("({file})")), source: None, owner }
}
