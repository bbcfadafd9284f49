//! What belongs to a database as a whole: its encoding, locale, owner, privileges and settings.

use serde::{Deserialize, Serialize};

use super::roles::Renames;
use super::sql::{literal, parsed, quote, set};
use crate::base::error::Error;
use crate::migrate::session::Session;

/// The columns for locales differ between versions.
const READ: &str = "SELECT json_build_object(
    'encoding', pg_encoding_to_char(encoding), 'collate', datcollate, 'ctype', datctype,
    'provider', coalesce(j->>'datlocprovider', 'c'), 'locale', coalesce(j->>'datlocale', j->>'daticulocale'),
    'icu_rules', j->>'daticurules', 'owner', pg_get_userbyid(datdba), 'connection_limit', datconnlimit,
    'comment', shobj_description(d.oid, 'pg_database'),
    'grants', ARRAY(
        SELECT json_build_array(CASE grantee WHEN 0 THEN '' ELSE pg_get_userbyid(grantee) END, privilege_type, is_grantable)
        FROM aclexplode(coalesce(datacl, acldefault('d', datdba))) WHERE grantee <> datdba ORDER BY grantee, privilege_type),
    'settings', ARRAY(
        SELECT json_build_array(CASE setrole WHEN 0 THEN '' ELSE pg_get_userbyid(setrole) END, item)
        FROM pg_db_role_setting, unnest(setconfig) AS item WHERE setdatabase = d.oid ORDER BY setrole, item))::text
    FROM pg_database AS d, to_jsonb(d) AS j WHERE datname = current_database()";

/// It is part of an archive's header.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Database {
    pub encoding: String,
    collate: String,
    ctype: String,
    provider: String,
    locale: Option<String>,
    icu_rules: Option<String>,
    owner: String,
    connection_limit: i32,
    comment: Option<String>,
    /// The grantee, which is empty for `PUBLIC`, the privilege, and whether it may be passed on.
    pub grants: Vec<(String, String, bool)>,
    /// The login, which is empty for all, and `name=value`.
    pub settings: Vec<(String, String)>,
}

impl Database {
    pub async fn read(session: &mut Session) -> Result<Self, Error> {
        parsed(session, READ, &[]).await
    }

    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let grantees = self.grants.iter().map(|it| &*it.0);
        (grantees.chain(self.settings.iter().map(|it| &*it.0))).chain([&*self.owner])
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// The value that all logins get.
    pub fn setting(&self, name: &str) -> Option<String> {
        let mut common = self.settings.iter().filter(|it| it.0.is_empty());
        let value = common.find_map(|it| it.1.strip_prefix(name)?.strip_prefix('='));
        value.map(str::to_owned)
    }

    /// What follows the name in `CREATE DATABASE`, on a server of that major version.
    pub fn options(&self, version: u32) -> String {
        let locale = literal(self.locale.as_deref().unwrap_or_default());
        let provider = match &*self.provider {
            "i" => format!("LOCALE_PROVIDER icu ICU_LOCALE {locale}"),
            "b" => format!("LOCALE_PROVIDER builtin BUILTIN_LOCALE {locale}"),
            _ if version >= 15 => "LOCALE_PROVIDER libc".to_owned(),
            _ => String::new(),
        };
        let rules = (self.icu_rules.iter()).map(|it| format!(" ICU_RULES {}", literal(it)));
        let [encoding, collate, ctype] =
            [&self.encoding, &self.collate, &self.ctype].map(|it| literal(it));
        format!(
            "TEMPLATE template0 ENCODING {encoding} LC_COLLATE {collate} LC_CTYPE {ctype} {provider}{}",
            String::from_iter(rules)
        )
    }

    /// The statements that give a new database the rest. They need one transaction.
    pub fn statements(&self, name: &str, renames: &Renames) -> Vec<String> {
        let name = quote(name);
        let mut statements = vec![format!(
            "ALTER DATABASE {name} CONNECTION LIMIT {}",
            self.connection_limit
        )];
        let owner = renames.owner(&self.owner);
        statements.extend(owner.map(|it| format!("ALTER DATABASE {name} OWNER TO {it}")));
        let comment = self.comment.as_deref().map(literal);
        statements.extend(comment.map(|it| format!("COMMENT ON DATABASE {name} IS {it}")));
        for (grantee, privilege, is_grantable) in &self.grants {
            let option = ["", " WITH GRANT OPTION"][usize::from(*is_grantable)];
            let grant = |to| format!("GRANT {privilege} ON DATABASE {name} TO {to}{option}");
            statements.extend(renames.grantee(grantee).map(grant));
        }
        for (login, item) in &self.settings {
            let alter = match &**login {
                "" => Some(format!("ALTER DATABASE {name}")),
                _ => {
                    (renames.grantee(login)).map(|it| format!("ALTER ROLE {it} IN DATABASE {name}"))
                }
            };
            statements.extend(alter.map(|alter| set(&alter, item)));
        }
        statements
    }
}
