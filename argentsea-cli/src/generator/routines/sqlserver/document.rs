//! SQL Server's wording of JSON that is stored as rows. `STRING_AGG` needs version 2017.

use argentsea_catalog::{Base, Family, Size};
use argentsea_schema::__private::generated::{Document, Domain, Member, Nulls};

use super::lists::{SqlServer, sent_ordinal};
use crate::generator::routines::document::{Access, JsonKind, JsonSql, Level, MISFIT};
use crate::generator::routines::lists;
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{Sql, indented, stacked, wrapped};
use crate::generator::types::integer_range;

const DATE: &str = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]";
const TIME: &str = "[0-2][0-9]:[0-5][0-9]:[0-5][0-9]";

/// The steps of a write that store its documents.
pub fn steps(of: &VersionSql) -> Vec<String> {
    of.each_document(|own, document, param| block(own, document, param, "N''"))
}

/// The hint on the state's row in a read. One statement reads the row and its documents, so the row
/// stays locked until they are read, and writers wait.
pub fn row_lock(of: &VersionSql) -> &'static str {
    match of.has_documents() {
        true => " WITH (REPEATABLEREAD)",
        false => "",
    }
}

/// Stores the document of every record.
pub fn move_all(of: &VersionSql, document: &Document) -> String {
    let (sql, keys) = (of.sql, of.key_params());
    let json = format!("@{}", of.spare("Document"));
    let variables = of
        .keys()
        .map(|key| format!("{} {}", key.param, sql.ty(&key.column.domain)));
    let fetch = format!("FETCH NEXT FROM Records INTO {}, {json};", keys.join(", "));
    let record = format!("N', in the record (', {}, N')'", keys.join(", N',', "));
    format!(
        "SET NOCOUNT ON;
DECLARE {}, {json} nvarchar(max);
DECLARE Records CURSOR LOCAL STATIC FOR SELECT {} FROM {};
OPEN Records;
{fetch}
WHILE @@FETCH_STATUS = 0
BEGIN
{}
    {fetch}
END;
CLOSE Records;
DEALLOCATE Records;",
        Vec::from_iter(variables).join(", "),
        sql.names(of.own.table.keys().chain([&document.column]))
            .join(", "),
        of.own.name,
        indented(&block(of, document, &json, &record), 4)
    )
}

/// `ending` has the arguments that a message ends in.
fn block(of: &VersionSql, document: &Document, param: &str, ending: &str) -> String {
    let (sql, levels, id) = (of.sql, of.levels(document), document.column.item.id);
    let problem = format!("@Json{id}Problem");
    let elements = |level: usize| format!("@Json{id}Elements{level}");
    let from = |number: usize| {
        format!(
            "FROM {} AS m0{}",
            elements(number),
            applied(sql, &levels[number])
        )
    };
    // A table variable keeps its rows from one turn of a loop to the next.
    let table = |name: &str, columns: Vec<String>| {
        format!(
            "DECLARE {name} TABLE (\n    {});\nDELETE FROM {name};",
            wrapped(&columns, 4)
        )
    };
    let mut statements = vec![
        format!(
            "-- `{}` is JSON to older versions, and is stored as rows.",
            document.column.item.name
        ),
        format!("DECLARE {problem} nvarchar(2048);"),
    ];
    for (number, level) in levels.iter().enumerate() {
        let columns = ["Nth int", "ParentRow int", "Kind int", "Item nvarchar(max)"];
        statements.push(table(&elements(number), columns.map(str::to_owned).into()));
        let rows = match level.outer {
            None => format!(
                "SELECT 1, 1, j.[type], j.[value] FROM OPENJSON(N'[' + CAST({param} AS nvarchar(max)) + N']') AS j"
            ),
            Some((outer, spot)) => format!(
                "SELECT ROW_NUMBER() OVER (ORDER BY m0.Nth, CAST(j.[key] AS int)), m0.Nth, j.[type], j.[value]\n{}\n\
                 CROSS APPLY OPENJSON(m{spot}.Item) AS j",
                from(outer)
            ),
        };
        statements.push(format!(
            "INSERT INTO {} (Nth, ParentRow, Kind, Item)\n{rows};
SET {problem} = (
    SELECT MIN(p.Problem) FROM (
{}) AS p WHERE p.Problem IS NOT NULL);
IF {problem} IS NOT NULL
BEGIN
    SET {problem} = REPLACE(CONCAT({}, {problem}, {ending}), N'%', N'%%');
    THROW {}, {problem}, 1;
END;",
            elements(number),
            indented(
                &format!(
                    "SELECT {} AS Problem\n{}",
                    of.problem(&SqlServer, level),
                    from(number)
                ),
                8
            ),
            sql.text(&of.misfit_lead()),
            MISFIT[1],
        ));
        let Some(list) = level.list else {
            continue;
        };
        let parents = list.parent_row.iter();
        let mut columns = vec![format!("{} int NOT NULL PRIMARY KEY", sent_ordinal(list))];
        columns.extend(
            parents
                .clone()
                .map(|it| format!("{} int NOT NULL", it.result)),
        );
        columns.extend(list.values.iter().map(|it| {
            format!(
                "{} {}{} NULL",
                it.result,
                sql.ty(&it.slot.domain),
                sql.collation(it.column)
            )
        }));
        let own = ["m0.Nth"]
            .into_iter()
            .chain(parents.map(|_| "m0.ParentRow"));
        let values = Vec::from_iter(own.map(str::to_owned).chain(of.parsed(&SqlServer, level)));
        statements.push(table(&list.param, columns));
        statements.push(format!(
            "INSERT INTO {}\nSELECT {}\n{};",
            list.param,
            stacked(&values, 7),
            from(number)
        ));
    }
    statements.extend(lists::whole(of, &SqlServer));
    statements.join("\n")
}

/// The joins that find each member of the elements `m0`.
fn applied(sql: Sql, level: &Level) -> String {
    let join = |(at, owner, name): (usize, usize, &str)| {
        format!(
            "\nOUTER APPLY (SELECT j.[type] AS Kind, j.[value] AS Item FROM {} WHERE j.[key]{} = {}) AS m{at}",
            members(&SqlServer.access(sql, level, owner)),
            sql.server.exact_collation,
            sql.text(name)
        )
    };
    let spots = level.spots.iter().enumerate();
    let spots = spots.filter_map(|(at, spot)| spot.owner.map(|(owner, name)| (at, owner, name)));
    spots.map(join).collect()
}

fn members(object: &Access) -> String {
    format!(
        "OPENJSON(CASE WHEN {} = 5 THEN {} END) AS j",
        object.kind, object.text
    )
}

fn quoted(text: &str) -> String {
    format!("N'\"' + {text} + N'\"'")
}

fn unsigned(number: &str) -> String {
    format!("REPLACE({number}, N'-', N'')")
}

/// A time without its zone.
fn local(text: &str) -> String {
    format!("REPLACE(REPLACE({text}, N'+00:00', N''), N'Z', N'')")
}

/// What follows the point in a number or a time.
fn fraction(text: &str) -> String {
    format!("SUBSTRING({text}, CHARINDEX(N'.', {text} + N'.') + 1, 4000)")
}

/// How many digits there are up to the last that is not 0. `LEN` leaves out trailing spaces.
fn significant(digits: &str) -> String {
    format!("LEN(REPLACE({digits}, N'0', N' '))")
}

impl JsonSql for SqlServer {
    fn kind(&self, kind: JsonKind) -> &'static str {
        match kind {
            JsonKind::Null => "0",
            JsonKind::String => "1",
            JsonKind::Number => "2",
            JsonKind::Boolean => "3",
            JsonKind::Array => "4",
            JsonKind::Object => "5",
        }
    }

    fn access(&self, _: Sql, level: &Level, spot: usize) -> Access {
        let (kind, text) = (format!("m{spot}.Kind"), format!("m{spot}.Item"));
        let json = match level.spots[spot].member {
            Member::Value(_) => {
                let string = quoted(&format!("ISNULL(STRING_ESCAPE({text}, 'json'), N'')"));
                format!("CASE {kind} WHEN 0 THEN N'null' WHEN 1 THEN {string} ELSE {text} END")
            }
            _ => text.clone(),
        };
        Access { kind, text, json }
    }

    fn stranger(&self, sql: Sql, object: &Access, names: &[&str]) -> String {
        let names = Vec::from_iter(names.iter().map(|name| sql.text(name))).join(", ");
        format!(
            "(SELECT MIN(j.[key]) COLLATE DATABASE_DEFAULT FROM {} WHERE j.[key]{} NOT IN ({names}))",
            members(object),
            sql.server.exact_collation
        )
    }

    fn is_misspelled(&self, text: &str, family: Family) -> Option<String> {
        let is_no = |ty: &str, text: &str| {
            format!("({text} IS NOT NULL AND TRY_CAST({text} AS {ty}) IS NULL)")
        };
        Some(match family {
            Family::Decimal => format!(
                "{} LIKE N'%[^0-9.]%' OR {text} NOT LIKE N'%[0-9]'",
                unsigned(text)
            ),
            Family::Uuid => format!("LEN({text}) <> 36 OR {}", is_no("uniqueidentifier", text)),
            Family::Date => format!("{text} NOT LIKE N'{DATE}' OR {}", is_no("date", text)),
            Family::Time => format!("{text} NOT LIKE N'{TIME}%' OR {text} LIKE N'%[^0-9:.]%'"),
            Family::DateAndTime | Family::Instant => {
                let (zone, time) = match family {
                    Family::Instant => (
                        format!(" OR ({text} NOT LIKE N'%Z' AND {text} NOT LIKE N'%+00:00')"),
                        local(text),
                    ),
                    _ => (String::new(), text.to_owned()),
                };
                format!(
                    "{text} NOT LIKE N'{DATE}T{TIME}%' OR SUBSTRING({time}, 20, 4000) LIKE N'%[^0-9.]%'{zone} OR {}",
                    is_no("datetime2", &format!("LEFT({text}, 19)"))
                )
            }
            _ => integer_range(family).map(|_| format!("{} LIKE N'%[^0-9]%'", unsigned(text)))?,
        })
    }

    fn would_change(&self, sql: Sql, text: &str, domain: &Domain) -> Option<String> {
        let cast = |text: &str, ty: &str| format!("TRY_CAST({text} AS {ty})");
        let fails = |ty: &str| format!("({text} IS NOT NULL AND {} IS NULL)", cast(text, ty));
        let whole = "decimal(38, 0)";
        Some(
            match (domain.family, domain.size, integer_range(domain.family)) {
                (_, _, Some(range)) => format!(
                    "{} OR {} NOT BETWEEN {} AND {}",
                    fails(whole),
                    cast(text, whole),
                    range.start(),
                    range.end()
                ),
                (Family::Decimal, Size::Digits(_, scale), _) => {
                    format!(
                        "{} OR {} > {scale}",
                        fails(&sql.ty(domain)),
                        significant(&fraction(text))
                    )
                }
                // No float needs more than 17 digits, and an integer must come back as it is.
                (Family::F64, ..) => {
                    let digits = format!("LEFT({text}, CHARINDEX(N'e', LOWER({text}) + N'e') - 1)");
                    let digits = format!(
                        "REPLACE(REPLACE(REPLACE({digits}, N'.', N''), N'-', N''), N'0', N' ')"
                    );
                    format!(
                        "{} OR LEN(LTRIM({digits})) > 17 OR ({} NOT LIKE N'%[^0-9]%' AND {} <> {})",
                        fails("float"),
                        unsigned(text),
                        cast(text, "bigint"),
                        cast(&cast(text, "float"), "bigint")
                    )
                }
                (Family::Text | Family::Char | Family::Json, Size::Len(len), _) => {
                    format!("LEN({text} + N'.') > {}", u64::from(len) + 1)
                }
                _ => return None,
            },
        )
    }

    fn is_finer(&self, text: &str, digits: u8) -> String {
        format!("{} > {digits}", significant(&fraction(&local(text))))
    }

    fn parsed(&self, sql: Sql, value: &Access, domain: &Domain, digits: u8) -> String {
        let text = &value.text;
        // The server would round.
        let cut = |before: u8| {
            format!(
                "LEFT({}, {})",
                local(text),
                before + digits + u8::from(digits > 0)
            )
        };
        let text = match domain.family {
            Family::Json if domain.nulls == Nulls::Any => {
                return format!("CASE WHEN {} <> 0 THEN {} END", value.kind, value.json);
            }
            Family::Json => return value.json.clone(),
            Family::Text | Family::Char => return text.clone(),
            Family::Bool => format!("CASE {text} WHEN N'true' THEN 1 WHEN N'false' THEN 0 END"),
            Family::Time => cut(8),
            Family::DateAndTime | Family::Instant => format!("CAST({} AS datetime2)", cut(19)),
            _ => text.clone(),
        };
        format!("CAST({text} AS {})", sql.ty(domain))
    }

    fn written(&self, sql: Sql, stored: &str, domain: &Domain, is_number: bool) -> String {
        let as_text = |value: &str| format!("CAST({value} AS nvarchar(50))");
        let with_t = |value: &str| format!("REPLACE({}, N' ', N'T')", as_text(value));
        match (domain.family, domain.base(sql.dialect)) {
            (Family::Json, _) => stored.to_owned(),
            (Family::Text | Family::Char | Family::Label, _) => {
                let escaped = quoted(&format!("STRING_ESCAPE({stored}, 'json')"));
                format!("CASE WHEN DATALENGTH({stored}) = 0 THEN N'\"\"' ELSE {escaped} END")
            }
            (Family::Bool, _) => {
                format!("CASE {stored} WHEN 1 THEN N'true' WHEN 0 THEN N'false' END")
            }
            // This style has all 17 digits.
            (Family::F64, _) => format!("LTRIM(RTRIM(CONVERT(nvarchar(30), {stored}, 3)))"),
            (Family::Uuid, _) => quoted(&format!("LOWER({})", as_text(stored))),
            (Family::Instant, Some(Base::TimestampTz)) => {
                let in_utc = format!("CAST(SWITCHOFFSET({stored}, '+00:00') AS datetime2)");
                quoted(&format!("{} + N'Z'", with_t(&in_utc)))
            }
            (Family::Instant, _) => quoted(&format!("{} + N'Z'", with_t(stored))),
            (Family::DateAndTime, _) => quoted(&with_t(stored)),
            (family, _) if is_number || integer_range(family).is_some() => as_text(stored),
            _ => quoted(&as_text(stored)),
        }
    }

    fn literal(&self, sql: Sql, json: &str) -> String {
        sql.text(json)
    }

    fn object(&self, sql: Sql, members: &[(&str, String)]) -> String {
        let pairs = members.iter().enumerate().map(|(at, (name, value))| {
            let lead = format!(
                "{}{}:",
                if at > 0 { "," } else { "" },
                serde_json::Value::from(*name)
            );
            format!("\n+ {} + {}", sql.text(&lead), or_null(value))
        });
        // Without a `max` at its start, a sum of strings is cut at 4,000 characters.
        format!(
            "CAST(N'{{' AS nvarchar(max)){} + N'}}'",
            indented(&String::from_iter(pairs), 4)
        )
    }

    /// An aggregate takes no subquery, hence the inner select. The hint reads what is committed now,
    /// as that on the state's row does, even where other reads see a snapshot.
    fn array(
        &self,
        element: &str,
        [table, alias]: [&str; 2],
        condition: &str,
        order: &str,
    ) -> String {
        let rows = format!(
            "SELECT {} AS Item, {order} AS Place\nFROM {table} AS {alias} WITH (READCOMMITTEDLOCK) WHERE {condition}",
            or_null(element)
        );
        format!(
            "(\n    SELECT N'[' + ISNULL(STRING_AGG(a.Item, N',') WITHIN GROUP (ORDER BY a.Place), N'') + N']'\n    FROM (\n{}) AS a)",
            indented(&rows, 8)
        )
    }
}

fn or_null(json: &str) -> String {
    format!("ISNULL(CAST({json} AS nvarchar(max)), N'null')")
}
