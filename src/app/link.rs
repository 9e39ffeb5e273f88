pub(super) fn open() {}
pub(super) fn send(_: &str) {}
pub(super) fn close() {}
