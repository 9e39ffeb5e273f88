//! The ARM model's 3DSX loader. What it accepts lies on consecutive pages of user memory.
#![no_main]

#[path = "../../crates/sim-arm/src"]
mod model {
    pub mod image;
}

// These stand in for the model, so that neither it nor Unicorn is built.
extern crate self as leveret_sim;

mod memory {
    pub const PAGE_SIZE: u32 = 0x1000;
}

mod driver {
    use std::fmt;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Address(pub u32);

    impl Address {
        /// The model's own wraps around, which here is a failure.
        pub fn offset(self, bytes: u32) -> Self {
            Self(self.0.strict_add(bytes))
        }
    }

    impl fmt::Display for Address {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.fmt(f)
        }
    }
}

use driver::Address;
use memory::PAGE_SIZE;
use model::image::Image;

fn sample() -> Vec<u8> {
    let header = [u32::from_le_bytes(*b"3DSX"), 0x8_0020, 0, 0, 8, 8, 16, 8];
    let segments = [0x1000, 0x2000, 4, 0x1000_0000, 0x2004, 0];
    let (record_counts, records) = ([1; 6], [0x1_0000, 0x1_0001].repeat(3));
    leveret_fuzz::bytes_of(&[&header[..], &record_counts, &segments, &records].concat())
}

fn start() {
    Image::load(&sample(), Address(PAGE_SIZE)).expect("the sample is sound");
    leveret_fuzz::seed("loader", [sample()]);
}

libfuzzer_sys::fuzz_target!(init: start(), |file: &[u8]| {
    for base in [0x0010_0000, 0x3FFF_0000, 0xFFFF_F000] {
        match Image::load(file, Address(base)) {
            Ok(image) => check(image, base),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
});

fn check(image: Image, base: u32) {
    assert!(image.code.bytes.len() >= 4, "there is no first instruction");
    let mut next = base;
    for segment in [image.code, image.read_only, image.data] {
        assert_eq!(segment.address.0, next);
        assert!(segment.size.is_multiple_of(PAGE_SIZE));
        assert!(segment.bytes.len() <= segment.size as usize);
        next += segment.size;
    }
    // The launcher's arguments take the next page.
    assert!(next + PAGE_SIZE <= 0x4000_0000);
}
