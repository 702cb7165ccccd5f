//! A function's arguments, where a comma may have been meant for thousands.

use super::Parser;
use crate::arithmetic::Result;
use crate::arithmetic::functions::{ANY_NUMBER, Function};

impl Parser<'_> {
    pub(super) fn call(&mut self, name: &str, function: &Function) -> Result<()> {
        self.next += 1;
        if !self.take('(') {
            return Err(format!("{name} needs its argument in brackets, as in {name}(2)."));
        }
        let listed = function.most == ANY_NUMBER && self.take('[');
        let (mut count, mut spaced_comma, mut thousands) = (1, false, false);
        self.sum()?;
        while self.take(',') {
            spaced_comma |= self.peek(0).spaced;
            thousands |= self.follows_thousands_comma();
            self.sum()?;
            count += 1;
        }
        if listed {
            self.close('[')?;
        }
        self.close('(')?;
        let fits = (function.fewest..=function.most).contains(&count);
        if thousands && (spaced_comma || !fits) {
            return Err(format!(
                "A comma in {name}(…) is ambiguous: it could separate arguments or thousands. Write numbers without \
                 commas, and put a space after each comma between arguments."
            ));
        }
        if !fits {
            let Function { fewest, most, .. } = function;
            let wanted = if fewest == most { fewest.to_string() } else { format!("{fewest} or {most}") };
            return Err(format!("{name} takes {wanted} argument{}, not {count}.", if *most == 1 { "" } else { "s" }));
        }
        if thousands {
            self.note("Commas inside a function were read as separating arguments, not thousands.");
        }
        if name == "log" && count == 1 {
            self.note("log is the natural logarithm; log10 is to base 10.");
        }
        self.apply(count, function.run);
        Ok(())
    }

    /// Whether the comma just taken lies between a digit and exactly three more.
    fn follows_thousands_comma(&self) -> bool {
        let (before, after) = self.text.as_bytes().split_at(self.tokens[self.next - 1].at);
        before.last().is_some_and(u8::is_ascii_digit)
            && after[1..].iter().take_while(|byte| byte.is_ascii_digit()).count() == 3
    }
}
