//! The functions and constants that an expression can name.

use super::number::Number;
use super::power::{log, power, root};
use super::roots::sqrt;
use super::{Result, elementary as real, integers};

/// The parser has checked the number of arguments.
pub type Operation = fn(&[Number]) -> Result<Number>;

pub struct Function {
    pub fewest: usize,
    pub most: usize,
    pub run: Operation,
}

pub const ANY_NUMBER: usize = usize::MAX;

pub const NAMES: &str = "abs acos acosh asin asinh atan atan2 atanh cbrt ceil comb cos cosh cot csc degrees exp \
                         factorial floor gcd hypot lcm ln log log10 log2 max mean median min mod perm pow prod pstdev \
                         pvariance radians root round sec sign sin sinh sqrt stdev sum tan tanh trunc variance";

pub fn constant(name: &str) -> Option<Operation> {
    Some(match name {
        "pi" => |_| real::pi(),
        "tau" => |_| real::pi()?.shift(1),
        "e" => |_| real::exp(&1.into()),
        _ => return None,
    })
}

pub fn function(name: &str) -> Option<Function> {
    let (fewest, most, run): (_, _, Operation) = match name {
        "abs" | "fabs" => (1, 1, |x| Ok(x[0].abs())),
        "sign" | "sgn" => (1, 1, |x| if x[0].is_zero() { Ok(x[0].clone()) } else { Ok(sign(&x[0])) }),
        "floor" => (1, 1, |x| x[0].floor()),
        "ceil" | "ceiling" => (1, 1, |x| Ok(x[0].neg().floor()?.neg())),
        "trunc" | "int" => (1, 1, |x| x[0].abs().floor()?.mul(&sign(&x[0]))),
        "round" => (1, 2, |x| round(&x[0], x.get(1).unwrap_or(&0.into()))),
        "mod" => (2, 2, |x| x[0].rem(&x[1])),
        "sqrt" => (1, 1, |x| sqrt(&x[0])),
        "cbrt" => (1, 1, |x| root(&x[0], &3.into())),
        "root" => (2, 2, |x| root(&x[0], &x[1])),
        "pow" | "power" => (2, 3, |x| match x.get(2) {
            Some(modulus) => integers::modular_power(&x[0], &x[1], modulus),
            None => power(&x[0], &x[1]),
        }),
        "hypot" => (1, ANY_NUMBER, |x| sqrt(&fold(0, x, |sum, side| sum.add(&side.mul(side)?))?)),
        "exp" => (1, 1, |x| real::exp(&x[0])),
        "ln" => (1, 1, |x| real::ln(&x[0])),
        "log" => (1, 2, |x| x.get(1).map_or_else(|| real::ln(&x[0]), |base| log(&x[0], base))),
        "log2" => (1, 1, |x| log(&x[0], &2.into())),
        "log10" => (1, 1, |x| log(&x[0], &10.into())),
        "sin" => (1, 1, |x| real::sin(&x[0])),
        "cos" => (1, 1, |x| real::cos(&x[0])),
        "tan" => (1, 1, |x| real::tan(&x[0])),
        "sec" => (1, 1, |x| Number::from(1).div(&real::cos(&x[0])?)),
        "csc" => (1, 1, |x| Number::from(1).div(&real::sin(&x[0])?)),
        "cot" => (1, 1, |x| real::cos(&x[0])?.div(&real::sin(&x[0])?)),
        "asin" | "arcsin" => (1, 1, |x| real::asin(&x[0])),
        "acos" | "arccos" => (1, 1, |x| real::acos(&x[0])),
        "atan" | "arctan" => (1, 1, |x| real::atan(&x[0])),
        "atan2" => (2, 2, |x| real::atan2(&x[0], &x[1])),
        "sinh" => (1, 1, |x| real::sinh(&x[0])),
        "cosh" => (1, 1, |x| real::cosh(&x[0])),
        "tanh" => (1, 1, |x| real::tanh(&x[0])),
        "asinh" => (1, 1, |x| real::asinh(&x[0])),
        "acosh" => (1, 1, |x| real::acosh(&x[0])),
        "atanh" => (1, 1, |x| real::atanh(&x[0])),
        "degrees" => (1, 1, |x| x[0].mul(&180.into())?.div(&real::pi()?)),
        "radians" => (1, 1, radians),
        "min" => (1, ANY_NUMBER, |x| Ok(sorted(x)[0].clone())),
        "max" => (1, ANY_NUMBER, |x| Ok(sorted(x)[x.len() - 1].clone())),
        "sum" => (1, ANY_NUMBER, |x| fold(0, x, Number::add)),
        "mean" | "avg" | "average" => (1, ANY_NUMBER, mean),
        "prod" | "product" => (1, ANY_NUMBER, |x| fold(1, x, Number::mul)),
        "variance" => (1, ANY_NUMBER, |x| variance(x, x.len() - 1)),
        "pvariance" => (1, ANY_NUMBER, |x| variance(x, x.len())),
        "stdev" => (1, ANY_NUMBER, |x| sqrt(&variance(x, x.len() - 1)?)),
        "pstdev" => (1, ANY_NUMBER, |x| sqrt(&variance(x, x.len())?)),
        "median" => (1, ANY_NUMBER, median),
        "factorial" | "fact" => (1, 1, |x| integers::factorial(&x[0])),
        "comb" | "choose" | "binomial" | "ncr" => (2, 2, |x| integers::comb(&x[0], &x[1])),
        "perm" | "npr" => (2, 2, |x| integers::perm(&x[0], &x[1])),
        "gcd" => (1, ANY_NUMBER, |x| fold(0, x, integers::gcd)),
        "lcm" => (1, ANY_NUMBER, |x| fold(1, x, integers::lcm)),
        _ => return None,
    };
    Some(Function { fewest, most, run })
}

pub fn radians(degrees: &[Number]) -> Result<Number> {
    degrees[0].mul(&real::pi()?)?.div(&180.into())
}

fn sign(x: &Number) -> Number {
    Number::from(if x.is_negative() { -1 } else { 1 })
}

fn fold(start: i32, numbers: &[Number], step: fn(&Number, &Number) -> Result<Number>) -> Result<Number> {
    numbers.iter().try_fold(start.into(), |so_far, number| step(&so_far, number))
}

fn mean(numbers: &[Number]) -> Result<Number> {
    fold(0, numbers, Number::add)?.div(&Number::whole(numbers.len())?)
}

fn variance(numbers: &[Number], divisor: usize) -> Result<Number> {
    if divisor == 0 {
        return Err("The variance of a sample needs at least two numbers.".into());
    }
    let mean = mean(numbers)?;
    let add_square = |sum: Number, number: &Number| number.sub(&mean).and_then(|off| sum.add(&off.mul(&off)?));
    numbers.iter().try_fold(0.into(), add_square)?.div(&Number::whole(divisor)?)
}

fn sorted(numbers: &[Number]) -> Vec<&Number> {
    let mut sorted: Vec<_> = numbers.iter().collect();
    sorted.sort_unstable_by(|left, right| left.value().cmp(right.value()));
    sorted
}

fn median(numbers: &[Number]) -> Result<Number> {
    let sorted = sorted(numbers);
    sorted[(sorted.len() - 1) / 2].add(sorted[sorted.len() / 2])?.shift(-1)
}

/// Halves go away from zero, as on paper and in spreadsheets.
fn round(x: &Number, places: &Number) -> Result<Number> {
    let places = places.integer().ok_or("round(x, places) needs a whole number of places.")?;
    let scale = power(&10.into(), &Number::whole(places)?)?;
    let half = Number::from(1).shift(-1)?;
    x.abs().mul(&scale)?.add(&half)?.floor()?.div(&scale)?.mul(&sign(x))
}
