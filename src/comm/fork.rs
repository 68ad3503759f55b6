//! Children that only sleep, to show whether an MPI survives a fork.

use record::failure::Result;

/// Ended and reaped when dropped.
#[derive(Default)]
pub struct Children(Vec<libc::pid_t>);

impl Children {
    pub fn fork(count: usize) -> Result<Self> {
        let mut children = Self::default();
        for _ in 0..count {
            // SAFETY: the child calls only sleep and _exit, which are safe after a fork.
            let child = unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::sleep(2);
                    libc::_exit(0);
                }
                child
            };
            if child < 0 {
                fail!(
                    "cannot fork: {}; lower -t, or raise `ulimit -u`",
                    std::io::Error::last_os_error()
                );
            }
            children.0.push(child);
        }
        Ok(children)
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        for &child in &self.0 {
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe {
                libc::kill(child, libc::SIGKILL);
                libc::waitpid(child, std::ptr::null_mut(), 0);
            }
        }
    }
}
