//! A fraction that knows how far it can be trusted.
//!
//! Arithmetic is exact for as long as it can be. Once a value has been rounded it carries an
//! estimate of its error, so that `sin(pi)` is 0, `floor(sqrt(2)^2)` is 2, and digits lost to
//! cancellation are never shown.

use dashu_int::ops::{BitTest, DivEuclid, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use dashu_ratio::RBig;

use super::Result;

/// 50,000 decimal digits, which is as much text as one result should hold.
pub const MAX_BITS: isize = 166_097;
/// Reducing a fraction takes quadratic time, so one with a longer denominator (about 10,000 digits)
/// is rounded instead. This keeps daily compounding over decades quick.
pub const MAX_DENOMINATOR_BITS: usize = 32_768;
/// The bits that a rounded value keeps: 96 digits, of which 30 are shown.
pub const PRECISION: usize = 320;
/// Error estimates ignore small factors, and this margin pays for them.
const GUARD_BITS: isize = 32;

pub fn too_large() -> String {
    "Too large: a number in this calculation would have more than 50,000 digits. Work with logarithms, or use \
     pow(base, exponent, modulus) for a remainder."
        .into()
}

#[derive(Clone, Debug)]
pub struct Number {
    value: RBig,
    /// The error is below 2 to this power. `None` when the value is exact.
    noise: Option<isize>,
}

impl From<i32> for Number {
    fn from(integer: i32) -> Self {
        Self { value: integer.into(), noise: None }
    }
}

impl Number {
    /// Applies the size limits, and rounds a value that is inexact or too long to keep.
    pub fn new(value: RBig, noise: Option<isize>) -> Result<Self> {
        let magnitude = magnitude(&value);
        if magnitude >= MAX_BITS || noise >= Some(MAX_BITS) {
            return Err(too_large());
        }
        if noise.is_none() && value.denominator().bit_len() <= MAX_DENOMINATOR_BITS {
            return Ok(Self { value, noise });
        }
        let floor = noise.unwrap_or(-MAX_BITS).max(-MAX_BITS);
        if value.is_zero() || magnitude < floor {
            return Ok(Self { value: RBig::ZERO, noise: Some(floor) });
        }
        let shift = PRECISION as isize - magnitude;
        let (numerator, denominator) = shifted(value.into_parts(), shift);
        let (numerator, denominator) = shifted((numerator / denominator, UBig::ONE), -shift);
        let rounding = magnitude - PRECISION as isize + GUARD_BITS;
        Ok(Self { value: RBig::from_parts(numerator, denominator), noise: noise.max(Some(rounding)) })
    }

    pub fn whole(integer: impl Into<IBig>) -> Result<Self> {
        Self::new(integer.into().into(), None)
    }

    /// A value from a series or a root, good to [`PRECISION`] bits unless its input was noisier.
    pub fn rounded(value: RBig, noise: Option<isize>) -> Result<Self> {
        let rounding = magnitude(&value) - PRECISION as isize;
        Self::new(value, noise.max(Some(rounding)))
    }

    /// What a value too small to hold becomes.
    pub fn vanishing() -> Self {
        Self { value: RBig::ZERO, noise: Some(-MAX_BITS) }
    }

    pub fn value(&self) -> &RBig {
        &self.value
    }

    pub fn noise(&self) -> Option<isize> {
        self.noise
    }

    pub fn is_exact(&self) -> bool {
        self.noise.is_none()
    }

    pub fn is_zero(&self) -> bool {
        self.value.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.value.sign() == Sign::Negative
    }

    /// The binary logarithm of the absolute value, within 1.
    pub fn magnitude(&self) -> isize {
        magnitude(&self.value)
    }

    /// The bits that the value occupies.
    pub fn size(&self) -> usize {
        self.value.numerator().bit_len() + self.value.denominator().bit_len()
    }

    /// The whole number that this is, or cannot be told from.
    pub fn integer(&self) -> Option<IBig> {
        let Some(noise) = self.noise else {
            return self.value.is_int().then(|| self.value.numerator().clone());
        };
        let nearest = self.value.round();
        let gap = self.sub(&Self::whole(nearest.clone()).ok()?).ok()?;
        (noise < -GUARD_BITS && gap.is_zero()).then_some(nearest)
    }

    pub fn neg(&self) -> Self {
        Self { value: -self.value.clone(), noise: self.noise }
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    /// Multiplies by a power of two.
    pub fn shift(&self, bits: isize) -> Result<Self> {
        let (numerator, denominator) = shifted(self.value.clone().into_parts(), bits);
        Self::new(RBig::from_parts(numerator, denominator), self.noise.map(|noise| noise + bits))
    }

    pub fn add(&self, other: &Self) -> Result<Self> {
        Self::new(&self.value + &other.value, self.noise.max(other.noise))
    }

    pub fn sub(&self, other: &Self) -> Result<Self> {
        self.add(&other.neg())
    }

    pub fn mul(&self, other: &Self) -> Result<Self> {
        for (zero, factor) in [(self, other), (other, self)] {
            if zero.is_zero() && (zero.is_exact() || !factor.is_zero()) {
                return Self::new(RBig::ZERO, zero.noise.map(|noise| noise + factor.magnitude()));
            }
        }
        if self.is_zero() {
            return Self::new(RBig::ZERO, self.noise.zip(other.noise).map(|(left, right)| left + right));
        }
        self.keeping_relative_noise(other, &self.value * &other.value)
    }

    pub fn div(&self, other: &Self) -> Result<Self> {
        other.check_divisor()?;
        if self.is_zero() {
            return Self::new(RBig::ZERO, self.noise.map(|noise| noise - other.magnitude()));
        }
        self.keeping_relative_noise(other, &self.value / &other.value)
    }

    fn keeping_relative_noise(&self, other: &Self, value: RBig) -> Result<Self> {
        let relative = |number: &Self| number.noise.map(|noise| noise - number.magnitude());
        let noise = relative(self).max(relative(other)).map(|noise| noise + magnitude(&value));
        Self::new(value, noise)
    }

    fn check_divisor(&self) -> Result<()> {
        match (self.is_zero(), self.is_exact()) {
            (false, _) => Ok(()),
            (true, true) => Err("Division by zero.".into()),
            (true, false) => Err("Division by zero, or by a number too small to tell from zero.".into()),
        }
    }

    pub fn floor(&self) -> Result<Self> {
        match (self.noise, self.integer()) {
            (noise, Some(integer)) => Self::new(integer.into(), noise),
            (Some(noise), None) if noise >= -GUARD_BITS => Self::new(self.value.floor().into(), Some(noise.max(0))),
            // The error is too small to reach a whole number, so the floor is certain.
            _ => Self::whole(self.value.floor()),
        }
    }

    /// Rounds towards minus infinity, as Python's `//` does.
    pub fn floor_div(&self, other: &Self) -> Result<Self> {
        if !(self.is_exact() && other.is_exact()) {
            return self.div(other)?.floor();
        }
        other.check_divisor()?;
        // Not through `div`, which would round a quotient with a long denominator.
        let dividend = self.value.numerator() * other.value.denominator() * other.value.sign();
        let divisor = other.value.numerator().unsigned_abs() * self.value.denominator();
        Self::whole(dividend.div_euclid(IBig::from(divisor)))
    }

    /// The remainder, with the divisor's sign.
    pub fn rem(&self, other: &Self) -> Result<Self> {
        self.sub(&other.mul(&self.floor_div(other)?)?)
    }
}

fn magnitude(value: &RBig) -> isize {
    value.numerator().unsigned_abs().bit_len() as isize - value.denominator().bit_len() as isize
}

fn shifted((numerator, denominator): (IBig, UBig), bits: isize) -> (IBig, UBig) {
    if bits >= 0 {
        (numerator << bits.unsigned_abs(), denominator)
    } else {
        (numerator, denominator << bits.unsigned_abs())
    }
}
