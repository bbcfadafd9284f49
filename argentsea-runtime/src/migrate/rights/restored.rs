//! Corrects the record of privileges in a database that was restored from a dump.

use std::collections::{BTreeSet, HashMap};

use super::catalog::{BEGIN, COMMIT, Catalog};
use super::record::{PUBLIC, Record, Row};
use crate::base::error::Error;
use crate::migrate::session::Session;

/// Gives each row its object's new id, since the old one may now be another object's. `role` says
/// what a grantee is called here, or that it was left out.
pub(crate) async fn renumber(
    session: &mut Session,
    role: impl Fn(&str) -> Option<String>,
) -> Result<(), Error> {
    session.execute(session.pick(BEGIN)).await?;
    let record = Record::read(session).await?;
    if record.exists {
        let catalog = Catalog::read(session).await?;
        let mut ids = HashMap::new();
        for object in &catalog.objects {
            ids.insert(object.reference.as_str(), object.id.as_str());
        }
        let mut packages = HashMap::<&str, BTreeSet<Row>>::new();
        for row in &record.rows {
            let rows = packages.entry(&row.package).or_default();
            let grantee = match &*row.grantee {
                "" | PUBLIC => Some(row.grantee.clone()),
                name => role(name),
            };
            let id = (ids.get(&*row.securable)).filter(|_| !row.server_id.is_empty());
            rows.extend(grantee.map(|grantee| Row {
                grantee,
                server_id: id.copied().unwrap_or_default().to_owned(),
                ..row.clone()
            }));
        }
        for (package, rows) in packages {
            for sql in record.replace(session, package, &rows) {
                session.execute(&sql).await?;
            }
        }
    }
    session.execute(COMMIT).await
}
