//! A service of our own on an unnamed port, called by a task and by a blocking thread.
#![no_std]
#![cfg_attr(not(test), no_main)]

use leveret::horizon::ResultCode;
use leveret::ipc::{self, Command, Connection, Listener, MappedReadWrite, ProcessId};
use leveret::thread::{self, Stack};
use leveret::{Result, Spawner, commands, println, task_pool};

commands! {
    struct Divide = 1, "cannot divide" { dividend: u64, divisor: u32 } -> (u64, u32);
    struct Shout<'a> = 2 { client: ProcessId, text: MappedReadWrite<'a> };
}

/// Level "usage", summary "invalid argument", module "application".
const DIVISION_BY_ZERO: ResultCode = ResultCode::from_bits(0xE0E3_F801);

async fn divide(Divide { dividend, divisor }: Divide) -> Result<(u64, u32), ResultCode> {
    let quotient = dividend
        .checked_div(divisor.into())
        .ok_or(DIVISION_BY_ZERO)?;
    Ok((quotient, (dividend % u64::from(divisor)) as u32))
}

async fn shout(Shout { client, text }: Shout<'_>) -> Result<(), ResultCode> {
    println!("server: {} bytes from process {}", text.0.len(), client.0);
    text.0.make_ascii_uppercase();
    Ok(())
}

async fn serve(mut connection: Connection) {
    while let Ok(mut request) = connection.next().await {
        match request.id() {
            Divide::ID => request.answer(divide).await,
            Shout::ID => request.answer(shout).await,
            _ => println!("server: refusing command {}", request.id()),
        }
    }
}

async fn listen(spawner: Spawner, listener: Listener) -> Result<()> {
    loop {
        let slot = SERVE.reserve().await;
        let connection = listener.accept().await?;
        slot.spawn(spawner, || serve(connection));
    }
}

task_pool! {
    static SERVE: [serve; 2];
    static LISTEN: [listen; 1];
}
static STACK: Stack<8192> = Stack::new();

async fn app(spawner: Spawner) -> Result<()> {
    let (listener, connector) = ipc::port(2)?;
    LISTEN.spawn(spawner, || listen(spawner, listener))?;

    let client = connector.connect()?;
    for divisor in [7, 0] {
        match client
            .call(Divide {
                dividend: 100,
                divisor,
            })
            .await
        {
            Ok((quotient, rest)) => println!("task: 100 / {divisor} = {quotient}, and {rest} over"),
            Err(error) => println!("task: {error}"),
        }
    }

    let caller = thread::spawn(&STACK, move || {
        let mut text = *b"hello from a thread";
        connector.connect()?.blocking_call(Shout {
            client: ProcessId::default(),
            text: MappedReadWrite(&mut text),
        })?;
        println!("thread: {}", text.escape_ascii());
        Ok(())
    })?;
    caller.await?
}

leveret::main!(app);
