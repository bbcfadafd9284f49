//! Finds the tables, sequences and routines that code uses, and the privileges that it needs on
//! them. It scans for words and does not parse, so it also reads what the analyser passes over.

use std::collections::{BTreeSet, HashMap};

use argentsea_catalog::access::{Needs, Privilege};
use argentsea_catalog::{Dialect, Mode, QualifiedName};

use crate::limits;
use crate::model::{Database, Definition, Namespace, RoutineDef, RoutineId, SearchPath};
use crate::syntax::{Cursor, Fragment, Kind, Name, stored_identifier};

/// Words that end a `FROM` list, and so cannot be an alias.
const AFTER_TABLES: &[&str] = &[
    "except",
    "fetch",
    "for",
    "group",
    "having",
    "intersect",
    "into",
    "limit",
    "loop",
    "offset",
    "order",
    "returning",
    "select",
    "set",
    "union",
    "values",
    "where",
    "window",
];

/// More of them in T-SQL, which needs no semicolon before its next statement.
const AFTER_TABLES_IN_TSQL: &[&str] = &[
    "begin", "declare", "delete", "exec", "execute", "if", "insert", "merge", "option", "output",
    "print", "return", "update", "while",
];

/// Words that start a query where a table could stand. Any other word there is a table's name.
const QUERIES: &[&str] = &["select", "table", "values", "with"];

/// Functions that have `FROM` among their arguments.
const TAKE_FROM: &[&str] = &["extract", "overlay", "substring", "trim"];

/// The code between one pair of parentheses.
#[derive(Default)]
struct Level {
    has_statement: bool,
    /// Whether `FROM` belongs to `extract` or the like.
    is_arguments: bool,
    is_in_tables: bool,
    /// Whether the parentheses stand where a table could.
    is_table: bool,
    /// The tables that the current query reads, with their aliases.
    tables: Vec<(Name, String)>,
    /// What a T-SQL `UPDATE` or `DELETE` changes, which may be an alias from its `FROM`.
    changed: Option<(Privilege, Name)>,
    merged: Option<Name>,
    /// Whether the query's columns are not used, as after `EXISTS`.
    ignores_columns: bool,
    /// Whether the query takes all of its tables' columns.
    has_star: bool,
    /// The table that `RETURNING *` would be of.
    written: Option<Name>,
}

struct Scan<'a> {
    database: &'a Database,
    path: &'a SearchPath,
    level: Level,
    outer: Vec<Level>,
    expects_table: bool,
    /// How many `DO` blocks the code is in.
    blocks: usize,
    objects: BTreeSet<(Privilege, QualifiedName)>,
    qualifiers: BTreeSet<String>,
    calls: Vec<RoutineId>,
    by_position: BTreeSet<QualifiedName>,
    /// Whether it runs SQL that is in a string.
    is_dynamic: bool,
    strings: Vec<Fragment>,
}

pub fn of(
    database: &Database,
    places: &HashMap<RoutineId, usize>,
    path: &SearchPath,
    code: &Fragment,
) -> Needs {
    let mut scan = Scan {
        database,
        path,
        level: Level::default(),
        outer: Vec::new(),
        expects_table: false,
        blocks: 0,
        objects: BTreeSet::new(),
        qualifiers: BTreeSet::new(),
        calls: Vec::new(),
        by_position: BTreeSet::new(),
        is_dynamic: false,
        strings: Vec::new(),
    };
    if let Ok(tokens) = code.tokens() {
        scan.read(tokens.cursor());
    }
    if scan.is_dynamic {
        scan.calls_in_strings();
    }
    let calls = BTreeSet::from_iter(scan.calls.iter().filter_map(|id| places.get(id)));
    Needs {
        search_path: path.to_vec(),
        qualifiers: Vec::from_iter(scan.qualifiers),
        objects: Vec::from_iter(scan.objects),
        calls: calls.into_iter().copied().collect(),
        by_position: Vec::from_iter(scan.by_position),
    }
}

impl Scan<'_> {
    fn read(&mut self, mut code: Cursor<'_>) {
        let mut before = code.up_to(&code);
        while !code.is_empty() {
            let (at, expects_table) = (code, std::mem::take(&mut self.expects_table));
            match at.is_identifier().then(|| code.name_parts().ok()).flatten() {
                Some(parts) => {
                    let is_word = parts.len() == 1 && at.kind() == Some(Kind::Word);
                    if let [first, _, ..] = &parts[..] {
                        self.qualifiers.insert(first.clone());
                    }
                    self.is_dynamic |= at.is_any(&["exec", "execute", "sp_executesql"]);
                    let name = Name::from_parts(parts);
                    let may_be_keyword = is_word && (!expects_table || at.is_any(QUERIES));
                    if expects_table && is_word && at.is_any(&["only", "lateral"]) {
                        self.expects_table = true;
                    } else if !(may_be_keyword && self.keyword(before, at)) {
                        self.name(before, name, code, expects_table);
                    }
                }
                None => {
                    code = at.next();
                    self.symbol(before, at, expects_table);
                }
            }
            before = at;
        }
    }

    /// A string may be only a piece of a statement, so any name of a routine in it counts as a call.
    fn calls_in_strings(&mut self) {
        let is_in_name = |it: char| it.is_alphanumeric() || "_$.\"[]".contains(it);
        for string in std::mem::take(&mut self.strings) {
            for word in string.text().split(|it| !is_in_name(it)) {
                let parts = word
                    .split('.')
                    .map(|it| stored_identifier(self.database.dialect, it));
                let name = Name::from_parts(parts.collect());
                (self.calls).extend(self.database.find_routines(&name, self.path));
            }
        }
    }

    fn symbol(&mut self, before: Cursor<'_>, at: Cursor<'_>, expects_table: bool) {
        if at.is("*") {
            self.star(before, at.next());
        } else if at.is("(") {
            let inner = Level {
                ignores_columns: before.is("exists"),
                is_arguments: before.is_any(TAKE_FROM),
                is_table: expects_table,
                is_in_tables: expects_table,
                ..Level::default()
            };
            self.outer.push(std::mem::replace(&mut self.level, inner));
            self.expects_table = expects_table;
        } else if at.is(")") {
            let inner = std::mem::replace(&mut self.level, self.outer.pop().unwrap_or_default());
            if inner.is_table {
                self.level.tables.extend(inner.tables);
            }
        } else if at.is(",") {
            self.expects_table = self.level.is_in_tables;
        } else if at.is(";") {
            self.level = Level::default();
        } else if before.is_any(&["do", "plpgsql"])
            && self.blocks < limits::QUOTED_CODE
            && let Ok(block) = { at }.string().and_then(|text| text.tokens())
        {
            self.blocks += 1;
            self.read(block.cursor());
            self.blocks -= 1;
        } else if at.kind() == Some(Kind::String) {
            self.strings.extend({ at }.string().ok());
        }
    }

    fn star(&mut self, before: Cursor<'_>, mut rest: Cursor<'_>) {
        // One variable, or a new table, takes the columns with their names.
        let is_whole = rest.eat("into") && {
            rest.eat("strict");
            rest.name().is_ok() && !rest.is(",")
        };
        let is_star = rest.is_empty() || rest.is_any(&["from", ",", ";", ")"]);
        if is_star && !is_whole && !before.is("(") && !self.level.ignores_columns {
            self.level.has_star = true;
            (self.level.written.clone()).inspect(|table| self.by_position(table));
        }
    }

    fn by_position(&mut self, table: &Name) {
        let (schema, name) = (table.schema.clone(), table.name.clone());
        self.by_position.insert(QualifiedName { schema, name });
    }

    /// Returns whether the word was read as a keyword.
    fn keyword(&mut self, before: Cursor<'_>, at: Cursor<'_>) -> bool {
        let is_postgres = self.database.dialect == Dialect::Postgres;
        let mut rest = at.next();
        self.level.is_in_tables &= !ends_tables(at);
        match &*at.text().to_ascii_lowercase() {
            "select" | "perform" => self.start(),
            "from" if !self.level.is_arguments && !before.is("distinct") => self.start_tables(),
            "join" => self.start_tables(),
            "apply" if before.is_any(&["cross", "outer"]) => self.start_tables(),
            // Not the columns of a join, nor the arguments of `EXECUTE`.
            "using" if self.level.has_statement && !is_column_list(rest) => self.start_tables(),
            "table" if !is_postgres || before.is_any(&["truncate", "lock"]) => {}
            "table" => {
                self.expects_table = !before.is_any(&["alter", "drop"]);
                self.level.has_star = !self.level.ignores_columns;
            }
            "like" if before.is_any(&["(", ","]) => self.expects_table = true,
            "insert" | "update" | "delete" if before.is("then") && self.level.merged.is_some() => {
                let merged = self.level.merged.clone();
                let Some(table) = merged else { return true };
                self.need(privilege_of(at), &table);
                if at.is("insert") && rest.is("values") {
                    self.by_position(&table);
                }
            }
            "update" | "share" if before.is_any(&["for", "key"]) => self.lock_rows(rest),
            "update" | "delete" if before.is_any(&["do", "on"]) => {}
            "update" | "delete" => {
                self.start();
                if let Some(table) = target(&mut rest) {
                    self.need(privilege_of(at), &table);
                    self.need(Privilege::Select, &table);
                    self.level.written = Some(table.clone());
                    self.level.changed = Some((privilege_of(at), table)).filter(|_| !is_postgres);
                }
            }
            "insert" => {
                self.start();
                target(&mut rest).inspect(|table| self.insert(table, rest));
            }
            "merge" if !rest.is("join") => {
                self.start();
                self.level.merged = target(&mut rest);
                let merged = self.level.merged.clone();
                merged.inspect(|table| self.need(Privilege::Select, table));
            }
            // `OUTPUT … INTO`.
            "into" if !is_postgres && self.level.merged.is_none() => {
                target(&mut rest).inspect(|table| self.need(Privilege::Insert, table));
            }
            "truncate" if is_postgres => self.each_table(Privilege::Truncate, rest),
            "lock" if is_postgres => self.each_table(Privilege::Update, rest),
            "truncate" | "identity_insert" => {
                target(&mut rest).inspect(|table| self.need(Privilege::Alter, table));
            }
            // A sequence on SQL Server is drawn from with `UPDATE`.
            "next" if rest.eat("value for") => {
                target(&mut rest).inspect(|sequence| self.need(Privilege::Update, sequence));
            }
            _ => return ends_tables(at),
        }
        true
    }

    fn start(&mut self) {
        self.level.has_statement = true;
        self.level.tables.clear();
        (self.level.changed, self.level.written) = (None, None);
        self.level.has_star = false;
    }

    fn start_tables(&mut self) {
        (self.level.is_in_tables, self.expects_table) = (true, true);
    }

    /// `rest` follows the table's name.
    fn insert(&mut self, table: &Name, mut rest: Cursor<'_>) {
        self.need(Privilege::Insert, table);
        self.level.written = Some(table.clone());
        let mut columns = rest;
        if columns.eat("as") || (columns.is_phrase("with (") && columns.eat("with")) {
            columns.skip();
        }
        if !is_column_list(columns) && !columns.is("default") {
            self.by_position(table);
        }
        if self.database.dialect == Dialect::SqlServer {
            rest.take_until(|at| ends_tables(*at));
            if rest.is("output") {
                self.need(Privilege::Select, table);
            }
            return;
        }
        let rest = rest.take_until(|at| at.is_any(&[";", ")"]));
        let names_conflict = rest.contains("on conflict") && !rest.contains("on conflict do");
        if names_conflict || rest.contains("returning") {
            self.need(Privilege::Select, table);
        }
        if rest.contains("do update") {
            self.need(Privilege::Update, table);
        }
    }

    /// `FOR UPDATE` and its kin take `UPDATE` on the tables that they lock.
    fn lock_rows(&mut self, mut rest: Cursor<'_>) {
        let mut named = Vec::new();
        while rest.eat(if named.is_empty() { "of" } else { "," }) {
            named.push(rest.identifier().unwrap_or_default());
        }
        for (table, alias) in self.level.tables.clone() {
            if named.is_empty() || named.contains(&alias) {
                self.need(Privilege::Update, &table);
            }
        }
    }

    fn each_table(&mut self, privilege: Privilege, mut rest: Cursor<'_>) {
        while let Some(table) = target(&mut rest) {
            self.need(privilege, &table);
            if !rest.eat(",") {
                break;
            }
        }
    }

    /// `rest` follows the name.
    fn name(&mut self, before: Cursor<'_>, name: Name, mut rest: Cursor<'_>, is_table: bool) {
        let (database, path) = (self.database, self.path);
        let is_executed = before.is_any(&["exec", "execute", "="]);
        match database.dialect {
            Dialect::Postgres if rest.is("(") => {
                let arguments = { rest }.group().map(Cursor::items).unwrap_or_default();
                self.sequence(&name, arguments.first());
                self.call(&name, arguments.len());
            }
            Dialect::Postgres => {}
            Dialect::SqlServer => {
                let routines = database.find_routines(&name, path);
                if (rest.is("(") || is_executed) && !routines.is_empty() {
                    self.calls.extend(routines);
                    // A synonym has permissions of its own.
                    if !is_table
                        && database
                            .find(&[Namespace::Relations], &name, path)
                            .is_some()
                    {
                        self.need(Privilege::Execute, &name);
                    }
                }
                let ty = database.find(&[Namespace::Types], &name, path);
                let ty = ty.and_then(|id| database.definition(id));
                if matches!(ty, Some(Definition::TableType(_))) && !is_table {
                    self.need(Privilege::Execute, &name);
                }
            }
        }
        if !is_table || (rest.is("(") && database.dialect == Dialect::Postgres) {
            return;
        }
        self.need(Privilege::Select, &name);
        if self.level.has_star {
            self.by_position(&name);
        }
        rest.eat("as");
        let has_alias = rest.is_identifier() && !ends_tables(rest);
        let alias = has_alias.then(|| rest.identifier().ok()).flatten();
        let alias = alias.unwrap_or_else(|| name.name.clone());
        if let Some((privilege, changed)) = self.level.changed.clone()
            && changed.schema.is_none()
            && database.same(&changed.name, &alias)
        {
            self.need(privilege, &name);
        }
        // The word after a table may be a keyword, and then its own name stands for it.
        self.level.tables.push((name.clone(), name.name.clone()));
        self.level.tables.push((name, alias));
    }

    /// Notes the overloads that take this many arguments.
    fn call(&mut self, name: &Name, count: usize) {
        let fits = |routine: &RoutineDef| {
            let params = routine.params.iter();
            let params = params.filter(|it| it.mode != Mode::Out || routine.is_procedure());
            let least = params.clone().filter(|it| !it.has_default).count();
            let has_no_limit = params.clone().any(|it| it.mode == Mode::Variadic);
            count >= least && (count <= params.count() || has_no_limit)
        };
        let database = self.database;
        let overloads = database.find_routines(name, self.path).into_iter();
        (self.calls).extend(overloads.filter(|&id| database.routine(id).is_some_and(fits)));
    }

    /// A table in `pg_get_serial_sequence` stands for its sequences.
    fn sequence(&mut self, function: &Name, first: Option<&Cursor<'_>>) {
        let privilege = match &*function.name {
            "nextval" | "currval" => Privilege::Usage,
            "setval" => Privilege::Update,
            _ => return,
        };
        let Some(&(mut argument)) = first else { return };
        argument.eat("pg_catalog .");
        if argument.eat("pg_get_serial_sequence (") && privilege != Privilege::Usage {
            return;
        }
        let tokens = argument.string().and_then(|text| text.tokens());
        if let Ok(name) = tokens.and_then(|tokens| tokens.cursor().name()) {
            self.qualifiers.extend(name.schema.clone());
            self.need(privilege, &name);
        }
    }

    fn need(&mut self, privilege: Privilege, name: &Name) {
        let (schema, name) = (name.schema.clone(), name.name.clone());
        (self.objects).insert((privilege, QualifiedName { schema, name }));
    }
}

fn ends_tables(at: Cursor<'_>) -> bool {
    at.is_any(AFTER_TABLES)
        || (at.dialect() == Dialect::SqlServer && at.is_any(AFTER_TABLES_IN_TSQL))
}

fn privilege_of(verb: Cursor<'_>) -> Privilege {
    Privilege::named(&verb.text().to_ascii_uppercase()).unwrap_or(Privilege::Select)
}

/// Takes the table after a statement's verb.
fn target(rest: &mut Cursor<'_>) -> Option<Name> {
    if rest.is_phrase("top (") {
        rest.advance();
        rest.skip();
        rest.eat("percent");
    }
    rest.eat_any(&["into", "from", "table"]);
    rest.eat("only");
    rest.name().ok()
}

/// Whether parentheses hold nothing but names and commas.
fn is_column_list(mut rest: Cursor<'_>) -> bool {
    let is_name = |item: Cursor<'_>| item.tokens().len() == 1;
    (rest.group()).is_ok_and(|list| list.items().into_iter().all(is_name))
}

#[cfg(test)]
mod tests {
    use argentsea_catalog::Dialect::{self, Postgres, SqlServer};

    use super::*;
    use crate::replay::Replay;
    use crate::source::Source;

    /// The privileges on `a`, `b` and `c`, by their first letters.
    fn needs(dialect: Dialect, code: &str) -> String {
        let database = Replay::new(dialect, &[]).database;
        let code = Fragment::whole(Source::new("", dialect, code.to_owned()));
        let objects = of(&database, &HashMap::new(), &database.search_path, &code).objects;
        let on = |table: &str| {
            let held = objects.iter().filter(|(_, it)| it.name == table);
            let letters = String::from_iter(held.map(|(it, _)| match it {
                Privilege::Usage => "G",
                other => &other.keyword()[..1],
            }));
            (!letters.is_empty()).then(|| format!("{table}:{letters}"))
        };
        Vec::from_iter(["a", "b", "c"].into_iter().filter_map(on)).join(" ")
    }

    #[test]
    fn postgres_statements_need_what_the_server_checks() {
        for (code, expected) in [
            ("SELECT a, b FROM c ORDER BY a, b", "c:S"),
            ("SELECT 1 FROM lock JOIN option ON output, a", "a:S"),
            (
                "DO $$ BEGIN n := max(n) FROM a; DELETE FROM b; END $$",
                "a:S b:SD",
            ),
            ("SELECT 1 FROM ONLY a JOIN x USING (c), s.b", "a:S b:S"),
            ("SELECT 1 FROM (a LEFT JOIN b ON true), f(1, c)", "a:S b:S"),
            ("SELECT extract(day FROM a), 1 IS DISTINCT FROM b", ""),
            ("SELECT 1 FROM a WHERE n IN (TABLE b) FOR SHARE", "a:SU b:S"),
            ("SELECT 1 FROM a x, b y FOR NO KEY UPDATE OF y", "a:S b:SU"),
            ("INSERT INTO a SELECT * FROM b", "a:I b:S"),
            ("INSERT INTO a VALUES (1) ON CONFLICT DO NOTHING", "a:I"),
            ("INSERT INTO a (b) VALUES (1) RETURNING b INTO c", "a:SI"),
            (
                "INSERT INTO a TABLE x ON CONFLICT (n) DO UPDATE SET b = 1, c = 2",
                "a:SIU",
            ),
            ("UPDATE a SET n = 1, c = 2 FROM b", "a:SU b:S"),
            ("WITH x AS (DELETE FROM a USING b) TABLE x", "a:SD b:S"),
            (
                "MERGE INTO a USING b ON true WHEN MATCHED THEN DELETE \
                 WHEN NOT MATCHED THEN INSERT VALUES (1); IF x THEN UPDATE c SET n = 1; END IF",
                "a:SID b:S c:SU",
            ),
            ("TRUNCATE TABLE a, b; LOCK c", "a:T b:T c:U"),
            ("SELECT nextval('s.a'), setval('b'::regclass, 1)", "a:G b:U"),
            (
                "CREATE TEMP TABLE x (LIKE a); EXECUTE 'TABLE c' USING b",
                "a:S",
            ),
        ] {
            assert_eq!(needs(Postgres, code), expected, "{code}");
        }
    }

    #[test]
    fn a_star_or_a_missing_column_list_takes_columns_by_position() {
        for (dialect, code, expected) in [
            (
                Postgres,
                "INSERT INTO a VALUES (1); INSERT INTO b (n) TABLE c",
                "a c",
            ),
            (Postgres, "INSERT INTO a AS x (n) SELECT n * 2 FROM b", ""),
            (
                Postgres,
                "SELECT x.*, 1 FROM a x; SELECT count(*) FROM b",
                "a",
            ),
            (
                Postgres,
                "SELECT n FROM a WHERE EXISTS (SELECT * FROM b)",
                "",
            ),
            (
                Postgres,
                "SELECT * INTO r FROM a; SELECT * INTO m, n FROM b",
                "b",
            ),
            (
                Postgres,
                "INSERT INTO a DEFAULT VALUES; DELETE FROM b RETURNING *",
                "b",
            ),
            (
                SqlServer,
                "INSERT a WITH (TABLOCK) (n) SELECT TOP (1) * FROM b",
                "b",
            ),
        ] {
            let database = Replay::new(dialect, &[]).database;
            let text = Fragment::whole(Source::new("", dialect, code.to_owned()));
            let needs = of(&database, &HashMap::new(), &database.search_path, &text);
            let tables = Vec::from_iter(needs.by_position.into_iter().map(|it| it.name));
            assert_eq!(tables.join(" "), expected, "{code}");
        }
    }

    #[test]
    fn sql_server_statements_need_no_semicolons() {
        for (code, expected) in [
            ("SELECT 1 FROM a WITH (UPDLOCK), b SELECT n, c", "a:S b:S"),
            ("INSERT a (n) VALUES (1) DELETE TOP (5) b", "a:I b:SD"),
            (
                "INSERT INTO a OUTPUT inserted.n INTO b VALUES (1)",
                "a:SI b:I",
            ),
            (
                "UPDATE x SET n = 1 FROM b JOIN dbo.a AS x ON 1 = 1",
                "a:SU b:S",
            ),
            ("DELETE x FROM a x", "a:SD"),
            (
                "MERGE INTO a USING (SELECT n FROM b) AS s ON 1 = 1 WHEN MATCHED THEN UPDATE SET n = 1;",
                "a:SU b:S",
            ),
            ("TRUNCATE TABLE a SELECT NEXT VALUE FOR dbo.b", "a:A b:U"),
        ] {
            assert_eq!(needs(SqlServer, code), expected, "{code}");
        }
    }
}
