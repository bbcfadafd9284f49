//! The listener, with a thread for each connection so that a test's paused clock does not matter.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

use crate::reply::Ending;
use crate::wire::{REPLY, Wire};
use crate::{Login, Reply, Request, login};

type Script<T> = Mutex<Box<dyn FnMut(&T) -> Reply + Send>>;

/// Sets a server up.
#[must_use]
pub struct Builder {
    tls: bool,
    is_authority: bool,
    on_login: Script<Login>,
    on_greeting: Script<Login>,
}

/// A running server. It stops listening when dropped.
pub struct Server {
    port: u16,
    certificate: String,
    shared: Arc<Shared>,
}

struct Shared {
    tls: Option<Arc<ServerConfig>>,
    on_login: Script<Login>,
    on_greeting: Script<Login>,
    on_request: Script<Request>,
    logins: Mutex<Vec<Login>>,
    requests: Mutex<Vec<Request>>,
    closed: AtomicUsize,
    stopped: AtomicBool,
}

impl Builder {
    /// Makes the server unable to encrypt.
    pub fn without_tls(mut self) -> Self {
        self.tls = false;
        self
    }

    /// Marks its certificate as an authority, as `openssl req -x509` does.
    pub fn marked_as_authority(mut self) -> Self {
        self.is_authority = true;
        self
    }

    /// Answers logins, which are otherwise all accepted.
    pub fn on_login(mut self, script: impl FnMut(&Login) -> Reply + Send + 'static) -> Self {
        self.on_login = Mutex::new(Box::new(script));
        self
    }

    /// Answers the question that each new connection asks of its database, which otherwise gets no rows.
    pub fn on_greeting(mut self, script: impl FnMut(&Login) -> Reply + Send + 'static) -> Self {
        self.on_greeting = Mutex::new(Box::new(script));
        self
    }

    /// Listens on a free port of 127.0.0.1, and answers each request with `script`.
    pub fn start(self, script: impl FnMut(&Request) -> Reply + Send + 'static) -> Server {
        let (config, certificate) = self_signed(self.is_authority);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free port");
        let shared = Arc::new(Shared {
            tls: self.tls.then(|| Arc::new(config)),
            on_login: self.on_login,
            on_greeting: self.on_greeting,
            on_request: Mutex::new(Box::new(script)),
            logins: Mutex::default(),
            requests: Mutex::default(),
            closed: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
        });
        let server = Server {
            port: listener.local_addr().expect("a bound socket").port(),
            certificate,
            shared: Arc::clone(&shared),
        };
        thread::spawn(move || {
            for (connection, socket) in listener.incoming().flatten().enumerate() {
                if shared.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    // An error is the client going away, which is how most connections end.
                    let _ = shared.serve(connection, socket);
                    shared.closed.fetch_add(1, Ordering::SeqCst);
                });
            }
        });
        server
    }
}

impl Server {
    /// Starts with a server that offers TLS and accepts any login.
    pub fn builder() -> Builder {
        Builder {
            tls: true,
            is_authority: false,
            on_login: Mutex::new(Box::new(|_| Reply::ok())),
            on_greeting: Mutex::new(Box::new(|_| Reply::ok())),
        }
    }

    /// Short for `Server::builder().start(script)`.
    pub fn start(script: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        Self::builder().start(script)
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Its self-signed certificate for 127.0.0.1, as PEM.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }

    /// The logins so far, accepted or not.
    pub fn logins(&self) -> Vec<Login> {
        self.shared.logins.lock().unwrap().clone()
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// How many connections have ended.
    pub fn closed(&self) -> usize {
        self.shared.closed.load(Ordering::SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

impl Shared {
    fn serve(&self, connection: usize, socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut wire = Wire::new(socket);
        let login = login::receive(&mut wire, self.tls.as_ref())?;
        self.logins.lock().unwrap().push(login.clone());
        let reply = self.on_login.lock().unwrap()(&login);
        answer(&mut wire, reply.acknowledge_login(), false)?;
        loop {
            let (kind, payload) = wire.receive()?;
            let mut request = Request::decode(connection, kind, &payload);
            request.database.clone_from(&login.database);
            if request.sql.starts_with("IF OBJECT_ID(N'argentsea_meta.") {
                let reply = self.on_greeting.lock().unwrap()(&login);
                answer(&mut wire, reply, false)?;
                continue;
            }
            self.requests.lock().unwrap().push(request.clone());
            let reply = self.on_request.lock().unwrap()(&request);
            answer(&mut wire, reply, !request.procedure.is_empty())?;
        }
    }
}

fn answer(wire: &mut Wire, reply: Reply, procedure: bool) -> io::Result<()> {
    let (ending, is_last) = (reply.ending, reply.is_last);
    wire.send(REPLY, &reply.finish(procedure), ending == Ending::Done)?;
    match ending {
        Ending::Done if !is_last => Ok(()),
        Ending::Done | Ending::HangUp => Err(io::ErrorKind::ConnectionAborted.into()),
        Ending::Stall => loop {
            wire.receive()?;
        },
    }
}

/// TLS 1.2, because SQL Server offers nothing newer inside TDS 7.
fn self_signed(is_authority: bool) -> (ServerConfig, String) {
    let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).expect("a name");
    if is_authority {
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    }
    let key = rcgen::KeyPair::generate().expect("a key");
    let certificate = params.self_signed(&key).expect("a certificate");
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS12])
        .and_then(|builder| {
            let builder = builder.with_no_client_auth();
            builder.with_single_cert(vec![certificate.der().clone()], key)
        })
        .expect("a TLS configuration");
    (config, certificate.pem())
}
