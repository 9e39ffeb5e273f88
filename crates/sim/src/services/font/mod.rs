//! The system's font, which APT shares as a block of memory.

mod image;

pub use self::image::glyph;

use super::System;
use super::faults::Fault;
use crate::kernel::blocks::Block;
use crate::kernel::ipc::message::Message;
use crate::kernel::objects::Object;
use crate::kernel::pages::SYSTEM_FONT;
use crate::machine::{Address, Machine};
use crate::result::ResultCode;

const NO_FONT: ResultCode = ResultCode(0xC880_CFFA);

const LOADING: u8 = 1;
const LOADED: u8 = 2;
/// The font follows the block's own header.
const FONT_OFFSET: u32 = 0x80;

impl<M: Machine> System<M> {
    pub(super) fn share_font(&mut self, request: &Message) -> Message {
        let faults = &self.world.faults;
        if faults.has(Fault::FontIsMissing) {
            return request.reply(NO_FONT, &[]);
        }
        // It is made late, since few runs need it.
        let block = *self.world.font.get_or_insert_with(|| {
            let mut font = image::build(SYSTEM_FONT.start + FONT_OFFSET);
            if faults.has(Fault::FontIsDamaged) {
                font[image::LINKS].fill(0xEE);
            }
            let mut contents = [vec![0; FONT_OFFSET as usize], font].concat();
            assert!(contents.len() <= SYSTEM_FONT.len());
            contents.resize(SYSTEM_FONT.len(), 0);
            let block = Block::with_fixed_address(contents, Address(SYSTEM_FONT.start));
            self.objects.insert(Object::Block(block), None)
        });
        let status = match faults.has(Fault::FontIsLoading) {
            true => LOADING,
            false => LOADED,
        };
        // A program that has seen it loaded may be reading it.
        if self.read_shared(block, 0) != [u32::from(LOADED)] {
            self.write_shared_bytes(block, 0, &[status]);
        }
        let reply = request.reply(ResultCode::SUCCESS, &[SYSTEM_FONT.start]);
        reply.with_handle(Some(self.objects.retain(block)), false)
    }
}
