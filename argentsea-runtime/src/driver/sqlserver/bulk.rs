//! Bulk loads through the protocol's own bulk insert.

use argentsea_catalog::{Base, Dialect, Size};
use tiberius::{SqlBulkCopyOption, TokenRow};

use super::encode::encode;
use super::{CodePage, Connection, failure, unlogged};
use crate::driver::Load;
use crate::driver::load::{self, Layout};
use crate::error::Error;

/// The columns that can be written, each with the built-in type behind any alias.
const COLUMNS: &str = "\
    SELECT CAST(name AS nvarchar(128)), CAST(TYPE_NAME(system_type_id) AS nvarchar(128)), \
        CAST(max_length AS int), CAST([precision] AS int), CAST(scale AS int), \
        CAST(OBJECT_SCHEMA_NAME(object_id) AS nvarchar(128)), CAST(OBJECT_NAME(object_id) AS nvarchar(128)) \
    FROM sys.columns WHERE object_id = OBJECT_ID(@P1) AND is_computed = 0";

struct Column {
    name: String,
    type_name: String,
    base: Option<Base>,
    size: Size,
    quoted_table: String,
}

impl Column {
    fn new(row: &tiberius::Row) -> tiberius::Result<Self> {
        let text = |index| row.try_get::<&str, _>(index).map(Option::unwrap_or_default);
        let number = |index| row.try_get::<i32, _>(index).map(Option::unwrap_or_default);
        let base = base_named(text(1)?);
        // It is negative for `max`.
        let bytes = u32::try_from(number(2)?).ok();
        let (precision, scale) = (number(3)?, number(4)?);
        let size = match (base, bytes) {
            (Some(Base::Char | Base::VarChar | Base::Binary | Base::VarBinary), Some(bytes)) => {
                Size::Len(bytes)
            }
            (Some(Base::NChar | Base::NVarChar), Some(bytes)) => Size::Len(bytes / 2),
            (Some(Base::Numeric), _) => Size::Digits(precision as u16, scale as i16),
            (Some(Base::Time | Base::Timestamp | Base::TimestampTz), _) => {
                Size::Fraction(scale as u8)
            }
            _ => Size::Any,
        };
        Ok(Self {
            name: text(0)?.to_owned(),
            type_name: text(1)?.to_owned(),
            base,
            size,
            quoted_table: format!("{}.{}", quote(text(5)?), quote(text(6)?)),
        })
    }
}

fn quote(name: &str) -> String {
    Dialect::SqlServer.quote(name)
}

fn base_named(name: &str) -> Option<Base> {
    Some(match name {
        "bit" => Base::Bool,
        "tinyint" => Base::TinyInt,
        "smallint" => Base::SmallInt,
        "int" => Base::Int,
        "bigint" => Base::BigInt,
        "real" => Base::Real,
        "float" => Base::Double,
        "decimal" | "numeric" => Base::Numeric,
        "money" => Base::Money,
        "smallmoney" => Base::SmallMoney,
        "char" => Base::Char,
        "varchar" => Base::VarChar,
        "text" => Base::Text,
        "nchar" => Base::NChar,
        "nvarchar" => Base::NVarChar,
        "ntext" => Base::NText,
        "binary" => Base::Binary,
        "varbinary" => Base::VarBinary,
        "uniqueidentifier" => Base::Uuid,
        "date" => Base::Date,
        "time" => Base::Time,
        "datetime2" => Base::Timestamp,
        "datetimeoffset" => Base::TimestampTz,
        "datetime" => Base::DateTime,
        "smalldatetime" => Base::SmallDateTime,
        _ => return None,
    })
}

impl load::Column for Column {
    fn name(&self) -> &str {
        &self.name
    }

    fn spelling(&self) -> &str {
        &self.type_name
    }

    fn size(&self) -> Size {
        self.size
    }

    fn is_array(&self) -> bool {
        false
    }

    fn holds(&self, base: Base) -> bool {
        self.base == Some(base)
    }
}

impl Connection {
    pub async fn load(&mut self, load: Load<'_>) -> Result<(), Error> {
        self.busy = true;
        unlogged(self.insert_bulk(load)).await?;
        self.busy = false;
        Ok(())
    }

    async fn insert_bulk(&mut self, load: Load<'_>) -> Result<(), Error> {
        let failed = |error| failure::of_command(&error);
        let described = self
            .client
            .query(COLUMNS, &[&load.table])
            .await
            .map_err(failed)?;
        let described = described.into_first_result().await.map_err(failed)?;
        let columns: Result<Vec<_>, _> = described.iter().map(Column::new).collect();
        let columns = columns.map_err(failed)?;
        let layout = Layout::new(load, Dialect::SqlServer, &columns)?;
        let code_page = self.learn_code_page().await.map_err(failed)?;

        let names = Vec::from_iter(layout.filled().map(|filled| quote(&filled.column.name)));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        // With these, it keeps the rules that an INSERT of the same values would.
        let options = SqlBulkCopyOption::CheckConstraints
            | SqlBulkCopyOption::FireTriggers
            | SqlBulkCopyOption::KeepNulls
            | SqlBulkCopyOption::KeepIdentity;
        let table = &columns[0].quoted_table;
        let insert = (self.client).bulk_insert_with_options(table, &names, options, &[]);
        let mut insert = insert.await.map_err(failed)?;
        for index in 0..load.rows.count() {
            let mut row = TokenRow::with_capacity(names.len());
            layout.bind(load, Dialect::SqlServer, index, |filled, value| {
                encode(&filled.slot, value, code_page).map(|data| row.push(data))
            })?;
            insert.send(row).await.map_err(failed)?;
        }
        insert.finalize().await.map(drop).map_err(failed)
    }

    async fn learn_code_page(&mut self) -> tiberius::Result<CodePage> {
        if let Some(known) = self.code_page {
            return Ok(known);
        }
        let row = self.batch(CodePage::QUERY).await?;
        let number = row.and_then(|row| row.try_get(0).ok().flatten());
        Ok(*self
            .code_page
            .insert(CodePage::numbered(number.unwrap_or_default())))
    }
}
