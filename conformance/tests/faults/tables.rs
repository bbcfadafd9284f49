//! Triggers that log each committed change, which is the databases' side of the story.

use conformance::{Backend, Db};

use crate::TENANTS;
use crate::check::Applied;
use crate::history::{Effect, Place};

/// It leaves out the members that transfers use.
const LOG: &str = "
    CREATE TABLE public.applied (
        position bigserial, xid xid8 DEFAULT pg_current_xact_id(),
        service text, key text, action text, id text);
    CREATE FUNCTION public.log() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE
        fields jsonb := to_jsonb(coalesce(NEW, OLD));
    BEGIN
        INSERT INTO public.applied (service, key, action, id)
        SELECT TG_ARGV[0], fields ->> TG_ARGV[1], TG_OP, fields ->> TG_ARGV[2]
        WHERE coalesce((fields ->> 'member_id')::integer, 0) < 1000;
        RETURN NULL;
    END $$;";

/// One write in 50 violates a constraint, and takes its batch down with it.
const REFUSE_SOME: &str = "
    ALTER TABLE ws.member ADD CHECK (name::bigint % 50 <> 0);
    ALTER TABLE ws.subscriber ADD CHECK (name::bigint % 50 <> 0);";

/// A service, its table, and the columns of its key and of the operation's id.
type Watched = [&'static str; 4];

const IN_COMMON: &[Watched] = &[
    ["account", "ws.account", "number", "email"],
    [
        "membership",
        "orleans.cluster_silo",
        "cluster_id",
        "silo_name",
    ],
];
const IN_TENANTS: &[Watched] = &[
    ["member", "ws.member", "member_id", "name"],
    ["subscriber", "ws.subscriber", "subscriber_id", "name"],
    ["reminder", "orleans.reminder", "name", "period_ms"],
];

fn databases() -> impl Iterator<Item = (Db, Option<i16>, &'static [Watched])> {
    let tenants = TENANTS.map(|id| (Db::Tenant(id), Some(id), IN_TENANTS));
    tenants.into_iter().chain([(Db::Common, None, IN_COMMON)])
}

pub async fn watch(backend: &Backend) {
    for (db, tenant, watched) in databases() {
        let mut script = LOG.to_owned();
        for [service, table, key, id] in watched {
            // Named as the generated triggers are, since any other would stop the table's batches.
            script += &format!(
                "CREATE TRIGGER argentsea_etag_log AFTER INSERT OR UPDATE OR DELETE ON {table} \
                 FOR EACH ROW EXECUTE FUNCTION public.log({service}, {key}, {id});"
            );
        }
        if tenant.is_some() {
            script += REFUSE_SOME;
        }
        backend.execute(db, &script).await;
    }
}

pub async fn applied(backend: &Backend) -> Applied {
    let mut applied = Applied::new();
    for (db, tenant, watched) in databases() {
        for [service, ..] in watched {
            // The cluster `default` is that of the jobs' silo.
            let sql = format!(
                "SELECT concat_ws(' ', key, action, id) FROM public.applied \
                 WHERE service = '{service}' AND key <> 'default' ORDER BY position"
            );
            for line in backend.column(db, &sql).await {
                let (key, effect) = match Vec::from_iter(line.split(' '))[..] {
                    [key, "DELETE", id] => (key, Effect::Remove(id.parse().unwrap())),
                    [key, _, id] => (key, Effect::Put(id.parse().unwrap())),
                    _ => panic!("nobody wrote this to {service}: {line}"),
                };
                let place = Place::new(service, tenant, key);
                applied.entry(place).or_default().push(effect);
            }
        }
    }
    applied
}

/// A soak in which nothing went together would say nothing of batches. Accounts have not
/// opted in to them.
pub async fn check_batches_were_made(backend: &Backend) {
    let tenant = Db::Tenant(TENANTS[0]);
    for (db, service) in [
        (tenant, "member"),
        (tenant, "subscriber"),
        (Db::Common, "account"),
    ] {
        let batches = format!(
            "(SELECT FROM public.applied WHERE service = '{service}' \
             GROUP BY xid HAVING count(*) > 1) AS batches"
        );
        let count = backend.count(db, &batches).await;
        println!("{count} batches of {service} changes in one database");
        assert_eq!(count > 0, service != "account");
    }
}
