//! Refuses the damage in an xls file on which calamine panics, which would end the whole call.

use super::biff::Record;
use super::xls::{BOF, EOF, MERGE_CELLS, records};
use crate::Error;

const SHARED_STRINGS: u32 = 0xFC;
const CONTINUE: u32 = 0x3C;

/// `starts` are the offsets of the sheets in the workbook's stream.
pub fn check(stream: &[u8], starts: &[usize]) -> Result<(), Error> {
    let mut globals = records(stream).take_while(|(kind, _)| *kind != EOF).peekable();
    while let Some((_, first)) = globals.find(|(kind, _)| *kind == SHARED_STRINGS) {
        let more = std::iter::from_fn(|| globals.next_if(|(kind, _)| *kind == CONTINUE).map(|(_, record)| record.0));
        pass_strings(first.from(8), more).ok_or_else(|| Error::Corrupt("its shared text is cut short".into()))?;
    }
    starts.iter().filter_map(|start| stream.get(*start..)).try_for_each(check_merges)
}

/// Steps over the strings in `rest` and the records that continue it. None if one is cut short.
fn pass_strings<'a>(mut rest: &'a [u8], mut more: impl Iterator<Item = &'a [u8]>) -> Option<()> {
    loop {
        while rest.is_empty() {
            let Some(next) = more.next() else { return Some(()) };
            rest = next;
        }
        let head = Record(rest);
        let (mut letters, mut flags) = (head.u16(0) as usize, head.u8(2) as usize);
        let (runs, phonetic) = (flags >> 3 & 1, flags >> 2 & 1);
        let mut trailer =
            4 * runs as u64 * u64::from(head.u16(3)) + phonetic as u64 * u64::from(head.u32(3 + 2 * runs));
        rest = rest.get(3 + 2 * runs + 4 * phonetic..)?;
        loop {
            let width = 1 + (flags & 1);
            let here = letters.min(rest.len() / width);
            (letters, rest) = (letters - here, &rest[here * width..]);
            if letters == 0 {
                break;
            }
            // Text that goes on in the next record says again how wide its letters are.
            let (first, next) = more.next()?.split_first()?;
            (flags, rest) = (usize::from(*first), next);
        }
        while trailer > rest.len() as u64 {
            trailer -= rest.len() as u64;
            rest = more.next()?;
        }
        rest = &rest[trailer as usize..];
    }
}

fn check_merges(sheet: &[u8]) -> Result<(), Error> {
    let mut depth = 0;
    for (kind, record) in records(sheet) {
        match kind {
            BOF => depth += 1,
            EOF if depth <= 1 => break,
            EOF => depth -= 1,
            MERGE_CELLS if record.0.len() < 2 + 8 * record.u16(0) as usize => {
                return Err(Error::Corrupt("a list of merged cells is cut short".into()));
            }
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_may_go_on_in_the_next_record_but_its_head_may_not() {
        let pass = |first: &[u8], next: &[u8]| pass_strings(first, [next].into_iter());
        assert_eq!(pass(b"\x03\0\x08\x01\0ab", b"\x01c\0runs\x01\0\0d"), Some(()));
        assert_eq!(pass(b"\x01\0\x04\x00", b"\0\0\0a"), None);
        assert_eq!(pass(b"\x03\0\0ab", b""), None);
    }
}
