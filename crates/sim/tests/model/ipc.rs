//! Ports, sessions and messages, with the client and the server in one process.

use leveret_sim::native::pointer_to;

use crate::horizon::*;

const CLOSED: u32 = 0xC920_181A;
const PING: [u32; 2] = [0x0001_0040, 7];

/// The server end, then the client end.
fn session() -> (Handle, Handle) {
    let [result, server, client, ..] = svc(0x49, &[]);
    assert_eq!(result, 0);
    (server, client)
}

/// The result and the index.
fn reply_and_receive(handles: &[Handle], session: Handle, words: &[u32]) -> (u32, u32) {
    write_block(0x80, words);
    let [result, index, ..] = svc(0x4F, &[0, address(handles), handles.len() as u32, session]);
    (result, index)
}

fn receive(handles: &[Handle]) -> (u32, u32) {
    reply_and_receive(handles, 0, &[0xFFFF_0000])
}

fn reply(session: Handle, words: &[u32]) {
    assert_eq!(reply_and_receive(&[], session, words).0, 0);
}

/// Serves one request on a better thread, and gives the client end.
fn serve_once(answer: impl FnOnce(Vec<u32>) -> Vec<u32> + Send + 'static) -> Handle {
    let (server, client) = session();
    spawn(0x20, 0, move || {
        let mut slot = [0_u8; 8];
        write_block(0x180 + 8 * 3, &[8 << 14 | 2, address_mut(&mut slot)]);
        assert_eq!(receive(&[server]), (0, 0));
        reply(server, &answer(message()));
    });
    client
}

fn read_four(address: u32) -> [u8; 4] {
    // SAFETY: the tests pass the address of a live buffer of four bytes.
    unsafe { pointer_to(address).cast::<[u8; 4]>().read() }
}

#[test]
fn words_the_process_id_and_handles_are_translated() {
    succeeds(|| {
        let (copied, moved) = (event(STICKY), event(STICKY));
        let kept = ok(0x27, &[0, moved]);
        let process = ok(0x35, &[0, THIS_PROCESS]);
        let client = serve_once(move |words| {
            assert_eq!(words[..5], [0x0009_0047, 77, 0x20, process, 1 << 26]);
            assert_ne!(words[5], copied);
            assert_eq!(words[6..8], [0, 0x10]);
            signal(words[5]);
            signal(words[8]);
            vec![0x0009_0080, 0, 78]
        });
        let words = [0x0009_0047, 77, 0x20, 0, 1 << 26, copied, 0, 0x10, moved];
        assert_eq!(request(client, &words), [0x0009_0080, 0, 78]);
        assert_eq!(
            [copied, kept, moved].map(|h| wait(h, 0)),
            [0, 0, INVALID_HANDLE]
        );
    });
}

#[test]
fn static_buffers_are_copied_into_the_receivers_slots() {
    succeeds(|| {
        let client = serve_once(|words| {
            assert_eq!(words[1], 4 << 14 | 3 << 10 | 2);
            assert_eq!(&read_four(words[2]), b"ping");
            vec![0x0001_0042, 0, 4 << 14 | 2, address(b"pong")]
        });
        let mut slot = [0_u8; 6];
        let slot_address = address_mut(&mut slot);
        write_block(0x180, &[6 << 14 | 2, slot_address]);
        let reply = request(
            client,
            &[0x0001_0002, 4 << 14 | 3 << 10 | 2, address(b"ping")],
        );
        assert_eq!(reply[2..], [4 << 14 | 2, slot_address]);
        assert_eq!(&slot, b"pong\0\0");
    });
}

#[test]
fn a_server_writes_through_a_mapped_buffer() {
    succeeds(|| {
        let client = serve_once(|words| {
            // SAFETY: the client waits, and lent these four bytes.
            unsafe { pointer_to(words[2]).write_bytes(9, 4) };
            vec![0x0001_0042, 0, words[1], words[2]]
        });
        let mut buffer = [0_u8; 4];
        let descriptor = [4 << 4 | 0xC, address_mut(&mut buffer)];
        let reply = request(client, &[0x0001_0002, descriptor[0], descriptor[1]]);
        assert_eq!(reply[2..], descriptor);
        assert_eq!(buffer, [9; 4]);
    });
}

#[test]
fn a_session_serves_one_request_at_a_time_in_order() {
    succeeds(|| {
        let (server, client) = session();
        for number in [1, 2] {
            spawn(0x23 - number, 0, move || {
                assert_eq!(request(client, &[0x0001_0040, number])[1], number * 10);
                note("answered");
            });
        }
        let stop = event(STICKY);
        signal(stop);
        assert_eq!(receive(&[server, stop]), (0, 0));
        assert_eq!(message()[1], 1);
        assert_eq!(receive(&[server, stop]), (0, 1));
        assert_eq!(
            reply_and_receive(&[server], server, &[0x0001_0040, 10]),
            (0, 0)
        );
        assert_eq!(message()[1], 2);
        reply(server, &[0x0001_0040, 20]);
        assert_eq!(history(), ["answered"; 2]);
    });
}

#[test]
fn each_end_learns_that_the_other_has_closed() {
    succeeds(|| {
        let (server, client) = session();
        spawn(0x31, 0, move || close(client));
        assert_eq!(receive(&[event(STICKY), server]), (CLOSED, 1));
        assert_eq!(reply_and_receive(&[], server, &PING), (CLOSED, u32::MAX));

        let (server, client) = session();
        spawn(0x31, 0, move || {
            receive(&[server]);
            close(server);
        });
        assert_eq!(try_request(client, &PING), Err(CLOSED));
        assert_eq!(try_request(client, &PING), Err(CLOSED));
        assert_eq!(receive(&[]).0, 0xE7E3_FFFF);
    });
}

#[test]
fn a_port_has_room_again_once_both_ends_of_a_session_have_closed() {
    succeeds(|| {
        let [_, port, client_port, ..] = svc(0x47, &[0, 0, 0, 1]);
        assert_eq!(svc(0x4A, &[0, port])[0], 0xD840_1823);
        let client = ok(0x48, &[0, client_port]);
        assert_eq!(svc(0x48, &[0, client_port])[0], 0xD040_1834);
        assert_eq!(receive(&[port]), (0, 0));
        let server = ok(0x4A, &[0, port]);
        close(client);
        assert_eq!(wait(client_port, 0), TIMEOUT);
        close(server);
        assert_eq!(wait(client_port, 0), 0);

        let unaccepted = ok(0x48, &[0, client_port]);
        close(port);
        assert_eq!(try_request(unaccepted, &PING), Err(CLOSED));
    });
}

#[test]
fn ports_are_found_by_name() {
    succeeds(|| {
        assert_eq!(svc(0x2D, &[0, address(b"mine\0")])[0], 0xD880_07FA);
        assert_eq!(svc(0x2D, &[0, address(b"twelve-chars\0")])[0], 0xE0E0_181E);
        let port = ok(0x47, &[0, 0, address(b"mine\0"), 1]);
        ok(0x2D, &[0, address(b"mine\0")]);
        assert_eq!(wait(port, 0), 0);
    });
}

fn wait_then_receive(wait_takes_request: bool) {
    set_switch(9, wait_takes_request);
    let (server, client) = session();
    spawn(0x20, 0, move || _ = request(client, &PING));
    join(server);
    assert_eq!(receive(&[server]), (0, 0));
    assert_eq!(message(), PING);
}

#[test]
fn a_plain_wait_on_a_session_takes_the_request_if_switched() {
    succeeds(|| wait_then_receive(false));
    stops_with("took the request unread", || wait_then_receive(true));
}

fn send(words: &[u32]) {
    request(serve_once(|_| vec![0x0001_0040, 0]), words);
}

#[test]
fn a_malformed_request_stops_the_run() {
    stops_with("overruns the command buffer", || send(&[0x0001_0FC2]));
    stops_with("sets unused bits", || send(&[0x0001_1000]));
    stops_with("needs more words", || send(&[0x0001_0002, 1 << 26, 0]));
    stops_with("no permission", || send(&[0x0001_0002, 4 << 4 | 8, 0]));
    stops_with("no known kind", || send(&[0x0001_0002, 0x30, 0]));
    stops_with("invalid handle 0x99", || send(&[0x0001_0002, 0, 0x99]));
    stops_with("may not read", || send(&[0x0001_0002, 4 << 14 | 2, 0]));
    stops_with("slot 3 holds 8 bytes, and a buffer of 9", || {
        send(&[0x0001_0002, 9 << 14 | 3 << 10 | 2, address(&[0_u8; 9])]);
    });
}

#[test]
fn a_malformed_reply_stops_the_run() {
    stops_with("must repeat each mapped buffer", || {
        send(&[0x0001_0002, 4 << 4 | 0xA, address(b"four")]);
    });
    stops_with("a mapped buffer that the request did not", || {
        let answer = |_| vec![0x0001_0002, 4 << 4 | 0xA, address(b"four")];
        request(serve_once(answer), &PING);
    });
    stops_with("receive slot 0 is not set", || {
        write_block(0x180, &[0, 0]);
        let answer = |_| vec![0x0001_0002, 4 << 14 | 2, address(b"four")];
        request(serve_once(answer), &PING);
    });
    stops_with("has no request", || reply(session().0, &PING));
    stops_with("word 0 must be 0xffff0000", || reply(0, &PING));
}
