//! One entry of a directory, as the service lays it out.

pub(crate) const RECORD_BYTES: usize = 0x228;

const IS_DIRECTORY_AT: usize = 0x21C;
const SIZE_AT: usize = 0x220;

#[derive(Clone, Copy)]
pub(crate) struct Record<'a>(pub(crate) &'a [u8; RECORD_BYTES]);

impl Record<'_> {
    /// The room for a name, in UTF-16 units.
    pub(crate) const NAME_UNITS: usize = 262;

    pub(crate) fn name(self) -> impl Iterator<Item = u16> {
        let units = &self.0.as_chunks().0[..Self::NAME_UNITS];
        let units = units.iter().copied().map(u16::from_le_bytes);
        units.take_while(|&unit| unit != 0)
    }

    /// The size of a file, or `None` for a directory.
    pub(crate) fn size(self) -> Option<u64> {
        let size = u64::from_le_bytes(self.0.as_chunks().0[SIZE_AT / 8]);
        (self.0[IS_DIRECTORY_AT] & 1 == 0).then_some(size)
    }

    /// Makes the record whose `name` and `size` are these.
    pub(crate) fn write(record: &mut [u8; RECORD_BYTES], name: &[u16], size: Option<u64>) {
        let units = name.iter().chain(&[0]).take(Self::NAME_UNITS);
        for (place, unit) in record.as_chunks_mut().0.iter_mut().zip(units) {
            *place = unit.to_le_bytes();
        }
        record[IS_DIRECTORY_AT] = size.is_none().into();
        record[SIZE_AT..].copy_from_slice(&size.unwrap_or(0).to_le_bytes());
    }
}
