//! SHA-2, and HMAC on it.

use alloc::boxed::Box;
use core::marker::PhantomData;

use hmac::{KeyInit, Mac};
use rustls::crypto::hash::{Context, Hash, HashAlgorithm, Output};
use rustls::crypto::hmac::{Hmac, Key, Tag};
use sha2::{Digest, Sha256, Sha384};

pub(super) static SHA256: Sha<Sha256> = Sha(HashAlgorithm::SHA256, PhantomData);
pub(super) static SHA384: Sha<Sha384> = Sha(HashAlgorithm::SHA384, PhantomData);
pub(super) static HMAC_SHA256: HmacOf<hmac::Hmac<Sha256>> = HmacOf(PhantomData);
pub(super) static HMAC_SHA384: HmacOf<hmac::Hmac<Sha384>> = HmacOf(PhantomData);

pub(super) struct Sha<D>(HashAlgorithm, PhantomData<D>);

impl<D: Digest + Clone + Send + Sync + 'static> Hash for Sha<D> {
    fn start(&self) -> Box<dyn Context> {
        Box::new(Hashing(D::new()))
    }

    fn hash(&self, data: &[u8]) -> Output {
        Output::new(&D::digest(data))
    }

    fn output_len(&self) -> usize {
        <D as Digest>::output_size()
    }

    fn algorithm(&self) -> HashAlgorithm {
        self.0
    }
}

struct Hashing<D>(D);

impl<D: Digest + Clone + Send + Sync + 'static> Context for Hashing<D> {
    fn fork_finish(&self) -> Output {
        Output::new(&self.0.clone().finalize())
    }

    fn fork(&self) -> Box<dyn Context> {
        Box::new(Self(self.0.clone()))
    }

    fn finish(self: Box<Self>) -> Output {
        Output::new(&self.0.finalize())
    }

    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }
}

pub(super) struct HmacOf<M>(PhantomData<M>);

impl<M: Mac + KeyInit + Clone + Send + Sync + 'static> Hmac for HmacOf<M> {
    fn with_key(&self, key: &[u8]) -> Box<dyn Key> {
        let keyed = M::new_from_slice(key).expect("HMAC takes a key of any length");
        Box::new(Keyed(keyed))
    }

    fn hash_output_len(&self) -> usize {
        M::output_size()
    }
}

struct Keyed<M>(M);

impl<M: Mac + Clone + Send + Sync> Key for Keyed<M> {
    fn sign_concat(&self, first: &[u8], middle: &[&[u8]], last: &[u8]) -> Tag {
        let mut mac = self.0.clone();
        for part in [&[first], middle, &[last]].into_iter().flatten() {
            mac.update(part);
        }
        Tag::new(&mac.finalize().into_bytes())
    }

    fn tag_len(&self) -> usize {
        M::output_size()
    }
}
