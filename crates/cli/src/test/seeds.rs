//! Which seeds each test runs with.

use std::env;
use std::num::{NonZero, ParseIntError};
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result};

use crate::args::TestArgs;
use crate::model::SEED_VARIABLE;

pub type Seeds = RangeInclusive<u64>;

/// Options beat the environment; within each, one seed beats a count.
pub fn choose(args: &TestArgs) -> Result<Seeds> {
    let (seed, count) = match (args.seed, args.seeds) {
        (None, None) => (variable(SEED_VARIABLE)?, variable("LEVERET_SEEDS")?),
        given => given,
    };
    Ok(match seed {
        Some(seed) => seed..=seed,
        None => 0..=count.map_or(1, NonZero::get) - 1,
    })
}

fn variable<T: FromStr<Err = ParseIntError>>(name: &str) -> Result<Option<T>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let text = value.to_string_lossy();
    let number = text.trim().parse().map(Some);
    number.with_context(|| format!("{name} is `{text}`, which is not a usable number"))
}
