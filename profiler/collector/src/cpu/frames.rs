//! Picks the name and the line of a hot spot, from the functions that are inlined at its address.

use range_report::event::{Location, Owner, intern};
use std::path::Path;

/// The crates whose code runs on the program's threads to record its ranges.
const PROFILER: [&str; 8] = [
    "cargo_ranges_runtime",
    "range_backend",
    "range_collector",
    "range_core",
    "range_gpu",
    "range_probe",
    "range_sys",
    "range_trace",
];

/// One function at an address, with the file and line that it has got to.
pub struct Frame {
    pub name: String,
    pub source: Option<(String, u32)>,
}

impl Frame {
    fn crate_name(&self) -> &str {
        self.name.trim_start_matches(['<', '&']).split("::").next().unwrap_or_default()
    }

    fn rust_file(&self) -> Option<&str> {
        self.source.as_ref().map(|(file, _)| &**file).filter(|file| file.ends_with(".rs"))
    }

    /// `workspace` is the folder of the user's own packages, if that is known.
    fn owner(&self, workspace: Option<&Path>) -> Owner {
        let file = self.rust_file();
        match (self.crate_name(), file) {
            (name, _) if PROFILER.contains(&name) => Owner::Profiler,
            ("core" | "alloc" | "std" | "__rustc", _) => Owner::Std,
            (_, Some(file)) if within_std(file).is_some() => Owner::Std,
            (name, Some(file)) => {
                let is_outside = file.contains("/git/checkouts/")
                    || workspace.is_some_and(|own| !own.join(file).starts_with(own));
                let package = registry_package(file).or(is_outside.then_some(name));
                package.map_or(Owner::Program, |name| Owner::Package(intern(name)))
            }
            (_, None) => Owner::Program,
        }
    }
}

/// The path of a file of the standard library, without the folder that the toolchain was built in.
fn within_std(file: &str) -> Option<&str> {
    let in_compiler = || Some(file.strip_prefix("/rustc/")?.split_once('/')?.1);
    let in_sysroot = || Some(file.split_once("/rustlib/src/rust/")?.1);
    in_compiler().or_else(in_sysroot).or(file.strip_prefix("/rust/deps/"))
}

/// The name of the package, if the file is one that Cargo has downloaded from a registry.
fn registry_package(file: &str) -> Option<&str> {
    let folder = file.split_once("/registry/src/")?.1.split('/').nth(1)?;
    // A name has no dot, and the version begins after the last hyphen before its own first dot.
    Some(folder.split('.').next()?.rsplit_once('-')?.0)
}

/// The name without its generic arguments, as a range has it. The prefixes and the versions of glibc go too.
fn plain_name(name: &str) -> String {
    let name = name.split('@').next().unwrap_or(name);
    let name = name
        .strip_prefix("__")
        .filter(|rest| rest.chars().all(char::is_alphanumeric))
        .unwrap_or(name);
    let (mut plain, mut depth) = (String::new(), 0);
    for char in
        name.trim_start_matches("__GI_").trim_start_matches("__libc_").replace("->", "→").chars()
    {
        let follows_name =
            plain.ends_with(|last: char| last.is_alphanumeric() || "_:".contains(last));
        match char {
            '<' if depth > 0 || follows_name => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => plain.push(char),
            _ => {}
        }
    }
    // C++ has `operator<`.
    if depth > 0 {
        name.into()
    } else {
        plain.replace("::::", "::").trim_end_matches("::").replace('→', "->")
    }
}

/// `frames` are the outermost first. `library` is the name of the file, unless that is the program.
pub fn locate(
    frames: &[Frame],
    library: Option<&str>,
    workspace: Option<&Path>,
) -> Option<Location> {
    let owned = Vec::from_iter(frames.iter().map(|frame| (frame, frame.owner(workspace))));
    // Nearly every instruction is in some small inlined function of `std`, whose caller says more. So
    // does the function that a library in C exports.
    let is_foreign = library.is_some() && frames.first()?.rust_file().is_none();
    // In a dependency's function, the same goes for what it has inlined from other packages.
    let outermost = owned.iter().map(|(_, owner)| *owner).find(|&owner| owner != Owner::Std);
    let is_telling = |owner: Owner| match (outermost, owner) {
        (Some(Owner::Package(outer)), Owner::Package(inner)) => outer == inner,
        _ => owner != Owner::Std && !is_foreign,
    };
    let innermost = owned.iter().rfind(|(_, owner)| is_telling(*owner));
    let &(named, owner) = innermost.or(owned.first())?;
    let owner = match (owner, library) {
        (Owner::Profiler, _) => return Some(Location::PROFILER),
        (Owner::Program, Some(library)) => Owner::Library(intern(library)),
        _ => owner,
    };
    let own = owned.iter().rfind(|(_, owner)| *owner == Owner::Program && !is_foreign);
    let source = own.map_or(named, |(frame, _)| frame).source.as_ref().map(|(file, line)| {
        let relative = workspace.and_then(|own| Path::new(file).strip_prefix(own).ok()?.to_str());
        (intern(within_std(file).or(relative).unwrap_or(file)), *line)
    });
    Some(Location { function: intern(&plain_name(&named.name)), source, owner })
}

#[cfg(test)]
fn frames(all: &[(&str, &str)]) -> Vec<Frame> {
    let frame = |(line, &(name, file)): (u32, &(&str, &str))| Frame {
        name: name.into(),
        source: (!file.is_empty()).then(|| (file.into(), line)),
    };
    (1..).zip(all).map(frame).collect()
}

#[test]
fn a_hot_spot_has_the_innermost_function_outside_std_and_the_users_line() {
    let main = ("app::main", "/home/app/src/main.rs");
    let hash =
        ("md5::Core<T>::round", "/home/.cargo/registry/src/index/md-5-0.11.0-rc.1/src/lib.rs");
    let add = ("<u32 as core::ops::Add>::add", "/rustc/abc/library/core/src/ops/arith.rs");
    let mark = ("range_probe::inline::Key::count", "/home/.cargo/ranges/probe/src/inline.rs");
    let of = |all: &[_]| locate(&frames(all), None, Some("/home/app".as_ref())).unwrap();

    let (source, owner) = (Some(("src/main.rs", 1)), Owner::Package("md-5"));
    assert_eq!(of(&[main, hash, add]), Location { function: "md5::Core::round", source, owner });
    assert_eq!(of(&[main, add]), Location { function: main.0, source, owner: Owner::Program });
    assert_eq!(of(&[add]).source, Some(("library/core/src/ops/arith.rs", 1)));
    let bytes = ("bytes::Bytes::len", "/home/.cargo/registry/src/index/bytes-1.0.0/src/lib.rs");
    assert_eq!(of(&[hash, bytes, add]).function, "md5::Core::round");
    assert_eq!(of(&[main, mark, add]), Location::PROFILER);
    assert_eq!(of(&[mark, main]).function, main.0);
    assert_eq!(of(&[("near::run", "/home/near/src/lib.rs")]).owner, Owner::Package("near"));
}

#[test]
fn a_function_of_the_c_library_has_the_name_that_its_callers_know() {
    let all = frames(&[("__GI___libc_malloc", "malloc.c"), ("tcache_get", "malloc.c")]);
    let found = locate(&all, Some("libc.so.6"), None).unwrap();
    assert_eq!((found.function, found.owner), ("malloc", Owner::Library("libc.so.6")));
}

#[test]
fn names_lose_only_their_generic_arguments() {
    for (name, plain) in [
        ("core::sort::<u64, fn(u8) -> bool>", "core::sort"),
        ("<app::Reader<R> as app::Read<'_>>::next", "<app::Reader as app::Read>::next"),
        ("app::run::<T>::{{closure}}", "app::run::{{closure}}"),
        ("__send@@GLIBC_2.2.5", "send"),
        ("Matrix::operator<", "Matrix::operator<"),
    ] {
        assert_eq!(plain_name(name), plain);
    }
}
