//! Queries of PostgreSQL's catalogs. Objects that came with the server have ids below 16384.

/// A function is implied if something other than a table, a view or a routine's body calls it, and
/// so [`LINKS`] would not lead to it.
pub(super) const OBJECTS: &str = "
    WITH implied AS MATERIALIZED (
        SELECT refobjid FROM pg_depend
        WHERE refclassid = 'pg_proc'::regclass AND refobjid >= 16384 AND deptype = 'n' AND CASE classid
            WHEN 'pg_proc'::regclass THEN objid IN (SELECT oid FROM pg_proc WHERE oid >= 16384 AND (prosqlbody IS NULL OR pronargdefaults > 0))
            WHEN 'pg_constraint'::regclass THEN objid IN (SELECT oid FROM pg_constraint WHERE contypid <> 0)
            WHEN 'pg_rewrite'::regclass THEN objid IN (SELECT oid FROM pg_rewrite WHERE rulename <> '_RETURN')
            WHEN 'pg_class'::regclass THEN objid NOT IN (SELECT indexrelid FROM pg_index)
            ELSE classid NOT IN ('pg_trigger'::regclass, 'pg_policy'::regclass, 'pg_attrdef'::regclass) END
    )
    SELECT o.prefix || o.id, o.kind, n.nspname::text, o.name::text, o.reference, o.inputs,
        CASE WHEN NOT r.rolsuper THEN r.rolname::text END,
        concat_ws(' ', o.flags, CASE WHEN pg_has_role(o.owner, 'USAGE') THEN 'ours' END)
    FROM (
        SELECT 's', oid, 'schema', oid, ''::name, format('SCHEMA %I', nspname), '', nspowner, ''
        FROM pg_namespace
        UNION ALL
        SELECT 'r', oid, CASE relkind WHEN 'S' THEN 'sequence' ELSE 'table' END, relnamespace, relname,
            CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, '', relowner, ''
        FROM pg_class
        WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND relpersistence <> 't'
        UNION ALL
        SELECT 'f', oid,
            CASE WHEN prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) THEN 'trigger' ELSE 'routine' END,
            pronamespace, proname, 'ROUTINE ' || oid::regprocedure,
            (SELECT string_agg(format_type(a.type, NULL), chr(10) ORDER BY a.place)
                FROM unnest(coalesce(proallargtypes, proargtypes::oid[]), proargmodes)
                    WITH ORDINALITY AS a (type, mode, place)
                WHERE coalesce(a.mode, 'i') IN ('i', 'b', 'v')),
            proowner,
            concat_ws(' ', CASE WHEN prosecdef THEN 'definer' END,
                CASE WHEN has_function_privilege('public', oid, 'EXECUTE') THEN 'public' END,
                CASE WHEN oid IN (TABLE implied) THEN 'implied' END,
                (SELECT 'extension' FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e'))
        FROM pg_proc AS p WHERE oid >= 16384
    ) AS o (prefix, id, kind, namespace, name, reference, inputs, owner, flags)
    JOIN pg_namespace AS n ON n.oid = o.namespace
    JOIN pg_roles AS r ON r.oid = o.owner";

/// What the server does by itself when a table is used: a privilege on one object, the privilege on
/// another that follows from it, and how.
pub(super) const LINKS: &str = "
    WITH event (privilege, trigger_bit, policy_command) AS (
        VALUES ('SELECT', 0, 'r'), ('INSERT', 4, 'a'), ('DELETE', 8, 'd'), ('UPDATE', 16, 'w'), ('TRUNCATE', 32, '')
    ), used (class, user_id, id, is_function, kind) AS (
        SELECT DISTINCT d.classid, d.objid, CASE WHEN c.oid IS NULL THEN 'f' ELSE 'r' END || d.refobjid,
            c.oid IS NULL, c.relkind
        FROM pg_depend AS d
        LEFT JOIN pg_class AS c ON d.refclassid = c.tableoid AND d.refobjid = c.oid
        WHERE d.objid >= 16384 AND d.refobjid >= 16384 AND d.deptype <> 'i'
          AND (c.oid IS NOT NULL OR d.refclassid = 'pg_proc'::regclass)
    )
    SELECT 'r' || tgrelid, privilege, 'f' || tgfoid, 'EXECUTE', CASE WHEN tgdeferrable THEN 'deferred' ELSE 'fired' END
    FROM pg_trigger, event WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & trigger_bit <> 0
    UNION -- Functions in the conditions of triggers.
    SELECT 'r' || tgrelid, privilege, id, 'EXECUTE', 'checked'
    FROM pg_trigger AS t, event, used
    WHERE tgtype & trigger_bit <> 0 AND class = t.tableoid AND user_id = t.oid AND is_function AND id <> 'f' || tgfoid
    UNION -- Functions in defaults, checks and indexes, and sequences in defaults.
    SELECT 'r' || o.relation, privilege, id, CASE WHEN is_function THEN 'EXECUTE' ELSE 'USAGE' END, 'checked'
    FROM (
        SELECT tableoid, oid, adrelid FROM pg_attrdef
        UNION ALL SELECT tableoid, oid, conrelid FROM pg_constraint WHERE contype = 'c'
        UNION ALL SELECT 'pg_class'::regclass, indexrelid, indrelid FROM pg_index
    ) AS o (catalog, own_id, relation), event, used
    WHERE class = o.catalog AND user_id = o.own_id
      AND (privilege = 'INSERT' AND kind = 'S' OR privilege IN ('INSERT', 'UPDATE') AND is_function)
    UNION -- A table stands for its sequences in pg_get_serial_sequence.
    SELECT 'r' || refobjid, 'USAGE', 'r' || objid, 'USAGE', 'checked'
    FROM pg_depend, pg_class AS s
    WHERE classid = s.tableoid AND objid = s.oid AND relkind = 'S' AND refclassid = s.tableoid
    UNION -- What policies read and call.
    SELECT 'r' || polrelid, privilege, id, CASE WHEN is_function THEN 'EXECUTE' ELSE 'SELECT' END, 'checked'
    FROM pg_policy AS p, event, used
    WHERE polcmd::text IN ('*', policy_command) AND class = p.tableoid AND user_id = p.oid AND id <> 'r' || polrelid
      AND (0 = ANY (polroles) OR EXISTS (
        SELECT FROM pg_roles WHERE oid = ANY (polroles) AND (rolcanlogin OR rolname ~ '^orleans_')))
    UNION -- What views read, call and write through to.
    SELECT 'r' || v.oid, privilege, id,
        CASE WHEN is_function THEN 'EXECUTE' WHEN is_written THEN privilege ELSE 'SELECT' END,
        CASE WHEN is_function OR EXISTS (
            SELECT FROM pg_options_to_table(v.reloptions)
            WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END
        ) THEN 'checked' ELSE 'fired' END
    FROM pg_rewrite AS w, pg_class AS v, event, used, LATERAL (
        SELECT NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = v.oid AND tgtype & 64 <> 0 AND tgtype & trigger_bit <> 0)
    ) AS i (is_written)
    WHERE w.ev_class = v.oid AND v.relkind = 'v' AND class = w.tableoid AND user_id = w.oid AND id <> 'r' || v.oid
    UNION -- The triggers of partitions, and of the tables that a foreign key cascades to.
    SELECT 'r' || inhparent, privilege, 'r' || inhrelid, privilege, 'fired' FROM pg_inherits, event WHERE trigger_bit <> 0
    UNION
    SELECT 'r' || confrelid, 'DELETE', 'r' || conrelid, CASE confdeltype WHEN 'c' THEN 'DELETE' ELSE 'UPDATE' END, 'fired'
    FROM pg_constraint WHERE confdeltype IN ('c', 'n', 'd')
    UNION
    SELECT 'r' || confrelid, 'UPDATE', 'r' || conrelid, 'UPDATE', 'fired'
    FROM pg_constraint WHERE confupdtype IN ('c', 'n', 'd')";

pub(super) const HELD: &str = "
    SELECT 's' || oid, 'USAGE' FROM pg_namespace WHERE has_schema_privilege($1::name, oid, 'USAGE')
    UNION ALL
    SELECT 'r' || oid, privilege
    FROM pg_class, unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,USAGE}'::text[]) AS privilege
    WHERE oid >= 16384 AND CASE
        WHEN relkind = 'S' AND privilege = 'USAGE' THEN has_sequence_privilege($1::name, oid, privilege)
        WHEN relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND privilege <> 'USAGE'
            THEN has_table_privilege($1::name, oid, privilege) END
    UNION ALL
    SELECT 'f' || oid, 'EXECUTE'
    FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) AS a
    WHERE oid >= 16384 AND CASE WHEN a.grantee <> 0 THEN pg_has_role($1::name, a.grantee, 'USAGE') END";

pub(super) const STANDING: &str = "
    SELECT CASE WHEN rolsuper THEN 'administrator'
        WHEN pg_catalog.has_database_privilege(oid, pg_catalog.current_database(), 'CONNECT') THEN 'admitted'
        ELSE 'shut out' END
    FROM pg_catalog.pg_roles WHERE rolname = $1::name";
