//! Finds and maps the region of memory that `cargo ranges` shares with the programs that it runs.
//!
//! The process keeps no descriptor of it. On Linux nothing here calls the global allocator.

use memmap2::MmapOptions;
use range_probe::Memory;
use range_probe::shared::{MIN_SIZE, SIZE, VARIABLE};
use range_sys::os;
use std::fs::File;

/// `None` if the process doesn't run under the command, or under another release of it.
pub fn open() -> Option<Memory> {
    let named = os::variable(VARIABLE).and_then(|path| open_file(&path));
    #[cfg(target_os = "linux")]
    let named = named.or_else(linux::find_among_ancestors);
    let file =
        named.filter(|file| file.metadata().is_ok_and(|found| found.len() == SIZE as u64))?;
    let map = |size| MmapOptions::new().len(size).map_raw(&file);
    let warn =
        |error: &_| os::warn(format_args!("this process will be missing from the report: {error}"));
    let region =
        std::mem::ManuallyDrop::new(map(SIZE).or_else(|_| map(MIN_SIZE)).inspect_err(warn).ok()?);
    // A core dump would otherwise fill in every page.
    #[cfg(target_os = "linux")]
    drop(region.advise(memmap2::Advice::DontDump));
    // SAFETY: the mapping is never removed, and the other processes use it only through range-probe.
    unsafe {
        Memory::open_in(std::ptr::slice_from_raw_parts_mut(region.as_mut_ptr(), region.len()))
    }
}

fn open_file(path: &str) -> Option<File> {
    // The command may have ended, and its process id may be another program's by now.
    #[cfg(target_os = "linux")]
    linux::is_region(path).then_some(())?;
    File::options().read(true).write(true).open(path).ok()
}

#[cfg(target_os = "linux")]
mod linux {
    use range_probe::shared::MEMFD;
    use range_sys::text::with_c_str;
    use std::fs::File;
    use std::io::Read;
    use std::iter::successors;

    pub fn is_region(path: &str) -> bool {
        let mut target = [0_u8; 64];
        // SAFETY: the path is a C string, and the call writes no more than the buffer's length.
        with_c_str(format_args!("{path}"), |path| unsafe {
            libc::readlink(path.as_ptr(), target.as_mut_ptr().cast(), target.len())
        });
        target.strip_prefix(b"/memfd:").is_some_and(|name| name.starts_with(MEMFD.0.as_bytes()))
    }

    /// A program may have started this one with a cleared environment.
    pub fn find_among_ancestors() -> Option<File> {
        let ancestors =
            successors(Some(std::os::unix::process::parent_id()), |&pid| parent_of(pid));
        ancestors.take_while(|&pid| pid != 0).find_map(|pid| {
            with_c_str(format_args!("/proc/{pid}/fd/{}", MEMFD.1), |path| {
                super::open_file(path.to_str().ok()?)
            })
        })
    }

    fn parent_of(pid: u32) -> Option<u32> {
        let mut file = with_c_str(format_args!("/proc/{pid}/stat"), |path| {
            File::open(path.to_str().ok()?).ok()
        })?;
        let mut status = [0; 128];
        let length = file.read(&mut status).ok()?;
        // The program's name is in brackets, and may have any bytes. The state and the parent follow.
        let after_name = status[..length].rsplit(|&byte| byte == b')').next()?;
        str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?.parse().ok()
    }
}
