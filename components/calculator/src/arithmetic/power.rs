//! Powers and their inverses: exact where the answer is a fraction of a size that can be kept.

use dashu_int::ops::{BitTest, EstimatedLog2, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Result;
use super::elementary::{exp, ln};
use super::number::{MAX_BITS, MAX_DENOMINATOR_BITS, Number};
use super::roots::{exact_root, not_real};

/// Up to here, multiplying a rounded base by itself is quicker than a logarithm and an exponential.
const MAX_REPEATED_PRODUCT: u8 = 8;

pub fn power(base: &Number, exponent: &Number) -> Result<Number> {
    if exponent.is_zero() && exponent.is_exact() {
        return Ok(1.into());
    }
    if base.is_zero() {
        return power_of_zero(base, exponent);
    }
    if base.is_negative() {
        return power_of_negative(base, exponent);
    }
    if base.is_exact() && base.value().is_one() {
        return Ok(1.into());
    }
    if exponent.is_exact() {
        let (times, degree) = (exponent.value().numerator(), exponent.value().denominator());
        if let Some(value) = exact_root(base, degree).and_then(|root| exact_power(&root, times)) {
            return Number::new(value, None);
        }
        if let (true, Ok(times @ 1..=MAX_REPEATED_PRODUCT)) = (degree.is_one(), u8::try_from(times)) {
            return (1..times).try_fold(base.clone(), |product, _| product.mul(base));
        }
    }
    exp(&exponent.mul(&ln(base)?)?)
}

fn power_of_zero(zero: &Number, exponent: &Number) -> Result<Number> {
    if exponent.is_negative() || exponent.is_zero() {
        return Err("Division by zero: zero has no negative power.".into());
    }
    let Some(noise) = zero.noise() else { return Ok(0.into()) };
    let bound = power(&Number::from(1).shift(noise)?, exponent)?;
    if bound.is_zero() { Ok(bound) } else { Number::new(RBig::ZERO, Some(bound.magnitude())) }
}

/// Real only for whole exponents and odd roots.
fn power_of_negative(base: &Number, exponent: &Number) -> Result<Number> {
    let odd_root = exponent.is_exact() && exponent.value().denominator().bit(0);
    let Some(times) = exponent.integer().or_else(|| odd_root.then(|| exponent.value().numerator().clone())) else {
        return Err(not_real("This power of a negative number"));
    };
    let size = power(&base.neg(), exponent)?;
    Ok(if times.unsigned_abs().bit(0) { size.neg() } else { size })
}

/// The power, unless it would be too long to keep. Decided before any of it is computed.
fn exact_power(base: &RBig, times: &IBig) -> Option<RBig> {
    let times = isize::try_from(times).ok()?;
    let bits = |whole: &UBig| whole.log2_bounds().0 * times.unsigned_abs() as f32;
    let (top, bottom) = (bits(&base.numerator().unsigned_abs()), bits(base.denominator()));
    let (top, bottom) = if times < 0 { (bottom, top) } else { (top, bottom) };
    (top <= MAX_BITS as f32 && bottom <= MAX_DENOMINATOR_BITS as f32).then(|| base.pow(times))
}

pub fn root(x: &Number, degree: &Number) -> Result<Number> {
    power(x, &Number::from(1).div(degree)?)
}

pub fn log(x: &Number, base: &Number) -> Result<Number> {
    let divisor = ln(base)?;
    if divisor.is_zero() {
        return Err("A logarithm's base cannot be 1.".into());
    }
    let logarithm = ln(x)?.div(&divisor)?;
    if let Some(whole) = logarithm.integer().filter(|_| x.is_exact()) {
        let whole = Number::whole(whole)?;
        if power(base, &whole).is_ok_and(|back| back.is_exact() && back.value() == x.value()) {
            return Ok(whole);
        }
    }
    Ok(logarithm)
}
