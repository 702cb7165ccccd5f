//! The start and the end of what a guest has printed.

use std::collections::VecDeque;

use parking_lot::Mutex;

/// Kept from each end of a stream: the start says what ran, and the end how it stopped.
const KEPT: usize = 16 << 10;

/// What a guest has written to one stream.
#[derive(Default)]
pub struct Captured(Mutex<Ends>);

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

impl Captured {
    pub fn push(&self, bytes: &[u8]) {
        let mut ends = self.0.lock();
        ends.total += bytes.len();
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT - ends.head.len()));
        ends.head.extend_from_slice(first);
        ends.tail.extend(&rest[rest.len().saturating_sub(KEPT)..]);
        let excess = ends.tail.len().saturating_sub(KEPT);
        ends.tail.drain(..excess);
    }

    pub fn total(&self) -> usize {
        self.0.lock().total
    }

    pub fn text(&self) -> String {
        let ends = self.0.lock();
        let mut bytes = ends.head.clone();
        let dropped = ends.total - ends.head.len() - ends.tail.len();
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(&ends.tail);
        String::from_utf8_lossy(&bytes).trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_are_kept_and_the_middle_is_counted() {
        let captured = Captured::default();
        captured.push(b"start");
        captured.push(&vec![b'.'; 3 * KEPT]);
        captured.push(b"end");
        let text = captured.text();
        assert!(text.starts_with("start.") && text.ends_with(".end"));
        assert!(text.contains(&format!("[{} bytes left out]", KEPT + 8)));
    }
}
