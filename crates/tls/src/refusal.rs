//! Why a server is not trusted, in words for the program's user.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use leveret::system::DateTime;

/// How many of a certificate's names a message lists.
const NAMES_SHOWN: usize = 3;

/// A server whose certificate was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The name or address that was asked for.
    pub host: String,
    /// What is wrong with the certificate.
    pub reason: Reason,
}

/// What is wrong with a server's certificate, or with another of its chain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The chain leads to no trusted root.
    UnknownRoot,
    /// The certificate is its own issuer, and has not been added as a root.
    SelfSigned,
    /// The certificate is for other hosts.
    WrongName {
        /// The host names that it has. Addresses are not listed.
        names: Vec<String>,
    },
    /// By the console's clock, a certificate has expired in every time zone.
    Expired {
        /// Its last moment, in UTC.
        not_after: DateTime,
        /// The console's local time.
        clock: DateTime,
    },
    /// By the console's clock, a certificate is not yet valid in any time zone.
    NotYetValid {
        /// Its first moment, in UTC.
        not_before: DateTime,
        /// The console's local time.
        clock: DateTime,
    },
    /// A certificate was issued by one that may not issue any.
    IssuerIsNoCa,
    /// The certificate has another purpose than to identify a server.
    NotForServers,
    /// A signature is wrong, or its RSA key has fewer than 2048 bits.
    BadSignature,
    /// A signature is of a kind that this crate does not check.
    UnsupportedAlgorithm,
    /// The chain is good, but none of its keys is pinned.
    NotPinned {
        /// The pin of the server's own key.
        key: String,
    },
    /// Another rule is broken, which the text names in the terms of `rustls-webpki`.
    Other(String),
}

impl Refusal {
    /// The message's start, which has all that varies.
    pub(crate) fn write_subject(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CLOCK: &str = "UTC, and the console believes that it is";
        write!(f, "cannot trust {}", self.host)?;
        match &self.reason {
            Reason::Expired { not_after, clock } => write!(f, " after {not_after} {CLOCK} {clock}"),
            Reason::NotYetValid { not_before, clock } => {
                write!(f, " before {not_before} {CLOCK} {clock}")
            }
            Reason::WrongName { names } if names.len() > NAMES_SHOWN => {
                let shown = names[..NAMES_SHOWN].join(", ");
                write!(f, " with a certificate for {shown} and others")
            }
            Reason::WrongName { names } if !names.is_empty() => {
                write!(f, " with a certificate for {}", names.join(", "))
            }
            Reason::NotPinned { key } => write!(f, " with the key {key}"),
            Reason::Other(rule) => write!(f, " ({rule})"),
            _ => Ok(()),
        }
    }

    pub(crate) fn cause(&self) -> &'static str {
        match &self.reason {
            Reason::UnknownRoot => {
                "its certificate leads to no known root; add the root, or have the server send its \
                 intermediates"
            }
            Reason::SelfSigned => "its certificate is self-signed; to trust it, add it as a root",
            Reason::WrongName { names } if names.is_empty() => {
                "its certificate does not have this name in its subjectAltName"
            }
            Reason::WrongName { .. } => "the certificate is for another name",
            Reason::Expired { .. } => {
                "a certificate has expired, or the console's clock needs setting"
            }
            Reason::NotYetValid { .. } => {
                "a certificate is not valid yet, or the console's clock needs setting"
            }
            Reason::IssuerIsNoCa => "an issuer in its chain is not a certificate authority",
            Reason::NotForServers => "its certificate is not meant for a server",
            Reason::BadSignature => "a signature is wrong, or its RSA key has under 2048 bits",
            Reason::UnsupportedAlgorithm => {
                "its chain has a signature that is not RSA, P-256 or P-384 with SHA-2"
            }
            Reason::NotPinned { .. } => "no key of its chain is pinned",
            Reason::Other(_) => "its chain is malformed, or breaks a rule for certificates",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_subject(f)?;
        write!(f, ": {}", self.cause())
    }
}
