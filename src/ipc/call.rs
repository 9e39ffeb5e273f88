//! Calls that a worker makes for a task.

use super::{Client, Command, backlog, spares};
use crate::Result;
use crate::horizon::notes;
use crate::thread::unowned::{self, Cause, Source};
use crate::wait::budget;
use crate::worker::{Job, SERVICES, Subject, Turn, Vacancy};

impl Client {
    /// Has one of the [`SERVICES`] workers send `command`, and waits for the reply.
    ///
    /// Calls on one session take turns, and only the one under way keeps a worker. If the program
    /// is a server too, a spare worker is started whenever calls would keep them all. So any number
    /// of tasks may call a handler that itself looks a name up or calls another service.
    ///
    /// # Errors
    ///
    /// Those of [`blocking_call`](Self::blocking_call) and of a [`Job`].
    ///
    /// # Cancellation
    ///
    /// A command that no worker has taken is never sent. One that has cannot be recalled: its
    /// reply is dropped, or its failure printed, and until then it keeps the session open.
    pub async fn call<C>(&self, command: C) -> Result<C::Reply>
    where
        C: Command<Reply: Send + 'static> + Send + 'static,
    {
        if SERVICES.includes_this_thread() {
            budget::spend().await;
            return self.blocking_call(command);
        }
        let (lease, vacancy) = self.lease().await?;
        notes::target!(Worker, call_one::<C>, crate::worker::SERVICE_THREADS);
        let job = Job::new(&SERVICES, (lease, command), call_one);
        job.filling(vacancy).reported_by(report).await?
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
    pub async fn call_with<B, F, T>(&self, mut buffer: B, calls: F) -> (Result<T>, B)
    where
        B: Send + 'static,
        F: FnOnce(&Client, &mut B) -> Result<T> + Send + 'static,
        T: Send + 'static,
    {
        if SERVICES.includes_this_thread() {
            budget::spend().await;
            return (calls(self, &mut buffer), buffer);
        }
        let (lease, vacancy) = match self.lease().await {
            Ok(leased) => leased,
            Err(error) => return (Err(error), buffer),
        };
        notes::target!(Worker, call_many::<B, F, T>, crate::worker::SERVICE_THREADS);
        let job = Job::new(&SERVICES, (lease, buffer, calls), call_many);
        job.filling(vacancy)
            .reported_by(|(outcome, _)| report(outcome))
            .await
            .unwrap_or_else(|rejected| (Err(rejected.error()), rejected.into_inner().1))
    }

    /// Waits until a call can be sent to a worker, which the caller must then do at once.
    async fn lease(&self) -> Result<(Lease, Option<Vacancy>)> {
        let is_unaccepted = || backlog::holds(self.ticket());
        let (turn, vacancy) = Turn::take(Subject::Session(self.origin()), is_unaccepted).await;
        spares::keep_a_worker_free()?;
        let lease = Lease {
            client: self.try_clone()?,
            _turn: turn,
        };
        Ok((lease, vacancy))
    }
}

/// A worker's use of a session.
struct Lease {
    client: Client,
    _turn: Turn,
}

fn call_one<C: Command>((lease, command): (Lease, C)) -> Result<C::Reply> {
    lease.client.blocking_call(command)
}

fn call_many<B, F, T>((lease, mut buffer, calls): (Lease, B, F)) -> (Result<T>, B)
where
    F: FnOnce(&Client, &mut B) -> Result<T>,
{
    (calls(&lease.client, &mut buffer), buffer)
}

fn report<T>(outcome: &Result<T>) {
    if let Err(error) = outcome {
        unowned::report(Source::ServiceCall, Cause::Displayed(error));
    }
}
