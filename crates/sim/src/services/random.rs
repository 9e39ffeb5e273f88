//! `ps:ps`, which gives random bytes.

use fastrand::Rng;

use super::faults::Fault;
use super::{Answer, Request, System, unknown_request};
use crate::config::{Config, Reach};
use crate::kernel::ipc::Rights;
use crate::machine::Machine;
use crate::result::ResultCode;

const GENERATE_RANDOM_BYTES: u32 = 0x000D_0042;

/// No source gives a code for this.
const FAILED: ResultCode = ResultCode(0xC900_F7F8);

pub(crate) fn host_random_bytes(bytes: &mut [u8]) -> Result<(), String> {
    getrandom::getrandom(bytes).map_err(|error| format!("the host has no random bytes: {error}"))
}

pub(super) enum Random {
    Host,
    Seeded(Rng),
}

impl Random {
    pub fn new(config: &Config) -> Self {
        match config.random_seed {
            // Keys that protect real traffic must not follow from a seed.
            _ if config.reach == Reach::Host => Self::Host,
            Some(seed) => Self::Seeded(Rng::with_seed(seed)),
            None if config.follows_host => Self::Host,
            None => Self::Seeded(Rng::with_seed(!config.seed.rotate_left(32) ^ 1)),
        }
    }

    fn bytes(&mut self, count: u32) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; count as usize];
        match self {
            Self::Host => host_random_bytes(&mut bytes)?,
            Self::Seeded(rng) => rng.fill(&mut bytes),
        }
        Ok(bytes)
    }
}

impl<M: Machine> System<M> {
    pub(super) fn serve_random(&mut self, request: &Request) -> Result<Answer, String> {
        let message = request.message;
        let (GENERATE_RANDOM_BYTES, &[size]) = (message.header(), &message.words[..]) else {
            return Err(unknown_request(message));
        };
        let buffer = message.mapped_buffer(Rights::Write, size)?;
        let mut result = FAILED;
        if !self.world.faults.has(Fault::RandomFails) {
            let bytes = self.world.random.bytes(size)?;
            self.write_bytes(buffer.address, &bytes)?;
            result = ResultCode::SUCCESS;
        }
        Ok(message
            .reply(result, &[])
            .returning_buffers_of(message)
            .into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_bytes_differ_between_runs() {
        let draw = |follows_host| {
            let config = Config {
                follows_host,
                ..Config::default()
            };
            Random::new(&config).bytes(16).unwrap()
        };
        assert_eq!(draw(false), draw(false));
        assert_ne!(draw(true), draw(true));
    }
}
