//! What the scripted servers hold, and how they answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Child;
use std::time::UNIX_EPOCH;

use tds_mock::{Data, Reply, Request, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Database {
    pub state: &'static str,
    pub is_read_only: bool,
    pub access: &'static str,
    pub data: String,
}

#[derive(Default)]
pub struct World {
    /// By server and name.
    pub databases: BTreeMap<(&'static str, String), Database>,
    pub logins: BTreeSet<(&'static str, String)>,
    /// By shard, the columns after it, less the version.
    pub registry: BTreeMap<String, Vec<String>>,
    /// The statements that changed something, each after its server's key.
    pub changes: Vec<String>,
    /// What each server's clock will show, in microseconds. It stops at the last.
    pub clocks: BTreeMap<&'static str, Vec<u64>>,
    /// The process to kill, and after how many changes.
    pub victim: Option<(Child, usize)>,
    /// A server's answers to the statements that hold a text, in place of the usual ones.
    pub overrides: Vec<(&'static str, &'static str, Reply)>,
}

pub fn rows<const N: usize>(rows: &[[&str; N]]) -> Reply {
    let rows = Vec::from_iter(rows.iter().map(|row| row.map(|it| Data::Text(it.into()))));
    let rows = Vec::from_iter(rows.iter().map(|row| &row[..]));
    Reply::ok().rows(&[("", Type::NVarChar(Some(4000))); N], &rows)
}

pub fn if_true(is_true: bool) -> Reply {
    rows(&[["true"]][..is_true.into()])
}

fn between<'a>(sql: &'a str, start: &str, end: char) -> &'a str {
    let rest = sql.split_once(start).map_or("", |it| it.1);
    rest.split(end).next().unwrap()
}

pub fn open(data: &str) -> Database {
    Database {
        state: "ONLINE",
        is_read_only: false,
        access: "MULTI_USER",
        data: data.to_owned(),
    }
}

impl World {
    pub fn answer(&mut self, server: &'static str, request: &Request) -> Reply {
        let sql = &request.sql;
        let mut overrides = self.overrides.iter();
        if let Some((.., reply)) = overrides.find(|it| it.0 == server && sql.contains(it.1)) {
            return reply.clone();
        }
        if sql.contains("DATEDIFF_BIG") {
            return rows(&[[&self.now(server).to_string()]]);
        }
        let texts = request.params.iter().skip(2).map(|it| match &it.data {
            Data::Text(text) => text.clone(),
            _ => String::new(),
        });
        let params = Vec::from_iter(texts);
        let Some(reply) = self.change(server, sql, &params) else {
            return self.read(server, request, params.first().map_or("", |it| it));
        };
        self.changes.push(format!("{server}: {sql}"));
        let writable = self
            .databases
            .iter()
            .filter(|((_, name), it)| name == "acme" && it.state == "ONLINE" && !it.is_read_only);
        if writable.count() > 1 {
            self.changes.push("TWO WRITABLE".to_owned());
        }
        match &mut self.victim {
            Some((child, after)) if *after == self.changes.len() => {
                child.kill().unwrap();
                reply.hang_up()
            }
            _ => reply,
        }
    }

    fn now(&mut self, server: &'static str) -> u64 {
        match self.clocks.get_mut(server) {
            Some(times) if times.len() > 1 => {
                self.changes.push(format!("{server}: {} µs", times[0]));
                times.remove(0)
            }
            Some(times) => times[0],
            None => UNIX_EPOCH.elapsed().unwrap().as_micros() as u64,
        }
    }

    pub fn admit(&self, server: &'static str, database: &str) -> Reply {
        match self.databases.get(&(server, database.to_owned())) {
            Some(it) if it.state == "ONLINE" => Reply::ok(),
            None if ["master", "common"].contains(&database) => Reply::ok(),
            _ => Reply::ok().error(4060, "Cannot open database requested by the login"),
        }
    }

    /// `None` if the statement changes nothing.
    fn change(&mut self, server: &'static str, sql: &str, params: &[String]) -> Option<Reply> {
        let key = (server, between(sql, "[", ']').to_owned());
        let path = between(sql, "DISK = N'", '\'');
        let starts = |start| sql.starts_with(start);
        if sql.contains("TenantSaveV1") {
            let mut row = params[2..].to_vec();
            (row[4], row[5]) = ((row[4] == "1").to_string(), (row[5] == "1").to_string());
            self.registry.insert(params[1].clone(), row);
        } else if starts("BACKUP") {
            let it = self.databases.get(&key).cloned().unwrap_or(open("model"));
            fs::write(path, format!("{} {}", it.is_read_only, it.data)).unwrap();
        } else if starts("RESTORE DATABASE") {
            let backup = fs::read_to_string(path).unwrap();
            let (is_read_only, data) = backup.split_once(' ').unwrap();
            let restored = Database {
                is_read_only: is_read_only == "true",
                access: "RESTRICTED_USER",
                ..open(data)
            };
            self.databases.insert(key, restored);
        } else if starts("DROP DATABASE") {
            if self.databases.remove(&key).unwrap().state == "OFFLINE" {
                self.changes.push("FILES LEFT".to_owned());
            }
        } else if starts("ALTER DATABASE") && sql.contains("MODIFY NAME") {
            let database = self.databases.remove(&key).unwrap();
            let name = between(sql, "= [", ']').to_owned();
            self.databases.insert((server, name), database);
        } else if starts("ALTER DATABASE") {
            let database = self.databases.get_mut(&key).unwrap();
            match between(sql, " SET ", ' ') {
                "ONLINE" => database.state = "ONLINE",
                _ if database.state == "OFFLINE" => return Some(Reply::ok().error(942, "offline")),
                "OFFLINE" => database.state = "OFFLINE",
                "READ_ONLY" => database.is_read_only = true,
                "READ_WRITE" => database.is_read_only = false,
                "SINGLE_USER" => database.access = "SINGLE_USER",
                "MULTI_USER" => database.access = "MULTI_USER",
                _ => {}
            }
        } else if sql.contains("CREATE LOGIN") {
            self.logins.insert(key);
        } else if starts("DROP LOGIN") {
            self.logins.remove(&key);
        } else {
            let others = [
                "ALTER USER",
                "ALTER AUTHORIZATION",
                "DROP USER",
                "DENY",
                "SET grantee",
            ];
            others.iter().find(|it| sql.contains(*it))?;
        }
        Some(Reply::ok())
    }

    fn read(&self, server: &'static str, request: &Request, param: &str) -> Reply {
        let has = |text| request.sql.contains(text);
        let database = |name: &str| self.databases.get(&(server, name.to_owned()));
        let is_login = self.logins.contains(&(server, param.to_owned()));
        match () {
            () if has("sp_getapplock") || has("OBJECT_ID(N'rdr.OrleansTenantReadV1')") => {
                if_true(true)
            }
            () if has("EXEC rdr.OrleansTenantReadV1") => {
                let registry = self.registry.iter().map(|(shard, it)| {
                    [
                        shard, &it[0], &it[1], &it[2], &it[3], &it[4], &it[5], "1", &it[6],
                    ]
                });
                rows(&Vec::from_iter(registry))
            }
            () if has("SELECT @@TRANCOUNT") => rows(&[["2"]]),
            () if has("InstanceDefaultDataPath") => rows(&[["3", "1", "16", r"D:\data\", "/log"]]),
            () if has("state_desc, is_read_only") => database(param).map_or(Reply::ok(), |it| {
                rows(&[[it.state, &it.is_read_only.to_string()]])
            }),
            () if has("FROM sys.databases WHERE name") => if_true(database(param).is_some()),
            () if has("FILELISTONLY") => {
                rows(&[["it's", "", "D"], ["log", "", "L"], ["more", "", "D"]])
            }
            () if has("SpaceUsed") => rows(&[["400000000"]]),
            () if has("is_trustworthy_on), (N'DB_CHAINING'") => rows(&[
                ["TRUSTWORTHY"],
                ["ENABLE_BROKER"],
                ["HONOR_BROKER_PRIORITY"],
            ]),
            () if has("u.authentication_type <> 0") => {
                rows(&[["analyst", "analyst"], ["acme", "acme"], ["dbo", "admin"]])
            }
            () if has("password_hash") && is_login => rows(&[["S ", "0x02AB", "true", "true"]]),
            () if has("N'true' FROM sys.server_principals") => if_true(is_login),
            () if has("c.is_hidden = 0") => {
                rows(&[["[ws].[Note]", "[N]"], ["[ws].[Note]", "[Text]"]])
            }
            () if has("BINARY_CHECKSUM") => {
                rows(&[["2", &database(&request.database).unwrap().data]])
            }
            () => Reply::ok(),
        }
    }
}
