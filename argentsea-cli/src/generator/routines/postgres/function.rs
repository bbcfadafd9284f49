//! The header and the frame of a PL/pgSQL function.

use argentsea_schema::__private::generated::Value;

use crate::generator::routines::routine::{READER, RoutineSql, WRITER};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{aligned, dollar_quoted, parenthesized, stacked};

/// A parameter or result column: its name and type.
pub type Declared = (String, String);

pub fn declared(of: &VersionSql, name: &str, value: &Value, is_listed: bool) -> Declared {
    let suffix = if is_listed { "[]" } else { "" };
    (name.to_owned(), of.sql.ty(&value.slot.domain) + suffix)
}

fn declarations(all: &[Declared]) -> String {
    match all {
        [(name, ty)] => format!("({name} {ty})"),
        _ => format!("(\n    {})", stacked(&aligned(all.to_vec()), 4)),
    }
}

pub struct Function<'a> {
    pub params: &'a [Declared],
    pub returns: String,
    pub only_reads: bool,
    pub is_stable: bool,
    pub settings: &'a str,
    pub variables: String,
    pub body: String,
}

impl<'a> Function<'a> {
    pub fn writing(params: &'a [Declared], body: String) -> Self {
        Self {
            params,
            returns: "void".to_owned(),
            only_reads: false,
            is_stable: false,
            settings: "",
            variables: String::new(),
            body,
        }
    }

    /// For a body that reads in one statement. It is not `STABLE`, so that it takes its snapshot
    /// after its locks: to an older snapshot, a table that a script has rewritten is empty.
    pub fn reading(params: &'a [Declared], results: &[Declared], body: String) -> Self {
        Self {
            returns: format!("TABLE {}", declarations(results)),
            only_reads: true,
            ..Self::writing(params, body)
        }
    }

    /// Makes it `STABLE`, so that it and its caller see one moment. If it has waited for a script
    /// that rewrote a table, it fails, and the call is tried again.
    pub fn stable(self, of: &VersionSql) -> Self {
        let tables = [&of.own].into_iter().chain(&of.lists);
        let tables =
            Vec::from_iter(tables.map(|rows| format!("{}::regclass", of.sql.text(&rows.name))));
        let guard = format!(
            "
    IF EXISTS (
        SELECT FROM pg_class AS c WHERE c.relfilenode <> pg_relation_filenode(c.oid)
        AND {}) THEN
        RAISE serialization_failure USING MESSAGE = 'a table was rewritten during this read';
    END IF;",
            parenthesized("c.oid IN ", &tables, 12)
        );
        Self {
            is_stable: true,
            body: self.body + &guard,
            ..self
        }
    }

    pub fn named(self, of: &VersionSql, verb: &str) -> RoutineSql {
        self.called(of.routine_name(verb))
    }

    /// Takes its own name, and that with its schema and quotes.
    pub fn called(self, (name, quoted): (String, String)) -> RoutineSql {
        let stable = if self.is_stable { " STABLE" } else { "" };
        let grantees: &[_] = match self.only_reads {
            true => &[READER, WRITER],
            false => &[WRITER],
        };
        let unless_empty = |lead: &str, text: &str| match text {
            "" => String::new(),
            _ => format!("\n{lead}{text}"),
        };
        let (returns, settings) = (self.returns, unless_empty("", self.settings));
        let variables = unless_empty("DECLARE\n", &self.variables);
        let body = format!(
            "#variable_conflict use_variable{variables}\nBEGIN\n{}\nEND",
            self.body
        );
        let definition = format!(
            "FUNCTION {quoted}{}
RETURNS {returns}
LANGUAGE plpgsql{stable} SECURITY DEFINER SET search_path = pg_catalog, pg_temp{settings}
AS {};",
            declarations(self.params),
            dollar_quoted(&body)
        );
        let types = Vec::from_iter(self.params.iter().map(|(_, ty)| ty.clone()));
        let securable = parenthesized(&format!("FUNCTION {quoted}"), &types, 0);
        RoutineSql {
            name,
            grantees,
            create: format!("CREATE {definition}"),
            replace: format!("CREATE OR REPLACE {definition}"),
            drop: format!("DROP {securable};"),
            securable,
        }
    }
}
