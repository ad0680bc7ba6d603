//! Copies range-core's lock-free files, with loom's atomics in place of the real ones.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    for file in ["support/atomic_ref.rs", "support/map.rs", "support/once.rs", "live/gate.rs"] {
        let source = Path::new("../../range-core/src").join(file);
        println!("cargo::rerun-if-changed={}", source.display());
        // loom's atomics have no constant constructors, and `include!` takes no inner doc comments.
        let text = fs::read_to_string(&source)?
            .replace("core::sync::atomic", "loom::sync::atomic")
            .replace("const fn", "fn")
            .replace("//!", "//");
        let copy = Path::new(&env::var_os("OUT_DIR").unwrap()).join(source.file_name().unwrap());
        fs::write(copy, text)?;
    }
    Ok(())
}
