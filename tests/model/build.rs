//! Copies the engine's lock-free files, with loom's atomics in place of the real ones.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let sys = |file| Path::new("../../backends/sys/src").join(file);
    let gate = Path::new("../../range-core/src/engine/gate.rs").into();
    for source in [sys("atomic_ref.rs"), sys("map.rs"), sys("once.rs"), gate] {
        println!("cargo::rerun-if-changed={}", source.display());
        // loom's atomics have no constant constructors, and `include!` takes no inner doc comments.
        let text = fs::read_to_string(&source)?
            .replace("core::sync::atomic", "loom::sync::atomic")
            .split("\n#[test]")
            .next()
            .unwrap()
            .replace("range_sys::", "crate::")
            .replace("const fn", "fn")
            .replace("//!", "//");
        let copy = Path::new(&env::var_os("OUT_DIR").unwrap()).join(source.file_name().unwrap());
        fs::write(copy, text)?;
    }
    Ok(())
}
