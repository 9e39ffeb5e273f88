//! The program that the DSP runs. It is Nintendo's, so each user dumps it from their own console.

use crate::horizon::services::dsp::Dsp;
use crate::horizon::services::fs::{Access, FileService, FileSession};
use crate::horizon::{LinearBuffer, Platform};
use crate::{Error, ErrorKind, Result};

const PATH: &[u8; 16] = b"/3ds/dspfirm.cdc";
const HEADER_BYTES: usize = 0x300;
/// All of the DSP's memory, and a header.
const MOST_BYTES: usize = 0x8_0000 + HEADER_BYTES;

macro_rules! with_advice {
    ($kind:ident, $problem:literal) => {
        Error::new(
            ErrorKind::$kind,
            concat!(
                "cannot start the sound: sdmc:/3ds/dspfirm.cdc is ",
                $problem,
                ". To dump it, press L + Down + Select for Luma3DS's menu, and choose \
                 \"Miscellaneous options\", then \"Dump DSP firmware\""
            ),
        )
    };
}

const MISSING: Error = with_advice!(NotFound, "missing");
const DAMAGED: Error = with_advice!(InvalidData, "damaged");

/// It is kept, since the DSP needs it again after each suspension.
pub(super) struct Firmware {
    image: LinearBuffer,
    /// What it means if the DSP does not take it.
    refusal: Error,
}

impl Firmware {
    /// Blocks while it reads the card.
    pub(super) fn find() -> Result<Self> {
        let refusal = match read() {
            Ok(image) => {
                let refusal = DAMAGED;
                return Ok(Self { image, refusal });
            }
            Err(error) => error,
        };
        // Those that only imitate the firmware take any bytes, and their users often keep an empty file.
        let needs_none = match Platform::current() {
            Platform::Console => false,
            Platform::NativeModel | Platform::ArmModel => refusal != DAMAGED,
            _ => true,
        };
        if !needs_none {
            return Err(refusal);
        }
        let image = LinearBuffer::new(HEADER_BYTES)?;
        Ok(Self { image, refusal })
    }

    pub(super) fn load_into(&self, dsp: &mut Dsp) -> Result<()> {
        dsp.load(&self.image).then_some(()).ok_or(self.refusal)
    }
}

/// On a session of its own, so that a program with sound need not link the workers for files.
fn read() -> Result<LinearBuffer> {
    let explain = |error: Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => MISSING,
        _ if error == DAMAGED => error,
        _ => error.about("cannot read the DSP's firmware, sdmc:/3ds/dspfirm.cdc"),
    };
    let service = FileService::connect().map_err(explain)?;
    let card = service.open_card().map_err(explain)?;
    let path = PATH.map(u16::from);
    let file = service.card(&card).open_file(&path, Access::READ);
    let image = file.and_then(|file| {
        let image = read_image(&file);
        let _ = file.close();
        image
    });
    service.close_card(card);
    image.map_err(explain)
}

/// The service checks the signature and the hashes itself.
fn read_image(file: &FileSession) -> Result<LinearBuffer> {
    let mut fields = [[0; 4]; 2];
    file.read(0x100, fields.as_flattened_mut())?;
    let (magic, size) = (fields[0], u32::from_le_bytes(fields[1]) as usize);
    if magic != *b"DSP1" || !(HEADER_BYTES..=MOST_BYTES).contains(&size) {
        return Err(DAMAGED);
    }
    let mut image = LinearBuffer::new(size)?;
    let is_whole = file.read(0, &mut image)? == size;
    is_whole.then_some(image).ok_or(DAMAGED)
}
