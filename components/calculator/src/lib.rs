//! `calculate` and `date_difference`.

mod arithmetic;
mod dates;

use std::time::{SystemTime, UNIX_EPOCH};

use toolcrib_sdk::{Result, component, tool};

/// Evaluates an arithmetic expression, exactly on big integers, decimals and fractions. For the
/// time between dates use date_difference.
///
/// - Operators: + - * / // % ^ (or **) ! and brackets, as in `15% of 80`, `2pi` or `1_000 * 1e3`.
/// - Constants: pi, e, tau.
/// - Functions: sqrt cbrt root pow exp ln log (natural, or log(x, base)) log2 log10, sin cos tan
///   asin acos atan atan2 (radians, or `30 deg`) sinh cosh tanh asinh acosh atanh degrees radians
///   hypot, abs sign floor ceil trunc round (x, places; halves away from zero) mod, min max sum prod mean
///   median, stdev variance (of a sample) pstdev pvariance, factorial comb perm gcd lcm.
///
/// Numbers may have 50,000 digits.
#[tool(read_only)]
fn calculate(
    /// Such as `1000 * (1 + 0.05/12)^360`. No variables or units; the decimal mark is a point.
    #[schemars(length(min = 1, max = 100_000))]
    expression: String,
) -> Result<arithmetic::Answer> {
    Ok(arithmetic::calculate(&expression)?)
}

/// Counts the days, weeks, weekdays and years/months/days from one date or time to another. The
/// start counts and the end does not; an earlier end gives negative counts. For other arithmetic
/// use calculate.
///
/// Reads ISO 8601, unambiguous spellings, logs' timestamps, and `today` or `now` (in UTC). Give time zones as offsets.
#[tool(read_only)]
fn date_difference(
    /// Such as `2026-03-01`, `2026-03-01T09:30:00+01:00` or `1 March 2026`.
    #[schemars(length(min = 1, max = 200))]
    start: String,
    /// In any of the same forms.
    #[schemars(length(min = 1, max = 200))]
    end: String,
) -> Result<dates::Difference> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().try_into()?;
    Ok(dates::difference(&start, &end, now)?)
}

component! { tools: [calculate, date_difference] }

/// The same cases on every run. `PROPTEST_CASES` raises their number.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
