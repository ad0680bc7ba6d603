//! What Linux says of a process under `/proc`. Each function gives nothing if the process has gone.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

/// Some code that a process has mapped.
pub struct Mapping {
    pub addresses: Range<u64>,
    /// The offset in the file of the first address.
    pub offset: u64,
    /// The address of the file's first byte, which the addresses of a library's symbols count from.
    pub base: u64,
    /// The file's path, a name in square brackets, or nothing.
    pub path: Arc<str>,
    /// Whether the file is the program, and not a shared library.
    pub is_program: bool,
}

/// The scheduler's account of one thread, in nanoseconds.
pub struct ThreadTimes {
    pub on_core: u64,
    /// How long it was ready to run, and waited for a core.
    pub descheduled: u64,
}

/// The code of a process. `must_have` is part of the path of some mapping. It tells the process from
/// a stranger that has its id, as when the program is in another namespace of process ids.
pub fn mappings(pid: u32, must_have: &str) -> Option<Vec<Mapping>> {
    let (text, program) = (fs::read(format!("/proc/{pid}/maps")).ok()?, format!("/proc/{pid}/exe"));
    let (text, target) = (String::from_utf8_lossy(&text), fs::read_link(&program).ok()?);
    let mut base = 0;
    let parse = |line: &str| {
        let mut columns = line.splitn(6, ' ');
        let [addresses, access, offset, _device, _inode, path] =
            [(); 6].map(|()| columns.next().unwrap_or_default().trim_start());
        let (start, end) = addresses.split_once('-')?;
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let is_program = target.as_os_str() == path;
        // The link still leads to a program that has been rebuilt while it runs.
        let path = if is_program && path.ends_with(" (deleted)") { &program } else { path };
        let (addresses, offset) = (hex(start)?..hex(end)?, hex(offset)?);
        base = if offset == 0 { addresses.start } else { base };
        access.contains('x').then(|| Mapping {
            addresses,
            offset,
            base,
            path: path.into(),
            is_program,
        })
    };
    text.contains(must_have).then(|| text.lines().filter_map(parse).collect())
}

/// The ids of a process's threads.
pub fn threads(pid: u32) -> impl Iterator<Item = u32> {
    let entries = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn times(pid: u32, thread: u32) -> Option<ThreadTimes> {
    let text = fs::read_to_string(format!("/proc/{pid}/task/{thread}/schedstat")).ok()?;
    let mut numbers = text.split(' ').map(|number| number.parse().ok());
    Some(ThreadTimes { on_core: numbers.next()??, descheduled: numbers.next()?? })
}

pub fn thread_name(pid: u32, thread: u32) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/task/{thread}/comm")).ok()
}

pub fn blocks_signal(pid: u32, thread: u32, signal: i32) -> bool {
    let status = fs::read(format!("/proc/{pid}/task/{thread}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigBlk:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
