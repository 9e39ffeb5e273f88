//! What waiting for a socket costs when little or nothing arrives.

use core::net::{Ipv4Addr, SocketAddrV4};
use core::pin::pin;

use harness::{Side, report};
use leveret::Result;
use leveret::future::join;
use leveret::net::{TcpListener, TcpStream};
use leveret::test::{Behaviour, Model, Service};
use leveret::time::{Duration, Ticker, timeout};

const PEER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 2), 9);
const IDLE_SECONDS: u32 = 20;
const SEGMENTS: u32 = 500;
const SEGMENT_BYTES: usize = 1460;
const SEGMENT_PERIOD: Duration = Duration::from_millis(2);

async fn idle_listener(model: &Model) -> Result<()> {
    let listener = TcpListener::bind(0).await?;
    let mut accept = pin!(listener.accept());
    let mut wait = async |seconds: u32| {
        let outcome = timeout(Duration::from_secs(seconds.into()), accept.as_mut()).await;
        assert!(outcome.is_err());
        model.wakes()
    };
    let settled = wait(5).await;
    let wakes = wait(IDLE_SECONDS).await - settled;
    report("idle_wakes", Side::Leveret, wakes.into(), IDLE_SECONDS);
    Ok(())
}

async fn paced_download(model: &Model) -> Result<()> {
    let server = model.network().listen(PEER, Behaviour::Manual);
    let mut stream = TcpStream::connect(PEER).await?;
    let peer = server.accept().await?;
    let before = model.requests(Service::Sockets);
    let send = async {
        let mut ticker = Ticker::every(SEGMENT_PERIOD);
        for _ in 0..SEGMENTS {
            ticker.next().await;
            peer.write_all(&[0; SEGMENT_BYTES]).await.unwrap();
        }
    };
    let receive = async {
        let (mut buffer, mut left) = ([0; 4096], SEGMENTS as usize * SEGMENT_BYTES);
        while left > 0 {
            left -= stream.read(&mut buffer).await.unwrap();
        }
    };
    join(send, receive).await;
    let requests = model.requests(Service::Sockets) - before;
    report("paced_requests", Side::Leveret, requests.into(), SEGMENTS);
    peer.close();
    Ok(())
}

pub async fn run() -> Result<()> {
    let model = Model::connect()?;
    idle_listener(&model).await?;
    paced_download(&model).await?;
    Ok(leveret::shutdown()?)
}
