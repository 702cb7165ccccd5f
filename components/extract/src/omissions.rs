//! What a reader of word-processor files and slides leaves out, as notes.

/// What was left out of one document.
#[derive(Default)]
pub struct Omissions {
    pub pictures: usize,
    pub embedded_files: usize,
    pub hidden_text: bool,
    pub tracked_changes: bool,
    /// A list counts in numerals that `Numerals` does not have.
    pub other_numerals: bool,
}

impl Omissions {
    pub fn notes(&self) -> Vec<String> {
        let unread = |count: usize, what: &str| match count {
            0 => None,
            1 => Some(format!("1 {what} was not read.")),
            _ => Some(format!("{count} {what}s were not read.")),
        };
        let notes = [
            self.tracked_changes.then(|| "Tracked changes are shown as accepted.".into()),
            self.hidden_text.then(|| "Hidden text was left out.".into()),
            self.other_numerals
                .then(|| "Some lists are numbered 1, 2, 3 here, but with other numerals in the document.".into()),
            unread(self.pictures, "picture"),
            unread(self.embedded_files, "embedded file"),
        ];
        notes.into_iter().flatten().collect()
    }

    /// Counts a picture, and gives its description as text.
    pub fn picture(&mut self, description: &str) -> String {
        self.pictures += 1;
        crate::bounds::title(description).map(|words| format!("[Picture: {words}]")).unwrap_or_default()
    }
}
