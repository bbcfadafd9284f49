SELECT o.id, o.kind, coalesce(n.nspname::text, ''), o.name, o.arguments, o.is_optional::text
FROM (
    SELECT tableoid, oid, 's' || oid, 'schema', oid, ''::text, ''::text, false FROM pg_namespace
    UNION ALL
    SELECT 0, 0, 'r' || oid,
        CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'c' THEN 'type'
            WHEN 'S' THEN 'sequence' WHEN 'f' THEN 'foreign table' ELSE 'table' END,
        relnamespace, relname, '', relispartition
    FROM relation
    UNION ALL
    SELECT 0, 0, 'f' || oid,
        CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END,
        pronamespace, proname, '(' || oidvectortypes(proargtypes) || ')', false
    FROM routine
    UNION ALL
    SELECT 0, 0, 't' || oid, CASE typtype WHEN 'd' THEN 'domain' ELSE 'type' END, typnamespace, typname, '', false
    FROM scalar
    UNION ALL
    SELECT 0, 0, 'x' || oid, 'extension', 0, extname, '', false FROM pg_extension WHERE extname <> 'plpgsql'
    UNION ALL
    SELECT tableoid, oid, 'e' || oid, 'event trigger', 0, evtname, '', false FROM pg_event_trigger
    UNION ALL
    SELECT tableoid, oid, 'o' || oid, 'operator', oprnamespace, oprname,
        format('(%s, %s)', oprleft::regtype, oprright::regtype), false
    FROM pg_operator WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, 'c' || oid, 'cast', 0, format('from %s to %s', castsource::regtype, casttarget::regtype), '', false
    FROM pg_cast WHERE oid >= 16384 AND casttarget NOT IN (SELECT rngmultitypid FROM pg_range)
    UNION ALL
    SELECT tableoid, oid, 'l' || oid, 'collation', collnamespace, collname, '', false
    FROM pg_collation WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, 'y' || oid, 'text search configuration', cfgnamespace, cfgname, '', false
    FROM pg_ts_config WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, 'z' || oid, 'text search dictionary', dictnamespace, dictname, '', false
    FROM pg_ts_dict WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, 'k' || oid, 'operator class', opcnamespace, opcname,
        ' using ' || (SELECT amname FROM pg_am WHERE oid = opcmethod), false
    FROM pg_opclass WHERE oid >= 16384
    UNION ALL
    SELECT tableoid, oid, 'v' || oid, 'foreign server', 0, srvname, '', false FROM pg_foreign_server
    UNION ALL
    -- Replication tools make publications of their own.
    SELECT tableoid, oid, 'p' || oid, 'publication', 0, pubname, '', true FROM pg_publication
    UNION ALL
    SELECT 0, 0, 'd' || defaclnamespace || defaclobjtype::text, 'default privileges on', defaclnamespace,
        CASE defaclobjtype WHEN 'r' THEN 'tables' WHEN 'S' THEN 'sequences' WHEN 'f' THEN 'routines'
            WHEN 'T' THEN 'types' WHEN 'n' THEN 'schemas' ELSE 'large objects' END, '', false
    FROM pg_default_acl
) AS o (catalog, oid, id, kind, namespace, name, arguments, is_optional)
LEFT JOIN space AS n ON n.oid = o.namespace
WHERE (o.namespace = 0 OR n.oid IS NOT NULL) AND (o.catalog, o.oid) NOT IN (TABLE member)
UNION ALL
SELECT 'database', 'database', '', '', '', 'true'
UNION ALL
SELECT id, 'setting', coalesce(substring(name FROM '^([^.]*)[.]'), ''), regexp_replace(name, '^[^.]*[.]', ''),
    CASE setrole WHEN 0 THEN '' WHEN (TABLE migrator) THEN ' for the migrating login' ELSE ' for ' || pg_get_userbyid(setrole) END,
    'false'
FROM database_setting
