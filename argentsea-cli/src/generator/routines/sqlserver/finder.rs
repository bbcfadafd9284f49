//! SQL Server's finders. Their results are those of the checked read, with each row's place on the
//! page last. A last result has each place's terms and key, and whether its record is as it was
//! when the page was made.

use argentsea_catalog::Base;
use argentsea_schema::__private::generated::Domain;

use super::checked::{NO_ETAG, selects};
use super::plain::procedure_called;
use crate::generator::routines::finder::FinderSql;
use crate::generator::routines::routine::{READER, RoutineSql, WRITER};
use crate::generator::routines::version::VersionSql;
use crate::generator::rules::term::Form;
use crate::generator::sql::{aligned, indented, stacked, wrapped};

pub fn routines(of: &VersionSql) -> Vec<RoutineSql> {
    let variable = |of: &VersionSql, name: &str| format!("@{}", of.sql.cased(name));
    FinderSql::all(of, variable).iter().map(routine).collect()
}

fn routine(finder: &FinderSql) -> RoutineSql {
    let (of, sql) = (finder.of, finder.of.sql);
    // Longer than any index, so that a value that no row could hold is simply not found.
    let ty = |domain: &Domain| match domain.base(sql.dialect) {
        Some(Base::VarChar | Base::NVarChar) => "nvarchar(4000)".to_owned(),
        Some(Base::VarBinary | Base::Binary) => "varbinary(8000)".to_owned(),
        Some(Base::Numeric) => sql.ty(domain),
        _ => domain.type_name.clone(),
    };
    let place = sql.ident(&of.spare("PagePlace"));
    let names = (1..=finder.columns.len()).map(|at| sql.ident(&of.spare(&format!("Found{at}"))));
    let names = Vec::from_iter(names);
    let (mut columns, mut values, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (name, (term, domain)) in names.iter().zip(&finder.columns) {
        let is_text = term.column.domain.is_text();
        let collation = if is_text {
            sql.server.exact_collation
        } else {
            ""
        };
        columns.push((name.clone(), format!("{}{collation} NULL", term.ty())));
        values.push(finder.value(*term, "c."));
        let value = match term.form {
            Form::Plain | Form::Key => format!("k.{name}"),
            Form::Exact | Form::Lower => format!("LEFT(k.{name}, LEN(k.{name}) - 1)"),
        };
        found.push(format!("CAST({value} AS {}) AS {name}", ty(domain)));
    }
    let own = |key: &_| {
        let position = of.keys().position(|it| it.column == key);
        let name = position.and_then(|at| names.get(finder.term_count + at));
        format!("k.{}", name.map_or("", String::as_str))
    };
    let each = of.with_params(|value| own(value.column));
    let etag = of.etag_column();
    let (distinct, join, alias) = match finder.is_of_list() {
        false => ("", String::new(), "c"),
        true => {
            let root = of.with_params(|value| format!("t.{}", sql.name(&value.column.item)));
            let on = root.of_key(finder.rows, "c.");
            (
                "DISTINCT ",
                format!("\nJOIN {} AS t ON {on}", of.own.name),
                "t",
            )
        }
    };
    values.push(format!("{alias}.{etag}"));
    columns.insert(0, (place.clone(), "int IDENTITY PRIMARY KEY".to_owned()));
    columns.push(("[Etag]".to_owned(), "uniqueidentifier NULL".to_owned()));

    let [forward, backward] = [false, true].map(|is_descending| {
        let insert = format!(
            "INSERT INTO @Page ({}, [Etag])\nSELECT {distinct}TOP (@Room) {}\n{}\nOPTION (RECOMPILE);",
            names.join(", "),
            wrapped(&values, 7),
            finder.step(&join, is_descending)
        );
        indented(&insert, 12)
    });
    let tests = Vec::from_iter((0..names.len()).map(|at| finder.numbered("test", at)));
    let letters = (tests.iter().enumerate())
        .map(|(at, test)| format!("SET {test} = SUBSTRING(@Steps, @StepStart + {at}, 1);"));
    found.push(format!(
        "CAST(CASE WHEN t.{} IS NOT NULL AND COALESCE(t.{etag}, {NO_ETAG})
                     = COALESCE(k.[Etag], {NO_ETAG}) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged]",
        of.witness()
    ));
    let body = format!(
        "    DECLARE @Page TABLE (
        {});
    DECLARE @StepStart int = 1, @Room int = @PageSize, {};

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
{}
        IF @Descending = 1
{backward}
        ELSE
{forward}
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + {};
    END;

{}

    SELECT {},
           k.{place}
    FROM @Page AS k
    LEFT JOIN {} AS t ON {}
    ORDER BY k.{place};",
        stacked(&aligned(columns), 8),
        Vec::from_iter(tests.iter().map(|test| format!("{test} nchar(1)"))).join(", "),
        indented(&Vec::from_iter(letters).join("\n"), 8),
        tests.len(),
        selects(&each, "@Page AS k", "NULL", Some(&format!("k.{place}"))),
        stacked(&found, 11),
        of.own.name,
        each.of_key(&of.own, "t."),
    );
    let params = finder.params(["bit", "int", "nvarchar(4000)"], ty);
    procedure_called(finder.name(), params, &[READER, WRITER], body)
}
