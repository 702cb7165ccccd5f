//! Whether other programs have a file open, which Linux tells by refusing a lease on it.

use std::fs::File;

/// `None` if the system does not say. Until `file` is closed, writers wait.
pub fn has_writer(file: &File) -> Option<bool> {
    #[cfg(target_os = "linux")]
    return is_refused(file, libc::F_RDLCK);
    #[cfg(not(target_os = "linux"))]
    None.filter(|_| file.metadata().is_ok())
}

/// Through any descriptor that is not `file` or a duplicate of it. `None` if the system does not say.
pub fn is_open_elsewhere(file: &File) -> Option<bool> {
    #[cfg(target_os = "linux")]
    return is_refused(file, libc::F_WRLCK).inspect(|_| _ = is_refused(file, libc::F_UNLCK));
    #[cfg(not(target_os = "linux"))]
    has_writer(file)
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "rustix has no leases")]
fn is_refused(file: &File, lease: libc::c_int) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    /// NFS and SMB refuse leases for reasons of their own.
    const NETWORK: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the descriptor is open, and both commands take one integer. Another program's arrival is announced by
    // a signal, so that is first changed to one which is ignored.
    let given = unsafe {
        libc::fcntl(descriptor, F_SETSIG, libc::SIGURG) == 0 && libc::fcntl(descriptor, libc::F_SETLEASE, lease) == 0
    };
    let is_local = || rustix::fs::fstatfs(file).is_ok_and(|system| !NETWORK.contains(&(system.f_type as u32)));
    (given || (std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock && is_local()))
        .then_some(!given)
}
