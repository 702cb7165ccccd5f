//! Equations on one line, as they are typed: `(a+b)/2`, `x_1^2`, `√(x+1)`.

use super::{Script, bracketed};

#[derive(Default)]
pub struct Formula {
    text: String,
    /// The text ends in a term that a letter or a digit would seem to continue.
    is_open: bool,
}

impl Formula {
    pub fn push(&mut self, text: &str) {
        if !text.is_empty() && std::mem::take(&mut self.is_open) && text.starts_with(char::is_alphanumeric) {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }

    /// Adds a term that must not run into its neighbours, such as a function's name.
    pub fn term(&mut self, text: &str) {
        self.is_open |= self.text.ends_with(char::is_alphanumeric);
        self.push(text);
        self.is_open = true;
    }

    pub fn fraction(&mut self, above: &str, below: &str) {
        self.term(&format!("{}/{}", factor(above), factor(below)));
    }

    /// Either script may be empty.
    pub fn scripts(&mut self, base: &str, lowered: &str, raised: &str) {
        let mark = |script: Script, text: &str| if text.is_empty() { String::new() } else { script.mark(text, None) };
        self.push(&if base.is_empty() { String::new() } else { bracketed(base) });
        self.text.extend([mark(Script::Lowered, lowered), mark(Script::Raised, raised)]);
        self.is_open = true;
    }

    pub fn root(&mut self, degree: &str, inner: &str) {
        self.term(&match degree {
            "" | "2" => format!("√{}", factor(inner)),
            _ => format!("{}^(1/{})", bracketed(inner), factor(degree)),
        });
    }

    pub fn matrix(&mut self, rows: impl Iterator<Item = Vec<String>>) {
        self.push(&format!("[{}]", rows.map(|row| row.join(", ")).collect::<Vec<_>>().join("; ")));
    }

    pub fn finish(self) -> String {
        self.text.trim().into()
    }
}

/// `1/ab` could be read as `b/a`, so here two letters need brackets too.
fn factor(text: &str) -> String {
    let is_product = text.chars().nth(1).is_some() && text.chars().all(char::is_alphabetic);
    if is_product { format!("({text})") } else { bracketed(text) }
}
