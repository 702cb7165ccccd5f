//! A search result, whatever its source.

use toolcrib_sdk::{Value, data};
use toolcrib_web::excerpt;

// Ten results at these sizes stay within one piece of output.
const MAX_TITLE_CHARS: usize = 300;
const MAX_SNIPPET_CHARS: usize = 2000;
const MAX_URL_BYTES: usize = 2048;

#[data]
#[derive(Debug, PartialEq)]
pub struct Hit {
    /// The page's title.
    pub title: String,
    /// Where to read it.
    pub url: String,
    /// A summary or an extract, as plain text.
    pub snippet: String,
}

impl Hit {
    pub fn new(title: &str, url: &str, snippet: &str) -> Self {
        let (title, url) = (if title.trim().is_empty() { url } else { title }, url.trim().into());
        Self { title: excerpt(title, MAX_TITLE_CHARS), url, snippet: excerpt(snippet, MAX_SNIPPET_CHARS) }
    }
}

/// What a source answered.
#[derive(Debug, Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// A sentence for the result's note.
    pub remark: Option<String>,
}

/// The first `limit` hits that lead to distinct web pages.
pub fn tidy(hits: Vec<Hit>, limit: usize) -> Vec<Hit> {
    let mut kept: Vec<Hit> = Vec::new();
    for hit in hits {
        let is_page =
            hit.url.len() <= MAX_URL_BYTES && (hit.url.starts_with("https://") || hit.url.starts_with("http://"));
        if is_page && kept.len() < limit && kept.iter().all(|earlier| earlier.url != hit.url) {
            kept.push(hit);
        }
    }
    kept
}

/// A field's text. Services send null, numbers or objects where they have none.
pub fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// A field's items, if it has any.
pub fn items(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// The text of an HTML fragment. Tags go first, so that an escaped `&lt;b&gt;` survives.
pub fn without_markup(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('>').filter(|_| part.starts_with(|next: char| next.is_ascii_alphabetic() || next == '/'))
        {
            Some((tag, after)) if tag.starts_with("br") => text.extend([" ", after]),
            Some((_, after)) => text.push_str(after),
            None => text.extend(["<", part]),
        }
    }
    html_escape::decode_html_entities(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn tags_go_and_a_lone_bracket_stays() {
        assert_eq!(without_markup("1 < 2<br/>caf&eacute;&#039;s"), "1 < 2 café's");
    }

    #[test]
    fn repeats_and_links_to_nowhere_do_not_use_up_the_limit() {
        let urls = ["https://a.test", "", "https://a.test", "javascript:x", "http://b.test", "http://c.test"];
        let kept = tidy(urls.iter().map(|url| Hit::new("", url, "")).collect(), 2);
        assert_eq!(kept.iter().map(|hit| &hit.title).collect::<Vec<_>>(), ["https://a.test", "http://b.test"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn escaped_text_comes_back_exactly(text in "([<>&b/é\" ]|amp;){0,20}") {
            let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
            prop_assert_eq!(without_markup(&format!("<span class=\"searchmatch\">{escaped}</span>")), text);
        }
    }
}
