//! The WIT types that have a JSON form. Everything else is refused here, once.

use wasmtime::component::Type;

/// Types can share parts, so a small file can spell a vast one. These keep a function's schemas
/// within the limits of `schema::portable`, and bound the recursion over its values.
const MAX_PARTS: usize = 1000;
const MAX_DEPTH: usize = 16;

/// A name of this many bytes counts as one more part.
const NAME_BYTES_PER_PART: usize = 64;

pub type Fields = Vec<(String, Shape)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    List(Box<Shape>),
    Tuple(Vec<Shape>),
    Record(Fields),
    Variant(Vec<(String, Option<Shape>)>),
    Enum(Vec<String>),
    Flags(Vec<String>),
    Option(Box<Shape>),
    Result { ok: Option<Box<Shape>>, err: Option<Box<Shape>> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integer {
    pub signed: bool,
    pub bits: u32,
}

impl Integer {
    /// The least and the greatest value.
    pub fn range(self) -> (i128, i128) {
        let count = 1 << self.bits;
        if self.signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}

/// Why a type has no shape. It completes a sentence that begins "its result".
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("holds {0}, which has no JSON form")]
    Holds(&'static str),
    #[error("has too large a type: a function may have {MAX_PARTS} parts, nested {MAX_DEPTH} deep")]
    TooLarge,
}

/// Reads the types of one function, against one budget.
#[derive(Default)]
pub struct Reader {
    parts: usize,
    depth: usize,
}

impl Reader {
    pub fn field(&mut self, name: &str, kind: &Type) -> Result<(String, Shape), Fault> {
        self.spend(name.len() / NAME_BYTES_PER_PART)?;
        Ok((name.to_owned(), self.shape(kind)?))
    }

    pub fn shape(&mut self, kind: &Type) -> Result<Shape, Fault> {
        self.depth += 1;
        self.spend(1)?;
        let integer = |signed, bits| Shape::Integer(Integer { signed, bits });
        let shape = match kind {
            Type::Bool => Shape::Bool,
            Type::S8 => integer(true, 8),
            Type::U8 => integer(false, 8),
            Type::S16 => integer(true, 16),
            Type::U16 => integer(false, 16),
            Type::S32 => integer(true, 32),
            Type::U32 => integer(false, 32),
            Type::S64 => integer(true, 64),
            Type::U64 => integer(false, 64),
            Type::Float32 => Shape::F32,
            Type::Float64 => Shape::F64,
            Type::Char => Shape::Char,
            Type::String => Shape::String,
            Type::List(list) => Shape::List(self.shape(&list.ty())?.into()),
            Type::Tuple(tuple) => Shape::Tuple(tuple.types().map(|kind| self.shape(&kind)).collect::<Result<_, _>>()?),
            Type::Record(record) => {
                Shape::Record(record.fields().map(|field| self.field(field.name, &field.ty)).collect::<Result<_, _>>()?)
            }
            Type::Variant(variant) => {
                let cases = variant.cases().map(|case| Ok((self.label(case.name)?, self.payload(case.ty)?)));
                Shape::Variant(cases.collect::<Result<_, _>>()?)
            }
            Type::Enum(cases) => Shape::Enum(cases.names().map(|name| self.label(name)).collect::<Result<_, _>>()?),
            Type::Flags(flags) => Shape::Flags(flags.names().map(|name| self.label(name)).collect::<Result<_, _>>()?),
            Type::Option(option) => Shape::Option(self.shape(&option.ty())?.into()),
            Type::Result(result) => Shape::Result {
                ok: self.payload(result.ok())?.map(Box::new),
                err: self.payload(result.err())?.map(Box::new),
            },
            Type::Own(_) | Type::Borrow(_) => return Err(Fault::Holds("a resource")),
            Type::Future(_) | Type::Stream(_) | Type::ErrorContext | Type::Map(_) | Type::FixedLengthList(_) => {
                return Err(Fault::Holds("a type that is newer than WASI 0.2"));
            }
        };
        self.depth -= 1;
        Ok(shape)
    }

    fn payload(&mut self, kind: Option<Type>) -> Result<Option<Shape>, Fault> {
        kind.map(|kind| self.shape(&kind)).transpose()
    }

    fn label(&mut self, name: &str) -> Result<String, Fault> {
        self.spend(1 + name.len() / NAME_BYTES_PER_PART).map(|()| name.to_owned())
    }

    fn spend(&mut self, parts: usize) -> Result<(), Fault> {
        self.parts += parts;
        if self.parts > MAX_PARTS || self.depth > MAX_DEPTH { Err(Fault::TooLarge) } else { Ok(()) }
    }
}
