//! Turns tokens into steps in postfix order, so that a long sum needs no deep recursion and a typing
//! mistake is reported before any arithmetic is done.
//!
//! From loosest to tightest: `+ -`; `* / // % of` and juxtaposition; signs and `√`; `^`, to the
//! right; `! % ° ²`. Where conventions disagree, the expression is refused with both spellings.

mod call;

use super::functions::{self, Operation};
use super::lexer::{self, Kind, Token};
use super::number::Number;
use super::power::{power, root};
use super::roots::sqrt;
use super::{Result, integers};

/// As deep as Python's parser goes, and a small part of the guest's stack.
const MAX_DEPTH: usize = 200;

pub enum Step {
    Push(Number),
    /// Replaces this many values on the stack with the operation's result.
    Apply(Operation, usize),
}

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub notes: Vec<&'static str>,
}

/// What a part of the expression looks like, which decides whether `a + b%` has one meaning.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    One,
    Percentage,
    Other,
}

struct Parser<'a> {
    text: &'a str,
    tokens: &'a [Token],
    next: usize,
    depth: usize,
    program: Program,
}

pub fn parse(expression: &str) -> Result<Program> {
    let text = lexer::tidy(expression);
    let tokens = lexer::tokens(&text)?;
    let mut parser = Parser { text: &text, tokens: &tokens, next: 0, depth: 0, program: Program::default() };
    parser.sum()?;
    match parser.peek(0).kind {
        Kind::End => Ok(parser.program),
        Kind::Symbol(')' | ']' | '}') => Err(format!("The bracket {} was never opened.", parser.place())),
        _ => Err(parser.expected("an operator")),
    }
}

impl<'a> Parser<'a> {
    fn sum(&mut self) -> Result<Shape> {
        let mut shape = self.product()?;
        while let Kind::Symbol(sign @ ('+' | '-')) = self.peek(0).kind {
            self.next += 1;
            let term = self.product()?;
            if term == Shape::Percentage && shape == Shape::Other {
                return Err(format!(
                    "`a {sign} b%` is ambiguous: it could change a by b percent, or by b/100. Write \
                     `a * (1 {sign} b%)` or `a {sign} b/100`."
                ));
            }
            // `1 + 5%` and `10% + 5%` have one sensible meaning, and so has a further percentage.
            shape = if term == Shape::Percentage { shape } else { Shape::Other };
            self.apply(2, if sign == '+' { |x| x[0].add(&x[1]) } else { |x| x[0].sub(&x[1]) });
        }
        Ok(shape)
    }

    fn product(&mut self) -> Result<Shape> {
        let mut shape = self.signed()?;
        let mut divided = false;
        loop {
            let multiply: Operation = |x| x[0].mul(&x[1]);
            let (operation, divides, tokens): (Operation, _, _) = match &self.peek(0).kind {
                Kind::Symbol('*') => (multiply, false, 1),
                Kind::Symbol('/') => (|x| x[0].div(&x[1]), true, 1),
                Kind::FloorDivide => (|x| x[0].floor_div(&x[1]), true, 1),
                Kind::Symbol('%') => (|x| x[0].rem(&x[1]), true, 1),
                Kind::Name(name) if name == "mod" => (|x| x[0].rem(&x[1]), true, 1),
                Kind::Name(name) if name == "of" || (name == "x" && self.starts_operand(1)) => (multiply, false, 1),
                Kind::Name(name) if name == "off" && shape == Shape::Percentage => {
                    (|x| x[1].sub(&x[0].mul(&x[1])?), false, 1)
                }
                // `2 3` and `(2)3` are more often slips than products.
                Kind::Number(_) => return Ok(shape),
                _ if !self.starts_operand(0) => return Ok(shape),
                _ if divided => {
                    let place = self.place();
                    self.signed()?;
                    return Err(format!(
                        "The multiplication {place} is ambiguous: `a/b(c)` could mean (a/b)*c or a/(b*c). Add \
                         brackets or a *."
                    ));
                }
                _ => (multiply, false, 0),
            };
            self.next += tokens;
            self.signed()?;
            self.apply(2, operation);
            (shape, divided) = (Shape::Other, divides);
        }
    }

    /// All recursion passes through here, so this is where depth is counted.
    fn signed(&mut self) -> Result<Shape> {
        if self.depth > MAX_DEPTH {
            return Err(format!("The expression is nested more than {MAX_DEPTH} levels deep."));
        }
        self.depth += 1;
        let shape = match self.peek(0).kind {
            Kind::Symbol('+') => self.prefixed(|x| Ok(x[0].clone()))?,
            Kind::Symbol('-') => match self.prefixed(|x| Ok(x[0].neg()))? {
                Shape::One => Shape::Other,
                shape => shape,
            },
            Kind::Symbol('√') => self.prefixed(|x| sqrt(&x[0])).and(Ok(Shape::Other))?,
            Kind::Symbol('∛') => self.prefixed(|x| root(&x[0], &3.into())).and(Ok(Shape::Other))?,
            _ => self.raised()?,
        };
        self.depth -= 1;
        Ok(shape)
    }

    fn prefixed(&mut self, operation: Operation) -> Result<Shape> {
        self.next += 1;
        let shape = self.signed()?;
        self.apply(1, operation);
        Ok(shape)
    }

    fn raised(&mut self) -> Result<Shape> {
        let mut shape = self.operand()?;
        loop {
            match &self.peek(0).kind {
                Kind::Symbol('^') => {
                    self.next += 1;
                    self.signed()?;
                    self.apply(2, |x| power(&x[0], &x[1]));
                    return Ok(Shape::Other);
                }
                Kind::Symbol('!') if matches!(self.peek(1).kind, Kind::Symbol('!')) => {
                    return Err("`n!!` is ambiguous: write (n!)!, or the double factorial's product in full.".into());
                }
                Kind::Symbol('!') => self.apply(1, |x| integers::factorial(&x[0])),
                Kind::Symbol('°') => self.apply(1, functions::radians),
                Kind::Symbol('%') if self.is_percent_sign()? => self.apply(1, |x| x[0].div(&100.into())),
                Kind::Superscript(exponent) => {
                    self.program.steps.push(Step::Push(exponent.clone()));
                    self.apply(2, |x| power(&x[0], &x[1]));
                }
                _ => return Ok(shape),
            }
            shape = if matches!(self.peek(0).kind, Kind::Symbol('%')) { Shape::Percentage } else { Shape::Other };
            self.next += 1;
        }
    }

    /// Tells `15%` from `15 % 4`. Before a minus sign only the spacing can.
    fn is_percent_sign(&mut self) -> Result<bool> {
        let Kind::Symbol(sign @ ('+' | '-')) = self.peek(1).kind else { return Ok(!self.starts_operand(1)) };
        let another_percentage = matches!(self.peek(3).kind, Kind::Symbol('%')) && !self.starts_operand(4);
        let multiplied = matches!(self.tokens[..self.next], [.., Token { kind: Kind::Symbol('*' | '/'), .. }, _]);
        match (self.peek(0).spaced, self.peek(2).spaced) {
            (true, false) => Ok(false),
            (false, true) => Ok(true),
            _ if sign == '+' || another_percentage => Ok(true),
            // `7%-3` makes no sense as a percentage, but `100*7%-3` does.
            (false, false) if !multiplied => {
                self.note("`a%-b` was read as a remainder; write (a%) - b for a percentage.");
                Ok(false)
            }
            _ => Err(format!(
                "The % {} is ambiguous: write `a % (-b)` for a remainder or `(a%) - b` for a percentage.",
                self.place()
            )),
        }
    }

    fn starts_operand(&self, ahead: usize) -> bool {
        match &self.peek(ahead).kind {
            Kind::Number(_) | Kind::Symbol('(' | '[' | '{' | '√' | '∛') => true,
            Kind::Name(name) => !matches!(name.as_str(), "of" | "off" | "x"),
            _ => false,
        }
    }

    fn operand(&mut self) -> Result<Shape> {
        match &self.peek(0).kind {
            Kind::Number(number) => {
                self.next += 1;
                self.program.steps.push(Step::Push(number.clone()));
                return Ok(if number.value().is_one() { Shape::One } else { Shape::Other });
            }
            Kind::Symbol(open @ ('(' | '[' | '{')) => {
                self.next += 1;
                self.sum()?;
                self.close(*open)?;
            }
            Kind::Name(name) => match (functions::constant(name), functions::function(name)) {
                (Some(constant), _) => {
                    self.next += 1;
                    self.apply(0, constant);
                }
                (_, Some(function)) => self.call(name, &function)?,
                _ => return Err(self.unknown(name)),
            },
            _ => return Err(self.expected("a number")),
        }
        Ok(Shape::Other)
    }

    fn close(&mut self, open: char) -> Result<()> {
        let close = match open {
            '(' => ')',
            '[' => ']',
            _ => '}',
        };
        if self.take(close) { Ok(()) } else { Err(self.expected(&format!("an operator or `{close}`"))) }
    }

    fn peek(&self, ahead: usize) -> &'a Token {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn take(&mut self, symbol: char) -> bool {
        let found = matches!(self.peek(0).kind, Kind::Symbol(next) if next == symbol);
        self.next += usize::from(found);
        found
    }

    fn apply(&mut self, count: usize, operation: Operation) {
        self.program.steps.push(Step::Apply(operation, count));
    }

    fn note(&mut self, note: &'static str) {
        if !self.program.notes.contains(&note) {
            self.program.notes.push(note);
        }
    }

    fn place(&self) -> String {
        lexer::place(self.text, self.peek(0).at)
    }

    fn expected(&self, what: &str) -> String {
        match &self.peek(0).kind {
            Kind::End => format!("The expression ends where {what} should be."),
            Kind::Number(_) => format!("Expected {what} {}. Write one number without spaces in it.", self.place()),
            Kind::Name(name) if name == "x" => self.unknown(name),
            _ => format!("Expected {what} {}.", self.place()),
        }
    }

    fn unknown(&self, name: &str) -> String {
        format!(
            "Unknown name `{name:.40}` {}. Variables and units are not supported. The constants are pi, e and tau, \
             and the functions are: {}.",
            self.place(),
            functions::NAMES
        )
    }
}
