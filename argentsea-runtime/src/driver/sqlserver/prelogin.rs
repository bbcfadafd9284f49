//! Opens a connection with TLS that is verified as PostgreSQL's is.
//!
//! tiberius always trusts the system's roots, and can only add to them. So the PRELOGIN exchange
//! and the handshake are done here, and tiberius is told that the connection is in plain text.

use std::io;
use std::sync::Arc;

use futures_util::{AsyncReadExt, AsyncWriteExt};
use rustls::pki_types::ServerName;
use rustls::{CertificateError, ClientConfig, ClientConnection};
use tiberius::error::Error as DriverError;

use super::socket::Socket;
use super::stream::{Encrypted, Stream};
use crate::driver::tls;

/// The types of packet.
const REPLY: u8 = 0x04;
const PRELOGIN: u8 = 0x12;

const HEADER: usize = 8;
const PACKET_SIZE: usize = 4096;
const IS_LAST: u8 = 1;

/// The options of a PRELOGIN message. Each has its id, offset and length in a table at the start.
const VERSION: u8 = 0;
const ENCRYPTION: u8 = 1;
const INSTANCE: u8 = 2;
const THREAD: u8 = 3;
const MARS: u8 = 4;
const HAS_TOKEN: u8 = 6;
const END_OF_TABLE: u8 = 0xff;
const TABLE_ROW: usize = 5;

/// The values of `ENCRYPTION`.
const ON: u8 = 1;
const NOT_SUPPORTED: u8 = 2;
const REQUIRED: u8 = 3;

/// The stream for a tiberius whose encryption is `NotSupported`.
pub(super) async fn verified(
    mut socket: Socket,
    host: &str,
    config: &Arc<ClientConfig>,
    has_token: bool,
) -> tiberius::Result<Stream> {
    let name = ServerName::try_from(host.to_owned())
        .map_err(|_| DriverError::Tls(format!("no certificate can have the name {host}")))?;
    socket
        .write_all(&packets(PRELOGIN, &request(has_token)))
        .await?;
    let mut reply = Vec::new();
    while !receive(&mut socket, &mut reply).await? {
        if reply.len() > PACKET_SIZE {
            return Err(DriverError::Protocol(
                "the reply to PRELOGIN is too long".into(),
            ));
        }
    }
    match encryption(&mut reply) {
        Some(level @ &mut (ON | REQUIRED)) => *level = NOT_SUPPORTED,
        _ => {
            let message = "the server does not allow the requested encryption level";
            return Err(DriverError::Protocol(message.into()));
        }
    }
    let mut session = ClientConnection::new(Arc::clone(config), name).map_err(refused)?;
    shake_hands(&mut socket, &mut session).await?;
    let encrypted = Encrypted::new(socket, session, packets(REPLY, &reply));
    Ok(Stream::Encrypted(Box::new(encrypted)))
}

/// The records of the handshake travel inside PRELOGIN packets.
async fn shake_hands(socket: &mut Socket, session: &mut ClientConnection) -> tiberius::Result<()> {
    loop {
        let mut records = Vec::new();
        while session.wants_write() {
            session.write_tls(&mut records)?;
        }
        socket.write_all(&packets(PRELOGIN, &records)).await?;
        if !session.is_handshaking() {
            return Ok(());
        }
        records.clear();
        receive(socket, &mut records).await?;
        let mut unread = &records[..];
        while !unread.is_empty() && session.read_tls(&mut unread)? > 0 {
            session.process_new_packets().map_err(refused)?;
        }
    }
}

fn refused(error: rustls::Error) -> DriverError {
    use CertificateError::{NotValidForName, NotValidForNameContext, Other, UnknownIssuer};
    let advice = match &error {
        rustls::Error::InvalidCertificate(reason) => match reason {
            NotValidForName | NotValidForNameContext { .. } => {
                ". DataSource must be one of the certificate's subject alternative names; its \
                 common name does not count"
            }
            UnknownIssuer | Other(_) => {
                ". To accept the certificate, name its issuer in RootCertificate, or set \
                 TrustServerCertificate instead"
            }
            _ => {
                ". Renew the certificate, or set TrustServerCertificate in place of any \
                 RootCertificate"
            }
        },
        _ => "",
    };
    DriverError::Tls(tls::describe(&error) + advice)
}

fn request(has_token: bool) -> Vec<u8> {
    let mut options: Vec<(u8, &[u8])> = vec![
        (VERSION, &[0; 6]),
        (ENCRYPTION, &[ON]),
        (INSTANCE, &[0]),
        (THREAD, &[0; 4]),
        (MARS, &[0]),
    ];
    if has_token {
        options.push((HAS_TOKEN, &[1]));
    }
    let (mut table, mut values) = (Vec::new(), Vec::new());
    for (id, value) in &options {
        let offset = options.len() * TABLE_ROW + 1 + values.len();
        table.push(*id);
        table.extend((offset as u16).to_be_bytes());
        table.extend((value.len() as u16).to_be_bytes());
        values.extend_from_slice(value);
    }
    [table, vec![END_OF_TABLE], values].concat()
}

/// The value of the option `ENCRYPTION`.
fn encryption(message: &mut [u8]) -> Option<&mut u8> {
    let mut rows = (message.chunks_exact(TABLE_ROW)).take_while(|row| row[0] != END_OF_TABLE);
    let row = rows.find(|row| row[0] == ENCRYPTION)?;
    let offset = u16::from_be_bytes([row[1], row[2]]);
    message.get_mut(usize::from(offset))
}

fn packets(kind: u8, message: &[u8]) -> Vec<u8> {
    let (mut out, mut parts) = (Vec::new(), message.chunks(PACKET_SIZE - HEADER).peekable());
    while let Some(part) = parts.next() {
        out.extend([kind, if parts.peek().is_none() { IS_LAST } else { 0 }]);
        out.extend(((HEADER + part.len()) as u16).to_be_bytes());
        out.extend([0; 4]);
        out.extend_from_slice(part);
    }
    out
}

/// Adds the payload of one packet to `message`, and returns whether it was the last.
async fn receive(socket: &mut Socket, message: &mut Vec<u8>) -> io::Result<bool> {
    let mut header = [0; HEADER];
    socket.read_exact(&mut header).await?;
    let length = usize::from(u16::from_be_bytes([header[2], header[3]]));
    if ![REPLY, PRELOGIN].contains(&header[0]) || length < HEADER {
        let message = "the server's reply is not that of a SQL Server";
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    let start = message.len();
    message.resize(start + length - HEADER, 0);
    socket.read_exact(&mut message[start..]).await?;
    Ok(header[1] & IS_LAST != 0)
}
