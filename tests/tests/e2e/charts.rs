//! `draw_chart`, called directly. The component's own tests judge the pixels.

use std::collections::BTreeSet;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, assert_has};

async fn png(client: &Client, arguments: Value) -> Vec<u8> {
    let reply = client.call("draw_chart", arguments).await;
    let image = reply.content[0].as_image().unwrap_or_else(|| panic!("no picture: {}", reply.text));
    assert_eq!((&*image.mime_type, &reply.structured), ("image/png", &None));
    BASE64_STANDARD.decode(&image.data).unwrap()
}

fn small(kind: &str) -> Value {
    json!({"kind": kind, "series": [{"name": "Sales", "values": [3, 1, 2]}], "width": 400, "height": 300})
}

fn saved_as(path: impl Into<Value>) -> Value {
    let mut arguments = small("bar");
    arguments["path"] = path.into();
    arguments
}

#[tokio::test]
async fn each_kind_is_a_different_png_of_the_size_asked_for() {
    let home = Home::new();
    let (client, mut pictures) = (home.serve().await, BTreeSet::new());
    for kind in ["line", "bar", "scatter", "histogram", "pie"] {
        let png = png(&client, small(kind)).await;
        assert_eq!((&png[1..4], &png[16..24]), (&b"PNG"[..], &[400_u32, 300].map(u32::to_be_bytes).concat()[..]));
        assert!(pictures.insert(png), "{kind}");
    }
    assert_eq!(fs::read_dir(home.workspace()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_series_takes_a_colour_by_name_or_by_code() {
    let home = Home::new();
    let client = home.serve().await;
    let coloured = |colour: &str| {
        let mut arguments = small("bar");
        arguments["series"][0]["color"] = colour.into();
        arguments
    };
    let red = png(&client, coloured("red")).await;
    assert!(red == png(&client, coloured("#FF0000")).await && red != png(&client, small("bar")).await);
    assert_has!(client.error("draw_chart", coloured("reddish")).await, "CSS colour");
}

#[tokio::test]
async fn a_chart_is_saved_in_the_workspace() {
    let home = Home::new();
    let png = png(&home.serve().await, saved_as("charts/sales.png")).await;
    assert!(fs::read(home.workspace().join("charts/sales.png")).unwrap() == png);
}

#[tokio::test]
async fn a_chart_is_saved_neither_outside_the_workspace_nor_over_data() {
    let home = Home::new();
    let (client, outside) = (home.serve().await, home.user().join("sales.png"));
    assert_has!(client.error("draw_chart", saved_as(outside.to_str())).await, "toolcrib grant charts --write");
    assert!(!outside.exists());
    home.write("sales.csv", "a,b");
    assert_has!(client.error("draw_chart", saved_as("sales.csv")).await, "must end in .png");
    assert_eq!(home.read("sales.csv"), "a,b");
}

#[tokio::test]
async fn a_bad_request_says_how_to_fix_it() {
    let home = Home::new();
    let client = home.serve().await;
    assert_has!(client.error("draw_chart", small("donut")).await, "kind", "histogram");
    let uneven = json!({"kind": "bar", "labels": ["a"], "series": [{"values": [1, 2]}]});
    assert_has!(client.error("draw_chart", uneven).await, "2 values but there are 1 labels");
}
