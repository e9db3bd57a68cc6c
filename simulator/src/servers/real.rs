//! A real server beside a simulated one.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use super::comparison::redis_bytes;
use super::{ClientId, Output, Refusal, Service, new_service};
use crate::plan::Protocol;
use crate::time::from_duration;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Nothing that the requests store expires this soon, so the two servers never race over an expiry.
const LONGEST_REPLAY: Duration = Duration::from_millis(400);
/// So many requests fill the server before it refuses any.
const BEFORE_REFUSAL: usize = 50;
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct RealServer {
    protocol: Protocol,
    process: Child,
    socket: PathBuf,
    clients: BTreeMap<ClientId, BufReader<UnixStream>>,
    simulated: Box<dyn Service>,
}

impl RealServer {
    pub fn start(protocol: Protocol) -> Outcome<Self> {
        let socket = std::env::temp_dir().join(format!("distlock-simulator-{}.sock", std::process::id()));
        let (variable, program, arguments) = match protocol {
            Protocol::Redis => {
                ("DISTLOCK_REDIS_SERVER", "redis-server", &["--port", "0", "--save", "", "--unixsocket"][..])
            }
            // The user counts only for root.
            Protocol::Memcached => ("DISTLOCK_MEMCACHED", "memcached", &["-u", "root", "-s"][..]),
        };
        let program = std::env::var(variable).unwrap_or(program.into());
        let process = Command::new(&program).args(arguments).arg(&socket).stdout(Stdio::null()).spawn();
        let process = process.map_err(|cause| format!("cannot start {program}: {cause}"))?;
        let (clients, simulated) = (BTreeMap::new(), new_service(protocol, false, None));
        let (server, started) = (Self { protocol, process, socket, clients, simulated }, Instant::now());
        while let Err(cause) = UnixStream::connect(&server.socket) {
            if started.elapsed() > PATIENCE {
                return Err(format!("cannot reach {program}: {cause}").into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(server)
    }

    /// Returns how many requests there was time for. All but the first few meet the `refusal`.
    pub fn compare(mut self, requests: &Output, refusal: Option<Refusal>) -> Outcome<usize> {
        let started = Instant::now();
        for (index, (client, request)) in requests.iter().enumerate() {
            if let Some(refusal) = refusal.filter(|_| index == BEFORE_REFUSAL) {
                self.refuse(refusal)?;
            }
            let outcome = self.compare_one(*client, request);
            if started.elapsed() > LONGEST_REPLAY {
                return Ok(index);
            }
            outcome?;
        }
        Ok(requests.len())
    }

    pub fn compare_expiry(mut self) -> Outcome<()> {
        let (write, read, lease) = match self.protocol {
            Protocol::Redis => (redis_bytes(&["SET", "a", "b", "PX", "20"]), redis_bytes(&["GET", "a"]), 50),
            Protocol::Memcached => (b"set a 0 1 1\r\nb\r\n".into(), b"gets a\r\n".into(), 2500),
        };
        self.compare_one(0, &write)?;
        std::thread::sleep(Duration::from_millis(lease));
        self.compare_one(0, &read)
    }

    fn refuse(&mut self, refusal: Refusal) -> Outcome<()> {
        let setting = if refusal == Refusal::OutOfMemory { "maxmemory" } else { "min-replicas-to-write" };
        self.simulated.set_refusal(Some(refusal));
        self.client(0)?.get_mut().write_all(&redis_bytes(&["CONFIG", "SET", setting, "1"]))?;
        self.read_line(0).map(drop)
    }

    fn compare_one(&mut self, client: ClientId, request: &[u8]) -> Outcome<()> {
        let mut output = Output::new();
        self.simulated.set_time(from_duration(SystemTime::UNIX_EPOCH.elapsed()?));
        self.simulated.serve(client, request, &mut output);
        self.client(client)?.get_mut().write_all(request)?;
        if request == redis_bytes(&["HELLO", "3"]) {
            return self.skip_greeting(client);
        }
        if request == b"stats\r\n" {
            return self.compare_statistics(client, &String::from_utf8_lossy(&output[0].1));
        }
        for (to, expected) in output {
            let mut expected: Vec<_> = String::from_utf8_lossy(&expected).lines().map(String::from).collect();
            let mut real = expected.iter().map(|_| self.read_line(to)).collect::<Outcome<Vec<_>>>()?;
            // A real `SCAN` has no order.
            if request.windows(6).any(|word| word == b"SCAN\r\n") {
                [&mut expected, &mut real].into_iter().for_each(|lines| lines.sort());
            }
            if !expected.iter().zip(&real).all(|(expected, real)| is_alike(expected, real)) {
                let request = self.simulated.describe(request);
                return Err(
                    format!("to `{request}`, the real server says {real:?}, and ours {expected:?}").into()
                );
            }
        }
        Ok(())
    }

    /// The real server must have each figure that ours has.
    fn compare_statistics(&mut self, client: ClientId, expected: &str) -> Outcome<()> {
        let mut real = String::new();
        while !real.ends_with("END") {
            real += &self.read_line(client)?;
        }
        let mut names = expected.lines().filter_map(|line| line.rsplit_once(' ')).map(|(name, _)| name);
        names.find(|name| !real.contains(name)).map_or(Ok(()), |name| Err(format!("no real {name}").into()))
    }

    /// The real greeting has more entries, none of which the backend reads.
    fn skip_greeting(&mut self, client: ClientId) -> Outcome<()> {
        self.client(client)?.get_mut().write_all(&redis_bytes(&["PING"]))?;
        let first = self.read_line(client)?;
        while self.read_line(client)? != "+PONG" {}
        if first.starts_with('%') {
            Ok(())
        } else {
            Err(format!("the real greeting starts with {first}").into())
        }
    }

    fn client(&mut self, client: ClientId) -> Outcome<&mut BufReader<UnixStream>> {
        if !self.clients.contains_key(&client) {
            let stream = UnixStream::connect(&self.socket)?;
            stream.set_read_timeout(Some(PATIENCE))?;
            self.clients.insert(client, BufReader::new(stream));
        }
        Ok(self.clients.get_mut(&client).expect("it has been added"))
    }

    fn read_line(&mut self, client: ClientId) -> Outcome<String> {
        let mut line = Vec::new();
        self.client(client)?.read_until(b'\n', &mut line)?;
        Ok(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).into())
    }
}

impl Drop for RealServer {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        let _ = std::fs::remove_file(&self.socket);
    }
}

/// Errors are compared by their codes. Large numbers are times, which pass between the two answers.
fn is_alike(expected: &str, real: &str) -> bool {
    let words = |line: &'_ str| line.split([' ', ':', 't']).map(String::from).collect::<Vec<_>>();
    let (expected, real) = (words(expected), words(real));
    let is_near = |(one, other): (&String, &String)| match (one.parse::<f64>(), other.parse::<f64>()) {
        (Ok(one), Ok(other)) if one.min(other) >= 20.0 => one.max(other) <= 2.0 * one.min(other),
        _ => one == other,
    };
    let is_named_only = expected[0].starts_with('-') || expected[0] == "VERSION";
    expected[0] == real[0]
        && (is_named_only || (expected.len() == real.len() && expected.iter().zip(&real).all(is_near)))
}
