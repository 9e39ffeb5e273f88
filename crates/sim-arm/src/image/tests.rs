use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

const BASE: Address = Address(0x0010_0000);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Word {
    Plain(u32),
    Absolute(u32),
    Relative(u32),
    Relative31(u32),
}

impl Word {
    fn stored(self) -> u32 {
        match self {
            Self::Plain(word) | Self::Absolute(word) | Self::Relative(word) => word,
            Self::Relative31(offset) => 1 << 28 | offset,
        }
    }

    fn loaded(self, base: u32, own_offset: u32) -> u32 {
        match self {
            Self::Plain(word) => word,
            Self::Absolute(offset) => base + offset,
            Self::Relative(offset) => offset.wrapping_sub(own_offset),
            Self::Relative31(offset) => offset.wrapping_sub(own_offset) & 0x7FFF_FFFF,
        }
    }
}

fn records(words: &[Word], is_listed: fn(&Word) -> bool) -> Vec<u32> {
    let mut records = Vec::new();
    let mut skipped = 0;
    for run in words.chunk_by(|a, b| is_listed(a) == is_listed(b)) {
        if is_listed(&run[0]) {
            records.push((run.len() as u32) << 16 | skipped);
        }
        skipped = run.len() as u32;
    }
    records
}

fn pack(segments: &[Vec<Word>; 3], bss_size: u32) -> Vec<u8> {
    let [code, read_only, data] = segments.each_ref().map(|words| 4 * words.len() as u32);
    let lists = segments.iter().flat_map(|words| {
        [
            records(words, |word| matches!(word, Word::Absolute(_))),
            records(words, |word| {
                matches!(word, Word::Relative(_) | Word::Relative31(_))
            }),
        ]
    });
    let lists: Vec<_> = lists.collect();

    let mut file = vec![u32::from_le_bytes(*b"3DSX"), 8 << 16 | 32, 0, 0];
    file.extend([code, read_only, data + bss_size, bss_size]);
    file.extend(lists.iter().map(|list| list.len() as u32));
    file.extend(segments.iter().flatten().map(|word| word.stored()));
    file.extend(lists.concat());
    file.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn segments() -> impl Strategy<Value = [Vec<Word>; 3]> {
    let word = || {
        prop_oneof![
            any::<u32>().prop_map(Word::Plain),
            (0..1_u32 << 28).prop_map(Word::Absolute),
            (0..1_u32 << 28).prop_map(Word::Relative),
            (0..1_u32 << 28).prop_map(Word::Relative31),
        ]
    };
    [vec(word(), 1..1100), vec(word(), 0..40), vec(word(), 0..40)]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn every_word_is_relocated_for_any_base(
        segments in segments(),
        bss_size in 0..10_000_u32,
        page in 1..0x3_0000_u32,
    ) {
        let base = page * PAGE_SIZE;
        let image = Image::load(&pack(&segments, bss_size), Address(base)).unwrap();
        let mut offset = 0;
        for (loaded, words) in [&image.code, &image.read_only, &image.data].iter().zip(&segments) {
            prop_assert_eq!(loaded.address, Address(base + offset));
            let expected = (offset..).step_by(4).zip(words).map(|(at, word)| word.loaded(base, at));
            let expected: Vec<u8> = expected.flat_map(u32::to_le_bytes).collect();
            prop_assert_eq!(&loaded.bytes, &expected);
            offset += (4 * words.len() as u32).next_multiple_of(PAGE_SIZE);
        }
        prop_assert!(image.data.size >= image.data.bytes.len() as u32 + bss_size);
    }

    #[test]
    fn every_truncation_is_called_one(segments in segments(), cut in any::<prop::sample::Index>()) {
        let file = pack(&segments, 0);
        let result = Image::load(&file[..cut.index(file.len())], BASE);
        prop_assert!(matches!(result, Err(LoadError::Truncated(_))), "{result:?}");
    }

    #[test]
    fn a_corrupted_file_is_refused_or_stays_within_its_segments(
        segments in segments(),
        damage in vec((4..80_usize, any::<u8>()), 1..4),
    ) {
        let mut file = pack(&segments, 16);
        let length = file.len();
        for (position, byte) in damage {
            file[position % length] = byte;
        }
        if let Ok(image) = Image::load(&file, BASE) {
            for segment in [image.code, image.read_only, image.data] {
                prop_assert!(segment.bytes.len() <= segment.size as usize);
                prop_assert!(u64::from(segment.size) <= LARGEST_IMAGE);
            }
        }
    }
}

#[test]
fn each_defect_is_named() {
    let good = pack(&[vec![Word::Absolute(0)], vec![], vec![]], 0);
    let with = |position: usize, byte: u8| {
        let mut file = good.clone();
        file[position] = byte;
        Image::load(&file, BASE).unwrap_err()
    };
    assert_eq!(with(0, b'4'), LoadError::Foreign);
    assert_eq!(with(4, 31), LoadError::HeaderTooShort(31));
    assert_eq!(with(6, 12), LoadError::RelocationHeaderSize(12));
    assert_eq!(with(0x10, 0), LoadError::NoCode);
    assert_eq!(with(0x1B, 0xFF), LoadError::TooLarge(0xFF00_1000));
    assert_eq!(with(0x1C, 4), LoadError::BssTooLarge { bss: 4, data: 0 });
    assert_eq!(with(60, 1), LoadError::RelocationOutside("code"));
    let (address, subtype) = (BASE, 1);
    assert_eq!(
        with(59, 0x10),
        LoadError::RelocationSubtype { address, subtype }
    );
    assert_eq!(Image::load(b"\x7FELF", BASE).unwrap_err(), LoadError::Elf);
    for base in [0, 0x0010_0004, 0xFFFF_F000].map(Address) {
        assert_eq!(
            Image::load(&good, base).unwrap_err(),
            LoadError::BadBase(base)
        );
    }
}
