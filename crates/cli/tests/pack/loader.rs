//! Loads a `.3dsx` as a launcher would. It shares no code with the packer, and panics on any
//! file that a launcher could misread.

pub struct Loaded {
    /// Code, read-only data, data with BSS, and BSS.
    pub sizes: [u32; 4],
    /// The numbers of absolute and of relative records, for each segment.
    pub record_counts: [[u32; 2]; 3],
    /// The offsets from the base of the words that were patched, in the order of the file.
    pub patched: Vec<u32>,
    /// All from the base up, short of BSS.
    pub memory: Vec<u8>,
    pub smdh: Option<Vec<u8>>,
    pub romfs: Option<Vec<u8>>,
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: u32) -> &'a [u8] {
        self.0.split_off(..count as usize).expect("a whole file")
    }

    fn half(&mut self) -> u32 {
        u16::from_le_bytes(self.bytes(2).try_into().unwrap()).into()
    }

    fn word(&mut self) -> u32 {
        u32::from_le_bytes(self.bytes(4).try_into().unwrap())
    }
}

impl Loaded {
    pub fn at(base: u32, file: &[u8]) -> Self {
        let mut reader = Reader(file);
        assert_eq!(reader.bytes(4), b"3DSX");
        let header_size = reader.half();
        assert_eq!(reader.half(), 8, "the size of a relocation header");
        assert_eq!([reader.word(), reader.word()], [0, 0], "version and flags");
        let sizes = [(); 4].map(|()| reader.word());
        let extension = match header_size {
            32 => None,
            44 => Some([(); 3].map(|()| reader.word() as usize)),
            other => panic!("a header of {other} bytes"),
        };
        let mut loaded = Self {
            sizes,
            record_counts: [(); 3].map(|()| [reader.word(), reader.word()]),
            patched: Vec::new(),
            memory: Vec::new(),
            smdh: None,
            romfs: None,
        };
        assert!(loaded.sizes.iter().all(|size| size % 4 == 0));

        let [code, read_only, data, bss] = loaded.sizes;
        let extents = [code, read_only, data - bss].map(|size| {
            let start = loaded.memory.len().next_multiple_of(0x1000);
            loaded.memory.resize(start, 0);
            loaded.memory.extend(reader.bytes(size));
            start as u32..start as u32 + size
        });
        for (extent, counts) in extents.into_iter().zip(loaded.record_counts) {
            for (count, is_relative) in counts.into_iter().zip([false, true]) {
                let mut offset = extent.start;
                for _ in 0..count {
                    offset += 4 * reader.half();
                    for _ in 0..reader.half() {
                        assert!(extent.contains(&offset), "a patch outside its segment");
                        loaded.patch(base, offset, is_relative);
                        offset += 4;
                    }
                }
            }
        }
        if let Some([smdh_at, smdh_size, romfs_at]) = extension {
            assert_eq!(smdh_at, file.len() - reader.0.len());
            loaded.smdh = Some(reader.bytes(smdh_size as u32).to_vec());
            if romfs_at != 0 {
                assert_eq!([romfs_at, romfs_at % 4], [smdh_at + smdh_size, 0]);
                loaded.romfs = Some(reader.bytes(reader.0.len() as u32).to_vec());
            }
        }
        assert!(reader.0.is_empty(), "bytes that nothing accounts for");
        loaded
    }

    fn patch(&mut self, base: u32, offset: u32, is_relative: bool) {
        let stored = self.word(offset);
        let target = stored & 0x0FFF_FFFF;
        let value = match (is_relative, stored >> 28) {
            (false, 0) => base + target,
            (true, 0) => target.wrapping_sub(offset),
            (true, 1) => target.wrapping_sub(offset) & 0x7FFF_FFFF,
            (_, subtype) => panic!("subtype {subtype} at {offset:#x}"),
        };
        self.memory[offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
        self.patched.push(offset);
    }

    pub fn word(&self, offset: u32) -> u32 {
        Reader(&self.memory[offset as usize..]).word()
    }
}
