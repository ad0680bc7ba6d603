//! The name of a process's socket, and who is at the other end of one.

use std::io;
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

pub fn address(pid: u32) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("range-trace/{pid}"))
}

pub fn own_user() -> u32 {
    // SAFETY: the call takes no arguments, and can't fail.
    unsafe { libc::geteuid() }
}

/// The id of the process at the other end, as the kernel vouches for it, if that is this user's.
pub fn of_same_user(stream: &UnixStream) -> Option<u32> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: 0 };
    let (place, mut length) = ((&raw mut peer).cast(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: the pointers are valid, and the length is that of the buffer.
    unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            place,
            &mut length,
        )
    };
    (peer.uid == own_user()).then_some(peer.pid as u32)
}
