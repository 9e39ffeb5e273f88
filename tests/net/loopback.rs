//! Tests that need no model, and so run on an emulator or a console too.

use leveret::future::join;
use leveret::net::{self, Ipv4Addr, Shutdown, TcpListener, TcpStream, UdpSocket};
use leveret::time::{sleep, timeout};
use leveret::{ErrorKind, Result};

use crate::fixtures::{kind, millis, pattern};

const HERE: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

async fn pair() -> Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind(HERE).await?;
    let address = listener.local_addr()?;
    let (accepted, client) = join(listener.accept(), TcpStream::connect(address)).await;
    let ((server, from), client) = (accepted?, client?);
    assert_eq!((client.local_addr()?, client.peer_addr()?), (from, address));
    Ok((client, server))
}

leveret::tests!(
    async fn a_long_stream_arrives_whole_and_ends() -> Result<()> {
        let (mut client, mut server) = pair().await?;
        let send = async {
            client.write_all(pattern::<200_000>()).await?;
            client.shutdown(Shutdown::Write)
        };
        let receive = async {
            let mut buffer = [0; 10_000];
            for expected in pattern::<200_000>().chunks(buffer.len()) {
                server.read_exact(&mut buffer).await?;
                assert!(buffer == expected);
            }
            server.read(&mut buffer).await
        };
        assert_eq!(join(send, receive).await, (Ok(()), Ok(0)));
        Ok(())
    }

    async fn a_read_waits_and_a_cancelled_one_loses_nothing() -> Result<()> {
        let (mut client, mut server) = pair().await?;
        client.set_nodelay(true)?;
        assert!(client.nodelay()?);
        let mut byte = [0];
        assert!(timeout(millis(30), server.read(&mut byte)).await.is_err());
        let late = async {
            sleep(millis(30)).await;
            client.write_all(b"x").await
        };
        assert_eq!(join(server.peek(&mut byte), late).await, (Ok(1), Ok(())));
        assert_eq!((server.read(&mut byte).await?, &byte), (1, b"x"));
        Ok(())
    }

    async fn an_abort_reaches_the_reader_as_a_reset() -> Result<()> {
        let (client, mut server) = pair().await?;
        let (read, ()) = join(server.read(&mut [0]), async { client.abort() }).await;
        assert_eq!(kind(read), ErrorKind::ConnectionReset);
        Ok(())
    }

    async fn a_port_is_taken_while_it_listens_and_refuses_afterwards() -> Result<()> {
        let listener = TcpListener::bind(HERE).await?;
        let address = listener.local_addr()?;
        assert_eq!(kind(TcpListener::bind(address).await), ErrorKind::AddrInUse);
        assert!(timeout(millis(30), listener.accept()).await.is_err());
        drop(listener);
        assert_eq!(
            kind(TcpStream::connect(address).await),
            ErrorKind::ConnectionRefused
        );
        Ok(())
    }

    async fn datagrams_carry_their_sender() -> Result<()> {
        let (sender, receiver) = (UdpSocket::bind(HERE).await?, UdpSocket::bind(HERE).await?);
        sender.connect(receiver.local_addr()?).await?;
        let mut buffer = [0; 9000];
        for datagram in [&[][..], b"short", pattern::<9000>()] {
            let (received, sent) =
                join(receiver.recv_from(&mut buffer), sender.send(datagram)).await;
            assert_eq!(received?, (sent?, sender.local_addr()?));
            assert!(&buffer[..datagram.len()] == datagram);
        }
        Ok(())
    }

    async fn the_console_has_an_address_and_can_keep_it() -> Result<()> {
        let _guard = net::keep_wifi_up()?;
        assert_eq!(net::wait_for_wifi().await?, net::local_ip()?);
        Ok(())
    }
);
