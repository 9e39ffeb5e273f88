//! What the program prints, as the model has received it, or else as it leaves the program.

use core::cell::RefCell;

use critical_section::Mutex;
use heapless::Vec;
use leveret::test::Model;

static TAPPED: Mutex<RefCell<Vec<u8, 32768>>> = Mutex::new(RefCell::new(Vec::new()));

/// It has the methods of [`Model`] that read the output.
pub struct Printout(Option<Model>);

impl Printout {
    pub fn from_now() -> Self {
        let model = super::model_if_any();
        #[cfg(leveret_test)]
        if model.is_none() {
            critical_section::with(|cs| TAPPED.borrow_ref_mut(cs).clear());
            leveret::__private::set_print_tap(&(keep as fn(&str)));
        }
        Self(model)
    }

    pub fn times_printed(&self, text: &str) -> u32 {
        if let Some(model) = &self.0 {
            return model.times_printed(text);
        }
        critical_section::with(|cs| {
            let tapped = TAPPED.borrow_ref(cs);
            str::from_utf8(&tapped).unwrap().matches(text).count() as u32
        })
    }

    pub fn take_printed<'a>(&self, buffer: &'a mut [u8]) -> &'a str {
        if let Some(model) = &self.0 {
            return model.take_printed(buffer);
        }
        critical_section::with(|cs| {
            let mut tapped = TAPPED.borrow_ref_mut(cs);
            let count = buffer.len().min(tapped.len());
            buffer[..count].copy_from_slice(tapped.drain(..count).as_slice());
            str::from_utf8(&buffer[..count]).unwrap()
        })
    }
}

/// What does not fit is left out, since later tests print on with nobody reading.
fn keep(piece: &str) {
    let _ = critical_section::with(|cs| {
        (TAPPED.borrow_ref_mut(cs)).extend_from_slice(piece.as_bytes())
    });
}
