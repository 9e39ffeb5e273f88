//! Keys and certificates, which `openssl` makes anew for each run.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

pub const RSA: &str = "rsa:2048";
pub const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";
pub const P384: &str = "ec -pkeyopt ec_paramgen_curve:P-384";

pub const CA: &str = "basicConstraints = critical, CA:TRUE";
pub const LOCALHOST: &str = "subjectAltName = DNS:localhost, IP:127.0.0.1";

pub const HOUR: i64 = 3600;
pub const NOW: Range<i64> = -100 * HOUR..100 * HOUR;

const CONFIGURATION: &str = "
[ca]
default_ca = this
[this]
database = index
serial = serial
new_certs_dir = .
policy = names
[names]
commonName = supplied
[extensions]
";

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("certificates");
    let _ = fs::remove_dir_all(&folder);
    folder
});

/// A root, an intermediate and a leaf for `localhost`.
pub struct Chain {
    pub root: Certificate,
    pub intermediate: Certificate,
    pub leaf: Certificate,
}

pub static RSA_CHAIN: LazyLock<Chain> = LazyLock::new(|| Chain::new(RSA, RSA));
/// As Let's Encrypt has them.
pub static ECDSA_CHAIN: LazyLock<Chain> = LazyLock::new(|| Chain::new(P384, P256));

impl Chain {
    fn new(issuers_key: &str, leafs_key: &str) -> Self {
        let root = Certificate::new(None, issuers_key, CA, NOW, "-md sha256");
        let intermediate = Certificate::new(Some(&root), issuers_key, CA, NOW, "-md sha384");
        let leaf = intermediate.issue(leafs_key, LOCALHOST, NOW);
        Self {
            root,
            intermediate,
            leaf,
        }
    }
}

/// A folder with `key.pem`, `cert.pem`, the intermediates as `issuers.pem`, and both as `chain.pem`.
pub struct Certificate {
    folder: PathBuf,
    is_root: bool,
}

impl Certificate {
    /// `valid` is in seconds from now, and `signing` holds options of `openssl ca`.
    pub fn new(
        issuer: Option<&Self>,
        key: &str,
        extensions: &str,
        valid: Range<i64>,
        signing: &str,
    ) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let this = Self {
            folder: FOLDER.join(number.to_string()),
            is_root: issuer.is_none(),
        };
        fs::create_dir_all(&this.folder).unwrap();
        fs::write(this.file("ca.cnf"), [CONFIGURATION, extensions].concat()).unwrap();
        let signer = match issuer.map(|issuer| issuer.folder.file_name().unwrap().display()) {
            Some(issuer) => format!("-cert ../{issuer}/cert.pem -keyfile ../{issuer}/key.pem"),
            None => "-selfsign -keyfile key.pem".into(),
        };
        let date = |seconds| format!("$(date -u -d '{seconds} seconds' +%Y%m%d%H%M%SZ)");
        this.shell(&format!(
            "touch index
             openssl req -new -newkey {key} -nodes -keyout key.pem -subj /CN=test{number} -out request
             openssl ca -batch -notext -config ca.cnf -extensions extensions -rand_serial -in request \
                 {signer} {signing} -startdate {} -enddate {} -out cert.pem",
            date(valid.start),
            date(valid.end),
        ));
        let intermediate = issuer.filter(|issuer| !issuer.is_root);
        let issuers = intermediate.map(|issuer| issuer.text("chain.pem"));
        let issuers = issuers.unwrap_or_default();
        fs::write(this.file("chain.pem"), this.text("cert.pem") + &issuers).unwrap();
        fs::write(this.file("issuers.pem"), issuers).unwrap();
        this
    }

    pub fn issue(&self, key: &str, extensions: &str, valid: Range<i64>) -> Self {
        Self::new(Some(self), key, extensions, valid, "-md sha256")
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    pub fn has_intermediates(&self) -> bool {
        !self.text("issuers.pem").is_empty()
    }

    /// By the manual's command.
    pub fn pin(&self) -> String {
        let command = "openssl x509 -in cert.pem -pubkey -noout | openssl pkey -pubin -outform der \
            | openssl dgst -sha256 -binary | base64";
        String::from_utf8(self.shell(command))
            .unwrap()
            .trim()
            .into()
    }

    pub fn shell(&self, script: &str) -> Vec<u8> {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.folder);
        let output = shell.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}\n{errors}");
        output.stdout
    }
}
