use toolcrib_sdk::{Result, component, fail, tool};

// A model chooses tools by their doc comments, so say what each is for.

/// Greets someone by name.
#[tool(read_only)]
fn greet(
    /// Who to greet.
    #[schemars(length(max = 100))]
    name: String,
) -> Result<String> {
    if name.trim().is_empty() {
        fail!("`name` is blank. Give the name of the person to greet.");
    }
    Ok(format!("Hello, {name}!"))
}

component! {
    tools: [greet],
    // What `toolcrib install` asks the operator for, such as { "net": ["https://api.example.com"] }.
    grants: {},
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greets_by_name() {
        assert_eq!(greet("Ada".into()).unwrap(), "Hello, Ada!");
    }

    #[test]
    fn a_blank_name_is_refused() {
        assert!(greet(" ".into()).unwrap_err().message().contains("blank"));
    }
}
