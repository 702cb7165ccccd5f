//! Bounds the code that an idle server keeps resident.
//!
//! Linux maps the neighbours of every page that is run, so a few calls map most of the binary and
//! of each component. Unmapped, the pages stay in the system's cache and come back without a read.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Program;

/// Enough for the code that a few tools run, so that a server in steady use keeps it.
const MOST_KEPT_KIB: u64 = 28 << 10;

/// The programs whose code is mapped from a file.
#[derive(Default)]
pub struct Resident(Mutex<Vec<Weak<Program>>>);

impl Resident {
    /// Only for a program that was loaded from a file: trimming would zero any other.
    pub fn add_mapped(&self, program: &Arc<Program>) {
        let mut programs = self.0.lock();
        programs.retain(|program| program.strong_count() > 0);
        programs.push(Arc::downgrade(program));
    }

    pub fn trim(&self) {
        if mapped_kib().is_none_or(|mapped| mapped <= MOST_KEPT_KIB) {
            return;
        }
        let programs: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        #[cfg_attr(not(target_os = "linux"), expect(unused))]
        for code in programs.iter().map(|program| program.image()).chain(own_code()) {
            #[cfg(target_os = "linux")]
            #[expect(unsafe_code, reason = "there is no safe way to unmap pages")]
            // SAFETY: each range is a read-only mapping of a file, which was never written to and which
            // outlives this loop. Its pages read the same once they are mapped again.
            let _ = unsafe { rustix::mm::madvise(code.start as _, code.len(), rustix::mm::Advice::LinuxDontNeed) };
        }
    }
}

/// `None` on other systems than Linux.
fn mapped_kib() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssFile:"))?.split_whitespace().next()?.parse().ok()
}

/// The mapping that holds this function, unless a debugger or a packer has written to it.
fn own_code() -> Option<Range<usize>> {
    unwritten_mapping(BufReader::new(File::open("/proc/self/smaps").ok()?), own_code as *const () as usize)
}

fn unwritten_mapping(smaps: impl BufRead, address: usize) -> Option<Range<usize>> {
    let mut lines = smaps.lines().map_while(Result::ok);
    let range = lines.find_map(|line| {
        let (start, end) = line.split_once(" r-xp ")?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(range)
    })?;
    lines.find(|line| line.starts_with("Anonymous:"))?.ends_with(" 0 kB").then_some(range)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_that_is_as_its_file_has_it_is_chosen() {
        let smaps: &[u8] =
            b"1000-2000 r-xp 0 08:01 7 /a\nAnonymous:  0 kB\n2000-3000 r-xp 0 08:01 8 /b\nAnonymous:  4 kB\n\
                     3000-4000 rw-p 0 08:01 8 /b\nAnonymous:  0 kB\n";
        assert_eq!(unwritten_mapping(smaps, 0x1800), Some(0x1000..0x2000));
        assert_eq!(unwritten_mapping(smaps, 0x2000), None);
        assert_eq!(unwritten_mapping(smaps, 0x3800), None);
    }
}
