//! Stops what a session is running, through a connection of its own.

use postgres_protocol::message::frontend;

use super::channel::Channel;
use super::socket::{self, Encryption, Peer};
use super::tls::{self, Tls};
use crate::config::EndpointSettings;

pub(super) struct Canceller {
    /// The server that has the session.
    pub peer: Peer,
    pub tls: Tls,
    pub encryption: Encryption,
    /// The process id and the secret that the server announced.
    pub key: (i32, i32),
}

impl Canceller {
    /// Returns once the server has passed the cancellation on, or `None` if it cannot be sent.
    pub async fn cancel(&self, settings: &EndpointSettings) -> Option<()> {
        let (socket, _) = socket::dial(settings, Some(&self.peer)).await.ok()?;
        let (socket, _) = (tls::encrypt(socket, &self.tls, self.encryption).await).ok()?;
        let mut channel = Channel::new(socket);
        let queued = channel.queue(|out| {
            frontend::cancel_request(self.key.0, self.key.1, out);
            Ok(())
        });
        channel.hang_up().await;
        queued.ok()
    }
}
