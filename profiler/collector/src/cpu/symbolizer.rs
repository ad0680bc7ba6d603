//! Reads the symbols and the debug information of a program or a library.

use super::frames::Frame;
use blazesym::helper::read_elf_build_id;
use blazesym::symbolize::source::{Elf, Source};
use blazesym::symbolize::{CodeInfo, Input};
use rustc_hash::FxHashMap;
use std::path::PathBuf;

/// It gives no name, rather than the nearest, for an address that is in no symbol.
#[derive(Default)]
pub struct Symbolizer {
    inner: blazesym::symbolize::Symbolizer,
    /// By the path of each library, its debug file if the system has one.
    debug_files: FxHashMap<String, Option<PathBuf>>,
}

impl Symbolizer {
    /// The functions at this offset of a file, the outermost first. `address` is the same place as a
    /// library's symbols have it, or `None` if the file is the program.
    pub fn frames(&mut self, path: &str, offset: u64, address: Option<u64>) -> Vec<Frame> {
        let debug_file = address.and_then(|_| {
            self.debug_files.entry(path.into()).or_insert_with(|| system_debug_file(path)).as_ref()
        });
        let look_up =
            |elf, input| self.inner.symbolize_single(&Source::Elf(elf), input).ok()?.into_sym();
        let symbol = match debug_file.zip(address) {
            // Its table of symbols is enough. Unpacking the rest of glibc's would take 50 MB.
            Some((file, address)) => {
                look_up(Elf { debug_syms: false, ..Elf::new(file) }, Input::VirtOffset(address))
            }
            // Debug information that can't be read must not hide the table of symbols.
            None => [true, false].into_iter().find_map(|debug_syms| {
                look_up(Elf { debug_syms, ..Elf::new(path) }, Input::FileOffset(offset))
            }),
        };
        let Some(symbol) = symbol else { return Vec::new() };
        let frame = |name: &str, place: Option<&CodeInfo<'_>>| Frame {
            name: name.into(),
            source: place.map(|at| (at.to_path().to_string_lossy().into(), at.line.unwrap_or(0))),
        };
        let inlined = symbol.inlined.iter().map(|one| frame(&one.name, one.code_info.as_ref()));
        [frame(&symbol.name, symbol.code_info.as_deref())].into_iter().chain(inlined).collect()
    }
}

/// A distribution installs the debug file of a library under its build id.
fn system_debug_file(path: &str) -> Option<PathBuf> {
    let id =
        String::from_iter(read_elf_build_id(path).ok()??.iter().map(|byte| format!("{byte:02x}")));
    let (folder, name) = id.split_at_checked(2)?;
    Some(PathBuf::from(format!("/usr/lib/debug/.build-id/{folder}/{name}.debug")))
        .filter(|file| file.is_file())
}
