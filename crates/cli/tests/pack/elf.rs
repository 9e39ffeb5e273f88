//! Writes small ELF executables byte by byte, in the shape that rust-lld gives them.

use object::elf::*;

pub const BASE: u32 = 0x10_0000;
pub const RODATA_AT: u32 = BASE + 0x1000;
pub const DATA_AT: u32 = BASE + 0x2000;
pub const BSS_AT: u32 = DATA_AT + 0x40;
pub const BSS_END: u32 = BSS_AT + 0x100;

/// The section numbers of [`Elf::program`].
pub const TEXT: u16 = 1;
pub const RODATA: u16 = 2;
pub const DATA: u16 = 3;
pub const BSS: u16 = 4;
pub const DEBUG: u16 = 5;

const HEADER_SIZE: usize = 52;
const PROGRAM_HEADER_SIZE: usize = 32;

#[derive(Clone, Default)]
pub struct Section {
    pub name: String,
    pub kind: u32,
    pub flags: u32,
    pub address: u32,
    pub alignment: u32,
    pub bytes: Vec<u8>,
    /// The size, for a section without contents.
    pub reserved: u32,
    pub link: u32,
    pub info: u32,
    pub entry_size: u32,
}

impl Section {
    pub fn new(name: &str, flags: u32, address: u32, size: u8) -> Self {
        Self {
            name: name.to_owned(),
            kind: SHT_PROGBITS,
            flags,
            address,
            alignment: 4,
            bytes: (1..=size).collect(),
            ..Self::default()
        }
    }
}

/// A loadable segment, which takes its address and contents from a section.
pub struct Load {
    pub section: u16,
    pub flags: u32,
    pub extra_memory: u32,
}

#[derive(Clone, Copy)]
pub struct SymbolNumber(u32);

pub struct Elf {
    pub kind: u16,
    pub machine: u16,
    pub entry: u32,
    pub loads: Vec<Load>,
    /// Section 1 comes first.
    pub sections: Vec<Section>,
    /// The type of the relocation sections, or `None` to leave them out.
    pub relocation_format: Option<u32>,
    pub is_stripped: bool,
    symbols: Vec<(String, u16, u8)>,
    relocations: Vec<(u16, [u32; 2])>,
}

impl Elf {
    /// 32 bytes in each segment, then a gap and BSS; the only relocation is a debugger's.
    pub fn program() -> Self {
        let load = |section, flags, extra_memory| Load {
            section,
            flags,
            extra_memory,
        };
        let mut elf = Self {
            kind: ET_EXEC,
            machine: EM_ARM,
            entry: BASE,
            loads: vec![
                load(TEXT, PF_R | PF_X, 0),
                load(RODATA, PF_R, 0),
                load(DATA, PF_R | PF_W, BSS_END - DATA_AT - 32),
            ],
            sections: vec![
                Section::new(".text", SHF_ALLOC | SHF_EXECINSTR, BASE, 32),
                Section::new(".rodata", SHF_ALLOC, RODATA_AT, 32),
                Section::new(".data", SHF_ALLOC | SHF_WRITE, DATA_AT, 32),
                Section {
                    kind: SHT_NOBITS,
                    reserved: BSS_END - BSS_AT,
                    alignment: 0x40,
                    ..Section::new(".bss", SHF_ALLOC | SHF_WRITE, BSS_AT, 0)
                },
                Section::new(".debug_info", 0, 0, 32),
            ],
            relocation_format: Some(SHT_REL),
            is_stripped: false,
            symbols: Vec::new(),
            relocations: Vec::new(),
        };
        let start = elf.symbol("_start", TEXT);
        // Debug information is not aligned.
        elf.relocate(DEBUG, 3, R_ARM_ABS32, start, BASE);
        elf
    }

    pub fn section(&mut self, number: u16) -> &mut Section {
        &mut self.sections[usize::from(number) - 1]
    }

    pub fn symbol(&mut self, name: &str, section: u16) -> SymbolNumber {
        self.add_symbol(name, section, STB_GLOBAL)
    }

    pub fn undefined_weak_symbol(&mut self, name: &str) -> SymbolNumber {
        self.add_symbol(name, SHN_UNDEF, STB_WEAK)
    }

    fn add_symbol(&mut self, name: &str, section: u16, binding: u8) -> SymbolNumber {
        self.symbols.push((name.to_owned(), section, binding));
        SymbolNumber(self.symbols.len() as u32)
    }

    /// Lists a relocation `offset` bytes into a section, and stores what the linker made of it.
    pub fn relocate(&mut self, at: u16, offset: u32, kind: u32, to: SymbolNumber, linked: u32) {
        let section = self.section(at);
        let start = offset as usize;
        if let Some(word) = section.bytes.get_mut(start..start + 4) {
            word.copy_from_slice(&linked.to_le_bytes());
        }
        let address = section.address + offset;
        self.relocations.push((at, [address, to.0 << 8 | kind]));
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut sections = vec![Section::default()];
        sections.extend(self.sections.iter().cloned());
        if !self.is_stripped {
            self.add_tables(&mut sections);
        }
        sections.push(string_table(".shstrtab", Vec::new()));
        let mut names = vec![0];
        let name_offsets: Vec<u32> = sections
            .iter()
            .map(|s| intern(&mut names, &s.name))
            .collect();
        sections.last_mut().unwrap().bytes = names;

        let mut file = vec![0; HEADER_SIZE + PROGRAM_HEADER_SIZE * self.loads.len()];
        let mut offsets = Vec::new();
        for section in &sections {
            offsets.push(file.len() as u32);
            file.extend(&section.bytes);
            file.resize(file.len().next_multiple_of(4), 0);
        }

        let mut headers = self.header(file.len() as u32, sections.len() as u16);
        for load in &self.loads {
            let number = usize::from(load.section);
            let (address, size) = (
                sections[number].address,
                sections[number].bytes.len() as u32,
            );
            headers.extend(words([PT_LOAD, offsets[number], address, address]));
            headers.extend(words([size, size + load.extra_memory, load.flags, 4]));
        }
        file[..headers.len()].copy_from_slice(&headers);

        for (number, section) in sections.iter().enumerate() {
            let size = section.bytes.len() as u32 + section.reserved;
            file.extend(words([name_offsets[number], section.kind, section.flags]));
            file.extend(words([
                section.address,
                offsets[number],
                size,
                section.link,
            ]));
            file.extend(words([section.info, section.alignment, section.entry_size]));
        }
        file
    }

    fn header(&self, section_table: u32, section_count: u16) -> Vec<u8> {
        let mut header = b"\x7FELF\x01\x01\x01".to_vec();
        header.resize(16, 0);
        header.extend([self.kind, self.machine].map(u16::to_le_bytes).concat());
        header.extend(words([1, self.entry, HEADER_SIZE as u32, section_table, 0]));
        let sizes = [
            HEADER_SIZE as u16,
            PROGRAM_HEADER_SIZE as u16,
            self.loads.len() as u16,
            40,
            section_count,
            section_count - 1,
        ];
        header.extend(sizes.map(u16::to_le_bytes).concat());
        header
    }

    fn add_tables(&self, sections: &mut Vec<Section>) {
        let symbol_table = sections.len() as u32;
        let mut names = vec![0];
        let mut symbols = vec![0; 16];
        for (name, section, binding) in &self.symbols {
            symbols.extend(words([intern(&mut names, name), 0, 0]));
            symbols.extend([binding << 4, 0]);
            symbols.extend(section.to_le_bytes());
        }
        sections.push(Section {
            kind: SHT_SYMTAB,
            bytes: symbols,
            link: symbol_table + 1,
            entry_size: 16,
            ..Section::new(".symtab", 0, 0, 0)
        });
        sections.push(string_table(".strtab", names));

        let Some(kind) = self.relocation_format else {
            return;
        };
        for (number, subject) in (1..).zip(&self.sections) {
            let entries = self.relocations.iter().filter(|(at, _)| *at == number);
            let bytes: Vec<u8> = entries.flat_map(|(_, entry)| words(*entry)).collect();
            if !bytes.is_empty() {
                sections.push(Section {
                    kind,
                    bytes,
                    link: symbol_table,
                    info: number.into(),
                    entry_size: 8,
                    ..Section::new(&format!(".rel{}", subject.name), 0, 0, 0)
                });
            }
        }
    }
}

fn string_table(name: &str, bytes: Vec<u8>) -> Section {
    Section {
        kind: SHT_STRTAB,
        bytes,
        ..Section::new(name, 0, 0, 0)
    }
}

fn intern(table: &mut Vec<u8>, name: &str) -> u32 {
    let offset = table.len() as u32;
    table.extend(name.bytes().chain([0]));
    offset
}

fn words<const N: usize>(values: [u32; N]) -> Vec<u8> {
    values.map(u32::to_le_bytes).concat()
}
