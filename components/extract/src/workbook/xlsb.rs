//! The layout of an xlsb file's sheets ([MS-XLSB]).

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Read};

use super::biff::{Record, has_marked_parts};
use super::excel::Package;
use super::layout::{Layout, Saved, UNREAD_DRAWINGS, UNREAD_MARKS, UNREAD_REMARKS};
use super::look::Style;
use crate::Error;
use crate::archive::Archive;
use crate::office::Relations;

/// Far above a cell's longest text. calamine sets aside whatever a record claims.
const MAX_RECORD_BYTES: u32 = 16 << 20;
/// Excel's own limit, rounded up.
const MAX_STYLES: usize = 1 << 16;

/// What the sheets of one workbook share.
pub struct Shared {
    pub styles: Vec<Style>,
    has_marked_parts: bool,
}

/// A number of up to four bytes, seven bits to each. None at the end of the part.
fn number(source: &mut dyn BufRead) -> Option<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = source.bytes().next()?.ok()?;
        number |= u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(number)
}

fn records(
    archive: &mut Archive,
    path: &str,
    mut visit: impl FnMut(u32, Record) -> Result<(), Error>,
) -> Result<(), Error> {
    archive.stream(path, |source| {
        let mut bytes = Vec::new();
        while let (Some(kind), Some(length)) = (number(source), number(source)) {
            // BrtFmt, BrtXF, BrtBeginFmts, BrtBeginCellXFs, BrtBeginSst and BrtSSTItem, which calamine takes on trust.
            let least = match kind {
                0x2C => 6,
                0x2F | 0x267 | 0x269 => 4,
                0x9F => 8,
                0x13 => 5,
                _ => 0,
            };
            bytes.resize(length.min(MAX_RECORD_BYTES) as usize, 0);
            if !(least..=MAX_RECORD_BYTES).contains(&length) || source.read_exact(&mut bytes).is_err() {
                return Err(Error::Corrupt("a record of the workbook has a wrong length".into()));
            }
            visit(kind, Record(&bytes))?;
        }
        Ok(())
    })
}

fn text(record: Record, at: usize) -> String {
    record.utf16(at + 4, record.u32(at))
}

impl Shared {
    pub fn read(package: &mut Package) -> Result<Self, Error> {
        records(&mut package.archive, &package.main, |kind, record| {
            // BrtBundleSh
            if kind == 0x9C {
                let id = text(record, 8);
                package.sheets.insert(text(record, 12 + 2 * id.len()), id);
            }
            Ok(())
        })?;
        records(&mut package.archive, "xl/sharedStrings.bin", |_, _| Ok(()))?;
        let (mut codes, mut fonts, mut styles, mut in_cell_styles) = (HashMap::new(), Vec::new(), Vec::new(), false);
        records(&mut package.archive, "xl/styles.bin", |kind, record| {
            match kind {
                // BrtFont
                0x2B if fonts.len() < MAX_STYLES => fonts.push((record.font(&text(record, 21)), record.u16(6) != 0)),
                // BrtFmt
                0x2C => drop(codes.insert(record.u16(0), text(record, 2))),
                // BrtBeginCellXFs, BrtEndCellXFs
                0x269 | 0x26A => in_cell_styles = kind == 0x269,
                // BrtXF
                0x2F if in_cell_styles && styles.len() < MAX_STYLES => {
                    styles.push((record.u16(4) as usize, record.u16(2)))
                }
                _ => {}
            }
            Ok(())
        })?;
        let used: HashSet<_> = styles.iter().map(|(font, _)| *font).collect();
        let style = |(font, id): (usize, u32)| {
            let font = fonts.get(font).map(|(font, _)| *font).unwrap_or_default();
            Style::new(id, codes.get(&id).map(String::as_str), font)
        };
        let has_marked_parts = has_marked_parts(&fonts, |index| used.contains(&index));
        Ok(Self { styles: styles.into_iter().map(style).collect(), has_marked_parts })
    }

    pub fn layout(&self, package: &mut Package, name: &str) -> Result<Layout, Error> {
        let path = package.sheet_path(name)?;
        let (mut layout, mut next) = (Layout::default(), (0, 0));
        records(&mut package.archive, &path, |kind, record| {
            match kind {
                // BrtRowHdr
                0x00 => {
                    next = (record.u32(0), 0);
                    if record.u8(11) & 0x10 != 0 {
                        layout.hidden_rows.add(next.0);
                    }
                }
                // Cells. From 0x0C on they have no column, and follow the last.
                0x01..=0x12 => {
                    let (place, at) = if kind < 0x0C { ((next.0, record.u32(0)), 4) } else { (next, 0) };
                    next.1 = place.1.saturating_add(1);
                    layout.set_style(place, record.u32(at) & 0xFF_FFFF)?;
                    match kind {
                        0x08 if record.u32(8) == 0 => layout.formulas.add(place, Saved::Placeholder),
                        0x09 => layout.formulas.add(place, record.saved_number(8)),
                        0x08 | 0x0A | 0x0B => layout.formulas.add(place, Saved::Value),
                        _ => {}
                    }
                }
                // BrtColInfo
                0x3C if record.u16(16) & 1 != 0 || record.u32(8) == 0 => {
                    layout.hide_columns(record.u32(0), record.u32(4))
                }
                // BrtMergeCell
                0xB0 => layout.merge((record.u32(0), record.u32(8)), (record.u32(4), record.u32(12)))?,
                // BrtHLink
                0x1EE => layout.note(UNREAD_REMARKS),
                _ => {}
            }
            Ok(())
        })?;
        let related = Relations::read(&mut package.archive, &path)?;
        let unread = [
            (related.parts("comments").next().is_some(), UNREAD_REMARKS),
            (related.parts("drawing").next().is_some(), UNREAD_DRAWINGS),
            (self.has_marked_parts, UNREAD_MARKS),
        ];
        unread.into_iter().filter(|(applies, _)| *applies).for_each(|(_, note)| layout.note(note));
        Ok(layout)
    }
}
