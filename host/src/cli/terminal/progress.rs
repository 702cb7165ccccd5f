//! Spinners and progress bars, drawn on stderr only when it is a terminal.

use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use toolcrib_model::text;

use super::VERB_WIDTH;

const TICK: Duration = Duration::from_millis(100);

const SPINNER: &str = "{spinner:.cyan} {wide_msg}";
const BAR: &str = "[{bar:24}] {percent:>3}% {wide_msg}";
const BYTES: &str = "{spinner:.cyan} {bytes} {wide_msg}";
const BYTES_BAR: &str = "[{bar:24}] {bytes}/{total_bytes} {wide_msg}";

/// Steps in a bar that shows a fraction.
const RESOLUTION: u64 = 1000;

static SHOWN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Runs `write` with the bars off the screen, so that its lines and theirs do not mix.
pub(super) fn aside<T>(write: impl FnOnce() -> T) -> T {
    SHOWN.suspend(write)
}

/// A line that shows work going on, and is erased when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    /// `   Compiling ⠙ weather`
    pub fn spinner(verb: &str, subject: &str) -> Self {
        let progress = Self(ProgressBar::hidden());
        progress.look(SPINNER);
        progress.say(verb, subject);
        SHOWN.add(progress.0.clone());
        if !SHOWN.is_hidden() {
            progress.0.enable_steady_tick(TICK);
        }
        progress
    }

    /// For a download, counted with [`Self::advance`].
    pub fn bytes(verb: &str, subject: &str, total: Option<u64>) -> Self {
        let progress = Self::spinner(verb, subject);
        total.inspect(|total| progress.0.set_length(*total));
        progress.look(if total.is_some() { BYTES_BAR } else { BYTES });
        progress
    }

    pub fn say(&self, verb: &str, subject: &str) {
        self.0.set_prefix(verb.to_owned());
        self.0.set_message(text::one_line(subject).into_owned());
    }

    pub fn advance(&self, amount: u64) {
        self.0.inc(amount);
    }

    /// Turns a spinner into a bar that is filled this far, from 0 to 1.
    pub fn fill(&self, fraction: f64) {
        if self.0.length().is_none() {
            self.0.set_length(RESOLUTION);
            self.look(BAR);
        }
        self.0.set_position((fraction.clamp(0.0, 1.0) * RESOLUTION as f64) as u64);
    }

    fn look(&self, template: &str) {
        let style = ProgressStyle::with_template(&format!("{{prefix:>{VERB_WIDTH}.cyan.bold}} {template}"));
        self.0.set_style(style.expect("the templates are valid").progress_chars("=> ").tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
        SHOWN.remove(&self.0);
    }
}
