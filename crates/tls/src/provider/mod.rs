//! Gives rustls the primitives of RustCrypto, and the system's random bytes.

mod hashes;
mod key_exchange;
mod records;
mod signatures;
mod suites;

use alloc::sync::Arc;

use rustls::crypto::{CryptoProvider, GetRandomFailed, KeyProvider, SecureRandom};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::SigningKey;

pub(crate) use signatures::SIGNATURES;
pub(crate) use suites::cost_per_byte;

/// The cryptography that a [`Connector`](crate::Connector) uses, for programs that drive
/// [`rustls`] themselves. It checks signatures, but loads no private key.
pub fn provider() -> CryptoProvider {
    CryptoProvider {
        cipher_suites: suites::FASTEST_FIRST.into(),
        kx_groups: key_exchange::FASTEST_FIRST.into(),
        signature_verification_algorithms: SIGNATURES,
        secure_random: &SystemRandom,
        key_provider: &NoPrivateKeys,
    }
}

#[derive(Debug)]
struct SystemRandom;

impl SecureRandom for SystemRandom {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), GetRandomFailed> {
        leveret::system::fill_random(bytes).or(Err(GetRandomFailed))
    }
}

#[derive(Debug)]
struct NoPrivateKeys;

impl KeyProvider for NoPrivateKeys {
    fn load_private_key(
        &self,
        _: PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        Err(rustls::Error::General(
            "leveret-tls loads no private key".into(),
        ))
    }
}
