//! What a move streams: rows from one server to another, and a replication slot's changes. After a
//! failure, the connection must be dropped.

use bytes::Bytes;
use postgres_protocol::message::backend::Message;

use super::error::Failure;
use super::{Connection, failure};
use crate::base::error::Error;

const CHUNK_BYTES: usize = 1 << 16;

impl Connection {
    /// Feeds a `COPY … TO STDOUT` here to a `COPY … FROM STDIN` on `target`.
    pub async fn relay(&mut self, sql: &str, target: &mut Self, into: &str) -> Result<(), Error> {
        let relayed = async {
            self.channel.query(sql)?;
            target.channel.begin_copy(into).await?;
            let mut chunk = Vec::new();
            loop {
                match self.channel.receive().await? {
                    Message::CopyData(row) => chunk.extend_from_slice(row.data()),
                    Message::ReadyForQuery(_) => break,
                    _ => {}
                }
                if chunk.len() >= CHUNK_BYTES {
                    target.channel.copy(&chunk).await?;
                    chunk.clear();
                }
            }
            target.channel.copy(&chunk).await?;
            target.channel.end_copy().await
        };
        relayed.await.map_err(failure::of_command)
    }

    /// Sends `START_REPLICATION`. A refusal shows in [`receive_frame`](Self::receive_frame).
    pub fn start_replication(&mut self, sql: &str) -> Result<(), Error> {
        self.channel.query(sql).map_err(failure::of_script)
    }

    /// Its future may be dropped without loss.
    pub async fn receive_frame(&mut self) -> Result<Bytes, Error> {
        loop {
            match self.channel.receive().await.map_err(failure::of_script)? {
                Message::CopyData(frame) => return Ok(frame.into_bytes()),
                Message::CopyOutResponse(_) => {}
                _ => return Err(failure::of_script(Failure::closed())),
            }
        }
    }

    pub async fn send_frame(&mut self, frame: &[u8]) -> Result<(), Error> {
        self.channel.copy(frame).await.map_err(failure::of_script)
    }
}
