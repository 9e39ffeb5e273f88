//! Where a record keeps its nonce and its tag: RFC 8446 for TLS 1.3, and RFCs 5288 and 7905 for 1.2.

use alloc::boxed::Box;
use core::hint::black_box;
use core::marker::PhantomData;

use aes_gcm::aead::consts::{U12, U16};
use aes_gcm::aead::{AeadInOut, KeyInit};
use aes_gcm::{Aes128Gcm, Aes256Gcm};
use chacha20poly1305::ChaCha20Poly1305;
use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, KeyBlockShape, MessageDecrypter,
    MessageEncrypter, NONCE_LEN, Nonce, OutboundOpaqueMessage, OutboundPlainMessage,
    PrefixedPayload, Tls12AeadAlgorithm, Tls13AeadAlgorithm, UnsupportedOperationError,
    make_tls12_aad, make_tls13_aad,
};
use rustls::{ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion};

use crate::buffers::LONGEST_PLAINTEXT;

const TAG_LEN: usize = 16;

pub(super) trait Cipher:
    AeadInOut<NonceSize = U12, TagSize = U16> + KeyInit + Send + Sync + 'static
{
    /// How much of the nonce's end a record of TLS 1.2 carries. The default is GCM's.
    const EXPLICIT_NONCE_LEN: usize = 8;
    /// See [`rustls::crypto::CipherSuiteCommon::confidentiality_limit`].
    const RECORDS_PER_KEY: u64 = 1 << 24;
}

impl Cipher for Aes128Gcm {}
impl Cipher for Aes256Gcm {}
impl Cipher for ChaCha20Poly1305 {
    const EXPLICIT_NONCE_LEN: usize = 0;
    const RECORDS_PER_KEY: u64 = u64::MAX;
}

pub(super) struct Records<C>(PhantomData<C>);

impl<C> Records<C> {
    pub(super) const NEW: Self = Self(PhantomData);
}

impl<C: Cipher> Tls13AeadAlgorithm for Records<C> {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(Tls13(Keys::<C>::new(&key, iv.as_ref(), &[])))
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        Box::new(Tls13(Keys::<C>::new(&key, iv.as_ref(), &[])))
    }

    fn key_len(&self) -> usize {
        C::key_size()
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

impl<C: Cipher> Tls12AeadAlgorithm for Records<C> {
    fn encrypter(&self, key: AeadKey, iv: &[u8], explicit: &[u8]) -> Box<dyn MessageEncrypter> {
        Box::new(Tls12(Keys::<C>::new(&key, iv, explicit)))
    }

    fn decrypter(&self, key: AeadKey, iv: &[u8]) -> Box<dyn MessageDecrypter> {
        let from_each_record = &[0; NONCE_LEN][..C::EXPLICIT_NONCE_LEN];
        Box::new(Tls12(Keys::<C>::new(&key, iv, from_each_record)))
    }

    fn key_block_shape(&self) -> KeyBlockShape {
        KeyBlockShape {
            enc_key_len: C::key_size(),
            fixed_iv_len: NONCE_LEN - C::EXPLICIT_NONCE_LEN,
            explicit_nonce_len: C::EXPLICIT_NONCE_LEN,
        }
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: &[u8],
        _: &[u8],
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

/// One direction's key and IV.
struct Keys<C> {
    cipher: C,
    iv: Iv,
}

impl<C: Cipher> Keys<C> {
    fn new(key: &AeadKey, fixed_iv: &[u8], explicit_iv: &[u8]) -> Self {
        Self {
            cipher: C::new_from_slice(key.as_ref()).expect("rustls was told the key's length"),
            iv: Iv::copy(&[fixed_iv, explicit_iv].concat()),
        }
    }

    /// Encrypts `payload` from `start` on, and appends the tag.
    fn seal(
        &self,
        nonce: Nonce,
        aad: &[u8],
        payload: &mut PrefixedPayload,
        start: usize,
    ) -> Result<(), Error> {
        let text = &mut payload.as_mut()[start..];
        let nonce = nonce.0.into();
        let tag = as_hot_code(|| (self.cipher).encrypt_inout_detached(&nonce, aad, text.into()));
        payload.extend_from_slice(&tag.or(Err(Error::EncryptError))?);
        Ok(())
    }

    /// Checks the tag at the end of `sealed`, and decrypts the rest.
    fn open(&self, nonce: Nonce, aad: &[u8], sealed: &mut [u8]) -> Result<(), Error> {
        let parts = sealed.split_last_chunk_mut::<TAG_LEN>();
        let (text, &mut tag) = parts.ok_or(Error::DecryptError)?;
        let (nonce, tag) = (nonce.0.into(), tag.into());
        as_hot_code(|| (self.cipher).decrypt_inout_detached(&nonce, aad, text.into(), &tag))
            .or(Err(Error::DecryptError))
    }
}

/// Calls `work` once. LLVM inlines Poly1305's step for a block only inside two loops, and that makes
/// a record 6% quicker.
#[inline(always)]
fn as_hot_code<T>(mut work: impl FnMut() -> T) -> T {
    loop {
        let result = work();
        if black_box(true) {
            return result;
        }
    }
}

struct Tls13<C>(Keys<C>);

impl<C: Cipher> MessageEncrypter for Tls13<C> {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        sequence: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let length = self.encrypted_payload_len(message.payload.len());
        let mut payload = PrefixedPayload::with_capacity(length);
        payload.extend_from_chunks(&message.payload);
        payload.extend_from_slice(&message.typ.to_array());
        let nonce = Nonce::new(&self.0.iv, sequence);
        (self.0).seal(nonce, &make_tls13_aad(length), &mut payload, 0)?;
        // Every record of TLS 1.3 looks like data of TLS 1.2.
        let (kind, version) = (ContentType::ApplicationData, ProtocolVersion::TLSv1_2);
        Ok(OutboundOpaqueMessage::new(kind, version, payload))
    }

    fn encrypted_payload_len(&self, plain_length: usize) -> usize {
        plain_length + size_of::<u8>() + TAG_LEN
    }
}

impl<C: Cipher> MessageDecrypter for Tls13<C> {
    fn decrypt<'a>(
        &mut self,
        mut message: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let (nonce, length) = (Nonce::new(&self.0.iv, sequence), message.payload.len());
        (self.0).open(nonce, &make_tls13_aad(length), &mut message.payload)?;
        message.payload.truncate(length - TAG_LEN);
        message.into_tls13_unpadded_message()
    }
}

struct Tls12<C>(Keys<C>);

impl<C: Cipher> MessageEncrypter for Tls12<C> {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        sequence: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let (kind, version, length) = (message.typ, message.version, message.payload.len());
        let nonce = Nonce::new(&self.0.iv, sequence);
        let mut payload = PrefixedPayload::with_capacity(self.encrypted_payload_len(length));
        payload.extend_from_slice(&nonce.0[NONCE_LEN - C::EXPLICIT_NONCE_LEN..]);
        payload.extend_from_chunks(&message.payload);
        let aad = make_tls12_aad(sequence, kind, version, length);
        (self.0).seal(nonce, &aad, &mut payload, C::EXPLICIT_NONCE_LEN)?;
        Ok(OutboundOpaqueMessage::new(kind, version, payload))
    }

    fn encrypted_payload_len(&self, plain_length: usize) -> usize {
        C::EXPLICIT_NONCE_LEN + plain_length + TAG_LEN
    }
}

impl<C: Cipher> MessageDecrypter for Tls12<C> {
    fn decrypt<'a>(
        &mut self,
        mut message: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let start = C::EXPLICIT_NONCE_LEN;
        let length = message.payload.len().checked_sub(start + TAG_LEN);
        let length = length.ok_or(Error::DecryptError)?;
        let aad = make_tls12_aad(sequence, message.typ, message.version, length);
        let (explicit, sealed) = message.payload.split_at_mut(start);
        let mut nonce = Nonce::new(&self.0.iv, sequence);
        nonce.0[NONCE_LEN - start..].copy_from_slice(explicit);
        self.0.open(nonce, &aad, sealed)?;
        if length > LONGEST_PLAINTEXT {
            return Err(Error::PeerSentOversizedRecord);
        }
        Ok(message.into_plain_message_range(start..start + length))
    }
}
