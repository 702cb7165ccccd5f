//! `toml_edit` drops the comments around whatever is removed, though they may be about something else:
//! the head of the file, or a table that was commented out. This puts them back.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// `edited`, with the line ends of `original`, and each comment that it lost on a line where it was.
pub fn carry_over(original: &str, edited: &str) -> String {
    let mut lost = comments(original);
    let (old, new): (Vec<_>, Vec<_>) = (original.lines().collect(), edited.lines().collect());
    let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
    // Comments on untouched lines are accounted for. Any other may have moved along with its line.
    let touched = |line: usize, side: fn(&similar::DiffOp) -> std::ops::Range<usize>| {
        steps.iter().any(|step| step.tag() != DiffTag::Equal && side(step).contains(&line))
    };
    lost.retain(|(line, _)| touched(*line, similar::DiffOp::old_range));
    for (_, kept) in comments(edited).into_iter().filter(|(line, _)| touched(*line, similar::DiffOp::new_range)) {
        if let Some(index) = lost.iter().position(|(_, text)| *text == kept) {
            lost.remove(index);
        }
    }

    let mut lines = Vec::new();
    for step in &steps {
        for (line, comment) in lost.iter().filter(|(line, _)| step.old_range().contains(line)) {
            let indent = &old[*line][..old[*line].len() - old[*line].trim_start().len()];
            lines.push(format!("{indent}{comment}"));
        }
        lines.extend(new[step.new_range()].iter().map(|line| (*line).to_owned()));
    }
    let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let leading_blank = |line: &String| line.is_empty() && old.first().is_none_or(|first| !first.is_empty());
    lines.into_iter().skip_while(leading_blank).map(|line| line + line_end).collect()
}

/// Each comment, with the index of its line.
fn comments(toml: &str) -> Vec<(usize, &str)> {
    let mut line = 0;
    let found = Source::new(toml).lex().filter_map(|token| {
        let text = &toml[token.span().start()..token.span().end()];
        line += text.matches('\n').count();
        (token.kind() == TokenKind::Comment).then_some((line, text))
    });
    found.collect()
}
