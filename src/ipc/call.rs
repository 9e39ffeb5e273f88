//! Calls that a worker makes for a task.

use super::{Client, Command};
use crate::Result;
use crate::worker::{Job, SERVICES};

impl Client {
    /// Has one of the [`SERVICES`] workers send `command`, and waits for the reply.
    ///
    /// The call keeps its worker until the reply comes. A server in this process that needs one of
    /// those workers to answer must have more of them than it has callers.
    ///
    /// # Errors
    ///
    /// Those of [`blocking_call`](Self::blocking_call) and of a [`Job`].
    ///
    /// # Cancellation
    ///
    /// A command that no worker has taken is never sent. One that has cannot be recalled: its
    /// reply is dropped, and until then it keeps the session open.
    pub async fn call<C>(&self, command: C) -> Result<C::Reply>
    where
        C: Command<Reply: Send + 'static> + Send + 'static,
    {
        let client = self.try_clone()?;
        SERVICES.run(move || client.blocking_call(command)).await?
    }

    /// As [`call`](Self::call), for commands that borrow: `calls` runs on the worker with
    /// `buffer`, which comes back whatever happens.
    ///
    /// ```
    /// # use leveret::ipc::{Client, MappedMut};
    /// # leveret::commands! { struct Read<'a> = 1 { into: MappedMut<'a> } -> u32; }
    /// async fn read(client: &Client, page: &'static mut [u8]) -> &'static [u8] {
    ///     let (count, page) = client
    ///         .call_with(page, |client, page| client.blocking_call(Read { into: MappedMut(page) }))
    ///         .await;
    ///     &page[..count.unwrap_or(0) as usize]
    /// }
    /// ```
    ///
    /// # Cancellation
    ///
    /// As for `call`. The buffer is dropped once no worker is using it.
    pub async fn call_with<B, F, T>(&self, buffer: B, calls: F) -> (Result<T>, B)
    where
        B: Send + 'static,
        F: FnOnce(&Client, &mut B) -> Result<T> + Send + 'static,
        T: Send + 'static,
    {
        let client = match self.try_clone() {
            Ok(client) => client,
            Err(error) => return (Err(error), buffer),
        };
        let job = Job::new(
            &SERVICES,
            (client, buffer, calls),
            |(client, mut buffer, calls)| (calls(&client, &mut buffer), buffer),
        );
        job.await
            .unwrap_or_else(|rejected| (Err(rejected.error()), rejected.into_inner().1))
    }
}
