//! The bytes that cancelled reads have given back, until they are read again.
//!
//! All sockets share one store. The table says which part of it is whose.

use crate::base::settings::UNREAD_BYTES;
use crate::horizon::services::soc::Receive;
use crate::net::socket::Socket;
use crate::net::table::{self, Slot, Table};
use crate::wait::lock::Lock;

/// It is taken after the table.
pub(in crate::net) type Store = Lock<[u8; UNREAD_BYTES]>;

static STORE: Store = Lock::new([0; _]);

impl Socket {
    /// Keeps `bytes` for the next read, if there is room. The socket must have no others kept.
    #[cold]
    pub(super) fn unread(&self, bytes: &[u8]) -> bool {
        let mut table = table::lock();
        // Reads find it through the table, so that only `read_exact` links it.
        let store = &mut *table.unread.insert(&STORE).lock();
        let start = table.pack_unread(store);
        let Some(place) = store[start..].get_mut(..bytes.len()) else {
            return false;
        };
        place.copy_from_slice(bytes);
        table.entry(self.slot()).unread = start..start + bytes.len();
        true
    }
}

impl Table {
    /// Moves what is kept to the start of `store`, and gives its length.
    fn pack_unread(&mut self, store: &mut [u8]) -> usize {
        let mut end = 0;
        while let Some(slot) = self.first_unread_from(end) {
            let kept = &mut self.entry(slot).unread;
            store.copy_within(kept.clone(), end);
            *kept = end..end + kept.len();
            end = kept.end;
        }
        end
    }

    fn first_unread_from(&mut self, start: usize) -> Option<Slot> {
        let all = (self.open.iter()).map(|slot| (slot, self.entry(slot).unread.clone()));
        let later = all.filter(|(_, kept)| !kept.is_empty() && kept.start >= start);
        Some(later.min_by_key(|(_, kept)| kept.start)?.0)
    }

    /// Copies what is kept for `slot` to `buffer`, and gives the count. `None` if nothing is.
    #[inline]
    pub(super) fn read_again(
        &mut self,
        slot: Slot,
        buffer: &mut [u8],
        how: Receive,
    ) -> Option<usize> {
        let store = self.unread.filter(|_| self.open.contains(slot))?;
        let kept = Some(&mut self.entry(slot).unread).filter(|kept| kept.start < kept.end)?;
        let count = buffer.len().min(kept.len());
        buffer[..count].copy_from_slice(&store.lock()[kept.start..][..count]);
        if let Receive::Take = how {
            kept.start += count;
        }
        Some(count)
    }
}
