//! A Markdown file's title and tags.
//!
//! Front matter is read by lines and not as YAML: much of it is not valid YAML (`title: Re: this`),
//! and only two keys matter.

#[derive(Debug, Default, PartialEq)]
pub struct Heading {
    pub title: Option<String>,
    pub tags: Vec<String>,
}

/// `text` has LF line ends.
pub fn heading(text: &str) -> Heading {
    let (matter, body) = split_front_matter(text.trim_start()).unwrap_or(("", text));
    let title = value_of("title", matter).map(|lines| unquote(&lines.join(" ")).to_owned());
    let tags = value_of("tags", matter).unwrap_or_default().join(",");
    let tags =
        tags.split([',', '[', ']']).map(|tag| unquote(tag.trim().trim_start_matches("- ")).trim_start_matches('#'));
    Heading {
        title: title.filter(|title| !title.is_empty()).or_else(|| first_heading(body).map(String::from)),
        tags: tags.filter(|tag| !tag.is_empty()).map(String::from).collect(),
    }
}

fn split_front_matter(text: &str) -> Option<(&str, &str)> {
    let (fence, rest) = text.split_once('\n')?;
    let fence = Some(fence.trim_end()).filter(|fence| matches!(*fence, "---" | "+++"))?;
    rest.split_once(&format!("\n{fence}"))
}

/// What follows a top-level key, with its indented or listed lines.
fn value_of<'a>(key: &str, matter: &'a str) -> Option<Vec<&'a str>> {
    let mut lines = matter.lines();
    let first = lines.find_map(|line| {
        let (name, value) = line.split_once([':', '='])?;
        name.trim_end().eq_ignore_ascii_case(key).then_some(value.trim())
    })?;
    let first = Some(first).filter(|first| !matches!(*first, ">" | ">-" | "|" | "|-" | "null" | "~"));
    Some(first.into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t', '-'])).map(str::trim)).collect())
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

fn first_heading(body: &str) -> Option<&str> {
    let (mut in_code, mut previous) = (false, "");
    for line in body.lines().map(str::trim_end) {
        if line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~") {
            in_code = !in_code;
        } else if let Some(title) = line.strip_prefix("# ").filter(|_| !in_code) {
            return Some(title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title).trim());
        } else if !in_code && !previous.is_empty() && line.len() > 1 && line.bytes().all(|byte| byte == b'=') {
            return Some(previous);
        }
        previous = line;
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_title_is_the_first_top_heading_outside_code() {
        for (text, title) in [
            ("```sh\n# comment\n```\n## Part\n# Learning C#\n# Later", Some("Learning C#")),
            ("# Closed ##\n", Some("Closed")),
            ("Underlined\n=====\n", Some("Underlined")),
            ("---\n# comment\ntitle:\n---\n#hashtag", None),
        ] {
            assert_eq!(heading(text).title.as_deref(), title, "{text}");
        }
    }

    #[test]
    fn front_matter_gives_title_and_tags_in_its_usual_spellings() {
        for matter in [
            "---\ntitle: Re: boilers\ntags: [home, 'to do']\n---",
            "---\nTags:\n  - \"#home\"\n  - to do\ntitle: >-\n  Re:\n  boilers\n---",
            "---\nauthor:\n  title: Dr\ntitle: \"Re: boilers\"\ntags: home, to do\n---",
            "+++\ntitle = \"Re: boilers\"\ntags = [\"home\", \"to do\"]\n+++",
        ] {
            let expected = Heading { title: Some("Re: boilers".into()), tags: vec!["home".into(), "to do".into()] };
            assert_eq!(heading(&format!("{matter}\n# Other")), expected, "{matter}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_text_yields_only_tags_that_it_contains(
            text in r#"---\n(---\n|title:|tags:|- |# |==|```|[\n"'\[語 ]){0,14}\n---\n"#,
        ) {
            prop_assert!(heading(&text).tags.iter().all(|tag| text.contains(tag)));
        }
    }
}
