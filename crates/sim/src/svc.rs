//! The table of supervisor calls: their numbers, names and usual costs.

use crate::time::Ticks;

macro_rules! supervisor_calls {
    ($($number:literal $name:ident $cost:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Svc {
            $($name = $number,)+
        }

        impl Svc {
            pub fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)+
                    _ => None,
                }
            }

            pub fn usual_cost(self) -> Ticks {
                match self {
                    $(Self::$name => Ticks($cost),)+
                }
            }
        }
    };
}

// Number, name, and the ticks that Azahar charges.
supervisor_calls! {
    0x01 ControlMemory 1000,
    0x02 QueryMemory 1000,
    0x03 ExitProcess 1000,
    0x08 CreateThread 5214,
    0x09 ExitThread 1000,
    0x0A SleepThread 946,
    0x0B GetThreadPriority 616,
    0x0C SetThreadPriority 1812,
    0x11 GetProcessorId 1000,
    0x13 CreateMutex 1000,
    0x14 ReleaseMutex 1324,
    0x15 CreateSemaphore 1000,
    0x16 ReleaseSemaphore 2713,
    0x17 CreateEvent 4329,
    0x18 SignalEvent 3285,
    0x19 ClearEvent 1389,
    0x1A CreateTimer 1000,
    0x1B SetTimer 5163,
    0x1C CancelTimer 1000,
    0x1D ClearTimer 1000,
    0x1E CreateMemoryBlock 1000,
    0x1F MapMemoryBlock 1000,
    0x20 UnmapMemoryBlock 1000,
    0x21 CreateAddressArbiter 1000,
    0x22 ArbitrateAddress 5664,
    0x23 CloseHandle 2937,
    0x24 WaitSynchronization1 4005,
    0x25 WaitSynchronizationN 6918,
    0x27 DuplicateHandle 1000,
    0x28 GetSystemTick 340,
    0x2A GetSystemInfo 1000,
    0x2D ConnectToPort 1000,
    0x32 SendSyncRequest 5825,
    0x35 GetProcessId 1000,
    0x37 GetThreadId 677,
    0x38 GetResourceLimit 1000,
    0x39 GetResourceLimitValues 1000,
    0x3A GetResourceCurrentValues 1000,
    0x3C Break 1000,
    0x3D OutputDebugString 1000,
    0x47 CreatePort 1000,
    0x48 CreateSessionToPort 5122,
    0x49 CreateSession 3492,
    0x4A AcceptSession 1842,
    0x4F ReplyAndReceive 8762,
    0x52 InvalidateDataCache 9609,
    0x53 StoreDataCache 7174,
    0x54 FlushDataCache 9084,
}
