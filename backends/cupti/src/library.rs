//! Finds CUPTI's library, which is never unloaded, and its functions.

use crate::abi::Status;
use crate::driver::{self, HAS_CUPTI};
use range_backend::support::os;
use std::env;
use std::ffi::{OsStr, c_int, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

pub type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const u8);
pub type Request = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
pub type Complete = unsafe extern "C" fn(*mut c_void, u32, *mut u8, usize, usize);

/// A `usize` stands for a subscriber's handle, or for a null pointer.
pub struct Functions {
    pub subscribe: unsafe extern "C" fn(&mut usize, Callback, usize) -> Status,
    pub unsubscribe: unsafe extern "C" fn(usize) -> Status,
    pub enable_domain: unsafe extern "C" fn(u32, usize, u32) -> Status,
    pub register_clock: extern "C" fn(extern "C" fn() -> u64) -> Status,
    pub register_buffers: unsafe extern "C" fn(Request, Complete) -> Status,
    pub enable: extern "C" fn(u32) -> Status,
    pub disable: extern "C" fn(u32) -> Status,
    pub flush: extern "C" fn(u32) -> Status,
    pub next_record: unsafe extern "C" fn(*mut u8, usize, &mut *const u8) -> Status,
    pub take_dropped: unsafe extern "C" fn(usize, u32, &mut usize) -> Status,
}

const OLDEST_MAJOR: c_int = 11;

/// The folders that a toolkit or a Python environment may be in, and where CUPTI is under them.
const ROOT_VARIABLES: [&str; 4] = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"];
const ROOTS: [&str; 5] =
    ["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/usr/local", "/usr"];
const FOLDERS: [&str; 4] =
    ["extras/CUPTI/lib64", "lib64", "lib", "lib/python3*/*-packages/nvidia/*/lib"];

/// A CUPTI that is newer than the driver doesn't work, so the newest that isn't comes first.
fn candidates(newest: c_int) -> impl Iterator<Item = PathBuf> {
    let user = env::var("HOME").map(|home| home + "/.local");
    let given = ROOT_VARIABLES.into_iter().map(env::var).chain([user]).flatten();
    let given = given.filter(|root| !root.is_empty()).map(|root| glob::Pattern::escape(&root));
    let roots = Vec::from_iter(given.chain(ROOTS.map(String::from)));
    (OLDEST_MAJOR..=newest).rev().flat_map(move |major| {
        let name = format!("libcupti.so.{major}");
        let patterns =
            roots.iter().flat_map(|root| FOLDERS.map(|folder| format!("{root}/{folder}/{name}*")));
        let patterns = Vec::from_iter(patterns).into_iter();
        let found = patterns.flat_map(|pattern| glob::glob(&pattern)).flatten().flatten();
        [name.into()].into_iter().chain(found)
    })
}

#[cfg(not(any(unix, windows)))]
fn open(_: &OsStr) -> Result<Functions, &'static str> {
    Err("this platform has no shared libraries")
}

#[cfg(any(unix, windows))]
fn open(path: &OsStr) -> Result<Functions, libloading::Error> {
    // SAFETY: it is NVIDIA's library, and the types of the fields are those in its headers.
    unsafe {
        let library = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
        Ok(Functions {
            subscribe: *library.get(b"cuptiSubscribe")?,
            unsubscribe: *library.get(b"cuptiUnsubscribe")?,
            enable_domain: *library.get(b"cuptiEnableDomain")?,
            register_clock: *library.get(b"cuptiActivityRegisterTimestampCallback")?,
            register_buffers: *library.get(b"cuptiActivityRegisterCallbacks")?,
            enable: *library.get(b"cuptiActivityEnable")?,
            disable: *library.get(b"cuptiActivityDisable")?,
            flush: *library.get(b"cuptiActivityFlushAll")?,
            next_record: *library.get(b"cuptiActivityGetNextRecord")?,
            take_dropped: *library.get(b"cuptiActivityGetNumDroppedRecords")?,
        })
    }
}

fn find() -> Option<Functions> {
    let named = env::var("NVTX_RANGE_CUPTI").unwrap_or_default();
    if named.trim().is_empty() {
        return candidates(driver::major_version()?).find_map(|path| open(path.as_ref()).ok());
    }
    let warn = |error: &_| os::warn(format_args!("cannot load NVTX_RANGE_CUPTI: {error}"));
    open(named.trim().as_ref()).inspect_err(warn).ok()
}

/// Only the first call looks for it.
pub fn functions() -> Option<&'static Functions> {
    static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
    let load = || {
        // A child that is forked meanwhile must not wait for this to end.
        driver::notice_forks();
        HAS_CUPTI.store(true, Relaxed);
        let found = find();
        HAS_CUPTI.store(found.is_some(), Relaxed);
        found
    };
    FUNCTIONS.get_or_init(load).as_ref()
}
