//! Checking signatures, by ECDSA and by RSA.

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rsa::pkcs1::DecodeRsaPublicKey;
use rsa::traits::PublicKeyParts;
use rustls::SignatureScheme as Scheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::alg_id::{self, AlgorithmIdentifier};
use rustls::pki_types::{InvalidSignature, SignatureVerificationAlgorithm};
use sha2::digest::FixedOutputReset;
use sha2::digest::const_oid::AssociatedOid;
use sha2::{Digest, Sha256, Sha384, Sha512};

const FEWEST_RSA_BITS: u32 = 2048;

#[rustfmt::skip]
pub(crate) static SIGNATURES: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
    all: &[
        &P256_SHA256, &P256_SHA384, &P256_SHA512, &P384_SHA256, &P384_SHA384, &P384_SHA512,
        &PKCS1_SHA256, &PKCS1_SHA384, &PKCS1_SHA512, &PSS_SHA256, &PSS_SHA384, &PSS_SHA512,
    ],
    // TLS 1.3 ties a scheme to its first curve, and TLS 1.2 to none.
    mapping: &[
        (Scheme::ECDSA_NISTP256_SHA256, &[&P256_SHA256, &P384_SHA256]),
        (Scheme::ECDSA_NISTP384_SHA384, &[&P384_SHA384, &P256_SHA384]),
        (Scheme::RSA_PSS_SHA256, &[&PSS_SHA256]),
        (Scheme::RSA_PSS_SHA384, &[&PSS_SHA384]),
        (Scheme::RSA_PSS_SHA512, &[&PSS_SHA512]),
        (Scheme::RSA_PKCS1_SHA256, &[&PKCS1_SHA256]),
        (Scheme::RSA_PKCS1_SHA384, &[&PKCS1_SHA384]),
        (Scheme::RSA_PKCS1_SHA512, &[&PKCS1_SHA512]),
    ],
};

macro_rules! algorithms {
    ($($name:ident: $key:ident, $signature:ident, $verify:expr;)*) => {$(
        static $name: Algorithm = Algorithm {
            key: alg_id::$key,
            signature: alg_id::$signature,
            verify: $verify,
        };
    )*};
}
algorithms! {
    P256_SHA256: ECDSA_P256, ECDSA_SHA256, ecdsa_p256::<Sha256>;
    P256_SHA384: ECDSA_P256, ECDSA_SHA384, ecdsa_p256::<Sha384>;
    P256_SHA512: ECDSA_P256, ECDSA_SHA512, ecdsa_p256::<Sha512>;
    P384_SHA256: ECDSA_P384, ECDSA_SHA256, ecdsa_p384::<Sha256>;
    P384_SHA384: ECDSA_P384, ECDSA_SHA384, ecdsa_p384::<Sha384>;
    P384_SHA512: ECDSA_P384, ECDSA_SHA512, ecdsa_p384::<Sha512>;
    PKCS1_SHA256: RSA_ENCRYPTION, RSA_PKCS1_SHA256, rsa_pkcs1::<Sha256>;
    PKCS1_SHA384: RSA_ENCRYPTION, RSA_PKCS1_SHA384, rsa_pkcs1::<Sha384>;
    PKCS1_SHA512: RSA_ENCRYPTION, RSA_PKCS1_SHA512, rsa_pkcs1::<Sha512>;
    PSS_SHA256: RSA_ENCRYPTION, RSA_PSS_SHA256, rsa_pss::<Sha256>;
    PSS_SHA384: RSA_ENCRYPTION, RSA_PSS_SHA384, rsa_pss::<Sha384>;
    PSS_SHA512: RSA_ENCRYPTION, RSA_PSS_SHA512, rsa_pss::<Sha512>;
}

/// Gives `None` unless the signature is right.
type Verify = fn(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()>;

#[derive(Debug)]
struct Algorithm {
    key: AlgorithmIdentifier,
    signature: AlgorithmIdentifier,
    verify: Verify,
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        (self.verify)(key, message, signature).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.key
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature
    }
}

fn ecdsa_p256<D: Digest>(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    let key = p256::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
    let signature = p256::ecdsa::Signature::from_der(signature).ok()?;
    key.verify_prehash(&D::digest(message), &signature).ok()
}

fn ecdsa_p384<D: Digest>(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    let key = p384::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
    let signature = p384::ecdsa::Signature::from_der(signature).ok()?;
    key.verify_prehash(&D::digest(message), &signature).ok()
}

fn rsa_pkcs1<D: Digest + AssociatedOid>(
    key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> Option<()> {
    rsa_key(key)?.pkcs1v15_verify::<D>(message, signature).ok()
}

fn rsa_pss<D: Digest + FixedOutputReset>(
    key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> Option<()> {
    rsa_key(key)?.pss_verify::<D>(message, signature).ok()
}

fn rsa_key(der: &[u8]) -> Option<rsa::PublicKey> {
    let key = rsa::PublicKey::from_pkcs1_der(der).ok()?;
    (key.n().bit_width_vartime() >= FEWEST_RSA_BITS).then_some(key)
}
