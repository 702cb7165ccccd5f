//! What JSON text would cost in memory once parsed, which can be forty times its length.

use serde_json::Value;

/// Each figure allows for the spare room in a growing list or map, and for the allocator's own header.
const ITEM: usize = size_of::<Value>() * 5 / 4;
const MEMBER: usize = 64;
const TEXT: usize = 24;
const CONTAINER: usize = 4 * size_of::<Value>();

/// An estimate of the bytes that `serde_json` would allocate for `text`, made without allocating.
pub fn tree_size(text: &[u8]) -> usize {
    let (mut size, mut at) = (0, 0);
    while let Some(byte) = text.get(at) {
        at += 1;
        match byte {
            b',' => size += ITEM,
            b':' => size += MEMBER,
            b'[' | b'{' => size += CONTAINER,
            b'"' => {
                let start = at;
                while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                    at += found + 1;
                    if text[at - 1] == b'"' {
                        break;
                    }
                    at += 1;
                }
                size += TEXT + at - start;
            }
            _ => {}
        }
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_count_and_punctuation_inside_strings_does_not() {
        let zeros = format!("[{}0]", "0,".repeat(1000));
        assert!(tree_size(zeros.as_bytes()) > 1000 * size_of::<Value>());
        assert!(tree_size(format!(r#"["\\", "\"{zeros}"]"#).as_bytes()) < 2 * zeros.len());
    }
}
