//! Random values of random types: the schemas, the decoder and the encoder must agree on each.

use fastrand::Rng;
use serde_json::{Value, json};
use toolcrib_model::{Schema, Side};
use wasmtime::component::Val;

use super::docs::Docs;
use super::schema::Schemas;
use super::shape::{Integer, Shape};
use super::{decode, encode};

const SEEDS: u64 = 400;

fn names(rng: &mut Rng) -> Vec<String> {
    // Some are the keys that the JSON forms themselves use.
    let mut names = ["tag", "val", "ok", "err", "type", "per-page", "URL"].map(String::from).to_vec();
    rng.shuffle(&mut names);
    names.truncate(rng.usize(1..4));
    names
}

fn shape(rng: &mut Rng, depth: u32) -> Shape {
    let inner = |rng: &mut Rng| shape(rng, depth - 1);
    let payload = |rng: &mut Rng| rng.bool().then(|| inner(rng));
    match if depth == 0 { rng.u8(..9) } else { rng.u8(7..16) } {
        0 => Shape::Bool,
        1 | 2 => Shape::Integer(Integer { signed: rng.bool(), bits: 8 << rng.u32(..4) }),
        3 => Shape::F32,
        4 => Shape::F64,
        5 => Shape::Char,
        6 => Shape::Enum(names(rng)),
        7 => Shape::Flags(names(rng)),
        8 => Shape::String,
        9 => Shape::List(inner(rng).into()),
        10 => Shape::Tuple((0..rng.usize(1..4)).map(|_| inner(rng)).collect()),
        11 | 12 => Shape::Record(names(rng).into_iter().map(|name| (name, inner(rng))).collect()),
        13 => Shape::Variant(names(rng).into_iter().map(|name| (name, payload(rng))).collect()),
        14 => Shape::Option(inner(rng).into()),
        _ => Shape::Result { ok: payload(rng).map(Box::new), err: payload(rng).map(Box::new) },
    }
}

fn value(rng: &mut Rng, shape: &Shape) -> Val {
    let payload = |rng: &mut Rng, shape: Option<&Shape>| shape.map(|shape| Box::new(value(rng, shape)));
    match shape {
        Shape::Bool => Val::Bool(rng.bool()),
        Shape::Integer(kind) => {
            let (least, greatest) = kind.range();
            let number = [least, greatest, rng.i128(least..=greatest)][rng.usize(..3)];
            match (kind.signed, kind.bits) {
                (true, 8) => Val::S8(number.try_into().unwrap()),
                (true, 16) => Val::S16(number.try_into().unwrap()),
                (true, 32) => Val::S32(number.try_into().unwrap()),
                (true, _) => Val::S64(number.try_into().unwrap()),
                (false, 8) => Val::U8(number.try_into().unwrap()),
                (false, 16) => Val::U16(number.try_into().unwrap()),
                (false, 32) => Val::U32(number.try_into().unwrap()),
                (false, _) => Val::U64(number.try_into().unwrap()),
            }
        }
        Shape::F32 => Val::Float32(f32::from_bits(rng.u32(..f32::INFINITY.to_bits()))),
        Shape::F64 => Val::Float64(-f64::from_bits(rng.u64(..f64::INFINITY.to_bits()))),
        Shape::Char => Val::Char(rng.char(..)),
        Shape::String => Val::String(["", "5", "null", "[\"語\"]\0\n"][rng.usize(..4)].into()),
        Shape::List(item) => Val::List((0..rng.usize(..3)).map(|_| value(rng, item)).collect()),
        Shape::Tuple(items) => Val::Tuple(items.iter().map(|item| value(rng, item)).collect()),
        Shape::Record(fields) => {
            Val::Record(fields.iter().map(|(name, field)| (name.clone(), value(rng, field))).collect())
        }
        Shape::Variant(cases) => {
            let (name, shape) = &cases[rng.usize(..cases.len())];
            Val::Variant(name.clone(), payload(rng, shape.as_ref()))
        }
        Shape::Enum(names) => Val::Enum(names[rng.usize(..names.len())].clone()),
        Shape::Flags(names) => Val::Flags(names.iter().filter(|_| rng.bool()).cloned().collect()),
        // `some(none)` is the one value that JSON cannot tell from another.
        Shape::Option(inner) => {
            Val::Option(payload(rng, Some(inner)).filter(|held| **held != Val::Option(None) && rng.bool()))
        }
        Shape::Result { ok, .. } if rng.bool() => Val::Result(Ok(payload(rng, ok.as_deref()))),
        Shape::Result { err, .. } => Val::Result(Err(payload(rng, err.as_deref()))),
    }
}

fn compiled(schema: &Value, side: Side) -> Schema {
    Schema::new(schema.as_object().unwrap(), side).unwrap()
}

/// What a guest with one parameter of this shape is given for `json`, by way of text and the runtime's check.
fn received(shape: &Shape, json: &Value) -> Result<Val, String> {
    let parameters = vec![("x".to_owned(), shape.clone())];
    let schema = Schemas::new(&Docs::default(), Side::Input).parameters(&parameters);
    let mut arguments = serde_json::from_str(&json!({"x": json}).to_string()).unwrap();
    compiled(&schema, Side::Input).accept(&mut arguments, &mut |_| true)?;
    Ok(decode::fields(&parameters, arguments).map_err(|mismatch| mismatch.to_string())?.remove(0).1)
}

fn check_output(shape: &Shape, json: &Value) -> Result<(), String> {
    let schema = Schemas::new(&Docs::default(), Side::Output).result(Some(shape));
    compiled(&schema, Side::Output).check(&json!({"result": json}))
}

#[test]
fn whatever_a_guest_returns_fits_both_schemas_and_comes_back_the_same() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, seed as u32 % 5);
        let original = value(rng, &shape);
        let json = encode::value(original.clone());
        assert_eq!(check_output(&shape, &json), Ok(()), "seed {seed}: {json}");
        assert_eq!(received(&shape, &json), Ok(original), "seed {seed}: {json}");
    }
}

#[test]
fn a_value_of_another_type_is_refused_or_becomes_a_valid_one() {
    let mut refused = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let [wanted, other] = [(); 2].map(|()| shape(rng, seed as u32 % 3));
        let json = encode::value(value(rng, &other));
        // Without the schema's help, as when a damaged cache has lost it.
        match decode::value(&wanted, json.clone()) {
            Ok(decoded) => assert_eq!(check_output(&wanted, &encode::value(decoded)), Ok(()), "seed {seed}: {json}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > SEEDS / 2, "only {refused} were refused");
}

#[test]
fn numbers_that_do_not_fit_are_refused_and_never_wrapped_or_rounded() {
    let list = |signed, bits| Shape::List(Shape::Integer(Integer { signed, bits }).into());
    assert!(received(&list(false, 8), &json!([256])).unwrap_err().contains("at most 255"));
    for (signed, number) in [(true, json!(u64::MAX)), (false, json!(1.8446744073709552e19)), (false, json!(1e17))] {
        assert!(received(&list(signed, 64), &json!([1, number])).unwrap_err().starts_with("`x[1]` must be an integer"));
    }
    assert!(received(&Shape::F32, &json!(1e39)).unwrap_err().contains("within"));
}

#[test]
fn floats_keep_their_digits_and_those_beyond_json_are_named() {
    assert_eq!(encode::value(Val::Float32(0.1)).to_string(), "0.1");
    for number in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(check_output(&Shape::F32, &encode::value(Val::Float32(number))), Ok(()));
    }
}
