//! What a client asks for once it is logged in.

use bytes::Buf;

use crate::wire::{from_utf16, get_name, take};
use crate::{Data, Type};

const BATCH: u8 = 0x01;
const RPC: u8 = 0x03;
const TABLE: u8 = 0xf3;
const EXECUTE_SQL: u16 = 10;

/// A SQL batch or a remote procedure call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Which connection sent it, counted from 0.
    pub connection: usize,
    /// The database that its connection logged in to.
    pub database: String,
    /// Whether it names the transaction that a [`Reply::begin`](crate::Reply::begin) started.
    pub in_transaction: bool,
    /// The procedure's name, or nothing for a batch.
    pub procedure: String,
    /// The text of a batch, or the statement given to `sp_executesql`.
    pub sql: String,
    /// The parameters that are single values.
    pub params: Vec<Param>,
    /// The table-valued parameters.
    pub tables: Vec<Table>,
}

/// A parameter that is a single value.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its name as sent.
    pub name: String,
    /// Whether it is marked `OUTPUT`.
    pub output: bool,
    /// The type that it was sent as.
    pub ty: Type,
    /// Its value.
    pub data: Data,
}

/// A table-valued parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The parameter's name as sent.
    pub name: String,
    /// The schema and name of its type.
    pub type_name: (String, String),
    /// The types of its columns.
    pub columns: Vec<Type>,
    /// Its rows.
    pub rows: Vec<Vec<Data>>,
}

impl Request {
    /// The value of a parameter.
    ///
    /// # Panics
    ///
    /// If it was not sent.
    #[track_caller]
    pub fn param(&self, name: &str) -> &Data {
        match self.params.iter().find(|param| param.name == name) {
            Some(param) => &param.data,
            None => panic!("no {name} in {self:?}"),
        }
    }

    pub(crate) fn decode(connection: usize, kind: u8, mut input: &[u8]) -> Self {
        let input = &mut input;
        let length = input.get_u32_le() as usize;
        let headers = take(input, length - 4);
        let mut request = Self {
            connection,
            in_transaction: headers[6..14] != [0; 8],
            ..Self::default()
        };
        match kind {
            BATCH => request.sql = from_utf16(input),
            RPC => request.decode_call(input),
            _ => panic!("unexpected message type {kind:#x}"),
        }
        request
    }

    fn decode_call(&mut self, input: &mut &[u8]) {
        self.procedure = match input.get_u16_le() {
            u16::MAX => {
                assert_eq!(input.get_u16_le(), EXECUTE_SQL);
                "sp_executesql".to_owned()
            }
            units => from_utf16(take(input, 2 * usize::from(units))),
        };
        input.advance(2);
        while !input.is_empty() {
            let name = get_name(input);
            let output = input.get_u8() & 1 == 1;
            if input[0] == TABLE {
                self.tables.push(Table::get(name, input));
                continue;
            }
            let ty = Type::get(input);
            let data = Data::get(ty, input);
            self.params.push(Param {
                name,
                output,
                ty,
                data,
            });
        }
        if let ("sp_executesql", Some(first)) = (self.procedure.as_str(), self.params.first())
            && let Data::Text(sql) = &first.data
        {
            self.sql.clone_from(sql);
        }
    }
}

impl Table {
    fn get(name: String, input: &mut &[u8]) -> Self {
        input.advance(1);
        assert_eq!(get_name(input), "", "a table type names no database");
        let type_name = (get_name(input), get_name(input));
        let columns: Vec<Type> = (0..input.get_u16_le())
            .map(|_| {
                input.advance(6);
                let ty = Type::get(input);
                get_name(input);
                ty
            })
            .collect();
        assert_eq!(input.get_u8(), 0, "optional table metadata");
        let mut rows = Vec::new();
        while input.get_u8() == 1 {
            rows.push(columns.iter().map(|ty| Data::get(*ty, input)).collect());
        }
        Self {
            name,
            type_name,
            columns,
            rows,
        }
    }
}
