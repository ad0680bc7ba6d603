//! Opening a file that no other recording is writing.

use std::fs::File;
use std::io;
use std::path::Path;

/// A file as it was found, which this process now has for itself.
pub struct Opened {
    pub file: File,
    /// `false` on a file system that has no locks, as some of clusters do.
    pub is_locked: bool,
}

/// Creates or opens a file, and leaves what is in it.
pub fn open_exclusively(path: &Path) -> io::Result<Opened> {
    let busy = || io::Error::new(io::ErrorKind::ResourceBusy, "another recording is writing it");
    let mut options = File::options();
    #[cfg(windows)]
    let file = {
        const FILE_SHARE_READ: u32 = 1;
        const SHARING_VIOLATION: i32 = 32;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, FILE_SHARE_READ);
        let opened = options.write(true).create(true).truncate(false).open(path);
        opened.map_err(|error| {
            if error.raw_os_error() == Some(SHARING_VIOLATION) { busy() } else { error }
        })?
    };
    // If the program has closed its stdout, the file gets that descriptor. A clone gets 3 or more.
    #[cfg(not(windows))]
    let file = options.write(true).create(true).truncate(false).open(path)?.try_clone()?;
    match if file.metadata()?.is_file() { lock(&file) } else { Ok(()) } {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(busy()),
        locked => Ok(Opened { file, is_locked: locked.is_ok() }),
    }
}

fn lock(_file: &File) -> io::Result<()> {
    #[cfg(unix)]
    flock(_file, libc::LOCK_EX)?;
    Ok(())
}

/// Closing the file isn't enough, because a forked child keeps it open.
pub fn unlock(_file: &File) {
    #[cfg(unix)]
    drop(flock(_file, libc::LOCK_UN));
}

#[cfg(unix)]
fn flock(file: &File, operation: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    let status =
        unsafe { libc::flock(std::os::fd::AsRawFd::as_raw_fd(file), operation | libc::LOCK_NB) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
