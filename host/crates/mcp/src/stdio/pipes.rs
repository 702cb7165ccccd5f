//! Stdin and stdout without a helper thread, where the platform allows it.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Python clients pass FIFOs and Node clients pass sockets. Files and terminals take the slow way.
/// The third value restores the streams' blocking mode, which other processes may share.
#[cfg(unix)]
pub fn open() -> io::Result<(Input, Output, impl Sized)> {
    use std::os::fd::BorrowedFd;

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
    use tokio::net::UnixStream;
    use tokio::net::unix::pipe;

    struct Restore([(BorrowedFd<'static>, OFlags); 2]);

    impl Drop for Restore {
        fn drop(&mut self) {
            for (stream, flags) in &self.0 {
                let _ = fcntl_setfl(stream, *flags);
            }
        }
    }

    let (stdin, stdout) = (rustix::stdio::stdin(), rustix::stdio::stdout());
    let restore = Restore([(stdin, fcntl_getfl(stdin)?), (stdout, fcntl_getfl(stdout)?)]);
    let kind = |stream| fstat(stream).map(|status| FileType::from_raw_mode(status.st_mode));
    let socket = |stream: BorrowedFd| {
        let socket = std::os::unix::net::UnixStream::from(stream.try_clone_to_owned()?);
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    };
    let input: Input = match kind(stdin)? {
        FileType::Fifo => Box::new(pipe::Receiver::from_owned_fd(stdin.try_clone_to_owned()?)?),
        FileType::Socket => Box::new(socket(stdin)?),
        _ => Box::new(tokio::io::stdin()),
    };
    let output: Output = match kind(stdout)? {
        FileType::Fifo => Box::new(pipe::Sender::from_owned_fd(stdout.try_clone_to_owned()?)?),
        FileType::Socket => Box::new(socket(stdout)?),
        _ => Box::new(tokio::io::stdout()),
    };
    Ok((input, output, restore))
}

#[cfg(not(unix))]
pub fn open() -> io::Result<(Input, Output, impl Sized)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()), ()))
}
