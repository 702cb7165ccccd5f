//! Functions of whole numbers. Each refuses an oversized answer before computing it.

use dashu_int::ops::{BitTest, Gcd, RemEuclid, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::Result;
use super::number::{MAX_BITS, Number, too_large};

/// The factorial of this is already beyond [`MAX_BITS`].
const MAX_FACTORS: usize = 14_000;
/// Enough for RSA keys. The time grows with the cube of this.
const MAX_MODULAR_BITS: usize = 4096;

fn integer(number: &Number, function: &str) -> Result<IBig> {
    number.integer().ok_or_else(|| format!("{function} needs whole numbers."))
}

fn natural(number: &Number, function: &str) -> Result<UBig> {
    UBig::try_from(integer(number, function)?).map_err(|_| format!("{function} is not defined for negative numbers."))
}

pub fn factorial(n: &Number) -> Result<Number> {
    let n = natural(n, "factorial")?;
    arrangements(&n, &n)
}

pub fn perm(n: &Number, k: &Number) -> Result<Number> {
    arrangements(&natural(n, "perm")?, &natural(k, "perm")?)
}

fn arrangements(n: &UBig, k: &UBig) -> Result<Number> {
    if k > n {
        return Ok(0.into());
    }
    // The product is at least (n/e)^k.
    let fits = |k: &usize| *k <= MAX_FACTORS && *k as u64 * n.bit_len().saturating_sub(3) as u64 <= MAX_BITS as u64;
    Number::whole(falling_product(n, usize::try_from(k).ok().filter(fits).ok_or_else(too_large)?))
}

/// `n (n - 1) …`, in halves so that the big multiplications are balanced.
fn falling_product(n: &UBig, count: usize) -> UBig {
    match count {
        0 => UBig::ONE,
        1 => n.clone(),
        _ => falling_product(n, count / 2) * falling_product(&(n - count / 2), count - count / 2),
    }
}

pub fn comb(n: &Number, k: &Number) -> Result<Number> {
    let (n, k) = (natural(n, "comb")?, natural(k, "comb")?);
    if k > n {
        return Ok(0.into());
    }
    // The answer is at least 2^k.
    let k = usize::try_from((&n - &k).min(k)).ok().filter(|k| *k <= MAX_BITS as usize).ok_or_else(too_large)?;
    let mut ways = UBig::ONE;
    for taken in 0..k {
        ways = ways * (&n - taken) / (taken + 1);
        if ways.bit_len() > MAX_BITS as usize {
            return Err(too_large());
        }
    }
    Number::whole(ways)
}

pub fn gcd(left: &Number, right: &Number) -> Result<Number> {
    let (left, right) = (integer(left, "gcd")?, integer(right, "gcd")?);
    Number::whole(if left.is_zero() { right.unsigned_abs() } else { left.gcd(&right) })
}

pub fn lcm(left: &Number, right: &Number) -> Result<Number> {
    let (left, right) = (integer(left, "lcm")?.unsigned_abs(), integer(right, "lcm")?.unsigned_abs());
    Number::whole(if left.is_zero() { left } else { &left / (&left).gcd(&right) * right })
}

pub fn modular_power(base: &Number, exponent: &Number, modulus: &Number) -> Result<Number> {
    let name = "pow(base, exponent, modulus)";
    let (base, exponent, modulus) = (integer(base, name)?, natural(exponent, name)?, natural(modulus, name)?);
    if modulus.is_zero() {
        return Err("Division by zero.".into());
    }
    if exponent.bit_len().max(modulus.bit_len()) > MAX_MODULAR_BITS {
        return Err(format!("Too large: {name} takes an exponent and a modulus of up to {MAX_MODULAR_BITS} bits."));
    }
    let base = base.rem_euclid(IBig::from(modulus.clone()));
    let mut result = UBig::ONE % &modulus;
    for bit in (0..exponent.bit_len()).rev() {
        result = result.sqr() % &modulus;
        if exponent.bit(bit) {
            result = result * &base % &modulus;
        }
    }
    Number::whole(result)
}
