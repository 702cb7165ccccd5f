//! A document as a file gives it, and what it does to the one already stored under its id.

use std::path::Path;

use crate::document::{self, Document, Origin, digest};
use crate::tags;

#[derive(Debug, PartialEq)]
pub struct Entry {
    pub document: Document,
    /// It is a line of `toolcrib export`, and says exactly what the store should hold.
    pub exported: bool,
    pub dating: Dating,
}

/// What the file says of when a document was written.
#[derive(Debug, PartialEq)]
pub enum Dating {
    Nothing,
    /// It gives `created_at`, which then holds over the stored date.
    Created,
    /// It gives this, which is not ISO 8601.
    Unreadable(String),
}

#[derive(Debug, PartialEq)]
pub enum Change {
    None,
    /// Only where it came from, which a user does not see as an update.
    Origin(Document),
    /// Its tags, its date or its file's name. Edits to the stored title and content stay.
    Details(Document),
    /// The entry's title and content replace the stored ones.
    Text(Document),
}

/// The id of a document that has none of its own. It depends on nothing in the store, so a
/// file still finds its document after an export has moved that to another store.
pub fn id_for(path: &str, position: Option<i64>) -> String {
    let suffix = position.map(|position| format!("-{position}")).unwrap_or_default();
    format!("file-{:016x}{suffix}", digest(path.as_bytes()))
}

impl Entry {
    /// Whether its id comes from its file's contents, and so holds wherever it moves.
    pub fn has_own_id(&self) -> bool {
        let Document { id, origin, .. } = &self.document;
        self.exported || origin.path.as_ref().is_none_or(|path| *id != id_for(path, origin.position))
    }

    /// `added` are the caller's tags, which the entry already has. The error is worded to follow its name.
    pub fn change_to(self, stored: Document, added: &[String]) -> Result<Change, String> {
        let mut new = self.document;
        if self.exported {
            // An export does not hold all that the store does.
            new.untitled = stored.untitled && new.title == document::derive_title(&new.content);
            if new.origin.path == stored.origin.path {
                new.origin = stored.origin.clone();
            }
            return Ok(if new == stored { Change::None } else { Change::Text(new) });
        }
        let same_source = new.origin.digest == stored.origin.digest;
        let same_text = same_source || (&new.title, &new.content) == (&stored.title, &stored.content);
        let tags = match same_source {
            true => tags::clean(stored.tags.iter().chain(added))?,
            false => merge_tags(&stored, &new.origin, added)?,
        };
        let created_at = if self.dating == Dating::Created { new.created_at } else { stored.created_at };
        let renamed_title = title_after_rename(&stored, &new.origin);
        Ok(if !same_text {
            Change::Text(Document { tags, created_at, ..new })
        } else if tags != stored.tags || created_at != stored.created_at || renamed_title.is_some() {
            // The text is no newer than it was, unless the file now says when it was written.
            let updated_at = if created_at == stored.created_at { stored.updated_at } else { new.updated_at };
            let title = renamed_title.unwrap_or(stored.title);
            Change::Details(Document { title, tags, created_at, updated_at, origin: new.origin, ..stored })
        } else if new.origin != stored.origin {
            Change::Origin(Document { origin: new.origin, ..stored })
        } else {
            Change::None
        })
    }
}

/// A title that is its file's name follows that name.
fn title_after_rename(stored: &Document, new: &Origin) -> Option<String> {
    let name = |origin: &Origin| title_from_name(Path::new(origin.path.as_ref()?));
    name(new).filter(|new| *new != stored.title && name(&stored.origin).as_ref() == Some(&stored.title))
}

pub fn title_from_name(path: &Path) -> Option<String> {
    document::clean_title(&path.file_stem()?.to_string_lossy())
}

/// The file may take back the tags that it gave, but not those that a caller added.
fn merge_tags(stored: &Document, origin: &Origin, added: &[String]) -> Result<Vec<String>, String> {
    let kept = stored.tags.iter().filter(|tag| origin.tags.contains(tag) || !stored.origin.tags.contains(tag));
    tags::clean(kept.chain(&origin.tags).chain(added))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    const THEN: Timestamp = Timestamp::constant(1, 0);
    const NOW: Timestamp = Timestamp::constant(2, 0);

    fn list(tags: &str) -> Vec<String> {
        tags.split_whitespace().map(String::from).collect()
    }

    fn read(content: &str, tags: &str, time: Timestamp) -> Document {
        let origin = Origin { digest: Some(digest(content.as_bytes())), tags: list(tags), ..Origin::default() };
        let (id, title) = ("a".into(), "A".into());
        Document {
            id,
            title,
            untitled: false,
            tags: list(tags),
            content: content.into(),
            created_at: time,
            updated_at: time,
            origin,
        }
    }

    fn change(document: Document, stored: Document, added: &str) -> Change {
        Entry { document, exported: false, dating: Dating::Nothing }.change_to(stored, &list(added)).unwrap()
    }

    #[test]
    fn an_unchanged_file_does_not_undo_edits_but_can_add_tags() {
        let edited = Document { content: "edited".into(), tags: list("mine"), ..read("one", "draft", THEN) };
        assert_eq!(change(read("one", "draft", NOW), edited.clone(), ""), Change::None);
        let tagged = Document { tags: list("mine work"), ..edited.clone() };
        assert_eq!(change(read("one", "draft", NOW), edited, "work"), Change::Details(tagged));
    }

    #[test]
    fn a_changed_file_replaces_its_text_and_own_tags_and_keeps_the_rest() {
        let stored = Document { tags: list("draft mine"), ..read("one", "draft", THEN) };
        let expected = Document { tags: list("mine final"), created_at: THEN, ..read("two", "final", NOW) };
        assert_eq!(change(read("two", "final", NOW), stored, ""), Change::Text(expected));
    }

    #[test]
    fn an_export_restores_everything_and_is_idle_when_nothing_differs() {
        let backup = Document { origin: Origin::default(), ..read("one", "draft", THEN) };
        let restore = |stored| {
            Entry { document: backup.clone(), exported: true, dating: Dating::Created }.change_to(stored, &[]).unwrap()
        };
        assert_eq!(restore(read("one", "draft", THEN)), Change::None);
        let Change::Text(restored) = restore(read("two", "other", NOW)) else { panic!("nothing was restored") };
        assert_eq!(Document { origin: Origin::default(), ..restored }, backup);
    }
}
