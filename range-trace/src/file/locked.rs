//! Opens a file that no other recording is writing, and keeps hold of it.

#![allow(unsafe_code)]

use platform::{Identity, identity};
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::path::{self, Path, PathBuf};

/// A file that this process has for itself, unless it is a pipe or a device.
///
/// A daemon closes every descriptor, and the system then gives their numbers to the files that it opens
/// next. So the descriptor is checked before each use, and is never closed unless it is still ours.
pub struct LockedFile {
    file: ManuallyDrop<File>,
    identity: Identity,
    /// The path is absolute, because a daemon also changes its folder. It is `None` for a pipe or a
    /// device.
    path: Option<PathBuf>,
    /// It is `false` on a file system that has no locks, as on some clusters.
    pub is_locked: bool,
}

impl LockedFile {
    /// Creates a file, or opens it and leaves what is in it, and locks it.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = platform::open(File::options().write(true).create(true).truncate(false), path)?;
        let path = file.metadata()?.is_file().then(|| path::absolute(path)).transpose()?;
        let is_locked = path.is_none() || lock(&file)?;
        Ok(Self { identity: identity(&file)?, file: ManuallyDrop::new(file), path, is_locked })
    }

    /// The file, which is opened again if the program has closed it. Its position is then at the start.
    pub fn get(&mut self) -> io::Result<&File> {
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

impl Drop for LockedFile {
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
    use fs4::FileExt;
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

    /// Moves the descriptor to a high number. The program's next file gets the lowest free number,
    /// so it can't take this one between a check and a write. Nor can the trace take the number of
    /// a closed stdout.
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
        Ok(FileExt::try_lock(file)?)
    }

    pub fn unlock(file: &File) {
        _ = FileExt::unlock(file);
    }
}

/// A program on these systems has no way to close all its handles. On Windows, a lock would also
/// keep readers out, so the file is opened to share only reading instead.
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
