//! DuckDuckGo's Instant Answer API: summaries of known topics, not ordinary web results.

use toolcrib_sdk::{Value, http};
use toolcrib_web::{Error, Url, below};

use crate::failure::Failure;
use crate::hit::{Found, Hit, items, text, without_markup};

pub const BASE_URL: &str = "https://api.duckduckgo.com";

pub fn url(base: &str, query: &str) -> Result<Url, Error> {
    // Without `no_redirect`, a query with a `!bang` is answered by a redirect to another site.
    let options =
        [("format", "json"), ("no_html", "1"), ("no_redirect", "1"), ("skip_disambig", "1"), ("t", "toolcrib")];
    below(base, "/", &[&[("q", query)], &options[..]].concat())
}

pub fn read(reply: &Value, query: &str) -> Result<Found, Failure> {
    if ["Abstract", "AbstractText", "Answer", "Definition", "RelatedTopics"].iter().all(|key| reply.get(key).is_none())
    {
        return Err(Failure::unexpected());
    }
    let heading = Some(text(&reply["Heading"])).filter(|heading| !heading.is_empty()).unwrap_or(query);
    let mut hits = Vec::new();

    let answer = without_markup(text(reply["Answer"].get("result").unwrap_or(&reply["Answer"])));
    // The `ip` answer is the operator's own address and location.
    if !answer.trim().is_empty() && reply["AnswerType"] != "ip" {
        hits.push(Hit::new(heading, &format!("https://duckduckgo.com/?q={}", http::encode(query)), &answer));
    }
    for (summary, url) in [("AbstractText", "AbstractURL"), ("Definition", "DefinitionURL")] {
        if !text(&reply[summary]).trim().is_empty() {
            hits.push(Hit::new(heading, text(&reply[url]), &html_escape::decode_html_entities(text(&reply[summary]))));
        }
    }
    for entry in items(&reply["Results"]).iter().chain(items(&reply["RelatedTopics"])) {
        // An entry is a topic, or a named group of them.
        hits.extend([entry].into_iter().chain(items(&entry["Topics"])).filter_map(topic));
    }
    Ok(Found { hits, remark: None })
}

/// `Text` runs the title into the description; the link in `Result` shows where the title ends.
fn topic(entry: &Value) -> Option<Hit> {
    let (url, whole) = (entry["FirstURL"].as_str()?, html_escape::decode_html_entities(text(&entry["Text"])));
    let title = match text(&entry["Result"]).split_once("</a>") {
        Some((link, _)) => without_markup(link),
        None => whole.split(" - ").next().unwrap_or_default().into(),
    };
    let description = whole.strip_prefix(&title).filter(|rest| rest.starts_with(' ')).unwrap_or(&whole);
    Some(Hit::new(&title, url, description.trim_start().trim_start_matches("- ")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use toolcrib_sdk::json;

    use super::*;

    fn snippets(reply: Value) -> Vec<String> {
        read(&reply, "q").unwrap().hits.into_iter().map(|hit| hit.snippet).collect()
    }

    #[test]
    fn an_answer_may_be_text_or_an_object() {
        assert_eq!(snippets(json!({"Answer": "<b>4</b>"})), ["4"]);
        assert_eq!(snippets(json!({"Answer": {"result": "4"}})), ["4"]);
        assert!(snippets(json!({"Answer": {"from": "calculator", "result": ""}, "RelatedTopics": null})).is_empty());
    }

    #[test]
    fn the_callers_address_is_never_passed_on() {
        assert!(snippets(json!({"Answer": "Your IP address is 192.0.2.1", "AnswerType": "ip"})).is_empty());
    }

    #[test]
    fn other_json_is_not_an_empty_answer() {
        assert_eq!(read(&json!({"error": "down"}), "q").unwrap_err(), Failure::unexpected());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_topic_is_split_where_its_link_ends(title in "[a-zé]{1,5}( [a-z(]{1,5})?", rest in "[A-Z語][a-z -]{0,9}\\.") {
            let result = format!("<a href=\"https://a.test\">{title}</a>{rest}");
            let entry = json!({"FirstURL": "https://a.test", "Text": format!("{title} {rest}"), "Result": result});
            prop_assert_eq!(topic(&entry), Some(Hit::new(&title, "https://a.test", &rest)));
        }
    }
}
