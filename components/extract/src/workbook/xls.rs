//! The layout of an xls file's sheets ([MS-XLS]).

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};

use super::biff::{Record, has_marked_parts};
use super::layout::{Layout, Saved, UNREAD_DRAWINGS, UNREAD_MARKS, UNREAD_REMARKS};
use super::look::{Font, Style};
use crate::Error;

pub const BOF: u32 = 0x809;
pub const EOF: u32 = 0x0A;
pub const MERGE_CELLS: u32 = 0xE5;
/// calamine reads every sheet when it opens the file, and they may all be the same large one.
const MAX_SHEETS: usize = 1000;

/// Whether a file in Office's old container is a workbook.
pub fn is_xls(bytes: &[u8]) -> bool {
    cfb::CompoundFile::open(Cursor::new(bytes)).is_ok_and(|file| file.is_stream("Workbook") || file.is_stream("Book"))
}

/// What the sheets of one workbook share.
#[derive(Default)]
pub struct Shared {
    pub styles: Vec<Style>,
    stream: Vec<u8>,
    /// Where each sheet begins in the stream.
    starts: Vec<usize>,
    has_marked_parts: bool,
}

pub fn records(mut stream: &[u8]) -> impl Iterator<Item = (u32, Record<'_>)> {
    std::iter::from_fn(move || {
        let head = Record(stream);
        let (record, rest) = stream.get(4..)?.split_at_checked(head.u16(2) as usize)?;
        stream = rest;
        Some((head.u16(0), Record(record)))
    })
}

impl Shared {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let corrupt = |error: std::io::Error| Error::Corrupt(error.to_string());
        let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(corrupt)?;
        let part = file.open_stream(if file.is_stream("Workbook") { "Workbook" } else { "Book" }).map_err(corrupt)?;
        let mut stream = Vec::with_capacity(bytes.len());
        part.take(bytes.len() as u64).read_to_end(&mut stream).map_err(corrupt)?;

        // Before Excel 97, text has no flags and is in a code page. Of a format or a font's name, ASCII is what counts.
        let is_old = Record(&stream).u16(4) < 0x600;
        let text = |record: Record, at: usize, length: u32| match record.u8(at) & 1 {
            1 if !is_old => record.utf16(at + 1, length),
            _ => record
                .from(at + usize::from(!is_old))
                .iter()
                .take(length as usize)
                .map(|byte| char::from(*byte))
                .collect(),
        };
        let (mut shared, mut codes, mut fonts, mut styles) = (Self::default(), HashMap::new(), Vec::new(), Vec::new());
        for (kind, record) in records(&stream).take_while(|(kind, _)| *kind != EOF) {
            match kind {
                // FilePass
                0x2F => return Err(Error::Encrypted),
                // Font. The fifth has the index 5.
                0x31 => {
                    fonts.extend((fonts.len() == 4).then_some((Font::default(), false)));
                    fonts.push((record.font(&text(record, 15, record.u8(14))), record.u16(8) != 0));
                }
                // Format
                0x41E if is_old => drop(codes.insert(record.u16(0), text(record, 3, record.u8(2)))),
                0x41E => drop(codes.insert(record.u16(0), text(record, 4, record.u16(2)))),
                // XF
                0xE0 if styles.len() <= u16::MAX.into() => styles.push((record.u16(0) as usize, record.u16(2))),
                // BoundSheet8
                0x85 => shared.starts.push(record.u32(0) as usize),
                _ => {}
            }
        }
        let distinct: HashSet<_> = shared.starts.iter().collect();
        if shared.starts.len() > MAX_SHEETS {
            return Err(Error::TooLarge(format!("it has over {MAX_SHEETS} sheets")));
        } else if distinct.len() < shared.starts.len() {
            return Err(Error::Corrupt("two of its sheets are in the same place".into()));
        }
        super::xls_damage::check(&stream, &shared.starts)?;
        let used: HashSet<_> = styles.iter().map(|(font, _)| *font).collect();
        shared.has_marked_parts = has_marked_parts(&fonts, |index| used.contains(&index));
        for (font, id) in styles {
            let font = fonts.get(font).map(|(font, _)| *font).unwrap_or_default();
            shared.styles.push(Style::new(id, codes.get(&id).map(String::as_str), font));
        }
        Ok(Self { stream, ..shared })
    }

    pub fn layout(&self, index: usize) -> Result<Layout, Error> {
        let (mut layout, mut depth) = (Layout::default(), 0);
        let stream = self.starts.get(index).and_then(|start| self.stream.get(*start..)).unwrap_or_default();
        for (kind, record) in records(stream) {
            let place = (record.u16(0), record.u16(2));
            match kind {
                BOF => depth += 1,
                EOF if depth <= 1 => break,
                EOF => depth -= 1,
                // A chart is a substream inside the sheet's.
                _ if depth > 1 => {}
                // Number, Label, RString, BoolErr, RK, LabelSst
                0x203 | 0x204 | 0xD6 | 0x205 | 0x27E | 0xFD => layout.set_style(place, record.u16(4))?,
                // MulRk
                0xBD => {
                    for (column, cell) in (place.1..).zip(record.from(4).chunks_exact(6)) {
                        layout.set_style((place.0, column), Record(cell).u16(0))?;
                    }
                }
                // Formula. A result that ends in 0xFFFF is no number, and of those 3 is empty text.
                0x06 => {
                    layout.set_style(place, record.u16(4))?;
                    let is_empty = record.u16(12) == 0xFFFF && record.u8(6) == 3;
                    layout.formulas.add(place, if is_empty { Saved::Placeholder } else { record.saved_number(6) });
                }
                // Row
                0x208 if record.u16(12) & 0x20 != 0 => layout.hidden_rows.add(place.0),
                // ColInfo
                0x7D if record.u16(8) & 1 != 0 || record.u16(4) == 0 => layout.hide_columns(place.0, place.1),
                MERGE_CELLS => {
                    for area in record.from(2).chunks_exact(8).map(Record) {
                        layout.merge((area.u16(0), area.u16(4)), (area.u16(2), area.u16(6)))?;
                    }
                }
                // Uncalced
                0x5E => layout.formulas.is_stale = true,
                // Note, HLink
                0x1C | 0x1B8 => layout.note(UNREAD_REMARKS),
                // Obj, if it is a chart, a text box or a picture
                0x5D if matches!(record.u16(4), 5 | 6 | 8) => layout.note(UNREAD_DRAWINGS),
                _ => {}
            }
        }
        if self.has_marked_parts {
            layout.note(UNREAD_MARKS);
        }
        Ok(layout)
    }
}
