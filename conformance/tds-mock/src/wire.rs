//! Packets, TLS and text.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use bytes::{Buf, BufMut};
use rustls::{ServerConfig, ServerConnection};

pub(crate) const PRELOGIN: u8 = 0x12;
pub(crate) const REPLY: u8 = 0x04;
const HEADER: usize = 8;
const PACKET_SIZE: usize = 4096;

/// One client's socket, in the clear or not.
pub(crate) struct Wire {
    socket: TcpStream,
    tls: Option<ServerConnection>,
}

impl Wire {
    pub(crate) fn new(socket: TcpStream) -> Self {
        Self { socket, tls: None }
    }

    /// Reads the packets of one message, and returns its type and payload.
    pub(crate) fn receive(&mut self) -> io::Result<(u8, Vec<u8>)> {
        let mut payload = Vec::new();
        loop {
            let mut header = [0; HEADER];
            self.read_exact(&mut header)?;
            let start = payload.len();
            let length = usize::from(u16::from_be_bytes([header[2], header[3]]));
            payload.resize(start + length - HEADER, 0);
            self.read_exact(&mut payload[start..])?;
            if header[1] & 1 == 1 {
                return Ok((header[0], payload));
            }
        }
    }

    /// Sends a message or, unless it is `complete`, the start of one.
    pub(crate) fn send(&mut self, kind: u8, payload: &[u8], complete: bool) -> io::Result<()> {
        let mut packets = Vec::new();
        let mut chunks = payload.chunks(PACKET_SIZE - HEADER).peekable();
        while let Some(chunk) = chunks.next() {
            packets.extend([kind, u8::from(complete && chunks.peek().is_none())]);
            packets.put_u16((chunk.len() + HEADER) as u16);
            packets.extend([0, 0, 1, 0]);
            packets.extend(chunk);
        }
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(tls, &mut self.socket).write_all(&packets),
            None => self.socket.write_all(&packets),
        }
    }

    /// The handshake travels inside prelogin packets. After it, packets travel inside TLS.
    pub(crate) fn start_tls(&mut self, config: Arc<ServerConfig>) -> io::Result<()> {
        let mut tls = ServerConnection::new(config).map_err(io::Error::other)?;
        while tls.is_handshaking() {
            let (_, flight) = self.receive()?;
            let mut flight = flight.as_slice();
            while !flight.is_empty() {
                tls.read_tls(&mut flight)?;
                tls.process_new_packets().map_err(io::Error::other)?;
            }
            let mut answer = Vec::new();
            while tls.wants_write() {
                tls.write_tls(&mut answer)?;
            }
            self.send(PRELOGIN, &answer, true)?;
        }
        self.tls = Some(tls);
        Ok(())
    }

    pub(crate) fn stop_tls(&mut self) {
        self.tls = None;
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        match &mut self.tls {
            Some(tls) => rustls::Stream::new(tls, &mut self.socket).read_exact(buffer),
            None => self.socket.read_exact(buffer),
        }
    }
}

pub(crate) fn take<'a>(input: &mut &'a [u8], count: usize) -> &'a [u8] {
    input.split_off(..count).expect("a truncated message")
}

pub(crate) fn from_utf16(bytes: &[u8]) -> String {
    let units = bytes.chunks(2).map(|mut unit| unit.get_u16_le());
    String::from_utf16(&units.collect::<Vec<_>>()).expect("invalid UTF-16")
}

pub(crate) fn to_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Text after a one-byte length.
pub(crate) fn get_name(input: &mut &[u8]) -> String {
    let units = usize::from(input.get_u8());
    from_utf16(take(input, 2 * units))
}

pub(crate) fn put_name(out: &mut Vec<u8>, name: &str) {
    let name = to_utf16(name);
    out.put_u8((name.len() / 2) as u8);
    out.extend(name);
}

/// Text after a two-byte length.
pub(crate) fn put_text(out: &mut Vec<u8>, text: &str) {
    let text = to_utf16(text);
    out.put_u16_le((text.len() / 2) as u16);
    out.extend(text);
}
