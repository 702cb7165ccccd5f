//! The readers that every tool shares, so that a file reads the same everywhere.
//!
//! [`decode`] turns plain text's bytes into text, and [`media_type`] names a binary format. With the feature
//! `documents`, a document is read in two steps:
//!
//! ```ignore
//! let Some(format) = Format::detect(&bytes, "report.pdf") else { /* plain text, or not readable */ };
//! let document = read(&bytes, format, &Options { pages: Some("2-5".parse()?), ..Options::default() })?;
//! document.text();             // all of it, with page markers and notes
//! document.parts;              // or each page's text with its `Location`
//! page_image(&bytes, 3, size); // a picture of one of `document.scanned_pages`
//! ```
//!
//! [`data`] parses CSV, JSON and YAML, and [`Workbook`] gives a spreadsheet's sheets as tables.
//!
//! A reader gives what a person sees in the document, or says in a note what is missing. A panic aborts a guest,
//! so odd input must end in an [`Error`].

mod binary;
pub mod charset;
mod error;
mod media;

pub use binary::looks_binary;
pub use charset::decode;
pub use error::Error;
pub use media::media_type;

#[cfg(feature = "documents")]
mod archive;
#[cfg(feature = "documents")]
mod bounds;
#[cfg(feature = "documents")]
pub mod data;
#[cfg(feature = "documents")]
mod dispatch;
#[cfg(feature = "documents")]
mod document;
#[cfg(feature = "documents")]
mod docx;
#[cfg(feature = "documents")]
mod email;
#[cfg(feature = "documents")]
mod epub;
#[cfg(feature = "documents")]
mod field;
#[cfg(feature = "documents")]
mod format;
#[cfg(feature = "documents")]
pub mod html;
#[cfg(feature = "documents")]
mod markdown;
#[cfg(feature = "documents")]
mod odt;
#[cfg(feature = "documents")]
mod office;
#[cfg(feature = "documents")]
mod omissions;
#[cfg(feature = "documents")]
mod pages;
#[cfg(feature = "documents")]
mod pdf;
#[cfg(feature = "documents")]
mod pptx;
#[cfg(feature = "documents")]
mod rtf;
#[cfg(feature = "documents")]
mod symbols;
#[cfg(feature = "documents")]
mod workbook;
#[cfg(feature = "documents")]
mod xml;

#[cfg(feature = "documents")]
pub use dispatch::read;
#[cfg(feature = "documents")]
pub use document::{Document, Location, Part};
#[cfg(feature = "documents")]
pub use format::{Format, Options};
#[cfg(feature = "documents")]
pub use pages::Pages;
#[cfg(feature = "documents")]
pub use pdf::page_image;
#[cfg(feature = "documents")]
pub use workbook::{Sheet, Workbook};
