//! Images, read back by a reader of their own.

mod folders;
mod memory;
mod packages;
mod reader;

use leveret_romfs::Error;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, phrases: &[&str]) {
    let complaint = result.err().expect("a refusal").to_string();
    for phrase in phrases {
        assert!(complaint.contains(phrase), "no `{phrase}` in: {complaint}");
    }
}
