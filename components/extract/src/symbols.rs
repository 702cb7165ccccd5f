//! Fonts that keep signs where other fonts keep letters: in Symbol, `m` is μ, and in Wingdings, `þ` is a ticked box.

/// Symbol from 0x20 and from 0xA0.
const SYMBOL_LOW: &str = " !∀#∃%&∋()∗+,−./0123456789:;<=>?\
    ≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_\
    ‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵\
    ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓\
    ◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\u{FFFD}⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭";
/// Wingdings from 0x20 and from 0x80. Boxes, ticks and arrows are given as their commonest look-alikes.
const WINGDINGS_LOW: &str = " 🖉✂✁👓🕭🕮🕯🕿✆🖂🖃📪📫📬📭📁📂📄🗏🗐🗄⌛🖮🖰🖲🖳🖴🖫🖬✇✍\
    🖎✌👌👍👎☜☞☝☟🖐☺😐☹💣☠🏳🏱✈☼💧❄🕆✞🕈✠✡☪☯ॐ☸♈♉\
    ♊♋♌♍♎♏♐♑♒♓🙰🙵●🔾■□🞐❑❒⬧⧫◆❖⬥⌧⮹⌘🏵🏶🙶🙷";
const WINGDINGS_HIGH: &str = "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿🙢🙠🙡🙣🙞🙜🙝🙟·•\
    ▪⚪🞆🞈◉◎🔿▪☐🟂✦★✶✴✹✵⯐⌖⟡⌑⯑✪✰🕐🕑🕒🕓🕔🕕🕖🕗🕘\
    🕙🕚🕛⮰⮱⮲⮳⮴⮵⮶⮷🙪🙫🙕🙔🙗🙖🙐🙑🙒🙓⌫⌦⮘➢⮙⮛⮈⮊⮉⮋←\
    →↑↓↖↗↙↘⬅➔⬆⬇⬉⬈⬋⬊⇦⇨⇧⇩⬄⇳⬀⬁⬃⬂▭▫✗✓☒☑";

#[derive(Clone, Copy, PartialEq)]
pub enum SymbolFont {
    Symbol,
    Wingdings,
    Wingdings2,
    Wingdings3,
    Webdings,
}

impl SymbolFont {
    pub fn named(name: &str) -> Option<Self> {
        let family = name.trim_matches(['"', '\'', ' ']).split([',', '-']).next()?;
        Some(match family.to_ascii_lowercase().replace([' ', '"', '\''], "").as_str() {
            "symbol" | "symbolmt" => Self::Symbol,
            "wingdings" => Self::Wingdings,
            "wingdings2" => Self::Wingdings2,
            "wingdings3" => Self::Wingdings3,
            "webdings" => Self::Webdings,
            _ => return None,
        })
    }

    /// What `text` shows in `font`, or in an ordinary font if that is none.
    pub fn apply(font: Option<Self>, text: &str) -> std::borrow::Cow<'_, str> {
        font.map_or(text.into(), |font| text.chars().map(|letter| font.translate(letter)).collect())
    }

    /// What the font shows for a letter, or for the private-use code that Windows gives it. U+FFFD if not known.
    pub fn translate(self, letter: char) -> char {
        let code @ 0x21..=0xFF = (match u32::from(letter) {
            code @ 0xF020..=0xF0FF => code - 0xF000,
            code => code,
        }) else {
            return if letter == '\u{F020}' { ' ' } else { letter };
        };
        let look_up = |table: &str, first: u32| table.chars().nth((code - first) as usize);
        let sign = match (self, code) {
            (Self::Symbol, ..0xA0) => look_up(SYMBOL_LOW, 0x20),
            (Self::Symbol, _) => look_up(SYMBOL_HIGH, 0xA0),
            (Self::Wingdings, ..0x80) => look_up(WINGDINGS_LOW, 0x20),
            (Self::Wingdings, _) => look_up(WINGDINGS_HIGH, 0x80),
            (Self::Wingdings2, 0x4F..=0x58) => look_up("✗✓☒☑☒☒⮾⮿⦸⦸", 0x4F),
            (Self::Wingdings2, 0x69..=0x7E) => look_up("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x69),
            (Self::Wingdings2, 0x95..=0xA3) => look_up("•●●●○○○◉⦿▪◾■■■☐", 0x95),
            (Self::Webdings, 0x63) => Some('☐'),
            (Self::Wingdings3, 0x21..=0x24) => look_up("←→↑↓", 0x21),
            (Self::Wingdings3, 0x70..=0x77) => look_up("▲▼△▽◀▶◁▷", 0x70),
            (Self::Webdings, 0x61) => Some('✓'),
            (Self::Webdings, 0x72) => Some('✗'),
            _ => None,
        };
        sign.unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}
