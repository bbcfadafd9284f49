//! The privileges that `migrate` has granted and revoked by itself, so that it takes back only its
//! own. This is a stored format: later releases must read all that is written here.

use std::collections::{BTreeSet, HashMap};

use argentsea_catalog::Scope;
use argentsea_catalog::access::Privilege;
use argentsea_catalog::bundle::Deployment;

use super::catalog::{Catalog, Right};
use crate::base::error::Error;
use crate::migrate::session::{PerDialect, Session};

/// The grantee of a row that stands for a `REVOKE`. PostgreSQL allows no role of this name.
pub(super) const PUBLIC: &str = "public";

/// The privilege of a row that names a routine which code has called. It has no grantee.
const CALLED: &str = "CALLED";

/// The same for one that the sources were seen not to call.
const UNCALLED: &str = "NOT CALLED";

const EXISTS: PerDialect = [
    "SELECT (pg_catalog.to_regclass('argentsea_meta.rights') IS NOT NULL)::text",
    "SELECT N'true' WHERE OBJECT_ID(N'argentsea_meta.rights', N'U') IS NOT NULL",
];

const CREATE: PerDialect = [
    "CREATE TABLE argentsea_meta.rights (
        package   text NOT NULL,
        grantee   text NOT NULL,
        privilege text NOT NULL,
        securable text NOT NULL,
        server_id text NOT NULL);
    ALTER TABLE argentsea_meta.rights REPLICA IDENTITY FULL",
    "CREATE TABLE argentsea_meta.rights (
        package   nvarchar(200) NOT NULL,
        grantee   nvarchar(128) NOT NULL,
        privilege nvarchar(128) NOT NULL,
        securable nvarchar(1000) NOT NULL,
        server_id nvarchar(16) NOT NULL)",
];

const READ: &str =
    "SELECT package, grantee, privilege, securable, server_id FROM argentsea_meta.rights";

/// Without a securable, it says that a login was given the shared role that `privilege` names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    /// The crate whose run needed it. A privilege stays while any crate does.
    pub package: String,
    pub grantee: String,
    pub privilege: String,
    pub securable: String,
    pub server_id: String,
}

#[derive(Default)]
pub(super) struct Record {
    pub exists: bool,
    pub rows: BTreeSet<Row>,
}

/// What is known of routines, by name.
#[derive(Default)]
pub(in crate::migrate) struct Calls {
    pub called: BTreeSet<String>,
    pub uncalled: BTreeSet<String>,
}

impl Row {
    pub fn of_login(package: &str, login: &str, role: &str) -> Self {
        Self {
            package: package.into(),
            grantee: login.into(),
            privilege: role.into(),
            securable: String::new(),
            server_id: String::new(),
        }
    }

    pub fn of_called(package: &str, routine: String) -> Self {
        Self {
            securable: routine,
            ..Self::of_login(package, "", CALLED)
        }
    }

    pub fn of_uncalled(package: &str, routine: String) -> Self {
        Self {
            securable: routine,
            ..Self::of_login(package, "", UNCALLED)
        }
    }

    pub fn of_right(package: &str, grantee: &str, catalog: &Catalog, right: Right) -> Self {
        let object = &catalog.objects[right.0];
        Self {
            securable: object.reference.clone(),
            server_id: object.id.clone(),
            ..Self::of_login(package, grantee, right.1.keyword())
        }
    }
}

impl Record {
    pub async fn read(session: &mut Session) -> Result<Self, Error> {
        if !session.is_true(EXISTS, &[]).await? {
            return Ok(Self::default());
        }
        let rows = session.rows(READ).await?.into_iter();
        let rows = rows.map(|[package, grantee, privilege, securable, server_id]| Row {
            package,
            grantee,
            privilege,
            securable,
            server_id,
        });
        Ok(Self {
            exists: true,
            rows: rows.collect(),
        })
    }

    /// The rows that give a login a role.
    pub fn logins(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.securable.is_empty())
    }

    /// The routines that the package's code names or once named, and those that it does not.
    pub fn calls(&self, package: &str) -> Calls {
        let [called, uncalled] = [CALLED, UNCALLED].map(|privilege| {
            let rows = self.rows.iter();
            let rows = rows.filter(|it| it.package == package && it.privilege == privilege);
            BTreeSet::from_iter(rows.map(|it| it.securable.clone()))
        });
        Calls { called, uncalled }
    }

    /// The privileges on objects that still exist, as `(grantee, right)`. An object keeps its name
    /// through a dump, and its id through a rename.
    pub fn rights(&self, catalog: &Catalog, of: impl Fn(&str) -> bool) -> BTreeSet<(&str, Right)> {
        let references = catalog.objects.iter().map(|it| it.reference.as_str());
        let by_reference = HashMap::<_, _>::from_iter(references.zip(0..));
        let mut rights = BTreeSet::new();
        for row in self.rows.iter().filter(|row| of(&row.package)) {
            let named = by_reference.get(row.securable.as_str()).copied();
            let places = named.into_iter().chain(catalog.with_id(&row.server_id));
            let found = places.filter_map(|place| Some((place, Privilege::named(&row.privilege)?)));
            let found = found.filter(|&(place, privilege)| catalog.objects[place].takes(privilege));
            rights.extend(found.map(|right| (row.grantee.as_str(), right)));
        }
        rights
    }

    /// The statements that make these the rows of `package`.
    pub fn replace(&self, session: &Session, package: &str, rows: &BTreeSet<Row>) -> Vec<String> {
        if (self.rows.iter().filter(|it| it.package == package)).eq(rows) {
            return Vec::new();
        }
        let package = session.literal(package);
        let mut statements = vec![match self.exists {
            true => format!("DELETE FROM argentsea_meta.rights WHERE package = {package}"),
            false => session.pick(CREATE).to_owned(),
        }];
        let values = Vec::from_iter(rows.iter().map(|row| {
            let texts = [&row.grantee, &row.privilege, &row.securable, &row.server_id];
            format!(
                "({package}, {})",
                texts.map(|it| session.literal(it)).join(", ")
            )
        }));
        // SQL Server takes no more rows in one `VALUES`.
        statements.extend(values.chunks(1000).map(|values| {
            format!(
                "INSERT INTO argentsea_meta.rights (package, grantee, privilege, securable, server_id) VALUES {}",
                values.join(", ")
            )
        }));
        statements
    }
}

/// The name under which a run's rows are kept: that of the crate which was bundled. One database may
/// be both a shard and the common one, whose runs must not revoke each other's grants.
pub(super) fn package(deployment: &Deployment) -> String {
    let own = deployment.packages.last();
    let name = own.and_then(|it| it.name.as_deref()).unwrap_or_default();
    match deployment.scope {
        Scope::Tenant => name.to_owned(),
        Scope::Common => format!("{name}/common"),
    }
}
