//! A database's objects as privileges see them, and what using one sets off.

use std::collections::{BTreeSet, HashMap};

use argentsea_catalog::access::{Privilege, RoutineAccess};
use argentsea_catalog::{Dialect, QualifiedName};

use super::{postgres, sqlserver};
use crate::base::error::Error;
use crate::migrate::session::{PerDialect, Session};

/// Starts a transaction in which names are printed with their schemas.
pub(super) const BEGIN: PerDialect = [
    "BEGIN; SET LOCAL search_path = pg_catalog; SET LOCAL jit = off",
    "BEGIN TRANSACTION",
];

pub(super) const COMMIT: &str = "COMMIT";

/// A privilege on the object at a place in [`Catalog::objects`].
pub(super) type Right = (usize, Privilege);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Schema,
    Table,
    Sequence,
    Type,
    Routine,
    /// SQL Server's, which is called with `SELECT`.
    TableFunction,
    /// A PostgreSQL function that only a trigger can call.
    Trigger,
}

pub(super) struct Object {
    /// It lasts through a rename, but not through a dump.
    pub id: String,
    pub kind: Kind,
    pub schema: String,
    /// How `GRANT … ON` names it.
    pub reference: String,
    inputs: String,
    /// Empty for a PostgreSQL superuser.
    pub owner: String,
    pub runs_as_owner: bool,
    /// Whether it is a PostgreSQL routine that anyone may call.
    pub is_public: bool,
    /// Whether this session can grant and revoke on it.
    pub is_ours: bool,
    pub is_of_extension: bool,
    /// Whether the server calls it for code that does not name it, as for an operator or a cast.
    pub is_implied: bool,
}

/// How the server gets from one object to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// It checks the caller's privilege.
    Checked,
    /// It checks nothing, but code that it finds there runs as the caller.
    Fired,
    /// The same at the commit, when no `SECURITY DEFINER` routine is running any more.
    Deferred,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Missing,
    ShutOut,
    Admitted,
    Administrator,
}

pub(super) struct Catalog {
    pub dialect: Dialect,
    pub objects: Vec<Object>,
    pub links: HashMap<Right, Vec<(Right, Link)>>,
    by_id: HashMap<String, usize>,
    /// By schema and name. A schema's own name is empty.
    by_name: HashMap<(String, String), Vec<usize>>,
}

impl Object {
    pub fn is_routine(&self) -> bool {
        matches!(
            self.kind,
            Kind::Routine | Kind::TableFunction | Kind::Trigger
        )
    }

    /// The privilege that calls it.
    pub fn call(&self) -> Privilege {
        match self.kind {
            Kind::TableFunction => Privilege::Select,
            _ => Privilege::Execute,
        }
    }

    pub fn takes(&self, privilege: Privilege) -> bool {
        match self.kind {
            Kind::Schema => privilege == Privilege::Usage,
            Kind::Table => privilege != Privilege::Usage,
            Kind::Sequence => {
                [Privilege::Usage, Privilege::Select, Privilege::Update].contains(&privilege)
            }
            _ => privilege == self.call(),
        }
    }

    /// For messages.
    pub fn title(&self) -> &str {
        let prefixes = ["ROUTINE ", "TABLE ", "OBJECT::"].into_iter();
        let mut names = prefixes.filter_map(|prefix| self.reference.strip_prefix(prefix));
        names.next().unwrap_or(&self.reference)
    }
}

impl Catalog {
    /// Call it after [`BEGIN`].
    pub async fn read(session: &mut Session) -> Result<Self, Error> {
        let mut catalog = Self {
            dialect: session.dialect,
            objects: Vec::new(),
            links: HashMap::new(),
            by_id: HashMap::new(),
            by_name: HashMap::new(),
        };
        let objects = session.pick([postgres::OBJECTS, sqlserver::OBJECTS]);
        for [id, kind, schema, name, reference, inputs, owner, flags] in
            session.rows(objects).await?
        {
            let (place, key) = (catalog.objects.len(), catalog.key(&schema, &name));
            catalog.by_id.insert(id.clone(), place);
            catalog.by_name.entry(key).or_default().push(place);
            catalog.objects.push(Object {
                id,
                kind: match &*kind {
                    "schema" => Kind::Schema,
                    "sequence" => Kind::Sequence,
                    "type" => Kind::Type,
                    "routine" => Kind::Routine,
                    "table function" => Kind::TableFunction,
                    "trigger" => Kind::Trigger,
                    _ => Kind::Table,
                },
                schema,
                reference,
                inputs,
                owner,
                runs_as_owner: flags.contains("definer"),
                is_public: flags.contains("public"),
                is_ours: flags.contains("ours"),
                is_of_extension: flags.contains("extension"),
                is_implied: flags.contains("implied"),
            });
        }
        // On SQL Server, triggers, defaults and views are covered by their owner's chain.
        if session.dialect == Dialect::Postgres {
            for [from, on, to, privilege, link] in session.rows(postgres::LINKS).await? {
                let link = match &*link {
                    "fired" => Link::Fired,
                    "deferred" => Link::Deferred,
                    _ => Link::Checked,
                };
                let ends = (catalog.right(&from, &on), catalog.right(&to, &privilege));
                if let (Some(from), Some(to)) = ends {
                    catalog.links.entry(from).or_default().push((to, link));
                }
            }
        }
        Ok(catalog)
    }

    /// What a login holds, leaving out the routines that it may call only because anyone may.
    pub async fn held(&self, session: &mut Session, login: &str) -> Result<BTreeSet<Right>, Error> {
        let rows = (session.query([postgres::HELD, sqlserver::HELD], &[login])).await?;
        let rights = rows.iter().filter_map(|row| match &row[..] {
            [id, privilege] => self.right(id, privilege),
            _ => None,
        });
        Ok(rights.collect())
    }

    fn right(&self, id: &str, privilege: &str) -> Option<Right> {
        self.with_id(id).zip(Privilege::named(privilege))
    }

    pub fn with_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    fn key(&self, schema: &str, name: &str) -> (String, String) {
        match self.dialect {
            Dialect::Postgres => (schema.to_owned(), name.to_owned()),
            Dialect::SqlServer => (schema.to_lowercase(), name.to_lowercase()),
        }
    }

    fn named(&self, schema: &str, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        let places = self.by_name.get(&self.key(schema, name));
        places.into_iter().flatten().copied()
    }

    pub fn schema(&self, name: &str) -> Option<usize> {
        self.named(name, "").next()
    }

    /// The schema, table, sequence or table type that code means by a name.
    pub fn find(
        &self,
        name: &QualifiedName,
        privilege: Privilege,
        path: &[String],
    ) -> Option<usize> {
        let fits = |place: &usize| match self.objects[*place].kind {
            Kind::Type => privilege == Privilege::Execute,
            _ => !self.objects[*place].is_routine(),
        };
        let is_other = |place: &usize| self.objects[*place].kind != Kind::Type;
        let schemas = name.schema.as_ref().map_or(path, std::slice::from_ref);
        let mut found = schemas.iter().map(|it| self.named(it, &name.name));
        found.find_map(|places| places.filter(fits).min_by_key(is_other))
    }

    pub fn routine(&self, routine: &RoutineAccess) -> Option<usize> {
        // Scripts may name a type with or without its schema and quotes.
        fn bare(ty: &str) -> String {
            let name = ty.rsplit('.').next().unwrap_or_default();
            name.replace('"', "").to_lowercase()
        }
        let inputs = |place: usize| self.objects[place].inputs.lines();
        let schema = routine.name.schema.as_deref().unwrap_or_default();
        let overloads = self.named(schema, &routine.name.name).filter(|&place| {
            self.objects[place].is_routine()
                && (self.dialect == Dialect::SqlServer
                    || inputs(place).count() == routine.inputs.len())
        });
        let overloads = Vec::from_iter(overloads);
        let is_exact = |place: &usize| inputs(*place).eq(routine.inputs.iter().map(String::as_str));
        let is_alike =
            |place: &usize| (inputs(*place).map(bare)).eq(routine.inputs.iter().map(|it| bare(it)));
        match overloads[..] {
            [only] => Some(only),
            _ => (overloads.iter().copied().find(is_exact))
                .or_else(|| overloads.into_iter().find(is_alike)),
        }
    }

    /// Such as `INSERT on ws.note`.
    pub fn describe(&self, (place, privilege): Right) -> String {
        let object = &self.objects[place];
        let title = match object.title().split_once(' ') {
            Some((kind @ ("SCHEMA" | "SEQUENCE"), name)) => {
                format!("the {} {name}", kind.to_lowercase())
            }
            _ => object.title().replacen("TYPE::", "the type ", 1),
        };
        format!("{} on {title}", privilege.keyword())
    }
}

pub(super) async fn standing(session: &mut Session, login: &str) -> Result<Standing, Error> {
    let rows = (session.query([postgres::STANDING, sqlserver::STANDING], &[login])).await?;
    Ok(match &*rows.concat().concat() {
        "administrator" => Standing::Administrator,
        "admitted" => Standing::Admitted,
        "shut out" => Standing::ShutOut,
        _ => Standing::Missing,
    })
}

/// Such a login enters every database of SQL Server as `dbo`, and has no user of its own.
pub(super) async fn is_sysadmin(session: &mut Session, login: &str) -> Result<bool, Error> {
    let sql = "SELECT N'true' WHERE IS_SRVROLEMEMBER(N'sysadmin', @P1) = 1";
    Ok(session.dialect == Dialect::SqlServer && session.is_true(["", sql], &[login]).await?)
}

/// Babelfish lists no permissions.
pub(super) async fn is_listed(session: &mut Session) -> Result<bool, Error> {
    let sql = [
        "",
        "SELECT N'true' WHERE SERVERPROPERTY('Babelfish') IS NULL",
    ];
    Ok(session.dialect == Dialect::Postgres || session.is_true(sql, &[]).await?)
}
