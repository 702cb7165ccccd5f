//! Cuts a document into passages: at headings and pages, and within a long section at paragraphs or sentences.
//!
//! Stored passages depend on this file, so a change to what it produces needs a new version of the index.

use std::ops::Range;

/// A few paragraphs, which a small model reads whole. Bytes follow its tokens more closely than characters do.
pub const MAX_PASSAGE_BYTES: usize = 1_100;
/// Bounds the passages of a long document that is nearly all headings.
const MAX_SECTIONS: usize = 20_000;
/// A longer line is a paragraph, whatever marks it has.
const MAX_HEADING_BYTES: usize = 200;

/// Where to cut a long section, the best kind first.
const BREAKS: [&[&str]; 4] =
    [&["\n\n"], &[". ", ".\n", "? ", "! ", "。", "！", "？"], &["\n"], &[" ", "\t", "，", "、"]];

#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Exactly as it stands in the document.
    pub text: String,
    /// In characters from the start of the document.
    pub start: usize,
    /// The headings that it stands under, outermost first, joined by ` > `.
    pub heading: Option<String>,
    pub page: Option<u32>,
}

struct Section {
    bytes: Range<usize>,
    heading: Option<String>,
    page: Option<u32>,
}

/// There is at least one, unless `content` is blank.
pub fn split(title: &str, content: &str) -> Vec<Passage> {
    let (mut passages, mut counted_bytes, mut start) = (Vec::new(), 0, 0);
    for Section { mut bytes, heading, page } in sections(title, content) {
        loop {
            bytes.start = bytes.end - content[bytes.clone()].trim_start().len();
            let rest = content[bytes.clone()].trim_end();
            if rest.is_empty() {
                break;
            }
            start += content[counted_bytes..bytes.start].chars().count();
            let text = &rest[..cut(rest)];
            (counted_bytes, bytes.start) = (bytes.start, bytes.start + text.len());
            passages.push(Passage { text: text.trim_end().into(), start, heading: heading.clone(), page });
        }
    }
    passages
}

/// The length of the first passage of `text`.
fn cut(text: &str) -> usize {
    if text.len() <= MAX_PASSAGE_BYTES {
        return text.len();
    }
    // The last two share what is left, so that neither is a scrap.
    let latest = text.floor_char_boundary(MAX_PASSAGE_BYTES.min(text.len() * 2 / 3));
    let earliest = text.floor_char_boundary(latest / 2);
    let last_of = |marks: &&[&str]| {
        marks.iter().filter_map(|mark| Some(earliest + text[earliest..latest].rfind(mark)? + mark.len())).max()
    };
    BREAKS.iter().find_map(last_of).unwrap_or(latest)
}

fn sections(title: &str, content: &str) -> Vec<Section> {
    let mut sections = vec![Section { bytes: 0..content.len(), heading: None, page: None }];
    let (mut outline, mut page) = (Vec::<(usize, &str)>::new(), None);
    let (mut fence, mut has_body, mut end) = (None, false, 0);
    let mut lines = content.split_inclusive('\n').peekable();
    let (mut follows_blank, mut is_pdf) = (true, false);
    while let Some(whole) = lines.next() {
        let (line, mut start) = (whole.trim_end(), end);
        end += whole.len();
        let begins_paragraph = std::mem::replace(&mut follows_blank, line.is_empty());
        let marker = page_marker(line).filter(|_| begins_paragraph);
        if let Some((unit, number, sheet)) = marker {
            (page, fence, is_pdf) = (Some(number), None, unit == "Page");
            // A PDF's headings are guesses that miss many, so none is trusted beyond its page.
            if unit != "Part" {
                outline = Vec::from_iter(sheet.map(|name| (0, name)));
            }
        } else if is_pdf {
            let Some(heading) = numbered_heading(line).filter(|_| begins_paragraph || !has_body) else {
                has_body |= !line.is_empty();
                continue;
            };
            outline = vec![(1, heading)];
        } else if let Some(open) = fence {
            fence = Some(open).filter(|open| !line.trim_start().starts_with(open));
            continue;
        } else if let Some(heading) = marked_heading(line).or_else(|| {
            let level = underline_level(lines.peek().filter(|_| begins_paragraph && is_heading_text(line))?)?;
            end += lines.next()?.len();
            Some((level, line.trim()))
        }) {
            outline.retain(|(level, _)| *level < heading.0);
            outline.push(heading);
        } else {
            // A line with the mark twice has inline code.
            fence = ["```", "~~~"].into_iter().find(|mark| {
                line.trim_start().starts_with(mark) && !line.trim_start_matches([' ', '`', '~']).contains(mark)
            });
            has_body |= !line.is_empty();
            continue;
        }

        let named: Vec<_> = outline.iter().map(|(_, name)| *name).skip_while(|name| *name == title).collect();
        let heading = (!named.is_empty()).then(|| named.join(" > "));
        let last = sections.last_mut().expect("there is a first section");
        if !has_body && marker.is_none() {
            // A heading with no text of its own stays with the one below it.
            last.heading = heading;
        } else if start - last.bytes.start >= content.len() / MAX_SECTIONS || !has_body {
            last.bytes.end = start;
            start = if marker.is_some() && end < content.len() { end } else { start };
            sections.push(Section { bytes: start..content.len(), heading, page });
            has_body = false;
        }
    }
    sections
}

/// The unit and the number in a line such as `[Page 2]`, which the readers write, and a sheet's name.
fn page_marker(line: &str) -> Option<(&str, u32, Option<&str>)> {
    let (unit, rest) = line.strip_prefix('[')?.strip_suffix(']')?.split_once(' ')?;
    match unit {
        "Page" | "Slide" | "Part" => Some((unit, rest.parse().ok()?, None)),
        "Sheet" if rest.len() <= MAX_HEADING_BYTES => {
            rest.split_once(": ").and_then(|(number, name)| Some((unit, number.parse().ok()?, Some(name))))
        }
        _ => None,
    }
}

/// The level and the words of a line such as `## Care`.
fn marked_heading(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let (level, words) = (line.len() - rest.len(), rest.strip_prefix(' ')?);
    let words = words.trim_end_matches('#').strip_suffix(' ').unwrap_or(words).trim();
    ((1..=6).contains(&level) && is_heading_text(words)).then_some((level, words))
}

/// A line such as `4.2 Care`. A PDF has no marks, so a `#` in one is a comment in a listing.
fn numbered_heading(line: &str) -> Option<&str> {
    let (number, words) = line.split_once(' ')?;
    let is_count = |part: &str| (1..=2).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let number = number.trim_end_matches('.');
    let is_numbered = number.contains('.') && number.split('.').all(is_count);
    // A line of a table of contents ends in its page.
    let is_title =
        words.starts_with(char::is_uppercase) && !words.ends_with(|sign: char| sign.is_numeric() || sign == '.');
    (is_numbered && is_title && is_heading_text(line)).then_some(line)
}

fn is_heading_text(words: &str) -> bool {
    words.len() <= MAX_HEADING_BYTES && words.contains(char::is_alphanumeric)
}

/// The level of the heading that a line such as `-----` underlines, in Markdown or reStructuredText.
fn underline_level(line: &str) -> Option<usize> {
    let line = line.trim_end().as_bytes();
    let level = b"=-~^".iter().position(|mark| line.len() >= 3 && line.iter().all(|byte| byte == mark))?;
    Some(level + 1)
}

impl Passage {
    /// What the model reads: the passage under its title and heading, without the addresses of its links.
    pub fn embedded_text(&self, title: &str) -> String {
        let title = Some(title).filter(|title| !self.text.starts_with(title.trim_end_matches('…')));
        let mut text: String = title.into_iter().chain(self.heading.as_deref()).flat_map(|line| [line, "\n"]).collect();
        let mut rest = self.text.as_str();
        while let Some((_, below)) = rest.split_once('\n').filter(|(line, _)| marked_heading(line).is_some()) {
            rest = below.trim_start();
        }
        while let Some((before, after)) =
            rest.split_once("](").and_then(|(it, link)| Some((it, link.split_once(')')?.1)))
        {
            text.extend([before, "]"]);
            rest = after;
        }
        text + rest
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn outline(content: &str) -> Vec<String> {
        let line = |it: Passage| format!("{}|{}|{}", it.page.unwrap_or(0), it.heading.unwrap_or_default(), it.text);
        split("Kiln", content).into_iter().map(line).collect()
    }

    #[test]
    fn a_passage_knows_the_headings_above_it() {
        assert_eq!(
            outline("# Kiln\nIntro\n## Care\n\n### Shelves\nWash\n```\n# comment\n```\n\nFiring\n------\nSlowly"),
            [
                "0||# Kiln\nIntro",
                "0|Care > Shelves|## Care\n\n### Shelves\nWash\n```\n# comment\n```",
                "0|Firing|Firing\n------\nSlowly"
            ]
        );
    }

    #[test]
    fn a_passage_stays_on_one_page_and_only_a_numbered_line_heads_one_of_a_pdf() {
        assert_eq!(
            outline("[Page 1]\n# code\n\n1.2 Care . . 9\n\n1.2 Care\nWash\n\n[Page 3]\nDry\n\n[Sheet 4: Costs]\n| 7 |"),
            ["1||# code\n\n1.2 Care . . 9", "1|1.2 Care|1.2 Care\nWash", "3||Dry", "4|Costs|| 7 |"]
        );
    }

    #[test]
    fn a_long_section_is_cut_between_paragraphs_or_else_sentences() {
        let paragraph = "Some words make a sentence. ".repeat(25);
        assert!(split("", &[paragraph.trim(); 5].join("\n\n")).iter().all(|it| it.text == paragraph.trim()));
        assert!(split("", &paragraph.repeat(5)).iter().all(|it| it.text.starts_with("Some") && it.text.len() > 300));
    }

    #[test]
    fn a_document_of_nothing_but_sections_has_a_bounded_number() {
        assert!(split("", &"# a\nb\n".repeat(200_000)).len() <= MAX_SECTIONS + 1);
    }

    #[test]
    fn the_model_reads_each_heading_once_and_no_address() {
        let passages = split("Kiln", "## Care\n\nSee [the list](https://example.com/a).");
        assert_eq!(passages[0].embedded_text("Kiln"), "Kiln\nCare\nSee [the list].");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn passages_are_bounded_start_where_they_say_and_lose_no_word(
            content in "([語é🎉。 ]|x{1,90}|\\. |\n|\r\n|\n\n|\n# |\n===\n|\n```|\n\n\\[Page 2\\]\n){0,300}",
        ) {
            let (passages, letters) = (split("x", &content), content.chars().collect::<Vec<_>>());
            for Passage { text, start, .. } in &passages {
                prop_assert!((1..=MAX_PASSAGE_BYTES).contains(&text.len()));
                prop_assert!(String::from_iter(&letters[*start..]).starts_with(text));
            }
            let kept: usize = passages.iter().map(|passage| passage.text.matches(['x', '語']).count()).sum();
            prop_assert_eq!(kept, content.matches(['x', '語']).count());
        }
    }
}
