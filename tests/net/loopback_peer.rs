//! A peer made of the program's own sockets, for where there is no model.

use heapless::Vec;
use leveret::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use leveret::sync::{Mutex, MutexGuard};
use leveret::test::{Behaviour, PeerState};
use leveret::time::{Duration, sleep};
use leveret::{Error, ErrorKind, Result, Spawner, task_pool, thread};

use crate::fixtures::{hash_onto, pattern};
use crate::peers::Status;

/// For what was sent to arrive.
const TRANSIT: Duration = Duration::from_micros(200);
const INBOX_BYTES: usize = 10_000;

static ENDS: Mutex<Vec<End, 24>> = Mutex::new(Vec::new());
static ECHO_SERVER: Mutex<Option<TcpListener>> = Mutex::new(None);

task_pool!(static ACTOR: [act_now_and_then; 1]);

enum Socket {
    Stream(TcpStream),
    Datagrams(UdpSocket),
    Closed,
}

struct End {
    socket: Socket,
    behaviour: Behaviour,
    /// What a stream has taken from its socket, and the test has not read.
    inbox: Vec<u8, INBOX_BYTES>,
    sent: usize,
    status: Status,
}

/// The place of an [`End`].
#[derive(Debug)]
pub struct LoopbackPeer(usize);

fn ends() -> MutexGuard<'static, Vec<End, 24>> {
    ENDS.try_lock().expect("only one thread uses the peers")
}

pub fn serve_echo(listener: TcpListener) -> Result<SocketAddr> {
    let address = listener.local_addr()?;
    *ECHO_SERVER.try_lock()? = Some(listener);
    start_acting();
    Ok(address)
}

pub fn close_all() {
    ECHO_SERVER.try_lock().unwrap().take();
    ends().clear();
}

fn start_acting() {
    // The pool is full if this test has started it already.
    let _ = ACTOR.spawn(Spawner::current().unwrap(), act_now_and_then);
}

async fn act_now_and_then() {
    loop {
        sleep(Duration::from_millis(1)).await;
        let server = ECHO_SERVER.try_lock().unwrap();
        if let Some(Ok((stream, _))) = server.as_ref().map(TcpListener::try_accept) {
            LoopbackPeer::stream(stream, Behaviour::Echo).unwrap();
        }
        let is_active = |end: &&mut End| end.behaviour != Behaviour::Manual;
        ends().iter_mut().filter(is_active).for_each(End::act);
    }
}

impl End {
    fn act(&mut self) {
        if let Socket::Datagrams(socket) = &self.socket {
            static DATAGRAM: Mutex<[u8; 0x1_0000]> = Mutex::new([0; _]);
            let mut datagram = DATAGRAM.try_lock().unwrap();
            while self.behaviour == Behaviour::Echo
                && let Ok((length, sender)) = socket.try_recv_from(&mut *datagram)
            {
                socket.try_send_to(&datagram[..length], sender).unwrap();
            }
            return;
        }
        self.fill_inbox();
        let Socket::Stream(stream) = &self.socket else {
            return;
        };
        let used = match self.behaviour {
            Behaviour::Manual => return,
            Behaviour::Echo => stream.try_write(&self.inbox).unwrap_or(0),
            Behaviour::Source(_) => {
                let bytes = &pattern::<5000>()[self.sent % 251..];
                self.sent += stream.try_write(bytes).unwrap_or(0);
                self.inbox.len()
            }
            _ => self.inbox.len(),
        };
        if used == self.inbox.len() && self.status.state == PeerState::Ended {
            let _ = stream.shutdown(Shutdown::Write);
        }
        self.consume(used);
    }

    fn fill_inbox(&mut self) {
        let Socket::Stream(stream) = &self.socket else {
            return;
        };
        let mut piece = [0; 2048];
        while self.status.state == PeerState::Open && !self.inbox.is_full() {
            let room = piece.len().min(INBOX_BYTES - self.inbox.len());
            match stream.try_read(&mut piece[..room]) {
                Ok(0) => self.status.state = PeerState::Ended,
                Ok(count) => self.inbox.extend_from_slice(&piece[..count]).unwrap(),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) => self.status.state = PeerState::Failed(error.kind()),
            }
        }
    }

    fn consume(&mut self, count: usize) {
        self.status.received += count as u64;
        self.status.hash = hash_onto(self.status.hash, self.inbox.drain(..count).as_slice());
    }

    fn stream(&self) -> &TcpStream {
        match &self.socket {
            Socket::Stream(stream) => stream,
            _ => panic!("the peer is not a connection"),
        }
    }
}

impl LoopbackPeer {
    pub fn stream(stream: TcpStream, behaviour: Behaviour) -> Result<Self> {
        stream.set_nodelay(true)?;
        let address = stream.local_addr()?;
        Ok(Self::add(Socket::Stream(stream), address, behaviour))
    }

    pub fn datagrams(socket: UdpSocket, behaviour: Behaviour) -> Result<Self> {
        socket.set_recv_buffer_size(0x1_0000)?;
        socket.set_send_buffer_size(0x1_0000)?;
        let address = socket.local_addr()?;
        Ok(Self::add(Socket::Datagrams(socket), address, behaviour))
    }

    fn add(socket: Socket, address: SocketAddr, behaviour: Behaviour) -> Self {
        let mut ends = ends();
        let added = ends.push(End {
            socket,
            behaviour,
            inbox: Vec::new(),
            sent: 0,
            status: Status {
                state: PeerState::Open,
                unread: 0,
                received: 0,
                hash: 0,
                address,
            },
        });
        assert!(added.is_ok(), "too many peers");
        start_acting();
        Self(ends.len() - 1)
    }

    /// Lets what the program has sent arrive first, and what `action` sends afterwards.
    fn with<T>(&self, action: impl FnOnce(&mut End) -> T) -> T {
        thread::sleep(TRANSIT);
        let output = action(&mut ends()[self.0]);
        thread::sleep(TRANSIT);
        output
    }

    pub fn try_write(&self, bytes: &[u8]) -> Result<usize> {
        self.with(|end| end.stream().try_write(bytes))
    }

    pub fn send_to(&self, datagram: &[u8], target: SocketAddr) -> Result<usize> {
        self.with(|end| match &end.socket {
            Socket::Datagrams(socket) => socket.try_send_to(datagram, target),
            _ => panic!("the peer is not a UDP socket"),
        })
    }

    pub fn try_recv_from(&self, buffer: &mut [u8]) -> Result<(usize, SocketAddr)> {
        self.with(|end| {
            if let Socket::Datagrams(socket) = &end.socket {
                return socket.try_recv_from(buffer);
            }
            end.fill_inbox();
            let count = buffer.len().min(end.inbox.len());
            match end.status.state {
                PeerState::Open if count == 0 => {
                    Err(Error::new(ErrorKind::WouldBlock, "nothing has come"))
                }
                PeerState::Failed(kind) => Err(Error::new(kind, "the connection has failed")),
                _ => {
                    buffer[..count].copy_from_slice(&end.inbox[..count]);
                    end.consume(count);
                    Ok((count, end.status.address))
                }
            }
        })
    }

    pub fn shutdown(&self) {
        self.with(|end| end.stream().shutdown(Shutdown::Write).unwrap());
    }

    pub fn reset(&self) {
        self.with(|end| {
            if let Socket::Stream(stream) = core::mem::replace(&mut end.socket, Socket::Closed) {
                stream.abort();
            }
        });
    }

    pub fn close(self) {
        self.with(|end| end.socket = Socket::Closed);
    }

    pub fn status(&self) -> Status {
        self.with(|end| {
            // An automatic peer may have several inboxes' worth to read.
            for _ in 0..8 {
                end.act();
            }
            Status {
                unread: end.inbox.len() as u32,
                ..end.status
            }
        })
    }
}
