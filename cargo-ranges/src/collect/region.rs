//! The memory that the command shares with the programs that it runs.
//!
//! On Linux it is a `memfd`, which has no name in any folder, and so is gone with the last process
//! that maps it. A program opens it as `/proc/PID/fd/N`, which the kernel allows only the same user
//! to do. Elsewhere it is a file that only its owner may open, and that is deleted afterwards.

use memmap2::MmapRaw;
use range_probe::Memory;
use range_probe::shared::{SIZE, VARIABLE};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{io, ptr};

pub struct Region {
    pub memory: &'static Memory,
    pub path: PathBuf,
    _file: File,
}

impl Region {
    #[expect(unsafe_code)]
    pub fn new(scratch: &Path) -> io::Result<Self> {
        let (file, path) = create(scratch)?;
        let map = ManuallyDrop::new(MmapRaw::map_raw(&file)?);
        // SAFETY: the mapping is never removed. Other processes may write anything to it, but a
        // collector reads only atomic integers, and checks each index that it finds.
        let memory =
            unsafe { Memory::create_in(ptr::slice_from_raw_parts_mut(map.as_mut_ptr(), SIZE)) };
        Ok(Self { memory: Box::leak(Box::new(memory)), path, _file: file })
    }

    pub fn offer_to(&self, command: &mut Command) {
        command.env(&*VARIABLE.to_string_lossy(), &self.path);
    }
}

#[cfg(target_os = "linux")]
fn create(_scratch: &Path) -> io::Result<(File, PathBuf)> {
    use range_probe::shared::MEMFD;
    use rustix::fs::{MemfdFlags, Mode, SealFlags, fchmod, fcntl_add_seals, memfd_create};
    use std::os::fd::AsRawFd;

    let (name, descriptor) = MEMFD;
    let first = memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    // With a low limit on descriptors, only the processes that have the variable find the region.
    let file = File::from(rustix::io::fcntl_dupfd_cloexec(&first, descriptor).unwrap_or(first));
    fchmod(&file, Mode::RUSR | Mode::WUSR)?;
    crate::signals::survive_size_limit();
    file.set_len(SIZE as u64)?;
    // Reading beyond the end of a file that a program had shortened would kill this process.
    fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file, path.into()))
}

#[cfg(not(target_os = "linux"))]
fn create(scratch: &Path) -> io::Result<(File, PathBuf)> {
    let (file, path) = tempfile::NamedTempFile::new_in(scratch)?.keep()?;
    file.set_len(SIZE as u64)?;
    Ok((file, path))
}
