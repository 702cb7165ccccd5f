//! The host's interfaces that only this component uses.

wit_bindgen::generate!({ path: "wit", world: "imports", additional_derives: [PartialEq] });

pub use self::toolcrib::sql::servers::{Dialect, column_types, dialect_of};
pub use self::toolcrib::sql::tables::{Chunk, Column, Summary, Table, Texts, Values};

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgresql => "PostgreSQL",
            Self::Mysql => "MySQL",
        }
    }
}

impl Texts {
    pub fn with_capacity(rows: usize) -> Self {
        Self { joined: String::new(), ends: Vec::with_capacity(rows) }
    }

    /// Ends a string with what has been added to `joined` since the last one.
    pub fn close(&mut self) {
        self.ends.push(self.joined.len() as u32);
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        self.ends.iter().map(move |end| &self.joined[std::mem::replace(&mut start, *end as usize)..*end as usize])
    }
}

impl Chunk {
    pub fn new(nulls: Vec<bool>, values: Values) -> Self {
        Self { nulls: if nulls.contains(&true) { nulls } else { Vec::new() }, values }
    }
}
