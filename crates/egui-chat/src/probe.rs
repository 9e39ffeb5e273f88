//! A client inside the program, which times the echo on the console's own clock.

use std::net::SocketAddrV4;

use leveret::app::LifeCycle;
use leveret::net::{self, TcpStream};
use leveret::time::{Duration, Instant, sleep};
use leveret::{Result, println};

use crate::clients::PORT;

pub async fn time_echoes() -> Result<()> {
    sleep(Duration::from_secs(2)).await;
    let server = SocketAddrV4::new(net::wait_for_wifi().await?, PORT);
    let mut stream = TcpStream::connect(server).await?;
    stream.set_nodelay(true)?;
    // Each line makes the screen scroll, so a short pause sends the next in the middle of a frame.
    for (what, pause_millis) in [("between frames", 200), ("during frames", 3)] {
        let mut slowest = Duration::ZERO;
        for number in 0..30 {
            sleep(Duration::from_millis(pause_millis)).await;
            let (mut line, start) = (
                format!("{number}: a leveret is a young hare, in the first year of its life\n")
                    .into_bytes(),
                Instant::now(),
            );
            stream.write_all(&line).await?;
            stream.read_exact(&mut line).await?;
            slowest = slowest.max(start.elapsed());
        }
        println!("slowest echo {what}: {} us", slowest.as_micros());
    }
    LifeCycle::get()?.exit();
    Ok(())
}
