//! What a client is told up front: the instructions, icons and `_meta`.

use serde_json::{Value, json};
use toolcrib_tests::{Home, assert_has, component};

async fn instructions(home: &Home) -> String {
    // Describes the drop-ins, so that none is still loading.
    home.run(&["list"]).ok();
    home.serve().await.mcp.peer_info().unwrap().instructions.clone().unwrap()
}

#[tokio::test]
async fn the_instructions_name_what_is_served_and_nothing_else() {
    let home = Home::new();
    home.drop_in("hello").configure("[components.github]\nenabled = false");
    let said = instructions(&home).await;
    for tool in home.serve().await.tool_names().await {
        assert_has!(said, &tool);
    }
    assert!(said.contains("Read-only SQL") && !said.contains("github"), "{said}");
}

#[tokio::test]
async fn with_many_tools_the_instructions_still_fit_and_name_each_component() {
    let (home, unruly) = (Home::new(), std::fs::read(component("unruly")).unwrap());
    (0..6).for_each(|n| _ = home.drop_in_as(&format!("many{n}"), &unruly));
    let said = instructions(&home).await;
    assert!(said.chars().count() <= 2048, "{said}");
    assert_has!(said, "many5", "other tools", "query_sql");
}

#[tokio::test]
async fn icons_and_meta_are_passed_on_but_cannot_forge_or_leak() {
    let home = Home::new();
    let icons = json!([{"src": "https://icons.example/?secret"}, {"src": "data:image/png;base64,AA=="}]);
    let listed = json!([{"uri": "puppet://two", "name": "two", "icons": icons}]);
    home.drop_in("puppet").configure(&format!("[components.puppet.env]\nLIST = '{listed}'")).run(&["list"]).ok();
    let client = home.serve().await;
    let named = |all: Value, name| all.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone();

    let tool = named(json!(client.mcp.list_all_tools().await.unwrap()), "puppet__typed");
    assert_eq!(tool["icons"], json!([{"src": "https://icons.example/a.png"}]));
    assert_eq!((&tool["_meta"]["example.org/colour"], &tool["_meta"]["toolcrib/reach"]), (&json!("red"), &json!([])));
    assert_eq!(named(json!(client.mcp.list_all_prompts().await.unwrap()), "puppet__recommend")["icons"], tool["icons"]);
    let resources = json!(client.mcp.list_all_resources().await.unwrap());
    assert_eq!(named(resources.clone(), "one")["uri"], tool["_meta"]["ui"]["resourceUri"]);
    assert_eq!(named(resources, "two")["icons"], json!([icons[1]]));
}
