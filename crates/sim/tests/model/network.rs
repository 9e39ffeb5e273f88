//! `soc:U` and `ndm:u` on the network in memory.

use crate::horizon::*;
use crate::sockets::*;

const SERVER: u32 = 0xC000_0263;
const RESET: i32 = -15;

fn serve(port: u32, behaviour: u32, amount: u32) -> u32 {
    control(&[0x0201_0100, SERVER, port, behaviour, amount])[0]
}

fn accept_peer(soc: Soc) -> (u32, u32) {
    let listener = soc.listener(80, 1);
    let peer = peer_connect(80);
    let socket = soc.accept(listener) as u32;
    soc.set_blocking(socket, false);
    (socket, peer)
}

#[test]
fn the_service_holds_a_block_of_heap_until_it_is_shut_down() {
    succeeds(|| {
        let early = request(service("soc:U"), &[0x0016_0000]);
        assert_eq!(early[1], 0xD8E0_7006);
        let soc = Soc::start();
        soc.socket(TCP);
        assert_eq!(request(soc.0, &[0x0016_0000])[2], CONSOLE.swap_bytes());
        assert_eq!(control(&[0x020B_0000]), [1, 1, 0]);
        let free = || svc(0x01, &[1, HEAP, 0, 0x6_0000])[0];
        assert_eq!(free(), 0xE0A0_1BF5);
        request(soc.0, &[0x0019_0000]);
        assert_eq!((control(&[0x020B_0000]), free()), (vec![0, 0, 0], 0));
    });
    stops_with("must be made of heap", || {
        let block = ok(0x1E, &[3, allocate_linear(0x6_0000), 0x6_0000, 0]);
        request(
            service("soc:U"),
            &[0x0001_0044, 0x6_0000, 0x20, 0, 0, block],
        );
    });
}

#[test]
fn a_peer_connects_talks_and_half_closes() {
    succeeds(|| {
        let soc = Soc::start();
        let (socket, peer) = accept_peer(soc);
        assert_eq!(soc.receive(socket), Err(AGAIN));
        assert_eq!(soc.poll(socket, READABLE | WRITABLE, 0), WRITABLE);
        assert_eq!(peer_send(peer, b"ping", 0, 0), 4);
        control(&[0x0206_0080, peer, 0]);
        assert_eq!(soc.receive(socket).unwrap(), b"ping");
        assert_eq!(soc.receive(socket).unwrap(), b"");
        assert_eq!(soc.send(socket, b"!"), 1);
        set_switch(26, false);
        soc.close(socket);
        assert_eq!(
            (peer_receive(peer).unwrap(), peer_state(peer)),
            (b"!".to_vec(), 2)
        );
    });
}

#[test]
fn closing_resets_the_peer_if_switched_unless_the_end_has_arrived() {
    succeeds(|| {
        set_switch(26, true);
        let soc = Soc::start();
        let listener = soc.listener(80, 1);
        for (is_ended, wait, state) in [(false, 2, -15), (true, 0, -15), (true, 2, 2)] {
            let peer = peer_connect(80);
            let socket = soc.accept(listener) as u32;
            assert_eq!(soc.send(socket, b"!"), 1);
            if is_ended {
                assert_eq!(soc.call(&[0x000C_0082, socket, 1], &[]), 0);
            }
            assert_eq!(soc.poll(socket, READABLE, wait), 0);
            soc.close(socket);
            assert_eq!(peer_state(peer), state);
        }
    });
}

#[test]
fn a_reset_shows_error_bits_or_no_bits_only_if_switched() {
    succeeds(|| {
        let soc = Soc::start();
        let (socket, peer) = accept_peer(soc);
        control(&[0x0206_0080, peer, 2]);
        set_switch(15, true);
        assert_eq!(soc.poll(socket, READABLE, 0), READABLE);
        set_switch(15, false);
        assert_eq!(soc.poll(socket, READABLE, 0), 0x61);
        set_switch(20, true);
        assert_eq!(soc.poll(socket, READABLE, 0), 0);
        assert_eq!(
            (soc.receive(socket), soc.send(socket, b"x")),
            (Err(RESET), RESET)
        );
    });
}

#[test]
fn connecting_succeeds_is_refused_or_times_out() {
    succeeds(|| {
        let soc = Soc::start();
        serve(1, 0, 0);
        serve(3, 4, 0);
        let outcomes = [1, 2, 3].map(|port| {
            let socket = soc.socket(TCP);
            assert_eq!(soc.connect(socket, SERVER, port), -26);
            let waited = milliseconds_taken(|| _ = soc.poll(socket, WRITABLE, 100_000));
            let [stale, fresh] = [true, false].map(|is_stale| {
                set_switch(16, is_stale);
                let mut error = [0; 4];
                receive_into(0, &mut error);
                soc.call(&[0x0011_0102, socket, 0xFFFF, 0x1009, 4], &[]);
                i32::from_le_bytes(error)
            });
            [
                soc.connect(socket, SERVER, port),
                stale,
                fresh,
                (waited as i32 + 500) / 1000,
            ]
        });
        assert_eq!(
            outcomes,
            [[-30, -26, 0, 0], [-14, -26, -14, 0], [-76, -26, -76, 75]]
        );
    });
}

#[test]
fn peers_echo_sink_and_source_by_themselves() {
    succeeds(|| {
        set_switch(17, false);
        let soc = Soc::start();
        let [_, sink, _] = [1, 2, 3].map(|kind| serve(kind, kind, 100_000));
        let [echoed, sunk, sourced] = [1, 2, 3].map(|port| soc.dial(SERVER, port));
        soc.send(echoed, b"echo");
        assert_eq!(soc.receive(echoed).unwrap(), b"echo");

        soc.send(sunk, &[1, 2]);
        let sink = control(&[0x0203_0040, sink])[0];
        assert_eq!(control(&[0x0208_0040, sink]), [1, 0, 2, 0, 33, SERVER, 2]);

        let chunks = std::iter::repeat_with(|| soc.receive(sourced).unwrap());
        let chunks: Vec<_> = chunks.take_while(|chunk| !chunk.is_empty()).collect();
        assert_eq!(chunks[0].len(), 0x2000);
        assert!(
            chunks
                .concat()
                .into_iter()
                .eq((0..100_000).map(|at| (at % 251) as u8))
        );
    });
}

#[test]
fn writes_stop_at_the_buffers_and_may_be_partial() {
    succeeds(|| {
        let soc = Soc::start();
        let (socket, peer) = accept_peer(soc);
        set_switch(17, true);
        let part = soc.send(socket, &[0; 100]);
        assert!((1..100).contains(&part));
        set_switch(17, false);
        let counts = std::iter::repeat_with(|| soc.send(socket, &[0; 0x8000]));
        let total: i32 = counts.take_while(|&count| count != AGAIN).sum();
        assert_eq!(part + total, 0x4000 + 0x1_0000);
        assert_eq!(soc.poll(socket, WRITABLE, 0), 0);
        peer_receive(peer).unwrap();
        assert_eq!(soc.poll(socket, WRITABLE, 0), WRITABLE);
    });
}

#[test]
fn a_blocked_call_stalls_only_its_own_session() {
    succeeds(|| {
        let (first, second) = (Soc::start(), Soc::session());
        let socket = first.bound(UDP, 9);
        spawn(0x20, 0, move || _ = first.poll(socket, READABLE, 50));
        assert!(milliseconds_taken(|| _ = second.socket(UDP)) < 3);
        assert!(milliseconds_taken(|| _ = first.socket(UDP)) > 45);
    });
    stops_with("recvfrom blocks on socket 0", || {
        let soc = Soc::start();
        _ = soc.receive(soc.try_socket(UDP) as u32);
    });
}

#[test]
fn loopback_wakes_a_poll_unless_switched() {
    succeeds(|| {
        let (poller, waker) = (Soc::start(), Soc::session());
        let socket = poller.bound(UDP, 9);
        let poll = || {
            let thread = spawn(0x20, 0, move || _ = poller.poll(socket, READABLE, 100));
            sleep(MILLISECOND);
            assert_eq!(waker.send_to(socket, b"!", LOOPBACK, 9), 1);
            (
                milliseconds_taken(|| join(thread)) > 90,
                waker.receive(socket).is_ok(),
            )
        };
        assert_eq!(poll(), (false, true));
        set_switch(14, true);
        assert_eq!(poll(), (true, true));
        set_switch(14, false);
        set_switch(13, true);
        assert_eq!(poll(), (true, false));
    });
}

#[test]
fn the_consoles_limits_hold() {
    succeeds(|| {
        let soc = Soc::start();
        let listener = soc.listener(80, 1);
        let [first, second, stray] = [80, 80, 81].map(peer_connect);
        assert_eq!([first, second, stray].map(peer_state), [1, 0, -14]);

        let spare = soc.bound(TCP, 81);
        assert_eq!(soc.call(&[0x0003_0082, spare, 37], &[]), -42);
        let sockets = [0; 62].map(|_| soc.socket(TCP));
        assert_eq!(
            [soc.bind(sockets[0], 0), soc.bind(sockets[0], 80)],
            [-28, -3]
        );
        assert_eq!([soc.try_socket(UDP), soc.accept(listener)], [-33, -33]);
        soc.close(spare);
        set_switch(18, true);
        let accepted = soc.accept(listener) as u32;
        assert_eq!(
            (
                soc.call(&[0x0013_00C2, accepted, 3, 0], &[]),
                peer_state(second)
            ),
            (0, 1)
        );

        let more = std::iter::repeat_with(|| try_open("soc:U", 1));
        assert_eq!(more.take_while(Result::is_ok).count(), 17);
    });
    stops_with("larger than the service's 8192", || {
        let soc = Soc::start();
        soc.send_to(soc.bound(UDP, 9), &[0; 0x2001], SERVER, 9);
    });
}

#[test]
fn datagrams_reach_one_all_or_a_group() {
    const GROUP: u32 = 0xE000_00FB;
    succeeds(|| {
        let soc = Soc::start();
        let (socket, peer) = (soc.bound(UDP, 9), control(&[0x0207_00C0, SERVER, 7, 0])[0]);
        for target in [SERVER, u32::MAX, GROUP] {
            soc.send_to(socket, b"out", target, 7);
            assert_eq!(peer_receive(peer).unwrap(), b"out");
        }
        let hears = |target| {
            peer_send(peer, b"in", target, 9);
            soc.receive_from(socket) == Ok((b"in".to_vec(), 7))
        };
        assert_eq!([CONSOLE, u32::MAX, GROUP].map(hears), [true, true, false]);
        let membership = [GROUP.swap_bytes(), 0];
        soc.call(
            &[0x0012_0104, socket, 0, 11, 8],
            &static_buffer(9, &membership),
        );
        assert!(hears(GROUP));

        let unbound = soc.socket(UDP);
        for (cannot_send, result) in [(true, -28), (false, 1)] {
            set_switch(19, cannot_send);
            assert_eq!(soc.send_to(unbound, b"x", SERVER, 7), result);
        }
    });
}

#[test]
fn names_are_found_after_their_delay() {
    succeeds(|| {
        let soc = Soc::start();
        control(&[
            0x0209_00C2,
            SERVER,
            5_000_000,
            6,
            6 << 4 | 0xA,
            address(b"A.test"),
        ]);
        let mut output = vec![0; 0x1A88];
        receive_into(0, &mut output);
        let [descriptor, name] = static_buffer(3, b"a.test\0");
        let by_name = || _ = request(soc.0, &[0x000D_0082, 7, 0x1A88, descriptor, name]);
        assert_eq!(milliseconds_taken(by_name) / 100, 50);
        assert_eq!(output[0x1908..][..4], SERVER.to_be_bytes());

        let records = |name: &[u8; 7]| {
            let buffers = [
                static_buffer(5, name),
                static_buffer(6, b"80\0"),
                [7 << 10 | 2, 0],
            ];
            let words = [&[0x000F_0106, 7, 3, 0, 0x130], buffers.as_flattened()].concat();
            request(soc.0, &words)[2..4].to_vec()
        };
        assert_eq!(records(b"a.test\0"), [0, 2]);
        assert_eq!(output[0x114..][..8], [8, 2, 0, 80, 192, 0, 2, 99]);
        assert_eq!(records(b"b.test\0"), [-305_i32 as u32, 0]);
    });
}

#[test]
fn losing_wifi_kills_sockets_and_new_ones_work_once_it_is_back() {
    succeeds(|| {
        let soc = Soc::start();
        let (socket, peer) = accept_peer(soc);
        control(&[0x020A_0040, 0]);
        assert_eq!(
            (soc.try_socket(TCP), request(soc.0, &[0x0016_0000])[2]),
            (-38, 0)
        );
        control(&[0x020A_0040, 1]);
        assert_eq!((soc.receive(socket), peer_state(peer)), (Err(-38), RESET));
        soc.listener(81, 1);
        assert_eq!(peer_state(peer_connect(81)), 1);
    });
}

#[test]
fn the_link_is_claimed_and_let_go_in_order() {
    stops_with("came in the state Locked", || {
        let ndm = service("ndm:u");
        request(ndm, &[0x0001_0042, 1, 0x20, 0]);
        request(ndm, &[0x0004_0002, 0x20, 0]);
        assert_eq!(control(&[0x020B_0000])[2], 2);
        request(ndm, &[0x0002_0002, 0x20, 0]);
    });
}
