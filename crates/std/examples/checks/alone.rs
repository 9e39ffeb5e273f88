//! What needs only one thread.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

pub fn check() {
    collections();
    clocks();
    maths();
    if cfg!(target_os = "horizon") {
        what_is_not_provided();
    }
}

fn collections() {
    let squares: HashMap<u32, String> = (0..200).map(|n| (n, (n * n).to_string())).collect();
    assert_eq!(squares[&12], "144");
    let sorted: BTreeMap<_, _> = squares.into_iter().collect();
    assert_eq!(sorted.last_key_value(), Some((&199, &"39601".to_owned())));

    // Each thread draws its own random keys.
    let hash = || RandomState::new().hash_one(1);
    assert_ne!(
        thread::spawn(hash).join().unwrap(),
        thread::spawn(hash).join().unwrap()
    );

    #[repr(align(256))]
    #[derive(Clone)]
    struct Aligned(u8);
    let mut blocks = vec![Aligned(7); 3];
    blocks.resize(40, Aligned(8));
    assert_eq!(
        (blocks.as_ptr().addr() % 256, blocks[2].0, blocks[3].0),
        (0, 7, 8)
    );
    assert!(black_box(vec![0_u8; 5000]).iter().all(|&byte| byte == 0));
}

fn clocks() {
    let (start, date) = (Instant::now(), SystemTime::now());
    thread::sleep(Duration::from_millis(50));
    assert!((50..55).contains(&start.elapsed().as_millis()));
    assert!((49..56).contains(&date.elapsed().unwrap().as_millis()));
    let seconds = date
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap()
        .as_secs();
    assert!(leveret::system::now().timestamp().abs_diff(seconds as i64) <= 1);
}

fn maths() {
    let (x, y) = black_box((0.5_f64, 0.5_f32));
    let round_trips = [
        x.sin().asin(),
        x.cos().acos(),
        x.tan().atan(),
        x.exp().ln(),
        x.exp2().log2(),
        x.exp_m1().ln_1p(),
        x.sinh().asinh(),
        x.powf(black_box(3.0)).cbrt(),
        (x * x).sqrt() + x.floor() + 1.0 % x,
        y.sin().atan2(y.cos()).into(),
        10_f32.powf(y).log10().into(),
        (y.hypot(y) * y.sqrt()).into(),
    ];
    assert!(
        round_trips.iter().all(|value| (value - 0.5).abs() < 1e-6),
        "{round_trips:?}"
    );
}

#[track_caller]
fn points_to<T: Debug>(replacement: &str, outcome: io::Result<T>) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.to_string().contains(replacement), "{error}");
}

fn what_is_not_provided() {
    points_to("leveret::fs", fs::read_to_string("a"));
    points_to("leveret::fs", fs::write("a", "b"));
    points_to("leveret::fs", fs::copy("a", "b"));
    points_to("leveret::fs", fs::read_dir("a").map(Iterator::count));
    points_to("leveret::fs", fs::create_dir_all("a/b"));
    points_to("leveret::fs", fs::remove_dir_all("a"));
    points_to("leveret::fs", fs::canonicalize("a"));
    points_to("leveret::fs", env::current_dir());
    points_to("leveret::input", io::stdin().read_line(&mut String::new()));
    points_to("leveret::net", TcpStream::connect("localhost:80"));
    points_to("leveret::net", TcpListener::bind("127.0.0.1:80"));
    points_to("leveret::net", UdpSocket::bind("127.0.0.1:80"));
    assert!(std::process::Command::new("a").status().is_err());
    assert_eq!((env::vars().count(), env::var_os("HOME")), (0, None));
    assert_eq!(
        Backtrace::force_capture().status(),
        BacktraceStatus::Unsupported
    );
}
