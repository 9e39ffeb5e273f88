//! The options of `main!`. The macro calls the method that has each option's name.

/// What `main!` was told.
#[derive(Clone, Copy)]
pub struct Options {
    stack: usize,
}

impl Options {
    /// With no option given.
    pub const DEFAULT: Self = Self { stack: 32 * 1024 };

    /// Sets the size of the main stack.
    pub const fn stack(mut self, bytes: usize) -> Self {
        assert!(bytes >= 4096, "the main stack needs at least 4096 bytes");
        self.stack = bytes;
        self
    }

    /// The size of the main stack.
    pub const fn stack_bytes(self) -> usize {
        self.stack
    }
}
