//! Sockets against the model's peers. Each scene has a port of its own.

use heapless::{String, format};
use leveret::future::join;
use leveret::net::{self, Ipv4Addr, ReadHalf, SocketAddrV4, TcpListener, TcpStream, UdpSocket};
use leveret::test::Behaviour;
use leveret::{ErrorKind, Result};

use super::Scene;
use crate::chance::Chance;
use crate::faults::NETWORK;
use crate::goods::{PATTERN, assert_same};
use crate::stage::Partner;

fn peer_address(scene: &Scene) -> SocketAddrV4 {
    SocketAddrV4::new(Ipv4Addr::new(192, 0, 2, 1), 2000 + scene.number as u16)
}

/// The two halves are on different executors.
pub async fn echo(scene: &Scene) -> Result<()> {
    let (network, chance) = (scene.stage.model.network(), &scene.chance);
    let (address, length) = (peer_address(scene), chance.below(700));
    let target: String<32> = format!("peer{}.test:{}", scene.number, address.port()).unwrap();
    let (name, _) = target.split_once(':').unwrap();
    network.add_name(name, &[*address.ip()], chance.duration());
    network.listen(address, Behaviour::Echo);

    let lookout = NETWORK.watch();
    let connect = async || TcpStream::connect(target.as_str()).await;
    let (mut reading, mut writing) = match chance.persist(connect).await {
        // A look-up cannot tell why it failed if Wi-Fi is back by the time it asks.
        Err(error) if error.kind() == ErrorKind::NotFound && lookout.saw_trouble() => return Ok(()),
        connected => connected?.into_split(),
    };
    let partner = Partner::start(scene, async move |chance| {
        for mut piece in PATTERN[..length].chunks(300) {
            chance.pause().await;
            let write = async || writing.write_all_buf(&mut piece).await;
            chance.persist(write).await?;
        }
        writing.shutdown()
    });
    let partner = partner.await?;
    let count = read_pattern(&mut reading, chance).await?;
    partner.finish().await?;
    assert_eq!(count, length);
    Ok(())
}

/// Reads to the end of the stream, and gives the count.
async fn read_pattern(stream: &mut ReadHalf<'_>, chance: &Chance) -> Result<usize> {
    let (mut buffer, mut total) = ([0; 256], 0);
    loop {
        let count = chance
            .persist(async || stream.read(&mut buffer).await)
            .await?;
        if count == 0 {
            return Ok(total);
        }
        assert_same(&buffer[..count], &PATTERN[total..][..count]);
        total += count;
    }
}

pub async fn serve(scene: &Scene) -> Result<()> {
    let (network, chance) = (scene.stage.model.network(), &scene.chance);
    let (port, length) = (peer_address(scene).port(), chance.below(700));
    let _wifi = net::keep_wifi_up()?;
    let listener = TcpListener::bind(port).await?;
    let knock = async {
        chance.pause().await;
        network.connect(port, Behaviour::Source(length as u32));
    };
    let (accepted, ()) = join(chance.persist(async || listener.accept().await), knock).await;
    let (mut stream, _) = accepted?;
    assert_eq!(read_pattern(&mut stream.split().0, chance).await?, length);
    Ok(())
}

/// A reader and a writer both wait when their peer resets the connection.
pub async fn reset(scene: &Scene) -> Result<()> {
    let (network, chance) = (scene.stage.model.network(), &scene.chance);
    let server = network.listen(peer_address(scene), Behaviour::Manual);
    let mut stream = TcpStream::connect(peer_address(scene)).await?;
    let peer = server.try_accept()?;
    let (mut reading, mut writing) = stream.split();
    let flood = async {
        writing.write_all(&PATTERN).await?;
        writing.write_all(&PATTERN).await
    };
    let hang_up = async {
        chance.pause().await;
        peer.reset();
    };
    let ((written, read), ()) =
        join(join(flood, read_pattern(&mut reading, chance)), hang_up).await;
    for error in [written.unwrap_err(), read.unwrap_err()] {
        if error.kind() != ErrorKind::ConnectionReset {
            return Err(error);
        }
    }
    Ok(())
}

pub async fn datagrams(scene: &Scene) -> Result<()> {
    let (network, chance) = (scene.stage.model.network(), &scene.chance);
    let peer = network.bind(peer_address(scene), Behaviour::Manual);
    let socket = chance.persist(async || UdpSocket::bind(0).await).await?;
    for _ in 0..2 {
        let datagram = &PATTERN[chance.below(251)..][..1 + chance.below(64)];
        let send = async || socket.send_to(datagram, peer_address(scene)).await;
        chance.persist(send).await?;
        let answer = async {
            chance.pause().await;
            let mut heard = [0; 64];
            let (count, sender) = peer.try_recv_from(&mut heard)?;
            peer.send_to(&heard[..count], sender)
        };
        let mut buffer = [0; 64];
        let receive = chance.persist(async || socket.recv(&mut buffer).await);
        let (count, answered) = join(receive, answer).await;
        assert_same(&buffer[..count?], datagram);
        answered?;
    }
    Ok(())
}
