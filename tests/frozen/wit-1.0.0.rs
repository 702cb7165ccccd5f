//! The source of `wit-1.0.0.wasm`, for reading. Nothing builds it.

use exports::toolcrib::tool::{completions, prompts, resources, tools};
use serde_json::{Value, json};
use toolcrib::tool::types::{Content, Failure, Media, Output};
use toolcrib::tool::{calls, context, database, files};

wit_bindgen::generate!({ path: "wit", world: "provider" });

struct Frozen;
export!(Frozen);

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_default()
}

fn structured(value: Value) -> Output {
    Output { content: Vec::new(), structured: Some(value.to_string()) }
}

fn blocks() -> Output {
    let content = vec![
        Content::Text("text".into()),
        Content::Image(Media { mime_type: "image/png".into(), data: vec![1] }),
        Content::Audio(Media { mime_type: "audio/wav".into(), data: vec![2] }),
        Content::Other(json!({"type": "resource_link", "uri": "frozen://fixed", "name": "fixed"}).to_string()),
    ];
    Output { content, structured: None }
}

/// Calls every function that the world imports.
fn reach() -> Result<Output, Box<dyn std::error::Error>> {
    context::progress(1.0, Some(1.0), Some("reaching"));
    context::log(context::Level::Debug, "reaching");

    let own = database::open_private()?;
    own.script("CREATE TABLE IF NOT EXISTS t (n)")?;
    let seven = database::Parameters::Named(vec![("n".into(), database::Value::Integer(7))]);
    let changes = own.execute("INSERT INTO t VALUES (:n)", &seven)?;
    let window = database::Window { skip: 0, max_rows: 1, max_bytes: 100 };
    let found = own.query("SELECT n FROM t", &database::Parameters::Positional(Vec::new()), window)?;
    let database::Value::Integer(value) = found.rows[0][0] else { return Err("not an integer".into()) };
    let refused = [database::open_named("absent"), database::open_file("/absent.db")];

    let info = parse(&context::info());
    let folder = info["workspace"][0].as_str().ok_or("no workspace")?;
    files::replace(&format!("{folder}/made.txt"), b"frozen", &files::Expected::Nothing)?;
    files::move_to(&format!("{folder}/made.txt"), &format!("{folder}/moved.txt"))?;

    Ok(structured(json!({
        "rows": changes.rows,
        "value": value,
        "refused": refused.iter().filter(|opened| opened.is_err()).count(),
        "names": database::names().len(),
        "tools": calls::available().len(),
        "blocks": calls::call("frozen__blocks", "{}")?.content.len(),
        "hasTime": context::time_left() > 0,
    })))
}

fn ask() -> Result<Output, Failure> {
    let info = parse(&context::info());
    if let Some(answer) = info["answers"].get("who") {
        return Ok(structured(json!({"name": answer["content"]["name"], "state": info["state"]})));
    }
    let form = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let who = json!({"method": "elicitation/create", "params": {"message": "Who?", "requestedSchema": form}});
    Err(Failure::NeedsInput(json!({"requests": {"who": who}, "state": "kept"}).to_string()))
}

impl tools::Guest for Frozen {
    fn describe() -> String {
        r#"{
            "format": 1,
            "description": "Uses all of toolcrib:tool@1.0.0",
            "tools": [
                {"name": "blocks", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
                {"name": "reach", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}},
                {"name": "ask", "title": "Ask", "description": "Asks for a name."}
            ],
            "resources": [{"uri": "frozen://fixed", "name": "fixed", "mimeType": "text/plain"}],
            "resourceTemplates": [{"uriTemplate": "frozen://item/{id}", "name": "item"}],
            "listsResources": true,
            "prompts": [{"name": "echo", "arguments": [{"name": "word", "required": true}]}],
            "grants": {"database": true, "write": ["$workspace"], "calls": ["frozen__blocks"], "client": ["input"]},
            "aKeyFromALaterRelease": true
        }"#
        .into()
    }

    fn call(name: String, _: String) -> Result<Output, Failure> {
        match name.as_str() {
            "blocks" => Ok(blocks()),
            "ask" => ask(),
            _ => reach().map_err(|error| Failure::Message(error.to_string())),
        }
    }
}

impl resources::Guest for Frozen {
    fn list_resources() -> Result<String, Failure> {
        Ok(json!([{"uri": "frozen://item/1", "name": "one"}]).to_string())
    }

    fn read_resource(uri: String) -> Result<Option<String>, Failure> {
        let exists = uri == "frozen://fixed" || uri == "frozen://item/1";
        Ok(exists.then(|| json!([{"uri": uri, "text": uri}]).to_string()))
    }
}

impl prompts::Guest for Frozen {
    fn get_prompt(_: String, arguments: String) -> Result<String, Failure> {
        Ok(json!([{"role": "user", "content": {"type": "text", "text": parse(&arguments)["word"]}}]).to_string())
    }
}

impl completions::Guest for Frozen {
    fn complete(request: String) -> Result<Vec<String>, Failure> {
        Ok(parse(&request)["argument"]["value"].as_str().map(|typed| format!("{typed}berg")).into_iter().collect())
    }
}
