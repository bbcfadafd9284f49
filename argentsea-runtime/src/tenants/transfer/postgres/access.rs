//! Who owns a database's objects, and who may use them.

use serde::{Deserialize, Serialize};

use super::roles::Renames;
use super::sql::{atomically, column, parsed};
use crate::base::error::Error;
use crate::migrate::session::Session;

const SCHEMAS: &str = "SELECT quote_ident(nspname) FROM pg_namespace
    WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND pg_has_role(nspowner, 'USAGE')";

/// Each statement locks its object, and a transaction has room for only so many locks.
const BATCH: usize = 200;

/// It is part of an archive's header. Objects are named in SQL, and roles as they are.
#[derive(Serialize, Deserialize)]
pub struct Access {
    /// Each object, with its owner.
    owners: Vec<(String, String)>,
    privileges: Vec<Privilege>,
    /// Each policy that is not for everyone, with its roles.
    policies: Vec<(String, Vec<String>)>,
    /// The roles that have a user mapping.
    mapped_users: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Privilege {
    /// For a default privilege, the role whose new objects get it.
    creator: Option<String>,
    /// For a default privilege, the clause that names its schema.
    scope: String,
    securable: String,
    privilege: String,
    /// Empty for `PUBLIC`.
    grantee: String,
    /// Otherwise it has been revoked.
    is_granted: bool,
    is_grantable: bool,
}

impl Access {
    pub async fn read(session: &mut Session) -> Result<Self, Error> {
        parsed(session, include_str!("access.sql"), &[]).await
    }

    /// The roles for which the administrator must be able to act.
    pub fn owners(&self) -> impl Iterator<Item = &str> {
        let creators = self.privileges.iter().flat_map(|it| it.creator.as_deref());
        self.owners.iter().map(|it| &*it.1).chain(creators)
    }

    /// The roles that the dump itself names.
    pub fn in_dump(&self) -> impl Iterator<Item = &str> {
        let of_policies = self.policies.iter().flat_map(|it| &it.1);
        of_policies.chain(&self.mapped_users).map(String::as_str)
    }

    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let grantees = self.privileges.iter().map(|it| &*it.grantee);
        grantees.chain(self.owners()).chain(self.in_dump())
    }

    /// Call it in a database that this login has just restored, on a server of that major version.
    pub async fn apply(
        &self,
        session: &mut Session,
        renames: &Renames,
        version: u32,
    ) -> Result<(), Error> {
        let schemas = column(session, SCHEMAS, &[]).await?;
        let mut statements = Vec::new();
        // Only a superuser can give an object to a role that could not have created it.
        for schema in &schemas {
            statements.push(format!("GRANT CREATE ON SCHEMA {schema} TO PUBLIC"));
        }
        let is_ours =
            |object: &str| object != "SCHEMA public" || schemas.contains(&"public".into());
        for (object, owner) in self.owners.iter().filter(|it| is_ours(&it.0)) {
            let alter = |owner| format!("ALTER {object} OWNER TO {owner}");
            statements.extend(renames.owner(owner).map(alter));
        }
        for schema in &schemas {
            statements.push(format!("REVOKE ALL ON SCHEMA {schema} FROM PUBLIC"));
        }
        for privilege in &self.privileges {
            if version >= 17 || privilege.privilege != "MAINTAIN" {
                statements.extend(privilege.statement(renames));
            }
        }
        for (policy, roles) in &self.policies {
            let roles = Vec::from_iter(roles.iter().filter_map(|it| renames.grantee(it)));
            statements.push(match &roles[..] {
                [] => format!("ALTER POLICY {policy} TO CURRENT_USER"),
                roles => format!("ALTER POLICY {policy} TO {}", roles.join(", ")),
            });
        }
        for batch in statements.chunks(BATCH) {
            atomically(session, batch).await?;
        }
        Ok(())
    }
}

impl Privilege {
    fn statement(&self, renames: &Renames) -> Option<String> {
        let start = match &self.creator {
            Some(creator) => {
                let creator = renames.owner(creator)?;
                format!("ALTER DEFAULT PRIVILEGES FOR ROLE {creator}{} ", self.scope)
            }
            None => String::new(),
        };
        let what = format!("{} ON {}", self.privilege, self.securable);
        let grantee = renames.grantee(&self.grantee)?;
        Some(match (self.is_granted, self.is_grantable) {
            (false, _) => format!("{start}REVOKE {what} FROM {grantee}"),
            (true, false) => format!("{start}GRANT {what} TO {grantee}"),
            (true, true) => format!("{start}GRANT {what} TO {grantee} WITH GRANT OPTION"),
        })
    }
}
