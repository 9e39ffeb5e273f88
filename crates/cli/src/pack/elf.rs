//! Reads what the packer needs from an ELF file. Everything that it returns lies within the file.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader32};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};

use super::relocation_type::RelocationType;

type Header = FileHeader32<LE>;

const DAMAGED: &str = "the ELF file is truncated or damaged";

pub struct Executable<'file> {
    pub entry: u32,
    pub loads: Vec<Load<'file>>,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// Those that apply to loaded sections; `None` if the linker kept no relocations at all.
    pub relocations: Option<Vec<Relocation>>,
}

/// A loadable segment.
pub struct Load<'file> {
    pub address: u32,
    pub memory_size: u32,
    pub flags: u32,
    pub bytes: &'file [u8],
}

pub struct Section {
    pub name: String,
    pub addresses: Range<u64>,
    pub alignment: u32,
    pub flags: u32,
}

impl Section {
    pub fn is_loaded(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }
}

pub struct Symbol {
    pub name: String,
    pub home: Home,
}

/// Where a symbol is defined, which decides whether it moves with the image.
#[derive(Clone, Copy)]
pub enum Home {
    /// An index into [`Executable::sections`].
    Section(usize),
    Absolute,
    UndefinedWeak,
    Undefined,
}

pub struct Relocation {
    pub kind: RelocationType,
    pub address: u32,
    /// An index into [`Executable::sections`]: the one that holds `address`.
    pub section: usize,
    /// An index into [`Executable::symbols`].
    pub symbol: usize,
}

impl<'file> Executable<'file> {
    pub fn parse(file: &'file [u8]) -> Result<Self> {
        let header = identify(file)?;
        let table = header.sections(LE, file).context(DAMAGED)?;
        let loads = read_loads(header, file)?;
        let sections = read_sections(&table).context(DAMAGED)?;
        let symbols = read_symbols(&table, file).context(DAMAGED)?;
        ensure!(
            !symbols.is_empty(),
            "it has no symbol table; link with --emit-relocs and do not strip it"
        );
        Ok(Self {
            entry: header.e_entry(LE),
            relocations: read_relocations(&table, &sections, symbols.len(), file)?,
            loads,
            sections,
            symbols,
        })
    }
}

fn identify(file: &[u8]) -> Result<&Header> {
    ensure!(!file.is_empty(), "the file is empty");
    ensure!(
        !file.starts_with(b"3DSX"),
        "it is a .3dsx already; give the ELF file that it was made from"
    );
    ensure!(file.starts_with(&elf::ELFMAG), "it is not an ELF file");
    // These fields are at the same offsets in every class of ELF.
    let (header, _) = object::pod::from_bytes::<Header>(file)
        .ok()
        .context(DAMAGED)?;
    ensure!(
        header.e_ident.data == elf::ELFDATA2LSB,
        "it is not little-endian, as the console is"
    );
    let foreign = match header.e_machine(LE) {
        elf::EM_ARM => None,
        elf::EM_386 => Some("x86".to_owned()),
        elf::EM_X86_64 => Some("x86-64".to_owned()),
        elf::EM_AARCH64 => Some("AArch64".to_owned()),
        number => Some(format!("machine type {number}")),
    };
    if let Some(machine) = foreign {
        bail!("it is built for {machine}, not for 32-bit ARM; build it with `cargo leveret build`");
    }

    let header = Header::parse(file).context(DAMAGED)?;
    match header.e_type(LE) {
        elf::ET_EXEC => Ok(header),
        elf::ET_REL => bail!("it is an object file, not a linked executable"),
        elf::ET_DYN => bail!("it is a shared library or a PIE, not a static executable"),
        number => bail!("it is not an executable: its ELF type is {number}"),
    }
}

fn read_loads<'file>(header: &Header, file: &'file [u8]) -> Result<Vec<Load<'file>>> {
    let mut loads = Vec::new();
    for segment in header.program_headers(LE, file).context(DAMAGED)? {
        match segment.p_type(LE) {
            elf::PT_DYNAMIC | elf::PT_INTERP => {
                bail!("it is linked dynamically, and the console has no dynamic linker")
            }
            elf::PT_LOAD => loads.push(Load {
                address: segment.p_vaddr(LE),
                memory_size: segment.p_memsz(LE),
                flags: segment.p_flags(LE),
                bytes: segment.data(LE, file).ok().context(DAMAGED)?,
            }),
            _ => {}
        }
    }
    Ok(loads)
}

fn read_sections(table: &SectionTable<Header>) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for section in table.iter() {
        let start = u64::from(section.sh_addr(LE));
        sections.push(Section {
            name: String::from_utf8_lossy(table.section_name(LE, section)?).into_owned(),
            addresses: start..start + u64::from(section.sh_size(LE)),
            alignment: section.sh_addralign(LE),
            flags: section.sh_flags(LE),
        });
    }
    Ok(sections)
}

fn read_symbols(sections: &SectionTable<Header>, file: &[u8]) -> Result<Vec<Symbol>> {
    let table = sections.symbols(LE, file, elf::SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    for (index, symbol) in table.enumerate() {
        let mut name = table.symbol_name(LE, symbol)?;
        let home = match table.symbol_section(LE, symbol, index)? {
            Some(section) => {
                let header = sections.section(section)?;
                if symbol.st_type() == elf::STT_SECTION {
                    name = sections.section_name(LE, header)?;
                }
                Home::Section(section.0)
            }
            // The null symbol stands for the value 0.
            None if symbol.is_absolute(LE) || index.0 == 0 => Home::Absolute,
            None if symbol.is_weak() => Home::UndefinedWeak,
            None => Home::Undefined,
        };
        symbols.push(Symbol {
            name: String::from_utf8_lossy(name).into_owned(),
            home,
        });
    }
    Ok(symbols)
}

fn read_relocations(
    table: &SectionTable<Header>,
    sections: &[Section],
    symbol_count: usize,
    file: &[u8],
) -> Result<Option<Vec<Relocation>>> {
    let mut relocations = None;
    for (header, list) in table.iter().zip(sections) {
        if !matches!(
            header.sh_type(LE),
            elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL
        ) {
            continue;
        }
        let name = &list.name;
        ensure!(
            !list.is_loaded(),
            "section `{name}` holds dynamic relocations, which no .3dsx loader applies"
        );
        let relocations = relocations.get_or_insert_with(Vec::new);
        let section = header.sh_info(LE) as usize;
        let subject = sections.get(section).filter(|_| section != 0);
        if !subject.context(DAMAGED)?.is_loaded() {
            continue;
        }
        let Some((entries, _)) = header.rel(LE, file).context(DAMAGED)? else {
            bail!("section `{name}` holds RELA or CREL relocations; only REL can be packed");
        };
        for entry in entries {
            let symbol = entry.r_sym(LE) as usize;
            ensure!(
                symbol < symbol_count,
                "{DAMAGED}: `{name}` refers to a symbol that does not exist"
            );
            relocations.push(Relocation {
                kind: RelocationType(entry.r_type(LE)),
                address: entry.r_offset.get(LE),
                section,
                symbol,
            });
        }
    }
    Ok(relocations)
}
