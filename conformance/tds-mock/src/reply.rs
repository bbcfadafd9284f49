//! What the server answers.

use bytes::BufMut;

use crate::wire::{put_name, put_text};
use crate::{Data, Type};

const DONE: u8 = 0xfd;
const DONE_PROC: u8 = 0xfe;
const DONE_IN_PROC: u8 = 0xff;
const ENV_CHANGE: u8 = 0xe3;
const TRANSACTION: [u8; 8] = *b"tds-mock";

/// An answer, built in the order in which it is sent.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reply {
    tokens: Vec<u8>,
    failed: bool,
    pub(crate) ending: Ending,
    pub(crate) is_last: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Done,
    Stall,
    HangUp,
}

impl Reply {
    /// Success, and nothing else yet.
    pub fn ok() -> Self {
        Self::default()
    }

    /// Adds a result set.
    pub fn rows(mut self, columns: &[(&str, Type)], rows: &[&[Data]]) -> Self {
        self.tokens.put_u8(0x81);
        self.tokens.put_u16_le(columns.len() as u16);
        for (name, ty) in columns {
            self.describe(*ty);
            put_name(&mut self.tokens, name);
        }
        for row in rows {
            assert_eq!(row.len(), columns.len());
            self.tokens.put_u8(0xd1);
            for (data, (_, ty)) in row.iter().zip(columns) {
                data.put(*ty, &mut self.tokens);
            }
        }
        self.done(DONE_IN_PROC, 0x11, rows.len() as u64);
        self
    }

    /// Adds a procedure's return code.
    pub fn status(mut self, code: i32) -> Self {
        self.tokens.put_u8(0x79);
        self.tokens.put_i32_le(code);
        self
    }

    /// Adds the value of an `OUTPUT` parameter.
    pub fn output(mut self, name: &str, ty: Type, data: &Data) -> Self {
        self.tokens.extend([0xac, 0, 0]);
        put_name(&mut self.tokens, name);
        self.tokens.put_u8(1);
        self.describe(ty);
        data.put(ty, &mut self.tokens);
        self
    }

    /// Adds an error.
    pub fn error(self, number: u32, message: &str) -> Self {
        self.error_of_class(16, number, message)
    }

    /// Adds an error of a chosen severity. From 20, a real server then ends the session.
    pub fn error_of_class(mut self, class: u8, number: u32, message: &str) -> Self {
        let mut body = number.to_le_bytes().to_vec();
        body.extend([1, class]);
        put_text(&mut body, message);
        put_name(&mut body, "mock");
        put_name(&mut body, "");
        body.put_u32_le(1);
        self.failed = true;
        self.token(0xaa, &body)
    }

    /// Says that a transaction began.
    pub fn begin(self) -> Self {
        self.token(ENV_CHANGE, &[&[8, 8][..], &TRANSACTION, &[0]].concat())
    }

    /// Says that the transaction was committed.
    pub fn commit(self) -> Self {
        self.token(ENV_CHANGE, &[&[9, 0, 8][..], &TRANSACTION].concat())
    }

    /// Says that the transaction was rolled back.
    pub fn rollback(self) -> Self {
        self.token(ENV_CHANGE, &[&[10, 0, 8][..], &TRANSACTION].concat())
    }

    /// In answer to a login, sends the client to another server.
    pub fn redirect(self, host: &str, port: u16) -> Self {
        let mut route = vec![0];
        route.put_u16_le(port);
        put_text(&mut route, host);
        let length = (route.len() as u16).to_le_bytes();
        self.token(ENV_CHANGE, &[&[20][..], &length, &route, &[0, 0]].concat())
    }

    /// Sends what has been added and then nothing, until the client goes away.
    pub fn stall(mut self) -> Self {
        self.ending = Ending::Stall;
        self
    }

    /// Sends what has been added and then closes the connection.
    pub fn hang_up(mut self) -> Self {
        self.ending = Ending::HangUp;
        self
    }

    /// Sends the whole reply and then closes the connection.
    pub fn then_close(mut self) -> Self {
        self.is_last = true;
        self
    }

    pub(crate) fn acknowledge_login(self) -> Self {
        if self.failed || self.ending != Ending::Done {
            return self;
        }
        let mut body = vec![1, 0x74, 0, 0, 4];
        put_name(&mut body, "mock");
        body.extend([16, 0, 0, 0]);
        self.token(0xad, &body)
    }

    pub(crate) fn finish(mut self, procedure: bool) -> Vec<u8> {
        if self.ending == Ending::Done {
            let token = if procedure { DONE_PROC } else { DONE };
            self.done(token, if self.failed { 2 } else { 0 }, 0);
        }
        self.tokens
    }

    fn describe(&mut self, ty: Type) {
        const NULLABLE: u16 = 1;
        self.tokens.put_u32_le(0);
        self.tokens.put_u16_le(NULLABLE);
        ty.put(&mut self.tokens);
    }

    fn token(mut self, token: u8, body: &[u8]) -> Self {
        self.tokens.put_u8(token);
        self.tokens.put_u16_le(body.len() as u16);
        self.tokens.extend(body);
        self
    }

    fn done(&mut self, token: u8, status: u16, rows: u64) {
        self.tokens.put_u8(token);
        self.tokens.put_u16_le(status);
        self.tokens.put_u16_le(0);
        self.tokens.put_u64_le(rows);
    }
}
