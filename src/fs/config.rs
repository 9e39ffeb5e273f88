//! The capacities of files. `docs/capacities.md` lists them.

use crate::config::{STACK_SIZES, default_stack, settings};

settings! {
    FILE_STACK = default_stack(12288), STACK_SIZES;
    OPEN_FILES = 32, 1..=256;
    OPEN_DIRS = 8, 1..=256;
    DIR_BATCH = 8, 1..=1024;
    PATH_REQUESTS = 8, 1..=128;
    FILE_CHUNK = 65536, 512..=1 << 24;
    FILE_BUFFERS = 2, 1..=64;
    FILE_BUFFER_BYTES = 32768, 512..=1 << 24;
    SMALL_FILE_BUFFER_BYTES = 4096, 512..=1 << 24;
    WRITE_BUFFERS = 4, 1..=256;
    WRITE_BUFFER_BYTES = 8192, 512..=1 << 24;
}
