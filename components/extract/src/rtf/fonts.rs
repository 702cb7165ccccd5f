//! The code page of each font.

use encoding_rs::Encoding;

use crate::symbols::SymbolFont;

#[derive(Clone, Default)]
pub struct Font {
    pub encoding: Option<&'static Encoding>,
    pub symbols: Option<SymbolFont>,
}

pub fn code_page(number: i32) -> Option<&'static Encoding> {
    let label = match number {
        866 => "ibm866",
        932 => "shift_jis",
        936 => "gbk",
        949 => "euc-kr",
        950 => "big5",
        10000 => "macintosh",
        65001 => "utf-8",
        _ => &format!("windows-{number}"),
    };
    Encoding::for_label(label.as_bytes())
}

/// The code page of an `\fcharset`. None leaves it to the document's.
pub fn character_set(number: i32) -> Option<&'static Encoding> {
    code_page(match number {
        0 | 2 => 1252,
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}
