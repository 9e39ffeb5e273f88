//! The cipher suites.

use aes_gcm::{Aes128Gcm, Aes256Gcm};
use chacha20poly1305::ChaCha20Poly1305;
use rustls::crypto::tls12::PrfUsingHmac;
use rustls::crypto::tls13::HkdfUsingHmac;
use rustls::crypto::{CipherSuiteCommon, KeyExchangeAlgorithm};
use rustls::{
    CipherSuite, SignatureScheme, SupportedCipherSuite, Tls12CipherSuite, Tls13CipherSuite,
};

use super::hashes::{HMAC_SHA256, HMAC_SHA384, SHA256, SHA384};
use super::records::{Cipher, Records};

const ECDSA: &[SignatureScheme] = &[
    SignatureScheme::ECDSA_NISTP256_SHA256,
    SignatureScheme::ECDSA_NISTP384_SHA384,
];
const RSA: &[SignatureScheme] = &[
    SignatureScheme::RSA_PSS_SHA256,
    SignatureScheme::RSA_PSS_SHA384,
    SignatureScheme::RSA_PSS_SHA512,
    SignatureScheme::RSA_PKCS1_SHA256,
    SignatureScheme::RSA_PKCS1_SHA384,
    SignatureScheme::RSA_PKCS1_SHA512,
];

macro_rules! common {
    ($name:ident, $cipher:ty, $hash:ident) => {
        CipherSuiteCommon {
            suite: CipherSuite::$name,
            hash_provider: &$hash,
            confidentiality_limit: <$cipher>::RECORDS_PER_KEY,
        }
    };
}

macro_rules! tls13 {
    ($name:ident, $cipher:ty, $hash:ident, $hmac:ident) => {
        SupportedCipherSuite::Tls13(&Tls13CipherSuite {
            common: common!($name, $cipher, $hash),
            hkdf_provider: &HkdfUsingHmac(&$hmac),
            aead_alg: &Records::<$cipher>::NEW,
            quic: None,
        })
    };
}

macro_rules! tls12 {
    ($name:ident, $schemes:ident, $cipher:ty, $hash:ident, $hmac:ident) => {
        SupportedCipherSuite::Tls12(&Tls12CipherSuite {
            common: common!($name, $cipher, $hash),
            prf_provider: &PrfUsingHmac(&$hmac),
            kx: KeyExchangeAlgorithm::ECDHE,
            sign: $schemes,
            aead_alg: &Records::<$cipher>::NEW,
        })
    };
}

/// The processor has no instructions for AES.
#[rustfmt::skip]
pub(super) static FASTEST_FIRST: [SupportedCipherSuite; 9] = [
    tls13!(TLS13_CHACHA20_POLY1305_SHA256, ChaCha20Poly1305, SHA256, HMAC_SHA256),
    tls13!(TLS13_AES_128_GCM_SHA256, Aes128Gcm, SHA256, HMAC_SHA256),
    tls13!(TLS13_AES_256_GCM_SHA384, Aes256Gcm, SHA384, HMAC_SHA384),
    tls12!(TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, ECDSA, ChaCha20Poly1305, SHA256, HMAC_SHA256),
    tls12!(TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, RSA, ChaCha20Poly1305, SHA256, HMAC_SHA256),
    tls12!(TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, ECDSA, Aes128Gcm, SHA256, HMAC_SHA256),
    tls12!(TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, RSA, Aes128Gcm, SHA256, HMAC_SHA256),
    tls12!(TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, ECDSA, Aes256Gcm, SHA384, HMAC_SHA384),
    tls12!(TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, RSA, Aes256Gcm, SHA384, HMAC_SHA384),
];

/// How long the suite takes over a byte, at most, as a multiple of ChaCha20-Poly1305's time.
pub(crate) fn cost_per_byte(suite: CipherSuite) -> usize {
    match suite {
        CipherSuite::TLS13_CHACHA20_POLY1305_SHA256
        | CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256
        | CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256 => 1,
        _ => 8,
    }
}
