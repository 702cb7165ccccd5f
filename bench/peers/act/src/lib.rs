//! A component for ACT. Its `calculate` only adds.

use act_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Question {
    expression: String,
}

#[act_component]
mod component {
    use super::*;

    #[act_tool(description = "Adds whole numbers", read_only)]
    fn calculate(#[args] question: Question) -> ActResult<String> {
        Ok(question.expression.split('+').filter_map(|term| term.trim().parse::<i64>().ok()).sum::<i64>().to_string())
    }
}
