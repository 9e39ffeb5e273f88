//! Services that a test gives to the model, and the memory that they share with their drivers.

use super::Model;
use crate::base::settings::{IPC_SESSIONS, IPC_STATIC_BYTES};
use crate::horizon::{Handle, ResultCode};
use crate::ipc::{self, Listener, Mapped, MappedMut};
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct AddService<'a> = 0x0401_0142, "the model refused the service" {
        name: [u8; 8],
        length: u32,
        most_clients: u32,
        slot_size: u32,
        port: &'a Handle,
    };
    struct CreateBlock = 0x0402_0040, "cannot create the block" { size: u32 } -> Handle;
    struct ReadBlock<'a> = 0x0403_0084, "cannot read the block" {
        offset: u32,
        size: u32,
        block: &'a Handle,
        into: MappedMut<'a>,
    };
    struct WriteBlock<'a> = 0x0404_0084, "cannot write to the block" {
        offset: u32,
        size: u32,
        block: &'a Handle,
        from: Mapped<'a>,
    };
}

const ALREADY_REGISTERED: ResultCode = ResultCode::from_bits(0xD900_1BFC);
const OUT_OF_RANGE: ResultCode = ResultCode::from_bits(0xE0E0_1BFD);

/// Leveret's own drivers rely on these for memory safety, so safe code must not answer for them.
const TRUSTED_SERVICES: [&str; 6] = [
    "APT:U", "dsp::DSP", "fs:USER", "gsp::Gpu", "hid:USER", "soc:U",
];

impl Model {
    /// Gives the model a service that the test itself serves, on this thread. Until the listener is
    /// dropped, [`Client::connect`](ipc::Client::connect) reaches it by `name`, in place of any
    /// service of that name that the model has.
    ///
    /// ```
    /// use leveret::future::join;
    /// use leveret::ipc::Client;
    /// use leveret::test::Model;
    ///
    /// leveret::commands! {
    ///     struct GetBatteryLevel = 0x0005_0000 {} -> u8;
    /// }
    ///
    /// /// The driver, as it runs on a console.
    /// async fn battery_level() -> leveret::Result<u8> {
    ///     // SAFETY: the one command that is sent names no memory.
    ///     let mcu = unsafe { Client::connect("mcu::HWC") }?;
    ///     mcu.call(GetBatteryLevel {}).await
    /// }
    ///
    /// # leveret::test::run(async || -> leveret::Result<()> {
    /// let listener = Model::connect()?.add_service("mcu::HWC")?;
    /// let serve_once = async {
    ///     let mut connection = listener.accept().await?;
    ///     let mut request = connection.next().await?;
    ///     request.answer(async |GetBatteryLevel {}| Ok(87)).await;
    ///     leveret::Result::<()>::Ok(())
    /// };
    /// let (served, level) = join(serve_once, battery_level()).await;
    /// assert_eq!(level?, 87);
    /// # served });
    /// ```
    ///
    /// All added services together admit `LEVERET_IPC_SESSIONS` clients at once. A call fails, and
    /// the model says why on stderr, if it:
    ///
    /// - blocks the thread that serves it. For such a driver, add the service on another thread.
    /// - sends a static buffer that is longer than `LEVERET_IPC_STATIC_BYTES`.
    /// - gets a static buffer that is longer than it has room for.
    ///
    /// Making the listener takes kernel calls, which count as any others do.
    ///
    /// # Errors
    ///
    /// - [`InvalidInput`](ErrorKind::InvalidInput) unless the name has 1 to 8 bytes, none of them NUL.
    /// - [`AlreadyExists`](ErrorKind::AlreadyExists) if another listener has the name.
    /// - [`PermissionDenied`](ErrorKind::PermissionDenied) for `APT:U`, `fs:USER`, `gsp::Gpu`,
    ///   `hid:USER` and `soc:U`, whose replies Leveret's own drivers trust.
    /// - Those of [`ipc::port`].
    pub fn add_service(&self, name: &str) -> Result<Listener> {
        self.register(name)
            .map_err(|error| error.about(format_args!("cannot add the service {name:?}")))
    }

    fn register(&self, name: &str) -> Result<Listener> {
        let padded = check_and_pad(name)?;
        // The model limits the clients, without counting those that have left.
        let (listener, connector) = ipc::port(u16::MAX)?;
        let added = self.try_call(AddService {
            name: padded,
            length: name.len() as u32,
            most_clients: IPC_SESSIONS as u32,
            slot_size: IPC_STATIC_BYTES as u32,
            port: connector.handle(),
        });
        let taken = Error::new(ErrorKind::AlreadyExists, "it has been added already");
        added.map_err(explain(ALREADY_REGISTERED, taken))?;
        Ok(listener)
    }

    /// Makes a memory block of zeros, for a test's service to hand to its driver. `bytes` is
    /// rounded up to whole pages of 4 KiB. The driver may map it to read and write, at one address
    /// at a time.
    ///
    /// ```
    /// # leveret::test::run(|| -> leveret::Result<()> {
    /// let model = leveret::test::Model::connect()?;
    /// let block = model.create_block(0x1000)?;
    /// model.write_block(&block, 2, &[7, 8])?;
    /// let mut first = [0xFF; 5];
    /// model.read_block(&block, 0, &mut first)?;
    /// assert_eq!(first, [0, 0, 7, 8, 0]);
    /// # Ok(()) });
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) unless `bytes` is from 1 to 64 MiB.
    pub fn create_block(&self, bytes: usize) -> Result<Handle> {
        let message = "cannot create the block: its size must be from 1 byte to 64 MiB";
        let bad_size = Error::new(ErrorKind::InvalidInput, message);
        let created = self.try_call(CreateBlock {
            size: saturate(bytes),
        });
        created.map_err(explain(OUT_OF_RANGE, bad_size))
    }

    /// Fills `into` from a memory block, as a service would. The block may be one that
    /// [`create_block`](Self::create_block) has made, or one that a driver has lent.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput) if the handle is not a block's or the bytes go
    /// beyond its end, and [`PermissionDenied`](ErrorKind::PermissionDenied) if its maker does not
    /// allow this.
    pub fn read_block(&self, block: &Handle, offset: usize, into: &mut [u8]) -> Result<()> {
        let read = self.try_call(ReadBlock {
            offset: saturate(offset),
            size: saturate(into.len()),
            block,
            into: MappedMut(into),
        });
        let message = "cannot read beyond the end of the block";
        read.map_err(explain(
            OUT_OF_RANGE,
            Error::new(ErrorKind::InvalidInput, message),
        ))
    }

    /// Copies `from` into a memory block, as a service would. A driver sees all of it at once.
    ///
    /// # Errors
    ///
    /// As for [`read_block`](Self::read_block).
    pub fn write_block(&self, block: &Handle, offset: usize, from: &[u8]) -> Result<()> {
        let written = self.try_call(WriteBlock {
            offset: saturate(offset),
            size: saturate(from.len()),
            block,
            from: Mapped(from),
        });
        let message = "cannot write beyond the end of the block";
        written.map_err(explain(
            OUT_OF_RANGE,
            Error::new(ErrorKind::InvalidInput, message),
        ))
    }
}

fn check_and_pad(name: &str) -> Result<[u8; 8]> {
    let mut padded = [0; 8];
    if !(1..=padded.len()).contains(&name.len()) {
        let message = "a service's name has 1 to 8 bytes";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    if name.contains('\0') {
        let message = "a service's name has no NUL in it";
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    if TRUSTED_SERVICES.contains(&name) {
        let message = "Leveret's own driver trusts its replies, so it cannot be replaced";
        return Err(Error::new(ErrorKind::PermissionDenied, message));
    }
    padded[..name.len()].copy_from_slice(name.as_bytes());
    Ok(padded)
}

/// What does not fit in a word is out of range for the model too.
fn saturate(bytes: usize) -> u32 {
    bytes.try_into().unwrap_or(u32::MAX)
}

/// Puts `clearer` in place of an error that has `code`.
fn explain(code: ResultCode, clearer: Error) -> impl FnOnce(Error) -> Error {
    move |error| {
        if error.code() == Some(code) {
            clearer
        } else {
            error
        }
    }
}
