//! Drawn structs go through drawn changes on a server that holds rows, while nodes of every live
//! version keep writing. `ARGENTSEA_SEEDS=0..500` runs other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use argentsea_catalog::Dialect;
use argentsea_cli::Flag;

use crate::app::{App, script, suggested};
use crate::changes::{Author, Needs};
use crate::oracle::Oracle;
use crate::servers::{Node, OnPostgres, OnSqlServer, Server};
use crate::shape::Shape;

const CHANGES: usize = 10;

/// Everything about the schema `ws`, but for the order of columns and the number of a version.
const SCHEMA: &str = r"SELECT fact FROM (
    SELECT concat_ws(' ', relname, relkind, relacl, obj_description(oid, 'pg_class'), pg_get_indexdef(oid))
    FROM pg_class WHERE relnamespace = 'ws'::regnamespace
    UNION ALL
    SELECT concat_ws(' ', relname, attname, format_type(atttypid, atttypmod), attnotnull, attcollation,
        pg_get_expr(adbin, adrelid), col_description(attrelid, attnum))
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE relnamespace = 'ws'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
    UNION ALL
    SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid), convalidated)
    FROM pg_constraint WHERE connamespace = 'ws'::regnamespace AND contype <> 'n'
    UNION ALL
    SELECT concat_ws(' ', left(proname, 5), proacl, prosecdef, provolatile, proconfig, (
        SELECT string_agg(word, ' ' ORDER BY word)
        FROM regexp_split_to_table(concat_ws(' ', pg_get_function_arguments(oid), pg_get_function_result(oid), prosrc), '[\s,;()]+') AS word))
    FROM pg_proc WHERE pronamespace = 'ws'::regnamespace
) AS facts (fact) ORDER BY fact";

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("ARGENTSEA_SEEDS") else {
        return usual;
    };
    let (start, end) = range.split_once("..").unwrap();
    start.parse().unwrap()..end.parse().unwrap()
}

struct History<S> {
    app: App,
    server: S,
    shape: Shape,
    oracle: Oracle,
    /// By version.
    nodes: BTreeMap<u32, Node>,
    current: u32,
    /// The flags that drop what has been kept.
    kept: Vec<(u32, String)>,
}

impl<S: Server> History<S> {
    fn deploy(&mut self, flags: &str) {
        let plan = self
            .app
            .generate(&self.shape.describe(), flags)
            .unwrap_or_else(|error| panic!("{error}"));
        let Some(script) = script(&plan, S::DIALECT) else {
            return;
        };
        self.server
            .run(script)
            .unwrap_or_else(|error| panic!("{error}\n{script}"));
        for retired in plan.losses.iter().filter(|loss| loss.flag == Flag::Retire) {
            self.nodes
                .remove(&retired.name.rsplit_once(".v").unwrap().1.parse().unwrap());
        }
        let current = script
            .split("\"current\":")
            .nth(1)
            .unwrap()
            .split(',')
            .next();
        self.current = current.unwrap().parse().unwrap();
        self.nodes.entry(self.current).or_insert_with(|| Node {
            shape: self.shape.clone(),
            script: script.to_owned(),
        });
    }

    fn check(&self) {
        self.server.check(
            &self.shape,
            &Vec::from_iter(self.nodes.values()),
            &self.oracle.records,
        );
    }

    fn write(&mut self, author: &mut Author, seen: &mut BTreeSet<&str>) {
        let mut script = String::new();
        for round in 0..8 {
            let any = author.rng.choice(self.nodes.values()).unwrap();
            let node = if round < 3 {
                &self.nodes[&self.current]
            } else {
                any
            };
            let key = author.rng.i16(0..2 + self.current.min(3) as i16);
            let write = self.oracle.write(&node.shape, key, &mut author.rng);
            let call = S::write(node, &write.sent);
            if write.is_refused {
                self.server.run(&std::mem::take(&mut script)).unwrap();
                let refusal = self.server.run(&call).expect_err(&call);
                assert!(
                    refusal.contains("holds values which it does not know"),
                    "{refusal}"
                );
                seen.insert("a refused write");
            } else {
                script += &call;
            }
        }
        self.server
            .run(&script)
            .unwrap_or_else(|error| panic!("{error}\n{script}"));
        self.check();
    }

    fn change(&mut self, author: &mut Author, seen: &mut BTreeSet<&str>) {
        let old = self.shape.clone();
        let (change, needs) = author.change(&mut self.shape);
        println!("{change}");
        seen.insert(change);
        let mut flags = String::new();
        if needs != Needs::Nothing {
            flags =
                suggested(&self.app.generate(&self.shape.describe(), "").unwrap_err()).to_owned();
        }
        let keeps = needs == Needs::Choice && author.rng.u8(..3) > 0;
        if keeps {
            let column = flags
                .split(" --")
                .find(|flag| flag.starts_with("drop"))
                .unwrap()[4..]
                .to_owned();
            let table = old
                .tables
                .iter()
                .zip(&self.shape.tables)
                .find(|(old, new)| old.fields.len() > new.fields.len());
            self.kept.push((table.unwrap().0.id, column.clone()));
            flags = format!("--keep{column}");
            seen.insert("keep a column");
        }
        self.oracle.upgrade(&old, &self.shape, keeps);
        self.deploy(&flags);
        self.check();
    }
}

fn start<S: Server>(author: &mut Author) -> History<S> {
    let mut history = History {
        app: App::new(),
        server: S::new(),
        shape: author.shape(),
        oracle: Oracle::default(),
        nodes: BTreeMap::new(),
        current: 0,
        kept: Vec::new(),
    };
    std::fs::create_dir_all(history.app.0.path().join("sql").join(S::DIALECT.keyword())).unwrap();
    history
        .oracle
        .upgrade(&history.shape, &history.shape, false);
    history.deploy("");
    history
}

fn evolve<S: Server>(
    seed: u64,
    can_name: fn(&str) -> bool,
    seen: &mut BTreeSet<&str>,
) -> History<S> {
    println!("seed {seed}");
    let mut author = Author::new(seed, can_name);
    let mut history = start::<S>(&mut author);
    for _ in 0..CHANGES {
        history.write(&mut author, seen);
        history.change(&mut author, seen);
    }
    history.write(&mut author, seen);
    history
        .app
        .build()
        .unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(
        history
            .app
            .generate(&history.shape.describe(), "")
            .unwrap()
            .scripts,
        []
    );
    history
}

#[test]
fn changes_keep_every_value_and_leave_the_schema_of_a_fresh_database() {
    let mut seen = BTreeSet::new();
    for seed in seeds(0..12) {
        let mut history = evolve::<OnPostgres>(seed, |_| true, &mut seen);
        let table = &history.shape.tables[0].name;
        let old = history
            .nodes
            .keys()
            .filter(|version| **version != history.current);
        let mut flags =
            String::from_iter(old.map(|version| format!("--retire ws.{table}.v{version} ")));
        for (id, column) in &history.kept {
            // The table may have been renamed or dropped since.
            if let Some(position) = history
                .shape
                .tables
                .iter()
                .position(|table| table.id == *id)
            {
                let column = column.trim_end_matches('\'').rsplit('.').next().unwrap();
                let sql = format!(
                    "SELECT relname FROM pg_class WHERE relnamespace = 'ws'::regnamespace AND relkind = 'r' ORDER BY oid OFFSET {position} LIMIT 1"
                );
                flags += &format!("--drop ws.{}.{column} ", history.server.column(&sql)[0]);
            }
        }
        history.deploy(&flags);
        history.check();

        let (fresh, plan) = (
            OnPostgres::new(),
            App::new().generate(&history.shape.describe(), "").unwrap(),
        );
        fresh
            .run(script(&plan, Dialect::Postgres).unwrap())
            .unwrap();
        assert_eq!(history.server.column(SCHEMA), fresh.column(SCHEMA));
    }
    assert_eq!(seen.len(), 15, "the seeds drew only {seen:?}");
}

/// The T-SQL of the same histories, which the build must be able to follow.
#[test]
fn the_build_follows_the_changes_on_sql_server() {
    struct Nowhere;

    impl Server for Nowhere {
        const DIALECT: Dialect = Dialect::SqlServer;

        fn new() -> Self {
            Self
        }

        fn run(&self, script: &str) -> Result<(), String> {
            // For `./x tsql`.
            if let Ok(folder) = std::env::var("ARGENTSEA_SAVE_SCRIPTS") {
                std::fs::write(format!("{folder}/{:x}.sql", fastrand::u64(..)), script).unwrap();
            }
            Ok(())
        }

        fn write(_: &Node, _: &crate::oracle::Record) -> String {
            String::new()
        }

        fn check(&self, _: &Shape, _: &[&Node], _: &BTreeMap<i16, crate::oracle::Record>) {}
    }

    for seed in seeds(0..4) {
        let mut author = Author::new(seed, |_| true);
        let mut history = start::<Nowhere>(&mut author);
        (0..CHANGES).for_each(|_| history.change(&mut author, &mut BTreeSet::new()));
        history
            .app
            .build()
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

conformance_sqlserver::needs_server! {
    #[test]
    fn changes_keep_every_value_on_sql_server() {
        // Babelfish cannot stand in for SQL Server with other names.
        let is_plain = |name: &str| name.len() < 20 && name.bytes().all(|byte| byte.is_ascii_lowercase()) && !["found", "xmin"].contains(&name);
        for seed in seeds(0..3) {
            evolve::<OnSqlServer>(seed, is_plain, &mut BTreeSet::new());
        }
    }
}
