//! From an expression to its answer: `lexer`, `parser`, then the stack machine here.

mod decimal;
mod elementary;
mod functions;
mod integers;
mod lexer;
mod literal;
mod number;
mod parser;
mod power;
mod roots;
#[cfg(test)]
mod tests;

use toolcrib_sdk::{data, serde_json};

use number::Number;
use parser::Step;

/// Every error is a sentence for the caller.
type Result<T> = std::result::Result<T, String>;

/// A step costs the square of its result's size in kilobits, as big divisions do. This allows about
/// 150 steps on the largest numbers, and so bounds both time and the stack's memory.
const MAX_WORK: usize = 4_000_000;

#[data]
#[derive(Debug)]
pub struct Answer {
    /// The answer in decimal: every digit when exact, otherwise rounded, usually to 30 digits.
    pub result: String,
    /// The nearest JSON number. Absent when that is out of range or would change a whole number.
    #[schemars(with = "Option<f64>")]
    pub value: Option<serde_json::Number>,
    /// Whether `result` is the true value with nothing rounded away.
    pub exact: bool,
    /// The true value, when it is a short fraction whose decimals never end.
    pub fraction: Option<String>,
    /// How input with more than one convention was read, or how near zero a rounded 0 is.
    pub note: Option<String>,
}

pub fn calculate(expression: &str) -> Result<Answer> {
    let program = parser::parse(expression)?;
    let mut answer = decimal::answer(&run(program.steps)?)?;
    let notes: Vec<_> = program.notes.into_iter().chain(answer.note.as_deref()).collect();
    answer.note = (!notes.is_empty()).then(|| notes.join(" "));
    Ok(answer)
}

fn run(steps: Vec<Step>) -> Result<Number> {
    let (mut stack, mut work) = (Vec::new(), 0);
    for step in steps {
        let result = match step {
            Step::Push(number) => number,
            Step::Apply(function, count) => {
                let first = stack.len() - count;
                let result = function(&stack[first..])?;
                stack.truncate(first);
                result
            }
        };
        charge(&mut work, &result)?;
        stack.push(result);
    }
    Ok(stack.pop().expect("a parsed expression leaves one value"))
}

fn charge(work: &mut usize, number: &Number) -> Result<()> {
    *work += (number.size() / 1024).pow(2);
    if *work > MAX_WORK {
        return Err("Too large: the expression has too many steps on huge numbers. Split it up.".into());
    }
    Ok(())
}
