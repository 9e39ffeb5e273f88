//! A block of memory that a service shares.

use leveret::horizon::{Event, Handle, MappedBlock, Reset};
use leveret::ipc::Client;
use leveret::test::Model;
use leveret::{ErrorKind, Result, commands};

commands! {
    struct GetHandles = 0x000A_0000 {} -> [Handle; 6];
}

/// The page in which the system keeps the state of the buttons.
fn buttons_block() -> Result<Handle> {
    leveret::test::require_own_process()?;
    // SAFETY: the one command that is sent names no memory.
    let [block, ..] = unsafe { Client::connect("hid:USER") }?.blocking_call(GetHandles {})?;
    Ok(block)
}

leveret::tests!(
    fn the_service_and_the_driver_see_each_others_words() -> Result<()> {
        let model = Model::connect()?;
        let block = model.create_block(0x2000)?;
        let mapped = MappedBlock::read_write(block.try_clone()?, 0x2000)?;
        model.write_block(&block, 0x1FFC, &[1, 2, 0, 0])?;
        assert_eq!(mapped.update(0x1FFC, |word| word + 1), 0x0201);
        mapped.store(0x1FF8, 7);
        let mut last = [0; 8];
        model.read_block(&block, 0x1FF8, &mut last)?;
        assert_eq!(
            (last, mapped.load(0x1FFC)),
            ([7, 0, 0, 0, 2, 2, 0, 0], 0x0202)
        );
        Ok(())
    }

    fn a_size_beyond_the_block_is_refused_and_leaves_nothing_mapped() -> Result<()> {
        let block = buttons_block()?;
        for bytes in [0x1001, 0x10_0000] {
            let refused = MappedBlock::read_only(block.try_clone()?, bytes).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::InvalidInput);
        }
        assert!(MappedBlock::read_only(block.try_clone()?, usize::MAX).is_err());
        assert_eq!(MappedBlock::read_only(block, 0x2B0)?.size(), 0x2B0);
        Ok(())
    }

    fn a_neighbour_does_not_make_a_block_look_larger() -> Result<()> {
        let model = Model::connect()?;
        let map = |bytes| MappedBlock::read_write(model.create_block(0x1000)?, bytes);
        let (first, _second) = (map(0x1000)?, map(0x1000)?);
        drop(first);
        assert_eq!(map(0x2000).unwrap_err().kind(), ErrorKind::InvalidInput);
        Ok(())
    }

    fn a_handle_of_another_kind_is_refused() -> Result<()> {
        assert!(MappedBlock::read_only(Event::new(Reset::OneShot)?.into(), 4).is_err());
        Ok(())
    }

    #[should_panic(expected = "mapped read-only")]
    fn a_write_to_a_read_only_block_panics() -> Result<()> {
        MappedBlock::read_only(buttons_block()?, 0x2B0)?.store(0, 0);
        Ok(())
    }

    #[should_panic(expected = "outside the memory block")]
    fn a_word_that_reaches_beyond_the_size_panics() -> Result<()> {
        MappedBlock::read_only(buttons_block()?, 6)?.load(4);
        Ok(())
    }

    #[should_panic(expected = "not a multiple of 4")]
    fn a_word_that_is_not_aligned_panics() -> Result<()> {
        MappedBlock::read_only(buttons_block()?, 0x2B0)?.load(2);
        Ok(())
    }
);
