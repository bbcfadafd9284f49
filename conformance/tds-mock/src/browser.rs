//! SQL Server Browser, which tells a client the port of a named instance.

use std::net::{Ipv4Addr, UdpSocket};
use std::thread;
use std::time::Duration;

/// Clients cannot be told another.
const PORT: u16 = 1434;

/// Answers for one instance on 127.0.0.1, until it is dropped.
pub struct Browser {
    socket: UdpSocket,
}

impl Browser {
    /// Says that `instance` listens on `port`. Like the real one, it ignores other names.
    pub fn start(instance: &str, port: u16) -> Self {
        // Another test may have the port for a moment.
        let socket = (0..300).find_map(|_| {
            let bound = UdpSocket::bind((Ipv4Addr::LOCALHOST, PORT));
            bound
                .inspect_err(|_| thread::sleep(Duration::from_millis(100)))
                .ok()
        });
        let socket = socket.expect("UDP port 1434 should be free");
        let listener = socket.try_clone().expect("a second handle");
        let question = [&[4], instance.as_bytes()].concat();
        let text = format!("ServerName;MOCK;InstanceName;{instance};IsClustered;No;tcp;{port};;");
        let length = (text.len() as u16).to_le_bytes();
        let answer = [&[5][..], &length, text.as_bytes()].concat();
        thread::spawn(move || {
            let mut buffer = [0; 64];
            while let Ok((length @ 1.., client)) = listener.recv_from(&mut buffer) {
                let asked = &buffer[..length];
                let asked = asked.strip_suffix(&[0]).unwrap_or(asked);
                if asked.eq_ignore_ascii_case(&question) {
                    let _ = listener.send_to(&answer, client);
                }
            }
        });
        Self { socket }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // An empty datagram ends the thread.
        let _ = self.socket.send_to(&[], (Ipv4Addr::LOCALHOST, PORT));
    }
}
