//! The roots and the pins that a user adds.

use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD as BASE64;
use leveret::{Error, ErrorKind, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, TrustAnchor};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Default)]
pub(crate) struct Trust {
    roots: Vec<CertificateDer<'static>>,
    pins: Vec<Pin>,
}

impl Trust {
    pub(crate) fn add_roots(&mut self, file: &[u8]) -> Result<()> {
        let invalid = |message| Error::new(ErrorKind::InvalidData, message);
        let is_root = |der: &CertificateDer<'_>| webpki::anchor_from_trusted_cert(der).is_ok();
        let whole = CertificateDer::from(file);
        if is_root(&whole) {
            self.roots.push(whole.into_owned());
            return Ok(());
        }
        let text = plain_lines(file);
        let roots = CertificateDer::pem_slice_iter(&text).map(|root| root.ok().filter(is_root));
        let roots: Option<Vec<_>> = roots.collect();
        let roots = roots.ok_or(invalid("a certificate in it is damaged or cut short"))?;
        if roots.is_empty() {
            return Err(invalid(
                "it holds no certificate, which starts with the line -----BEGIN CERTIFICATE-----",
            ));
        }
        self.roots.extend(roots);
        Ok(())
    }

    pub(crate) fn add_pin(&mut self, pin: Pin) {
        self.pins.push(pin);
    }

    /// The user's roots, and then Mozilla's.
    pub(crate) fn anchors(&self) -> Vec<TrustAnchor<'_>> {
        let added = self.roots.iter().flat_map(webpki::anchor_from_trusted_cert);
        let built_in = webpki_roots::TLS_SERVER_ROOTS.iter().cloned();
        added.chain(built_in).collect()
    }

    pub(crate) fn has_root(&self, certificate: &CertificateDer<'_>) -> bool {
        self.roots.iter().any(|root| root == certificate)
    }

    /// Whether the pins, if there are any, allow a chain with these keys.
    pub(crate) fn allows(&self, mut keys: impl Iterator<Item = impl AsRef<[u8]>>) -> bool {
        self.pins.is_empty() || keys.any(|key| self.pins.contains(&Pin::of(key.as_ref())))
    }
}

/// PEM is ASCII, so leaving out all other bytes undoes byte order marks and UTF-16. Lines lose their
/// indentation too.
fn plain_lines(file: &[u8]) -> Vec<u8> {
    let is_text = |byte: &u8| byte.is_ascii() && *byte != 0;
    let text: Vec<u8> = file.iter().copied().filter(is_text).collect();
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r'));
    let lines: Vec<_> = lines.map(<[u8]>::trim_ascii).collect();
    lines.join(&b'\n')
}

/// The SHA-256 of a public key's `SubjectPublicKeyInfo`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pin([u8; 32]);

impl Pin {
    pub(crate) fn of(key: &[u8]) -> Self {
        Self(Sha256::digest(key).into())
    }
}

impl FromStr for Pin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim_ascii();
        let encoded = text.strip_prefix("sha256//").unwrap_or(text);
        let mut hash = [0; 32];
        match BASE64.decode_slice(encoded, &mut hash) {
            Ok(32) => Ok(Self(hash)),
            _ => {
                let message = "a pin is a key's SHA-256 in base64, which has 44 characters";
                let error = Error::new(ErrorKind::InvalidInput, message);
                Err(error.about(format_args!("cannot pin \"{text}\"")))
            }
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256//{}", Base64Display::new(&self.0, &BASE64))
    }
}
