//! Opening a file that no other recording is writing, and keeping hold of it.

use platform::{Identity, identity};
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::path::{self, Path, PathBuf};

/// A file that this process has for itself, unless it is a pipe or a device.
///
/// A daemon closes every descriptor, and the system then gives their numbers to the files that it opens
/// next. So the descriptor is checked before each use, and is never closed unless it is still ours.
pub struct Opened {
    file: ManuallyDrop<File>,
    identity: Identity,
    /// It is absolute, because a daemon also changes its folder. `None` for a pipe or a device.
    path: Option<PathBuf>,
    /// `false` on a file system that has no locks, as some of clusters do.
    pub is_locked: bool,
}

/// What to do about a file that is at the path already.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    /// Open it, and leave what is in it.
    Open,
    Refuse,
}

impl Opened {
    /// Creates or opens a file, and locks it.
    pub fn new(path: &Path, existing: Existing) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create(true).truncate(false).create_new(existing == Existing::Refuse);
        let file = platform::open(&mut options, path)?;
        let path = file.metadata()?.is_file().then(|| path::absolute(path)).transpose()?;
        let is_locked = path.is_none() || lock(&file)?;
        Ok(Self { identity: identity(&file)?, file: ManuallyDrop::new(file), path, is_locked })
    }

    /// The file, which is opened again if the program has closed it. Its position is then at the start.
    pub fn file(&mut self) -> io::Result<&File> {
        if !self.is_still_ours() {
            self.file = ManuallyDrop::new(self.reopen().map_err(|error| {
                let cause = format!("the program has closed its descriptor, and {error}");
                io::Error::new(error.kind(), cause)
            })?);
        }
        Ok(&self.file)
    }

    fn is_still_ours(&self) -> bool {
        identity(&self.file).is_ok_and(|found| found == self.identity)
    }

    fn reopen(&self) -> io::Result<File> {
        let path = self.path.as_ref().ok_or(io::Error::other("only a file can be opened again"))?;
        let replaced = || io::Error::other("the file has been moved or replaced");
        let file = path.is_file().then(|| platform::open(File::options().write(true), path));
        let file = file.ok_or_else(replaced)??;
        if identity(&file)? != self.identity {
            return Err(replaced());
        }
        lock(&file).map(|_| file)
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if self.is_still_ours() {
            // Closing the file isn't enough, because a forked child keeps it open.
            platform::unlock(&self.file);
            // SAFETY: the file is used no more.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}

fn busy() -> io::Error {
    io::Error::new(io::ErrorKind::ResourceBusy, "another recording is writing it")
}

/// Returns `false` if the file system has no locks.
fn lock(file: &File) -> io::Result<bool> {
    match platform::lock(file) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(busy()),
        locked => Ok(locked.is_ok()),
    }
}

#[cfg(unix)]
mod platform {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    /// The device and the inode.
    pub type Identity = [u64; 2];

    pub fn identity(file: &File) -> io::Result<Identity> {
        file.metadata().map(|found| [found.dev(), found.ino()])
    }

    /// The descriptor gets a high number. The program's next file gets the lowest that is free, so it
    /// can't take this one between a check and a write. Nor does the trace take a closed stdout.
    pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        let low = options.open(path)?;
        // The process's limit may be lower than the first numbers.
        for least in [900, 200, 50, 3] {
            // SAFETY: the call takes no pointers, and nothing else owns the descriptor that it makes.
            unsafe {
                let high = libc::fcntl(low.as_raw_fd(), libc::F_DUPFD_CLOEXEC, least);
                if high >= 0 {
                    return Ok(File::from_raw_fd(high));
                }
            }
        }
        Err(io::Error::last_os_error())
    }

    pub fn lock(file: &File) -> io::Result<()> {
        flock(file, libc::LOCK_EX)
    }

    pub fn unlock(file: &File) {
        _ = flock(file, libc::LOCK_UN);
    }

    fn flock(file: &File, operation: libc::c_int) -> io::Result<()> {
        // SAFETY: the descriptor is open.
        let status = unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

/// A program on these systems has no way to close all handles, and Windows locks a file as it opens it.
#[cfg(not(unix))]
mod platform {
    use std::fs::{File, OpenOptions};
    use std::io;
    use std::path::Path;

    #[derive(PartialEq)]
    pub struct Identity;

    pub fn identity(_: &File) -> io::Result<Identity> {
        Ok(Identity)
    }

    pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        const SHARING_VIOLATION: i32 = 32;
        #[cfg(windows)]
        {
            const FILE_SHARE_READ: u32 = 1;
            std::os::windows::fs::OpenOptionsExt::share_mode(options, FILE_SHARE_READ);
        }
        options.open(path).map_err(|error| match error.raw_os_error() {
            Some(SHARING_VIOLATION) => super::busy(),
            _ => error,
        })
    }

    pub fn lock(_: &File) -> io::Result<()> {
        Ok(())
    }

    pub fn unlock(_: &File) {}
}
