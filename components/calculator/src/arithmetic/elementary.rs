//! Exponentials, logarithms and trigonometry, to [`PRECISION`] bits.
//!
//! Each function brings its argument near zero with [`Number`] arithmetic, which tracks the error,
//! and then sums one power series. `f64` would overflow at `171!` and show noise in `sin(pi)`.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Result;
use super::number::{MAX_BITS, Number, PRECISION, too_large};
use super::roots::sqrt;

/// The constants times 2 to the power [`PRECISION`], in hexadecimal.
const PI: &str = "3243f6a8885a308d313198a2e03707344a4093822299f31d0082efa98ec4e6c89452821e638d01377";
const LN_2: &str = "b17217f7d1cf79abc9e3b39803f2f6af40f343267298b62d8a0d175b8baafa2be7b876206debac98";

fn constant(hexadecimal: &str) -> Result<Number> {
    from_fixed_point(IBig::from_str_radix(hexadecimal, 16).expect("the constant is hexadecimal"), None)
}

fn from_fixed_point(scaled: IBig, noise: Option<isize>) -> Result<Number> {
    Number::rounded(RBig::from_parts(scaled, UBig::ONE << PRECISION), noise)
}

pub fn pi() -> Result<Number> {
    constant(PI)
}

/// Sums `1 + t₁ + t₂ + …`, where term `k` is the one before it times `x` times `ratio(k)`.
fn series(x: &Number, ratio: fn(u32) -> (u32, u32)) -> Result<Number> {
    if x.is_zero() && x.is_exact() {
        return Ok(1.into());
    }
    let factor = (x.value().numerator() << PRECISION) / x.value().denominator();
    let mut term = IBig::ONE << PRECISION;
    let mut sum = IBig::ZERO;
    let mut k = 0;
    while !term.is_zero() {
        sum += &term;
        k += 1;
        let (above, below) = ratio(k);
        term = ((term * &factor) >> PRECISION) * above / below;
    }
    from_fixed_point(sum, x.noise())
}

/// `sinh(x)/x` for `x²`, and `sin(x)/x` for `-x²`.
fn sine_series(square: &Number) -> Result<Number> {
    series(square, |k| (1, 2 * k * (2 * k + 1)))
}

/// `atanh(x)/x` for `x²`, and `atan(x)/x` for `-x²`.
fn arctangent_series(square: &Number) -> Result<Number> {
    series(square, |k| (2 * k - 1, 2 * k + 1))
}

/// Splits `x` into a whole number of `unit`s and what is left.
fn reduce(x: &Number, unit: &Number) -> Result<(IBig, Number)> {
    let count = (x.value() / unit.value()).round();
    Ok((count.clone(), x.sub(&unit.mul(&Number::whole(count)?)?)?))
}

pub fn exp(x: &Number) -> Result<Number> {
    let (doublings, rest) = reduce(x, &constant(LN_2)?)?;
    match isize::try_from(doublings) {
        Ok(doublings) if (-MAX_BITS..=MAX_BITS).contains(&doublings) => series(&rest, |k| (1, k))?.shift(doublings),
        _ if x.is_negative() => Ok(Number::vanishing()),
        _ => Err(too_large()),
    }
}

pub fn ln(x: &Number) -> Result<Number> {
    if x.is_zero() || x.is_negative() {
        return Err("A logarithm needs a number above zero.".into());
    }
    // Within 2/3..4/3 the series is quick, and a value near 1 loses nothing to cancellation.
    let mut doublings = x.magnitude();
    let thirds = x.shift(-doublings)?.mul(&3.into())?.value().floor();
    doublings += isize::from(thirds >= 4.into()) - isize::from(thirds < 2.into());
    let rest = x.shift(-doublings)?;
    let z = rest.sub(&1.into())?.div(&rest.add(&1.into())?)?;
    let ln_rest = z.mul(&arctangent_series(&z.mul(&z)?)?)?.shift(1)?;
    ln_rest.add(&constant(LN_2)?.mul(&Number::whole(doublings)?)?)
}

/// The sine of `x` plus some right angles.
fn sine(x: &Number, right_angles: u8) -> Result<Number> {
    let (quadrant, rest) = reduce(x, &pi()?.shift(-1)?)?;
    let quadrant = u8::try_from((quadrant + right_angles) & IBig::from(3)).expect("it is below 4");
    let square = rest.mul(&rest)?.neg();
    let value = match quadrant % 2 {
        0 => rest.mul(&sine_series(&square)?)?,
        _ => series(&square, |k| (1, 2 * k * (2 * k - 1)))?,
    };
    Ok(if quadrant < 2 { value } else { value.neg() })
}

pub fn sin(x: &Number) -> Result<Number> {
    sine(x, 0)
}

pub fn cos(x: &Number) -> Result<Number> {
    sine(x, 1)
}

pub fn tan(x: &Number) -> Result<Number> {
    let cosine = cos(x)?;
    if cosine.is_zero() {
        return Err("tan is undefined at odd multiples of pi/2 (90 degrees), and unknown for huge angles.".into());
    }
    sin(x)?.div(&cosine)
}

pub fn atan(x: &Number) -> Result<Number> {
    if x.magnitude() > 1 {
        let right_angle = pi()?.shift(-1)?;
        let limit = if x.is_negative() { right_angle.neg() } else { right_angle };
        return limit.sub(&atan(&Number::from(1).div(x)?)?);
    }
    if x.is_zero() || x.magnitude() < -2 {
        return x.mul(&arctangent_series(&x.mul(x)?.neg())?);
    }
    let half_angle = x.div(&sqrt(&x.mul(x)?.add(&1.into())?)?.add(&1.into())?)?;
    atan(&half_angle)?.shift(1)
}

pub fn atan2(y: &Number, x: &Number) -> Result<Number> {
    let half_turn = if y.is_negative() { pi()?.neg() } else { pi()? };
    match (x.is_zero(), x.is_negative()) {
        (true, _) if y.is_zero() => Ok(y.clone()),
        (true, _) => half_turn.shift(-1),
        (_, true) => atan(&y.div(x)?)?.add(&half_turn),
        (_, false) => atan(&y.div(x)?),
    }
}

/// `sqrt(1 - x²)`.
fn other_side(x: &Number) -> Result<Number> {
    let outside = |_| "asin and acos need a number from -1 to 1.".to_owned();
    x.mul(x).and_then(|square| sqrt(&Number::from(1).sub(&square)?)).map_err(outside)
}

pub fn asin(x: &Number) -> Result<Number> {
    atan2(x, &other_side(x)?)
}

pub fn acos(x: &Number) -> Result<Number> {
    atan2(&other_side(x)?, x)
}

pub fn sinh(x: &Number) -> Result<Number> {
    if x.magnitude() < 0 { x.mul(&sine_series(&x.mul(x)?)?) } else { exp(x)?.sub(&exp(&x.neg())?)?.shift(-1) }
}

pub fn cosh(x: &Number) -> Result<Number> {
    exp(x)?.add(&exp(&x.neg())?)?.shift(-1)
}

pub fn tanh(x: &Number) -> Result<Number> {
    if x.magnitude() < 0 {
        return sinh(x)?.div(&cosh(x)?);
    }
    let (one, decay) = (Number::from(1), exp(&x.abs().shift(1)?.neg())?);
    let value = one.sub(&decay)?.div(&one.add(&decay)?)?;
    Ok(if x.is_negative() { value.neg() } else { value })
}

pub fn asinh(x: &Number) -> Result<Number> {
    let hypotenuse = sqrt(&x.mul(x)?.add(&1.into())?)?;
    if x.magnitude() < 0 {
        return atanh(&x.div(&hypotenuse)?);
    }
    let value = ln(&x.abs().add(&hypotenuse)?)?;
    Ok(if x.is_negative() { value.neg() } else { value })
}

pub fn acosh(x: &Number) -> Result<Number> {
    if x.sub(&1.into())?.is_negative() {
        return Err("acosh needs a number of at least 1.".into());
    }
    ln(&x.add(&sqrt(&x.mul(x)?.sub(&1.into())?)?)?)
}

pub fn atanh(x: &Number) -> Result<Number> {
    let one = Number::from(1);
    if !x.abs().sub(&one)?.is_negative() {
        return Err("atanh needs a number between -1 and 1.".into());
    }
    if x.magnitude() < -2 {
        return x.mul(&arctangent_series(&x.mul(x)?)?);
    }
    ln(&one.add(x)?.div(&one.sub(x)?)?)?.shift(-1)
}
