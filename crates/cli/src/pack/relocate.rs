//! Marks the words that a loader must patch, and refuses the addresses that it could not.

use anyhow::{Context, Result, bail, ensure};
use object::elf::SHF_TLS;

use super::elf::{Executable, Home, Relocation, Section};
use super::image::{Image, SIZE_LIMIT, SegmentKind, WORD};
use super::relocation_type::Class;

/// In a relative word, tells the loader to clear bit 31 of the result.
const SUBTYPE_31_BITS: u32 = 1 << 28;

const NO_THREAD_LOCALS: &str = "nothing sets up thread-local storage; use a plain static";
const NO_GOT: &str = "the linker lists no relocations for a global offset table (GOT); \
    compile without position independence (-fPIC, -Crelocation-model=pic)";

/// Refuses the parts that a linker makes itself, whose addresses `--emit-relocs` leaves out.
pub fn refuse_unlisted_addresses(executable: &Executable) -> Result<()> {
    for section in &executable.sections {
        if !section.is_loaded() || section.addresses.is_empty() {
            continue;
        }
        let name = section.name.as_str();
        ensure!(
            section.flags & SHF_TLS == 0,
            "section `{name}` is thread-local: {NO_THREAD_LOCALS}"
        );
        ensure!(
            !matches!(name, ".got" | ".got.plt" | ".igot" | ".igot.plt"),
            "section `{name}` cannot be relocated: {NO_GOT}"
        );
    }
    for symbol in &executable.symbols {
        ensure!(
            !is_absolute_veneer(&symbol.name),
            "the linker's veneer `{}` holds an absolute address that no relocation describes; \
             link with rust-lld and --pic-veneer",
            symbol.name
        );
    }
    Ok(())
}

fn is_absolute_veneer(symbol: &str) -> bool {
    let Some(name) = symbol.strip_prefix("__") else {
        return false;
    };
    // LLD: `__ARMv5LongLdrPcThunk_f`, or `__ARMv4PILongThunk_f` if position-independent.
    if let Some((style, _)) = name.split_once("Thunk_")
        && (style.starts_with("ARM") || style.starts_with("Thumb"))
    {
        return !style.contains("PILong");
    }
    // GNU ld, whose names do not tell the two kinds apart.
    name.ends_with("_veneer") || name.ends_with("_from_arm")
}

pub fn apply(executable: &Executable, image: &mut Image) -> Result<()> {
    let relocations = executable.relocations.as_ref().context(
        "it has no relocations, so it could run at one address only; link with --emit-relocs",
    )?;
    for relocation in relocations {
        apply_one(executable, relocation, image).with_context(|| {
            format!(
                "{} against `{}` at {:#x} in section `{}`",
                relocation.kind,
                executable.symbols[relocation.symbol].name,
                relocation.address,
                executable.sections[relocation.section].name
            )
        })?;
    }
    Ok(())
}

fn apply_one(executable: &Executable, relocation: &Relocation, image: &mut Image) -> Result<()> {
    let class = relocation.kind.class();
    let is_absolute = match class {
        Class::Marker => return Ok(()),
        Class::GlobalOffsetTable => bail!(NO_GOT),
        Class::ThreadLocal => bail!(NO_THREAD_LOCALS),
        Class::Unknown => bail!("a .3dsx cannot express this type of relocation"),
        Class::AbsoluteWord | Class::AbsolutePart => true,
        Class::RelativeWord | Class::Relative31 | Class::RelativeInstruction => false,
    };

    let target = match executable.symbols[relocation.symbol].home {
        Home::Section(index) => &executable.sections[index],
        // A constant, or a null pointer: the same at every base.
        Home::Absolute | Home::UndefinedWeak if is_absolute => return Ok(()),
        // The linker has turned the call into a no-op.
        Home::UndefinedWeak if class == Class::RelativeInstruction => return Ok(()),
        Home::Absolute | Home::UndefinedWeak => {
            bail!("the distance to a fixed address changes when the program moves")
        }
        Home::Undefined => bail!("the symbol is undefined"),
    };
    ensure!(
        target.is_loaded(),
        "the symbol is in section `{}`, which is not loaded",
        target.name
    );

    match class {
        Class::AbsolutePart => bail!("a loader patches only whole 32-bit addresses"),
        // Loaders keep the segments the same distance apart.
        Class::RelativeInstruction => Ok(()),
        _ => {
            let source = &executable.sections[relocation.section];
            let segment = segment_of(relocation, source, image)?;
            if is_absolute || image.kind_holding(&target.addresses) != Some(segment) {
                mark_word(image, segment, relocation.address, class)?;
            }
            Ok(())
        }
    }
}

fn segment_of(relocation: &Relocation, section: &Section, image: &Image) -> Result<SegmentKind> {
    let is_inside = section.addresses.contains(&relocation.address.into());
    image
        .kind_holding(&section.addresses)
        .filter(|_| is_inside)
        .context("the address is outside that section")
}

/// Lists the word for the loader, and replaces it with its target's offset from the base.
fn mark_word(image: &mut Image, kind: SegmentKind, address: u32, class: Class) -> Result<()> {
    ensure!(
        address.is_multiple_of(WORD),
        "the word is not aligned to 4 bytes, so a loader cannot patch it; \
         is it a pointer in a `#[repr(packed)]` constant?"
    );
    let segment = &mut image.segments[kind as usize];
    let (index, linked) = segment
        .word_at(address)
        .context("the word has no contents in the file")?;

    let is_absolute = class == Class::AbsoluteWord;
    let (list, other_list) = if is_absolute {
        (&mut segment.absolute, &segment.relative)
    } else {
        (&mut segment.relative, &segment.absolute)
    };
    ensure!(
        !other_list.contains(&index),
        "the word is relocated both as an address and as a distance"
    );
    if list.contains(&index) {
        return Ok(());
    }

    let (target, subtype) = match class {
        Class::AbsoluteWord => (linked, 0),
        // A loader would clear this flag, and the distance holds without its help.
        Class::Relative31 if linked >> 31 == 1 => return Ok(()),
        Class::Relative31 => {
            let distance = (linked << 1).cast_signed() >> 1;
            (address.wrapping_add_signed(distance), SUBTYPE_31_BITS)
        }
        _ => (address.wrapping_add(linked), 0),
    };
    let offset = target.checked_sub(image.base);
    let Some(offset) = offset.filter(|&offset| offset < SIZE_LIMIT) else {
        bail!(
            "it points to {target:#x}, outside the 256 MiB from {:#x} that a loader can reach",
            image.base
        );
    };
    list.insert(index);
    segment.set_word(index, offset | subtype);
    Ok(())
}
