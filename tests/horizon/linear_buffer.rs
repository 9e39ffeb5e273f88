//! Memory that a device can read.

use leveret::horizon::LinearBuffer;
use leveret::{ErrorKind, Result};

use crate::support::if_on_model;

const FLUSH_DATA_CACHE: u8 = 0x54;

leveret::tests!(
    fn it_starts_as_zeros_on_a_page_of_main_memory() -> Result<()> {
        for bytes in [0, 1, 4096, 10_000] {
            let mut buffer = LinearBuffer::new(bytes)?;
            assert!(buffer.len() == bytes && buffer.iter().all(|&byte| byte == 0));
            assert!((0x2000_0000..0x3000_0000).contains(&buffer.physical_address()));
            assert_eq!((buffer.address() | buffer.physical_address()) % 4096, 0);
            buffer.fill(0xEE);
            buffer.flush()?;
            assert!(buffer.iter().all(|&byte| byte == 0xEE));
        }
        if_on_model(|model| assert_eq!(model.kernel_calls_of(FLUSH_DATA_CACHE), 4));
        Ok(())
    }

    fn dropping_it_frees_its_memory() -> Result<()> {
        let address = LinearBuffer::new(1 << 20)?.address();
        assert_eq!(LinearBuffer::new(1 << 20)?.address(), address);
        Ok(())
    }

    fn more_than_there_is_is_an_error() {
        for bytes in [1 << 30, usize::MAX] {
            assert_eq!(
                LinearBuffer::new(bytes).unwrap_err().kind(),
                ErrorKind::LimitReached
            );
        }
    }
);
