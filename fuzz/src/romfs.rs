//! The runtime's RomFS reader. A walk ends, stays inside the image, and finds nothing misleading.
#![no_main]

#[path = "../../src/fs/romfs/format.rs"]
mod format;

use format::{Damaged, Directory, Layout, Name, Node, Storage};

const SAMPLE: &[u8] = include_bytes!("../../tests/fs/sample.romfs");

libfuzzer_sys::fuzz_target!(init: leveret_fuzz::seed("romfs", [SAMPLE]), |image: &[u8]| {
    let _ = walk_from_root(&mut InMemory(image));
});

struct InMemory<'a>(&'a [u8]);

impl Storage for InMemory<'_> {
    type Error = Damaged;

    fn read(&mut self, offset: u64, into: &mut [u8]) -> Result<(), Damaged> {
        into.copy_from_slice(&self.0[offset as usize..][..into.len()]);
        Ok(())
    }
}

fn walk_from_root(image: &mut InMemory) -> Result<(), Damaged> {
    let layout = Layout::read(image, image.0.len() as u64)?;
    let Some(Node::Directory(root)) = layout.find(image, [].into_iter())? else {
        panic!("the root is not a directory");
    };
    walk(&layout, image, &mut vec![root], &mut Vec::new())
}

/// Lists the last of `ancestors`, and looks each entry up by its path as well.
fn walk(
    layout: &Layout,
    image: &mut InMemory,
    ancestors: &mut Vec<Directory>,
    path: &mut Vec<Vec<u16>>,
) -> Result<(), Damaged> {
    let mut listing = layout.list(image, *ancestors.last().unwrap())?;
    let mut room = Name::new();
    while let Some((name, node)) = layout.next_entry(image, &mut listing, &mut room)? {
        let text = String::from_utf16_lossy(name);
        assert!(!matches!(&*text, "" | "." | "..") && !text.contains(['/', '\0']));
        path.push(name.to_vec());
        // Damage to a hash table leaves the listing whole, so the walk goes on.
        let found = layout.find(image, path.iter().map(Vec::as_slice));
        for node in found.ok().flatten().iter().chain([&node]) {
            if let Node::File(extent) = node {
                assert!(extent.start <= extent.end && extent.end <= image.0.len() as u64);
            }
        }
        if let Node::Directory(directory) = node {
            assert!(!ancestors.contains(&directory), "a directory holds itself");
            ancestors.push(directory);
            walk(layout, image, ancestors, path)?;
            ancestors.pop();
        }
        path.pop();
    }
    Ok(())
}
