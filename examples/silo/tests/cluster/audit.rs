//! What the tenants' databases hold, set against what the client was told.

use std::fmt::Write;

use argentsea::{GrainId, JournalId, ShardKey};

use crate::load::{Call, Fate, name_of};
use crate::site::Site;
use crate::{Result, TENANTS};

/// Each fault, a query that counts it, and damage that the query must notice.
///
/// `called` holds the tenant's calls, and `expected` the names of its grains. Subscriber 0 is the
/// one that the example's own client used.
const CHECKS: [(&str, &str, &str); 8] = [
    (
        "acknowledged writes that are missing",
        "SELECT count(*) FROM called WHERE fate = 'Acknowledged' AND NOT EXISTS (
             SELECT FROM ws.statement_line AS l WHERE l.reference = called.reference)",
        "DELETE FROM ws.statement_line WHERE reference = (SELECT max(reference) FROM called WHERE fate = 'Acknowledged')",
    ),
    (
        "writes that were applied twice",
        "SELECT count(*) - count(DISTINCT reference) FROM ws.statement_line WHERE kind <> 'fee'",
        "INSERT INTO ws.statement_line SELECT * FROM ws.statement_line WHERE kind = 'item' LIMIT 1",
    ),
    (
        "fees that were charged twice",
        "SELECT count(*) - count(DISTINCT (subscriber_id, reference)) FROM ws.statement_line WHERE kind = 'fee'",
        "INSERT INTO ws.statement_line SELECT * FROM ws.statement_line WHERE kind = 'fee' LIMIT 1",
    ),
    (
        "refused writes that were applied",
        "SELECT count(*) FROM called JOIN ws.statement_line USING (reference) WHERE fate = 'Refused'",
        "UPDATE called SET fate = 'Refused'",
    ),
    (
        "balances that differ from their statements",
        "SELECT count(*) FROM ws.subscriber AS s WHERE balance <> (
             SELECT coalesce(sum(cents), 0) FROM ws.statement_line AS l WHERE l.subscriber_id = s.subscriber_id)",
        "UPDATE ws.subscriber SET balance = balance - 100 WHERE subscriber_id = 1",
    ),
    (
        "lines of another tenant or subscriber",
        "SELECT count(*) FROM ws.statement_line AS l WHERE kind <> 'fee' AND subscriber_id <> 0 AND NOT EXISTS (
             SELECT FROM called AS c
             WHERE (c.subscriber_id, c.kind, c.reference) = (l.subscriber_id, l.kind, l.reference))",
        "INSERT INTO ws.statement_line VALUES (1, 'item', '9/1/item/0', 0)",
    ),
    (
        "subscribers, reminders and journals of another tenant",
        "SELECT count(*) FROM (
             SELECT name FROM ws.subscriber WHERE subscriber_id <> 0
             UNION ALL SELECT grain_id FROM orleans.reminder
             UNION ALL SELECT journal_id FROM orleans.journal WHERE journal_id LIKE 'grains/%'
             EXCEPT SELECT name FROM expected) AS strangers",
        "DELETE FROM expected WHERE name LIKE 'grains/%'",
    ),
    (
        "grains of the tenant that it lacks",
        "SELECT count(*) FROM (
             SELECT name FROM expected WHERE is_required
             EXCEPT SELECT name FROM ws.subscriber
             EXCEPT SELECT grain_id FROM orleans.reminder
             EXCEPT SELECT journal_id FROM orleans.journal) AS absent",
        "DELETE FROM orleans.reminder",
    ),
];

pub fn check(site: &Site, calls: &[Call], subscribers: i32) -> Result {
    let count = |fate| calls.iter().filter(|call| call.fate == fate).count();
    let [acknowledged, in_doubt, refused] =
        [Fate::Acknowledged, Fate::InDoubt, Fate::Refused].map(count);
    println!(
        "\n{acknowledged} writes were acknowledged, {in_doubt} left in doubt and {refused} refused."
    );
    for tenant in TENANTS {
        let script = records(tenant, calls, subscribers)?;
        site.execute(tenant, &script)?;
    }
    let total = |sql: &str| -> Result<u64> {
        let of = |tenant| Ok(site.value(tenant, sql)?.parse::<u64>()?);
        TENANTS.into_iter().map(of).sum()
    };
    let fees = total("SELECT count(*) FROM ws.statement_line WHERE kind = 'fee'")?;
    let orders = total("SELECT sum(last_order) FROM ws.subscriber")?;
    println!("Reminders charged {fees} fees, and jobs shipped {orders} orders. Plain SQL finds:");
    let mut faults = 0;
    for (fault, query, damage) in CHECKS {
        let found = total(query)?;
        println!("  {found} {fault}");
        faults += found;
        // The session ends without a commit.
        let damaged = format!("BEGIN; {damage}; {query}");
        if site.value(TENANTS[0], &damaged)? == "0" {
            return Err(format!("the check for {fault} missed deliberate damage").into());
        }
    }
    match faults {
        0 => Ok(()),
        _ => Err("the databases do not hold what the client was told".into()),
    }
}

fn records(tenant: i16, calls: &[Call], subscribers: i32) -> Result<String> {
    let mut script =
        "CREATE TABLE called (subscriber_id integer, kind text, reference text, fate text);
        CREATE TABLE expected (name text COLLATE \"C\", is_required boolean);
        COPY called FROM STDIN;\n"
            .to_owned();
    for call in calls.iter().filter(|call| call.key.shard() == tenant) {
        let (id, kind, reference, fate) = (call.key.id(), call.kind, &call.reference, call.fate);
        writeln!(script, "{id}\t{kind}\t{reference}\t{fate:?}")?;
    }
    script += "\\.\nCOPY expected FROM STDIN;\n";
    for id in 0..=subscribers {
        let key = ShardKey::new(tenant, id);
        let journal = JournalId::of_grain(&GrainId::of("cart", &key)?)?;
        let subscriber = GrainId::of("subscriber", &key)?;
        for name in [name_of(key), journal.to_string(), subscriber.to_string()] {
            writeln!(script, "{name}\t{}", id > 0)?;
        }
    }
    Ok(script + "\\.\nANALYZE;\n")
}
