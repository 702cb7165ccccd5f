//! Square roots, and the other roots that are exact fractions.

use dashu_int::UBig;
use dashu_int::ops::{SquareRoot, UnsignedAbs};
use dashu_ratio::RBig;

use super::Result;
use super::number::{Number, PRECISION};

pub fn sqrt(x: &Number) -> Result<Number> {
    if x.is_negative() {
        return Err(not_real("The square root of a negative number"));
    }
    if x.is_zero() {
        return Number::new(RBig::ZERO, x.noise().map(|noise| noise / 2));
    }
    if let Some(root) = exact_root(x, &2u8.into()) {
        return Number::new(root, None);
    }
    let half = x.magnitude() / 2;
    let scaled = x.shift(2 * (PRECISION as isize - half))?;
    let root = scaled.value().floor().unsigned_abs().sqrt();
    Number::rounded(root.into(), scaled.noise().map(|noise| noise - PRECISION as isize))?
        .shift(half - PRECISION as isize)
}

pub fn not_real(what: &str) -> String {
    format!("{what} is not a real number, and complex numbers are not supported.")
}

/// The root of a positive number, if it is a fraction.
pub fn exact_root(number: &Number, degree: &UBig) -> Option<RBig> {
    let degree = usize::try_from(degree).ok().filter(|degree| number.is_exact() && *degree <= number.size())?;
    if degree == 1 {
        return Some(number.value().clone());
    }
    let root = |whole: &UBig| Some(whole.nth_root(degree)).filter(|root| root.pow(degree) == *whole);
    let numerator = root(&number.value().numerator().unsigned_abs())?;
    Some(RBig::from_parts(numerator.into(), root(number.value().denominator())?))
}
