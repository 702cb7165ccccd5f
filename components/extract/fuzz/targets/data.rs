//! CSV, JSON and YAML.

#![no_main]

use toolcrib_extract::data::{Node, Table, csv, json, yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let notes = &mut Vec::new();
    if let Ok(rows) = csv::parse(text, csv::Dialect::detect(text, b',', None, None, notes)) {
        assert!(rows.iter().all(|row| text.is_char_boundary(row.offset as usize)));
        let _ = Table::new(rows, None, Node::Null, notes);
    }
    for value in json::parse(text, notes).unwrap_or_default() {
        assert_eq!(json::parse(&value.to_json(None), notes), Ok(vec![value]));
    }
    let _ = yaml::parse(text, notes);
});
