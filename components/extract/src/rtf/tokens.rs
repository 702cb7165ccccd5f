//! The tokens of RTF.

pub enum Token<'a> {
    Open,
    Close,
    /// A control word with its number, or a control symbol such as `*` or `~`.
    Word(&'a str, Option<i32>),
    /// Bytes in the code page of the current font.
    Text(&'a [u8]),
    Byte(u8),
}

pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|byte| test(byte)).count())
    }

    fn control(&mut self) -> Token<'a> {
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let word = text(self.take_while(u8::is_ascii_alphabetic));
        if word.is_empty() {
            return match self.take(1) {
                b"'" => Token::Byte(u8::from_str_radix(text(self.take(2)), 16).unwrap_or(b'?')),
                sign @ (b"\\" | b"{" | b"}") => Token::Text(sign),
                b"\n" | b"\r" => Token::Word("par", None),
                sign => Token::Word(text(sign), None),
            };
        }
        let sign = usize::from(matches!(self.0, [b'-', b'0'..=b'9', ..]));
        let digits = self.0[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = text(self.take(sign + digits)).parse().ok();
        self.take(usize::from(self.0.starts_with(b" ")));
        if word == "bin" {
            self.take(number.unwrap_or(0).max(0) as usize);
        }
        Token::Word(word, number)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|byte| matches!(byte, b'\r' | b'\n' | 0));
        match self.take_while(|byte| !matches!(byte, b'\\' | b'{' | b'}' | b'\r' | b'\n' | 0)) {
            [] => {}
            text => return Some(Token::Text(text)),
        }
        Some(match self.take(1).first()? {
            b'{' => Token::Open,
            b'}' => Token::Close,
            _ => self.control(),
        })
    }
}
