//! X25519, and ECDH on P-256 and P-384.

use alloc::boxed::Box;
use alloc::vec::Vec;

use p256::elliptic_curve::sec1::ToSec1Point;
use p256::elliptic_curve::zeroize::Zeroizing;
use rustls::crypto::{ActiveKeyExchange, SecureRandom, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved};

use super::SystemRandom;

/// The first flight carries a key of the first group only.
pub(super) static FASTEST_FIRST: [&dyn SupportedKxGroup; 3] = [&X25519, &P256, &P384];

/// The first byte of the only form of a point that TLS allows.
const UNCOMPRESSED: u8 = 4;

fn random_secret<const BYTES: usize>() -> Result<Zeroizing<[u8; BYTES]>, Error> {
    let mut secret = Zeroizing::new([0; BYTES]);
    SystemRandom.fill(&mut *secret)?;
    Ok(secret)
}

/// Our half of an exchange.
struct Started<F> {
    group: NamedGroup,
    public_key: Vec<u8>,
    /// Takes the server's public key, and gives `None` if that is not valid.
    agree: F,
}

impl<F: FnOnce(&[u8]) -> Option<SharedSecret> + Send + Sync> ActiveKeyExchange for Started<F> {
    fn complete(self: Box<Self>, their_key: &[u8]) -> Result<SharedSecret, Error> {
        (self.agree)(their_key).ok_or(PeerMisbehaved::InvalidKeyShare.into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.public_key
    }

    fn group(&self) -> NamedGroup {
        self.group
    }
}

#[derive(Debug)]
struct X25519;

impl SupportedKxGroup for X25519 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        // Unlike `EphemeralSecret`, it can be made from a source that may fail.
        let secret = x25519_dalek::StaticSecret::from(*random_secret()?);
        Ok(Box::new(Started {
            group: self.name(),
            public_key: x25519_dalek::PublicKey::from(&secret).to_bytes().into(),
            agree: move |their_key: &[u8]| {
                let their_key = <[u8; 32]>::try_from(their_key).ok()?;
                let shared = secret.diffie_hellman(&their_key.into());
                shared
                    .was_contributory()
                    .then(|| shared.as_bytes()[..].into())
            },
        }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519
    }
}

macro_rules! nist_group {
    ($type:ident, $curve:ident, $name:ident, $secret_bytes:literal) => {
        #[derive(Debug)]
        struct $type;

        impl SupportedKxGroup for $type {
            fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
                // At most one draw in 2^32 is out of range.
                let secret = $curve::SecretKey::from_slice(&*random_secret::<$secret_bytes>()?);
                let secret = secret.or(Err(Error::FailedToGetRandomBytes))?;
                Ok(Box::new(Started {
                    group: self.name(),
                    public_key: secret.public_key().to_sec1_point(false).as_bytes().into(),
                    agree: move |their_key: &[u8]| {
                        if their_key.first() != Some(&UNCOMPRESSED) {
                            return None;
                        }
                        let their_key = $curve::PublicKey::from_sec1_bytes(their_key).ok()?;
                        let scalar = Zeroizing::new(secret.to_nonzero_scalar());
                        let shared = $curve::ecdh::diffie_hellman(&*scalar, their_key.as_affine());
                        Some(shared.raw_secret_bytes()[..].into())
                    },
                }))
            }

            fn name(&self) -> NamedGroup {
                NamedGroup::$name
            }
        }
    };
}
nist_group!(P256, p256, secp256r1, 32);
nist_group!(P384, p384, secp384r1, 48);
