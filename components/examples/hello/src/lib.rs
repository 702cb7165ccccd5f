use toolcrib_sdk::{component, tool};

/// Greets someone by name.
#[tool(read_only)]
fn greet(
    /// Who to greet.
    #[schemars(length(max = 100))]
    name: String,
) -> String {
    format!("Hello, {name}!")
}

component! { tools: [greet] }
