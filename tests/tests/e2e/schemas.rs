//! Arguments and results are held to their schemas, and schemas to what clients accept.

use serde_json::{Value, json};
use toolcrib_tests::{Home, assert_has};

use crate::catalog::offering;
use crate::sandbox::unruly;

#[tokio::test]
async fn bad_arguments_name_the_field_and_never_reach_the_tool() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    for (arguments, expected) in [
        (json!({}), "number"),
        (json!({"number": 11}), "10"),
        (json!({"number": "five"}), "number"),
        (json!({"number": 1, "word": ["a"]}), "`words`"),
        (json!({"number": 1, "words": [2]}), "words"),
    ] {
        assert_has!(client.error("unruly__echo", arguments).await, "Invalid arguments", expected);
    }
    assert!(home.audit().iter().all(|record| record["outcome"] == "bad_arguments"));
}

#[tokio::test]
async fn what_clients_send_in_place_of_numbers_lists_and_absence_is_understood() {
    let home = Home::new();
    let client = unruly(&home, "").await;
    let quoted = client.ok("unruly__echo", json!({"number": "5", "words": "[\"a\"]"})).await;
    assert_eq!(quoted, json!({"number": 5, "words": ["a"]}));
    for absent in [json!(null), json!("")] {
        assert_eq!(client.ok("unruly__echo", json!({"number": 5.0, "words": absent})).await, json!({"number": 5}));
    }
}

#[tokio::test]
async fn text_and_structured_content_are_each_complete() {
    let home = Home::new();
    let reply = unruly(&home, "").await.call("unruly__echo", json!({"number": 5})).await;
    assert_eq!(serde_json::from_str::<Value>(&reply.text).ok(), reply.structured);
}

#[tokio::test]
async fn an_image_has_no_structured_content_beside_it() {
    let home = Home::new();
    let reply = unruly(&home, "").await.call("unruly__picture", json!({})).await;
    assert_eq!((reply.structured, reply.text.as_str()), (None, r#"{"number":1}"#));
    assert_eq!(reply.content[1].as_image().unwrap().data, "AQID");
}

#[tokio::test]
async fn a_result_that_breaks_its_schema_is_an_error() {
    let home = Home::new();
    assert_has!(unruly(&home, "").await.error("unruly__lie", json!({})).await, "output schema", "number");
}

#[tokio::test]
async fn schemas_are_listed_in_a_portable_form_unless_the_operator_says_not_to() {
    let written = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {"size": {"$ref": "#/$defs/size"}, "note": {"type": ["string", "null"]}, "any": true, "list": {"type": "array"}},
        "$defs": {"size": {"type": "integer", "format": "uint32"}},
    });
    let home = Home::new();
    home.drop_in_as("odd", &offering("t", written.clone()));
    let listed = async |config| {
        let client = home.configure(config).serve().await;
        assert_has!(client.error("odd__t", json!({"size": "large"})).await, "size");
        let tools = client.mcp.list_all_tools().await.unwrap();
        tools.iter().find(|tool| tool.name == "odd__t").unwrap().schema_as_json_value()
    };
    let properties = json!({"size": {"type": "integer"}, "note": {"type": "string"}, "any": {}, "list": {"type": "array", "items": {}}});
    assert_eq!(listed("").await, json!({"type": "object", "properties": properties}));
    assert_eq!(listed("[components.odd]\nverbatim_schemas = true").await, written);
}
