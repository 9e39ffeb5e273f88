//! A player and a client use the chat: on the desktop, or on the ARM model if `EGUI_CHAT_3DSX` names
//! the built program.

use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Taps "Hello!", writes in the field and sends that, visits the HOME Menu, taps "Yes", and closes.
const PLAYER: &str = "3s tap 30 94; +1s tap 100 54; +0.5s type Hop it; +1s tap 285 54; \
    +0.5s home; +0.5s resume; +1s tap 90 94; +3s close";

fn chat() -> Command {
    let Some(program) = env::var_os("EGUI_CHAT_3DSX") else {
        return Command::new(env!("CARGO_BIN_EXE_egui-chat"));
    };
    let mut model = Command::new(env::var_os("LEVERET_SIM_ARM").expect("it names the ARM model"));
    model.arg(program).arg("--");
    model
}

#[test]
fn lines_are_echoed_and_touches_and_typing_become_replies() {
    let mut chat = chat();
    chat.arg("frames").env("LEVERET_INPUT", PLAYER);
    let mut chat = chat.stdout(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(chat.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(printed.any(|line| line.starts_with("listening")));

    let mut client = TcpStream::connect("127.0.0.1:3027").unwrap();
    client
        .set_read_timeout(Some(Duration::from_secs(120)))
        .unwrap();
    client.write_all("Grüße\n".as_bytes()).unwrap();
    let mut received = String::new();
    client.read_to_string(&mut received).unwrap();
    drop(client);
    assert_eq!(received, "Grüße\n3DS: Hello!\n3DS: Hop it\n3DS: Yes\n");

    let (frames, others): (Vec<_>, Vec<_>) = printed.partition(|line| line.starts_with("frame"));
    assert!(others.is_empty(), "{others:?}");
    // The run lasts for more than 600 vblanks.
    assert!((8..100).contains(&frames.len()), "{} frames", frames.len());
    assert!(chat.wait().unwrap().success());
}
