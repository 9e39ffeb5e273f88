//! `examples/http.rs`, with `curl`, and with requests that no tool would send.

use std::io::{BufRead, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::TempDir;

use super::{Server, example, names_in, noise};
use crate::ran::run;

const PASSWORD: &str = "a b:é";
/// With `me` as the user.
const AUTHORIZATION: &str = "Authorization: Basic bWU6YSBiOsOp\r\n";

struct Site {
    server: Server,
    card: TempDir,
}

impl Site {
    fn start() -> Self {
        Self::on(tempfile::tempdir().unwrap(), &["--password", PASSWORD])
    }

    fn on(card: TempDir, options: &[&str]) -> Self {
        let server = Server::start(example("http", card.path()).arg("0").args(options));
        Self { server, card }
    }

    fn file(&self, name: &str) -> PathBuf {
        self.card.path().join(name)
    }

    fn curl(&self, path: &str) -> Command {
        let mut curl = Command::new("curl");
        curl.args(["--disable", "--noproxy", "*", "--max-time", "300"]);
        curl.args(["--silent", "--show-error", "--fail-with-body", "--globoff"]);
        curl.args(["--user", &format!("anyone:{PASSWORD}")]);
        curl.arg(format!("http://127.0.0.1:{}{path}", self.server.port));
        curl
    }

    fn get(&self, path: &str) -> Vec<u8> {
        let output = self.curl(path).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{path}: {errors}");
        output.stdout
    }

    fn put(&self, path: &str, source: &Path) {
        run(self.curl(path).arg("--upload-file").arg(source)).succeeds();
    }

    /// Sends `request`, with the password after its first line.
    fn begin(&self, request: &[u8]) -> TcpStream {
        let first_line = request.iter().position(|&byte| byte == b'\n').unwrap();
        let (start, rest) = request.split_at(first_line + 1);
        self.begin_as_stranger(&[start, AUTHORIZATION.as_bytes(), rest].concat())
    }

    fn begin_as_stranger(&self, request: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.server.port)).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        stream.write_all(request).unwrap();
        stream
    }

    /// Sends `request` and nothing more, and gives the response.
    fn exchange(&self, request: impl AsRef<[u8]>) -> String {
        finish(self.begin(request.as_ref()))
    }

    /// Waits until the card has so many files. A worker makes and removes the staged ones.
    fn await_files(&self, count: usize) -> Vec<String> {
        let deadline = Instant::now() + Duration::from_secs(20);
        while names_in(self.card.path()).len() != count && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        names_in(self.card.path())
    }
}

fn finish(mut stream: TcpStream) -> String {
    stream.shutdown(Shutdown::Write).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[track_caller]
fn has_status(response: &str, status: u16) {
    assert!(
        response.starts_with(&format!("HTTP/1.1 {status} ")),
        "{response}"
    );
}

#[test]
fn a_file_of_32_mib_goes_down_and_up_unchanged() {
    let (site, bytes) = (Site::start(), noise(1, 32 << 20));
    fs::write(site.file("down.bin"), &bytes).unwrap();
    assert!(site.get("/down.bin") == bytes);

    site.put("/up.bin", &site.file("down.bin"));
    assert!(fs::read(site.file("up.bin")).unwrap() == bytes);
}

#[test]
fn sixteen_clients_are_served_at_once() {
    let site = Site::start();
    // Each is told to go on only once a task has taken it, and none has ended by then.
    let waiting = (0..16).map(|number| {
        let head = "HTTP/1.1\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n";
        let mut stream = site.begin(format!("PUT /{number} {head}").as_bytes());
        let mut answer = [0; 25];
        stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"HTTP/1.1 100 Continue\r\n\r\n");
        stream
    });
    for mut stream in waiting.collect::<Vec<_>>() {
        stream.write_all(b"x").unwrap();
        has_status(&finish(stream), 201);
    }

    let (site, sources) = (&site, &tempfile::tempdir().unwrap());
    thread::scope(|scope| {
        for number in 0..16 {
            scope.spawn(move || {
                let (bytes, path) = (noise(number, 200_001), format!("/{number}"));
                let source = sources.path().join(&path[1..]);
                fs::write(&source, &bytes).unwrap();
                site.put(&path, &source);
                assert!(site.get(&path) == bytes);
            });
        }
    });
    assert_eq!(names_in(site.card.path()).len(), 16);
}

#[test]
fn sixteen_clients_get_a_listing_at_once() {
    let site = Site::start();
    for number in 0..300 {
        fs::write(site.file(&number.to_string()), "").unwrap();
    }
    let mut streams = [(); 16].map(|()| site.begin(b"GET / HTTP/1.1\r\n"));
    for stream in &mut streams {
        stream.write_all(b"\r\n").unwrap();
    }
    for page in streams.map(finish) {
        has_status(&page, 200);
        assert_eq!(page.matches(" 0 bytes\n").count(), 300);
    }
}

#[test]
fn names_in_a_listing_stay_text_and_their_links_work() {
    let site = Site::start();
    fs::create_dir_all(site.file("a & b/sub")).unwrap();
    fs::write(site.file("a & b/it's 100% #1 é&lt;.txt"), "found").unwrap();
    let page = String::from_utf8(site.get("/a%20%26%20b?query")).unwrap();
    let link = "/a%20%26%20b/it%27s%20100%25%20%231%20%C3%A9%26lt%3B.txt";
    let file = format!("<a href=\"{link}\">it&#39;s 100% #1 é&#38;lt;.txt</a> 5 bytes");
    assert!(page.contains(&file), "{page}");
    assert!(
        page.contains("<a href=\"/a%20%26%20b/sub/\">sub/</a>"),
        "{page}"
    );
    assert!(page.contains("<title>/a &#38; b</title>"), "{page}");
    assert_eq!(site.get(link), b"found");

    let page = site.exchange("GET //a%20%26%20b/.. HTTP/1.0\r\n\r\n");
    assert!(
        page.contains("a &#38; b/</a>") && !page.contains("href=\"//"),
        "{page}"
    );

    for number in 0..300 {
        fs::write(site.file(&format!("a & b/sub/{number:050}")), "").unwrap();
    }
    let page = String::from_utf8(site.get("/a%20%26%20b/sub/")).unwrap();
    assert_eq!(page.matches(" 0 bytes\n").count(), 300);
}

#[test]
fn an_upload_that_breaks_off_leaves_the_old_file_whole() {
    let site = Site::start();
    fs::write(site.file("save"), "old").unwrap();
    let long = format!("Content-Length: 50001\r\n\r\n{}", "x".repeat(50_000));
    for (rest, status) in [
        (long.as_str(), 400),
        ("Transfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n", 400),
        ("Transfer-Encoding: chunked\r\n\r\n3\r\nne", 400),
        ("Content-Length: many\r\n\r\nnew", 400),
        ("Content-Length: 4294967296\r\n\r\nnew", 413),
        ("\r\nnew", 411),
    ] {
        has_status(
            &site.exchange(format!("PUT /save HTTP/1.1\r\n{rest}")),
            status,
        );
        assert_eq!(fs::read(site.file("save")).unwrap(), b"old");
        assert_eq!(site.await_files(1), ["save"]);
    }
    let whole = "PUT /save HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n0\r\n\r\n";
    has_status(&site.exchange(whole), 200);
    assert_eq!(site.get("/save"), b"new");
    assert_eq!(names_in(site.card.path()), ["save"]);
}

#[test]
fn a_new_file_that_is_cut_off_leaves_nothing_behind() {
    let site = Site::start();
    let begin_upload = |site: &Site| {
        let head = "PUT /new HTTP/1.1\r\nContent-Length: 900000\r\nExpect: 100-continue\r\n\r\n";
        let mut stream = site.begin(head.as_bytes());
        // The answer stays unread, so that dropping the stream resets it.
        stream.peek(&mut [0]).unwrap();
        stream.write_all(&noise(1, 200_000)).unwrap();
        assert_eq!(site.await_files(1).len(), 1);
        stream
    };
    drop(begin_upload(&site));
    assert_eq!(site.await_files(0), [""; 0]);

    // As in a power cut.
    let _stream = begin_upload(&site);
    drop(site.server);
    let site = Site::on(site.card, &["--password", PASSWORD]);
    has_status(&site.exchange("GET /new HTTP/1.1\r\n\r\n"), 404);
    assert_eq!(names_in(site.card.path()), [""; 0]);
}

#[test]
fn strangers_get_nothing_and_their_guesses_take_turns() {
    let site = Site::start();
    fs::write(site.file("save"), "secret").unwrap();
    let ask = |start: &str, header: &str| {
        let request = format!("{start} HTTP/1.1\r\n{header}Content-Length: 1\r\n\r\nx");
        site.begin_as_stranger(request.as_bytes())
    };
    for start in [
        "GET /",
        "GET /save",
        "HEAD /missing",
        "PUT /save",
        "PUT /new",
    ] {
        let response = finish(ask(start, ""));
        has_status(&response, 401);
        assert!(response.contains("WWW-Authenticate: Basic "), "{response}");
        assert!(!response.contains("secret"), "{response}");
    }

    // `me:a b`, `me:`, the password with no user, and what is not base64.
    let guesses = ["bWU6YSBi", "bWU6", "YSBiOsOp", "?"];
    let start = Instant::now();
    let guess = |text| ask("PUT /save", &format!("Authorization: Basic {text}\r\n"));
    for stream in guesses.map(guess) {
        has_status(&finish(stream), 401);
    }
    assert!(start.elapsed() > Duration::from_secs(3), "{start:?}");
    assert_eq!(site.get("/save"), b"secret");
    assert_eq!(names_in(site.card.path()), ["save"]);
}

#[test]
fn each_start_makes_up_another_password_and_shows_it() {
    let passwords = [(); 2].map(|()| {
        let mut site = Site::on(tempfile::tempdir().unwrap(), &[]);
        let mut line = String::new();
        site.server.output.read_line(&mut line).unwrap();
        let password = line.split_whitespace().last().unwrap().to_owned();
        assert_eq!(password.len(), 10, "{line}");
        run(site.curl("/").args(["--user", &format!(":{password}")])).succeeds();
        password
    });
    assert_ne!(passwords[0], passwords[1]);

    let card = tempfile::tempdir().unwrap();
    let ran = run(example("http", card.path()).args(["0", "--password="]));
    ran.exits_with(1).prints("1 to 128 bytes");
}

#[test]
fn bad_requests_are_refused_and_the_server_carries_on() {
    let site = Site::start();
    fs::create_dir(site.file("folder")).unwrap();
    fs::write(site.file("file"), "12345").unwrap();
    let long_path = format!("GET /{}", "a".repeat(800));
    let long_head = format!("GET /{}", "a".repeat(5000));
    for (start, status) in [
        ("GET /missing", 404),
        ("GET /../outside", 400),
        ("GET /%2e%2e/outside", 400),
        ("GET /%ff", 400),
        ("GET /a%00b", 400),
        ("GET romfs:/file", 400),
        ("nonsense\r\n", 400),
        (&long_path, 414),
        (&long_head, 431),
        ("DELETE /file", 501),
        ("PUT /", 409),
        ("PUT /folder", 409),
        ("PUT /missing/file", 404),
        ("PUT /file/file", 404),
    ] {
        let request = format!("{start} HTTP/1.1\r\nContent-Length: 0\r\n\r\n");
        has_status(&site.exchange(request), status);
    }
    let head = site.exchange("HEAD /file HTTP/1.1\r\n\r\n");
    assert!(
        head.contains("Content-Length: 5\r\n") && head.ends_with("\r\n\r\n"),
        "{head}"
    );
    assert_eq!(names_in(site.card.path()), ["file", "folder"]);
}
