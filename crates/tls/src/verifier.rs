//! Has webpki check a server's certificate.
//!
//! rustls's own verifier knows neither pins nor a clock without a zone, and without `std` it forgets
//! why most chains are refused.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::iter;
use core::time::Duration;

use leveret::ErrorKind;
use leveret::sync::Mutex;
use leveret::system::{self, DateTime};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::time_provider::TimeProvider;
use rustls::{CertificateError, DigitallySignedStruct, SignatureScheme};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};

use crate::provider::SIGNATURES;
use crate::session::Failure;
use crate::trust::{Pin, Trust};
use crate::{Error, Reason, Refusal};

/// The furthest that any time zone is ahead of UTC, and behind it.
const MOST_AHEAD: Duration = Duration::from_hours(14);
const MOST_BEHIND: Duration = Duration::from_hours(12);
/// Each certificate of a chain can move the guess of UTC once, and webpki takes no more than these.
const LONGEST_CHAIN: usize = 7;
/// webpki has no error for this, and gives this one only for revocation lists, which it is not given.
const NOT_PINNED: webpki::Error = webpki::Error::CertRevoked;

/// Gives the console's local time as if it were UTC. [`Verifier`] allows for the difference.
#[derive(Debug)]
pub(crate) struct LocalClock;

impl TimeProvider for LocalClock {
    fn current_time(&self) -> Option<UnixTime> {
        let seconds = system::now().timestamp().try_into().ok()?;
        Some(UnixTime::since_unix_epoch(Duration::from_secs(seconds)))
    }
}

/// The verifier of one connection.
#[derive(Debug)]
pub(crate) struct Verifier {
    trust: Arc<Trust>,
    host: String,
    name: ServerName<'static>,
    /// Only the thread that has the session uses it, so it is never locked already.
    reason: Mutex<Option<Reason>>,
}

impl Verifier {
    pub(crate) fn new(trust: Arc<Trust>, host: &str) -> leveret::Result<Self> {
        let host = host.trim_ascii();
        let Ok(name) = ServerName::try_from(host) else {
            let message = "a host is a name in ASCII or an address, with no scheme, port or path";
            let error = leveret::Error::new(ErrorKind::InvalidInput, message);
            return Err(error.about(format_args!("cannot connect to \"{host}\"")));
        };
        Ok(Self {
            trust,
            host: host.into(),
            name: name.to_owned(),
            reason: Mutex::new(None),
        })
    }

    pub(crate) fn name(&self) -> &ServerName<'static> {
        &self.name
    }

    /// Adds what is known of a refusal to the error that rustls gave.
    pub(crate) fn explain(&self, error: rustls::Error) -> Failure {
        let rustls::Error::InvalidCertificate(error) = error else {
            return Error::Protocol(error);
        };
        let recorded = self.reason.try_lock().ok().and_then(|mut it| it.take());
        // If the chain was good, the handshake's own signature was not.
        let reason = recorded.unwrap_or_else(|| match error {
            CertificateError::BadSignature => Reason::BadSignature,
            other => Reason::Other(format!("{other:?}")),
        });
        let host = self.host.clone();
        Error::Refused(Refusal { host, reason })
    }

    fn verify(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        local_time: UnixTime,
    ) -> Result<(), Reason> {
        let parsed = EndEntityCert::try_from(leaf);
        let leaf = parsed.map_err(|error| Reason::Other(format!("{error:?}")))?;
        in_any_zone(local_time, |utc| {
            self.verify_chain(&leaf, intermediates, utc)
        })
        .and_then(|()| leaf.verify_is_valid_for_subject_name(&self.name))
        .map_err(|error| reason_for(error, &leaf, local_time))
    }

    fn verify_chain(
        &self,
        leaf: &EndEntityCert<'_>,
        intermediates: &[CertificateDer<'_>],
        utc: UnixTime,
    ) -> Result<(), webpki::Error> {
        let leaf_key = || iter::once(leaf.subject_public_key_info());
        // Only the keys that were verified count, and not all that the server sent.
        let check_pins = |path: &VerifiedPath<'_>| {
            let issuers = path.intermediate_certificates();
            let keys = leaf_key()
                .chain(issuers.map(|issuer| issuer.subject_public_key_info()))
                .chain([webpki::spki_for_anchor(path.anchor())]);
            self.check_pins(keys)
        };
        let anchors = self.trust.anchors();
        let verified = leaf.verify_for_usage(
            SIGNATURES.all,
            &anchors,
            intermediates,
            utc,
            KeyUsage::server_auth(),
            None,
            Some(&check_pins),
        );
        match verified {
            // `openssl req -x509` marks a self-signed certificate as a CA's. If the user added this
            // very one, it is the whole chain. webpki checks its dates before it gives this error.
            Err(webpki::Error::CaUsedAsEndEntity) if self.trust.has_root(&leaf.der()) => {
                self.check_pins(leaf_key())
            }
            verified => verified.map(drop),
        }
    }

    fn check_pins(
        &self,
        keys: impl Iterator<Item = impl AsRef<[u8]>>,
    ) -> Result<(), webpki::Error> {
        self.trust.allows(keys).then_some(()).ok_or(NOT_PINNED)
    }
}

/// Succeeds if `verify` does at a moment that is `local_time` somewhere on Earth.
fn in_any_zone(
    local_time: UnixTime,
    verify: impl Fn(UnixTime) -> Result<(), webpki::Error>,
) -> Result<(), webpki::Error> {
    let local = local_time.as_secs();
    let possible = local.saturating_sub(MOST_AHEAD.as_secs())..=local + MOST_BEHIND.as_secs();
    let mut outcome = verify(local_time);
    for _ in 0..LONGEST_CHAIN {
        match outcome {
            Err(
                webpki::Error::CertExpired { not_after: utc, .. }
                | webpki::Error::CertNotValidYet {
                    not_before: utc, ..
                },
            ) if possible.contains(&utc.as_secs()) => outcome = verify(utc),
            _ => break,
        }
    }
    outcome
}

fn reason_for(error: webpki::Error, leaf: &EndEntityCert<'_>, local_time: UnixTime) -> Reason {
    use webpki::Error::*;
    let date = |time: UnixTime| DateTime::from_timestamp_millis(time.as_secs() as i64 * 1000);
    let clock = date(local_time);
    match error {
        CertExpired { not_after, .. } => Reason::Expired {
            not_after: date(not_after),
            clock,
        },
        CertNotValidYet { not_before, .. } => Reason::NotYetValid {
            not_before: date(not_before),
            clock,
        },
        CertNotValidForName(_) => Reason::WrongName {
            names: leaf.valid_dns_names().map(String::from).collect(),
        },
        error if error == NOT_PINNED => Reason::NotPinned {
            key: Pin::of(&leaf.subject_public_key_info()).to_string(),
        },
        UnknownIssuer | CaUsedAsEndEntity if leaf.issuer() == leaf.subject() => Reason::SelfSigned,
        UnknownIssuer => Reason::UnknownRoot,
        EndEntityUsedAsCa => Reason::IssuerIsNoCa,
        InvalidSignatureForPublicKey => Reason::BadSignature,
        RequiredEkuNotFoundContext(_) | CaUsedAsEndEntity => Reason::NotForServers,
        UnsupportedSignatureAlgorithmContext(_)
        | UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Reason::UnsupportedAlgorithm,
        other => Reason::Other(format!("{other:?}")),
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        local_time: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Err(reason) = self.verify(leaf, intermediates, local_time) else {
            return Ok(ServerCertVerified::assertion());
        };
        // This chooses the alert that the server gets.
        let error = match reason {
            Reason::Expired { .. } => CertificateError::Expired,
            Reason::NotYetValid { .. } => CertificateError::NotValidYet,
            Reason::UnknownRoot | Reason::SelfSigned => CertificateError::UnknownIssuer,
            Reason::WrongName { .. } => CertificateError::NotValidForName,
            _ => CertificateError::ApplicationVerificationFailure,
        };
        if let Ok(mut recorded) = self.reason.try_lock() {
            *recorded = Some(reason);
        }
        Err(error.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, leaf, signature, &SIGNATURES)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, leaf, signature, &SIGNATURES)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        SIGNATURES.supported_schemes()
    }
}
