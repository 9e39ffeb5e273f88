//! `edge-nal`.

use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use edge_nal::{
    AddrType, Close, Dns, MulticastV4, MulticastV6, Readable, TcpAccept, TcpBind, TcpConnect,
    TcpShutdown, TcpSplit, UdpBind, UdpConnect, UdpReceive, UdpSend, UdpSplit, UdpSplitMulticast,
};
use embedded_io_async::ErrorType;

use super::stack::{NO_REVERSE_LOOK_UP, Stack, first_address};
use crate::net::address::NO_IPV6;
use crate::net::{ReadHalf, Shutdown, TcpListener, TcpStream, UdpSocket, WriteHalf};
use crate::{Error, Result};

impl TcpConnect for Stack {
    type Error = Error;
    type Socket<'a> = TcpStream;

    async fn connect(&self, remote: SocketAddr) -> Result<TcpStream> {
        TcpStream::connect(remote).await
    }
}

impl TcpBind for Stack {
    type Error = Error;
    type Accept<'a> = TcpListener;

    async fn bind(&self, local: SocketAddr) -> Result<TcpListener> {
        TcpListener::bind(local).await
    }
}

impl TcpAccept for TcpListener {
    type Error = Error;
    type Socket<'a> = TcpStream;

    async fn accept(&self) -> Result<(SocketAddr, TcpStream)> {
        let (stream, peer) = self.accept().await?;
        Ok((peer, stream))
    }
}

impl TcpSplit for TcpStream {
    type Read<'a> = ReadHalf<'a>;
    type Write<'a> = WriteHalf<'a>;

    fn split(&mut self) -> (ReadHalf<'_>, WriteHalf<'_>) {
        self.split()
    }
}

impl TcpShutdown for TcpStream {
    async fn close(&mut self, what: Close) -> Result<()> {
        if what != Close::Read {
            self.shutdown(Shutdown::Write)?;
        }
        if what != Close::Write {
            while self.read(&mut [0; 256]).await? > 0 {}
        }
        Ok(())
    }

    /// `edge-http` calls this after a response to a client that has ended its stream.
    async fn abort(&mut self) -> Result<()> {
        self.shutdown(Shutdown::Both)
    }
}

impl Readable for TcpStream {
    async fn readable(&mut self) -> Result<()> {
        TcpStream::readable(self).await
    }
}

impl Readable for ReadHalf<'_> {
    async fn readable(&mut self) -> Result<()> {
        ReadHalf::readable(self).await
    }
}

impl UdpConnect for Stack {
    type Error = Error;
    type Socket<'a> = UdpSocket;

    async fn connect(&self, local: SocketAddr, remote: SocketAddr) -> Result<UdpSocket> {
        let socket = UdpSocket::bind(local).await?;
        socket.connect(remote).await?;
        Ok(socket)
    }
}

impl UdpBind for Stack {
    type Error = Error;
    type Socket<'a> = UdpSocket;

    async fn bind(&self, local: SocketAddr) -> Result<UdpSocket> {
        UdpSocket::bind(local).await
    }
}

impl UdpSplit for UdpSocket {
    type Receive<'a> = &'a Self;
    type Send<'a> = &'a Self;

    fn split(&mut self) -> (&Self, &Self) {
        (self, self)
    }
}

impl UdpSplitMulticast for UdpSocket {
    type MulticastV4<'a> = &'a Self;
    type MulticastV6<'a> = &'a Self;

    fn split_multicast(&mut self) -> (&Self, &Self, &Self, &Self) {
        (self, self, self, self)
    }
}

impl ErrorType for &UdpSocket {
    type Error = Error;
}

/// A shared reference serves as each of the parts of a split.
macro_rules! udp_traits {
    ($($type:ty),*) => {$(
        impl UdpReceive for $type {
            async fn receive(&mut self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
                self.recv_from(buffer).await
            }
        }

        impl UdpSend for $type {
            async fn send(&mut self, remote: SocketAddr, data: &[u8]) -> Result<()> {
                let sent = match self.is_connected() {
                    true => UdpSocket::send(self, data).await,
                    false => self.send_to(data, remote).await,
                };
                sent.map(drop)
            }
        }

        impl edge_nal::UdpSocket for $type {}

        impl Readable for $type {
            async fn readable(&mut self) -> Result<()> {
                UdpSocket::readable(self).await
            }
        }

        impl MulticastV4 for $type {
            async fn join_v4(&mut self, group: Ipv4Addr, interface: Ipv4Addr) -> Result<()> {
                self.join_multicast_v4(group, interface)
            }

            async fn leave_v4(&mut self, group: Ipv4Addr, interface: Ipv4Addr) -> Result<()> {
                self.leave_multicast_v4(group, interface)
            }
        }

        impl MulticastV6 for $type {
            async fn join_v6(&mut self, _: Ipv6Addr, _: u32) -> Result<()> {
                Err(NO_IPV6)
            }

            async fn leave_v6(&mut self, _: Ipv6Addr, _: u32) -> Result<()> {
                Err(NO_IPV6)
            }
        }
    )*};
}
udp_traits!(UdpSocket, &UdpSocket);

impl Dns for Stack {
    type Error = Error;

    async fn get_host_by_name(&self, host: &str, kind: AddrType) -> Result<IpAddr> {
        first_address(host, kind == AddrType::IPv6).await
    }

    async fn get_host_by_address(&self, _: IpAddr, _: &mut [u8]) -> Result<usize> {
        Err(NO_REVERSE_LOOK_UP)
    }
}
