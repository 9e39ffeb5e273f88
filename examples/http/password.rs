//! The password, which a client gives by HTTP's Basic scheme.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use heapless::String;
use leveret::sync::Mutex;
use leveret::time::{Duration, sleep};
use leveret::{Error, ErrorKind, Result, system};
use subtle::ConstantTimeEq;

use crate::failure::Failure;

const LONGEST: usize = 128;
/// 32 characters, so that each is as likely as any other. None looks like another.
const ALPHABET: &[u8; 32] = b"23456789abcdefghijkmnpqrstuvwxyz";
/// For how long a wrong guess holds up the next.
const PENALTY: Duration = Duration::from_secs(1);

/// All guesses take turns, so that more connections make guessing no quicker. A right one waits
/// too, or the lack of a prompt answer would give a wrong one away.
static TURN: Mutex<()> = Mutex::new(());

pub struct Password(String<LONGEST>);

impl Password {
    /// Ten characters, which hold 50 random bits.
    pub fn make_up() -> Result<Self> {
        let pick = |byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]);
        Ok(Self(system::random::<10>()?.map(pick).iter().collect()))
    }

    pub fn new(text: &str) -> Result<Self> {
        match String::try_from(text) {
            Ok(text) if !text.is_empty() && !text.contains(char::is_control) => Ok(Self(text)),
            _ => Err(Error::new(
                ErrorKind::InvalidInput,
                "the password must have 1 to 128 bytes, and no control character",
            )),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `authorization` is the request's header of that name.
    pub async fn check(&self, authorization: Option<&str>) -> Result<(), Failure> {
        // A browser always tries without one first, and that is no guess.
        let Some(authorization) = authorization else {
            return Err(Failure::new(401, "give the password, with any user name"));
        };
        let _turn = TURN.lock().await;
        if self.is_in(authorization) {
            return Ok(());
        }
        sleep(PENALTY).await;
        Err(Failure::new(401, "the password is wrong"))
    }

    fn is_in(&self, authorization: &str) -> bool {
        let mut buffer = [0; 4 * LONGEST];
        let guess = basic_password(authorization, &mut buffer);
        guess.is_some_and(|guess| guess.ct_eq(self.0.as_bytes()).into())
    }
}

fn basic_password<'a>(authorization: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let (scheme, encoded) = authorization.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("Basic") {
        return None;
    }
    let length = BASE64.decode_slice(encoded.trim_ascii(), buffer).ok()?;
    // A user name has no colon, but a password may.
    buffer[..length].splitn(2, |&byte| byte == b':').nth(1)
}
