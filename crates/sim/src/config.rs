//! What the environment chooses about a run.

use std::env;

pub(crate) const SEED_VARIABLE: &str = "LEVERET_SEED";

/// The choices that, with the program, decide everything about a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// 0 is quiet. Any other seed picks the starting tick, the switches and the noise.
    pub seed: u64,
    /// Two cores in place of four.
    pub old_3ds: bool,
}

impl Config {
    /// Reads `LEVERET_SEED` and `LEVERET_OLD_3DS`.
    ///
    /// # Errors
    ///
    /// A message that names the variable whose value makes no sense.
    pub fn from_env() -> Result<Self, String> {
        let old_3ds = match number_from_env("LEVERET_OLD_3DS")? {
            None | Some(0) => false,
            Some(1) => true,
            Some(other) => return Err(format!("LEVERET_OLD_3DS must be 0 or 1, not {other}")),
        };
        let seed = number_from_env(SEED_VARIABLE)?.unwrap_or(0);
        Ok(Self { seed, old_3ds })
    }
}

/// An empty variable counts as unset.
pub(crate) fn number_from_env(name: &str) -> Result<Option<u64>, String> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    match value.to_string_lossy().parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(format!("{name} must be a whole number, not {value:?}")),
    }
}
