//! A framebuffer record, and the picture that it describes.

use crate::kernel::pages::Pages;
use crate::machine::{Address, Buffer};
use crate::picture::{Colour, Picture, SCREEN_HEIGHT, Screen};
use crate::result::stop_run;

const FORMAT_BITS: u32 = 0x7;
const STEREO: u32 = 0x20;
const FLAT: u32 = 0x40;
const IN_LINEAR_MEMORY: u32 = 0x100;

#[derive(Clone, Copy)]
enum Format {
    Rgba8,
    Bgr8,
    Rgb565,
    Rgb5a1,
    Rgba4,
}

impl Format {
    /// In the order of their numbers.
    const ALL: [Self; 5] = [
        Self::Rgba8,
        Self::Bgr8,
        Self::Rgb565,
        Self::Rgb5a1,
        Self::Rgba4,
    ];

    fn bytes_per_pixel(self) -> usize {
        match self {
            Self::Rgba8 => 4,
            Self::Bgr8 => 3,
            Self::Rgb565 | Self::Rgb5a1 | Self::Rgba4 => 2,
        }
    }

    /// `bytes` start with the pixel.
    fn decode(self, bytes: &[u8]) -> Colour {
        let field = |lowest_bit: u32, width: u32| {
            let value = (u16::from_le_bytes([bytes[0], bytes[1]]) >> lowest_bit) as u8;
            let top = value << (8 - width);
            top | top >> width
        };
        match self {
            Self::Rgba8 => [bytes[3], bytes[2], bytes[1]],
            Self::Bgr8 => [bytes[2], bytes[1], bytes[0]],
            Self::Rgb565 => [field(11, 5), field(5, 6), field(0, 5)],
            Self::Rgb5a1 => [field(11, 5), field(6, 5), field(1, 5)],
            Self::Rgba4 => [field(12, 4), field(8, 4), field(4, 4)],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Framebuffer {
    screen: Screen,
    left: Buffer,
    right: Address,
    mode: u32,
    format: Format,
}

impl Framebuffer {
    pub fn from_record(screen: Screen, record: [u32; 7], pages: &Pages) -> Result<Self, String> {
        let [number, left, right, stride, mode, number_again, zero] = record;
        if number > 1 || number_again != number || zero != 0 {
            stop_run!(
                "the framebuffer record {record:#x?} must start with 0 or 1, \
                 and end with the same and then 0"
            );
        }
        let has_known_flags = match (screen, (mode & !FORMAT_BITS) ^ IN_LINEAR_MEMORY) {
            (Screen::Top, FLAT | STEREO) | (Screen::Bottom, 0) => true,
            (Screen::Top | Screen::Bottom, _) => false,
        };
        let format = Format::ALL.get((mode & FORMAT_BITS) as usize);
        let Some(&format) = format.filter(|_| has_known_flags) else {
            stop_run!(
                "the format {mode:#x} must be 0 to 4, plus 0x100, \
                 plus 0x40 or 0x20 on the top screen alone"
            );
        };
        let column = (SCREEN_HEIGHT * format.bytes_per_pixel()) as u32;
        if stride != column {
            stop_run!("the stride is {stride}, and a column in this format has {column} bytes");
        }
        let size = column * screen.width() as u32;
        let [left, right] = [left, right].map(Address);
        for address in [left, right] {
            if !pages.is_linear(Buffer { address, size }) {
                stop_run!("the framebuffer of {size} bytes at {address} is not in linear memory");
            }
        }
        let address = left;
        Ok(Self {
            screen,
            left: Buffer { address, size },
            right,
            mode,
            format,
        })
    }

    /// As ImportDisplayCaptureInfo gives it.
    pub fn capture_info(self) -> [u32; 4] {
        let stride = self.left.size / self.screen.width() as u32;
        [self.left.address.0, self.right.0, self.mode, stride]
    }

    pub fn picture(self, pages: &Pages) -> Picture {
        let bytes = pages.read_flushed(self.left);
        self.decode(&bytes, |column, height| column * SCREEN_HEIGHT + height)
    }

    /// A capture has columns of 256 pixels, cut into tiles of 8 by 8 whose index interleaves bits.
    pub fn picture_in_capture(self, bytes: &[u8]) -> Picture {
        let spread = |bits: usize| bits & 1 | (bits & 2) << 1 | (bits & 4) << 2;
        self.decode(bytes, |column, height| {
            let tile = column / 8 * 32 + height / 8;
            64 * tile + (spread(column) << 1 | spread(height))
        })
    }

    /// `place_of` finds a pixel by its column, and its height above the bottom.
    fn decode(self, bytes: &[u8], place_of: impl Fn(usize, usize) -> usize) -> Picture {
        let width = self.screen.width();
        let size = self.format.bytes_per_pixel();
        let mut picture = Picture::black(self.screen);
        for (height, row) in picture.0.chunks_exact_mut(width).rev().enumerate() {
            for (column, pixel) in row.iter_mut().enumerate() {
                *pixel = self
                    .format
                    .decode(&bytes[place_of(column, height) * size..]);
            }
        }
        picture
    }
}

/// The record that tells the menu how to lay out its copy of these screens.
pub(super) fn capture_record(top: Framebuffer, bottom: Framebuffer) -> [u32; 8] {
    // The copy has columns of 256 pixels.
    let bytes = |framebuffer: Framebuffer, columns: usize| {
        (256 * columns * framebuffer.format.bytes_per_pixel()) as u32
    };
    let is_stereo = top.mode & STEREO != 0;
    let left = bytes(bottom, Screen::Bottom.width());
    let right = left + u32::from(is_stereo) * bytes(top, Screen::Top.width());
    [
        right + bytes(top, 512),
        is_stereo.into(),
        left,
        right,
        top.format as u32,
        0,
        0,
        bottom.format as u32,
    ]
}
