//! The places where CUPTI's library may be.

use std::env;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const SYSTEM_ROOTS: [&str; 5] =
    ["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/local", "/usr"];

/// The folders that may hold CUPTI, relative to the root of a CUDA toolkit or a Python environment.
const FOLDERS: [&str; 4] =
    ["lib/python3*/*-packages/nvidia/*/lib", "extras/CUPTI/lib64", "lib64", "lib"];

/// The values of those of the environment variables `names` that are set and not empty.
fn variables(names: &[&str]) -> Vec<String> {
    names.iter().flat_map(env::var).filter(|root| !root.is_empty()).collect()
}

/// The files in the [`FOLDERS`] of each root whose names start with `name`. Each root is a glob
/// pattern.
fn under_patterns(roots: impl IntoIterator<Item = String>, name: &str) -> Vec<PathBuf> {
    let patterns =
        roots.into_iter().flat_map(|root| FOLDERS.map(|folder| format!("{root}/{folder}/{name}*")));
    patterns.flat_map(|pattern| glob::glob(&pattern)).flatten().flatten().collect()
}

/// Like [`under_patterns`], but each root is a literal path.
fn under(roots: &[String], name: &str) -> Vec<PathBuf> {
    under_patterns(roots.iter().map(|root| glob::Pattern::escape(root)), name)
}

/// The copies of the library `name` in the active Python environment. The environment's packages
/// are built against these copies.
pub fn in_python_environment(name: &str) -> Vec<PathBuf> {
    under(&variables(&["VIRTUAL_ENV", "CONDA_PREFIX"]), name)
}

/// The other copies of `name`: those in the folders that the user has named, and then the system's.
pub fn elsewhere(name: &str) -> Vec<PathBuf> {
    let loaders_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let on_path = env::split_paths(&loaders_path).filter(|folder| folder.is_absolute());
    let mut roots = variables(&["CUDA_HOME", "CUDA_PATH"]);
    roots.extend(variables(&["HOME"]).into_iter().map(|home| home + "/.local"));

    // The loader's cache has the path of each library as a C string.
    let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
    let cached = cache.split(|&byte| byte == 0).flat_map(str::from_utf8).map(PathBuf::from);
    let system = cached
        .filter(|path| path.is_absolute() && path.ends_with(name))
        .chain(under_patterns(SYSTEM_ROOTS.map(String::from), name))
        .filter(|path| is_safe_from_others(path));
    on_path.map(|folder| folder.join(name)).chain(under(&roots, name)).chain(system).collect()
}

/// Whether only this user or root can have put the file at `path`. The system's folders need this
/// check, because the user has not chosen them and loading the file runs its code.
fn is_safe_from_others(path: &Path) -> bool {
    const WRITABLE_BY_ALL: u32 = 0o002;
    // SAFETY: the call takes no argument, and can't fail.
    let user = unsafe { libc::geteuid() };
    let is_safe = |part: &Path| {
        fs::metadata(part).is_ok_and(|found| {
            [0, user].contains(&found.uid()) && found.mode() & WRITABLE_BY_ALL == 0
        })
    };
    path.canonicalize().is_ok_and(|real| real.ancestors().chain(path.ancestors()).all(is_safe))
}

#[test]
fn a_file_under_a_folder_that_all_can_write_is_not_safe() {
    let planted = Path::new("/tmp").join(format!("planted-{}.so", std::process::id()));
    fs::write(&planted, "").unwrap();
    let is_safe = [Path::new("/bin/sh"), &planted].map(is_safe_from_others);
    fs::remove_file(planted).unwrap();
    assert_eq!(is_safe, [true, false]);
}
