//! An e-mail as Markdown: its main headers, its body and the messages that it forwards. Attachments are named.

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::bounds::{self, Budget};
use crate::{Document, Error, decode, html};

/// The parser keeps a record of each header and part, which is far larger than the shortest of them.
const MAX_LINES: usize = 1_000_000;
const MAX_BOUNDARIES: usize = 20_000;
/// The parser nests a forwarded message in the one before, and frees them by recursion.
const MAX_MESSAGES: usize = 500;
const MAX_FORWARD_DEPTH: usize = 8;
const MAX_NAMED_ATTACHMENTS: usize = 50;

pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    // An editor may have saved the message with a byte-order mark, or in UTF-16.
    let resaved = encoding_rs::Encoding::for_bom(bytes).map(|_| decode(bytes, None));
    let bytes = resaved.as_ref().map_or(bytes, String::as_bytes).trim_ascii_start();
    // The parser ends lines only at LF, and would take a message from an old Mac for one header.
    let with_lf = |byte: &u8| if *byte == b'\r' { b'\n' } else { *byte };
    let converted = (!bytes.contains(&b'\n')).then(|| Vec::from_iter(bytes.iter().map(with_lf)));
    let bytes = converted.as_deref().unwrap_or(bytes);
    check_size(bytes)?;
    let is_mail =
        |it: &Message| it.from().or(it.to()).is_some() || it.subject().is_some() || it.content_type().is_some();
    let message = MessageParser::default().parse(bytes).filter(is_mail);
    let message = message.ok_or_else(|| Error::Corrupt("it does not start with an e-mail's headers".into()))?;
    let mut reader = Reader::default();
    reader.message(&message, 0)?;

    let mut document = Document::unpaged(message.subject().and_then(bounds::title), reader.sections.join("\n\n"));
    if let count @ 1.. = reader.attachments.len() {
        let named = reader.attachments[..count.min(MAX_NAMED_ATTACHMENTS)].join(", ");
        let more = if count > MAX_NAMED_ATTACHMENTS { format!(", of {count} in all") } else { String::new() };
        document.notes.push(format!("Attachments were not read: {named}{more}."));
    }
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        document.notes.push("The message is damaged or cut short, so text may be missing.".into());
    }
    Ok(document)
}

fn check_size(bytes: &[u8]) -> Result<(), Error> {
    let count = |mark: &[u8]| memchr::memmem::find_iter(bytes, mark).count();
    let is_container = |slash: &usize| {
        let subtype = bytes.get(slash + 1..slash + 7).unwrap_or_default();
        [b"rfc822", b"global", b"digest"].iter().any(|known| subtype.eq_ignore_ascii_case(*known))
    };
    for (what, found, limit) in [
        ("lines", count(b"\n"), MAX_LINES),
        ("parts", count(b"\n--"), MAX_BOUNDARIES),
        ("messages", memchr::memchr_iter(b'/', bytes).filter(is_container).count(), MAX_MESSAGES),
    ] {
        if found > limit {
            return Err(Error::TooLarge(format!("the e-mail has over {limit} {what}")));
        }
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    sections: Vec<String>,
    attachments: Vec<String>,
    budget: Budget,
}

impl Reader {
    fn add(&mut self, text: String) -> Result<(), Error> {
        self.budget.spend(text.len())?;
        self.sections.extend(Some(text).filter(|text| !text.is_empty()));
        Ok(())
    }

    fn message(&mut self, message: &Message, depth: usize) -> Result<(), Error> {
        let headers = [
            ("From", message.from().map(addresses)),
            ("To", message.to().map(addresses)),
            ("Cc", message.cc().map(addresses)),
            ("Bcc", message.bcc().map(addresses)),
            ("Date", message.date().map(mail_parser::DateTime::to_rfc3339)),
            ("Subject", message.subject().map(String::from)),
        ];
        let lines = headers.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
        self.add(lines.collect::<Vec<_>>().join("\n"))?;
        // Mail programs show the HTML version where there is one, and the plain one is often a stub.
        for part in message.html_bodies() {
            match &part.body {
                PartType::Html(page) => self.add(html::message(page)?)?,
                PartType::Text(text) => {
                    self.add(plain_text(message, part, text).replace("\r\n", "\n").trim().into())?
                }
                _ => {}
            }
        }
        for part in message.attachments() {
            match &part.body {
                PartType::Message(inner) if depth < MAX_FORWARD_DEPTH => {
                    self.add("[Attached message]".into())?;
                    self.message(inner, depth + 1)?;
                }
                _ => {
                    let kind = part.content_type().map(|it| format!("{}/{}", it.ctype(), it.subtype().unwrap_or("*")));
                    let name = part.attachment_name().or(kind.as_deref()).and_then(bounds::title);
                    self.attachments.push(format!("{} ({} bytes)", name.as_deref().unwrap_or("unnamed"), part.len()));
                }
            }
        }
        Ok(())
    }
}

/// The parser takes a body with no declared charset for UTF-8, where old mail has its sender's own.
fn plain_text(message: &Message, part: &MessagePart, parsed: &str) -> String {
    let raw = message.raw_message.get(part.offset_body as usize..part.offset_end as usize);
    let is_misread = part.encoding == mail_parser::Encoding::None && parsed.contains(char::REPLACEMENT_CHARACTER);
    raw.filter(|_| is_misread).map_or_else(|| parsed.into(), |raw| decode(raw, None))
}

fn addresses(list: &Address) -> String {
    let written = list.iter().map(|person| match (person.name(), person.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().into(),
    });
    written.collect::<Vec<_>>().join(", ")
}
