-- Owners, privileges and the roles of policies, as JSON. Privileges are given as their difference
-- from those of a new object, so that a newer server keeps the ones that it has added.
WITH owned (classid, objid, refobjid) AS (
    SELECT classid, objid, refobjid FROM pg_shdepend
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND refclassid = 'pg_authid'::regclass AND deptype = 'o'
    UNION ALL
    -- What the server's first superuser owns is not listed there.
    SELECT * FROM (
        SELECT tableoid, oid, relowner FROM pg_class WHERE relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
        UNION ALL SELECT tableoid, oid, proowner FROM pg_proc
        UNION ALL SELECT tableoid, oid, typowner FROM pg_type
        UNION ALL SELECT tableoid, oid, nspowner FROM pg_namespace
        UNION ALL SELECT tableoid, oid, stxowner FROM pg_statistic_ext
        UNION ALL SELECT tableoid, oid, evtowner FROM pg_event_trigger
        UNION ALL SELECT tableoid, oid, pubowner FROM pg_publication
        UNION ALL SELECT tableoid, oid, srvowner FROM pg_foreign_server
        UNION ALL SELECT 'pg_largeobject'::regclass, oid, lomowner FROM pg_largeobject_metadata
    ) AS o (classid, objid, owner) WHERE owner = 10 AND (objid >= 16384 OR classid = 'pg_largeobject'::regclass)
), dependency AS MATERIALIZED (
    SELECT s.*, i.type, i.identity FROM owned AS s, pg_identify_object(s.classid, s.objid, 0) AS i
    WHERE i.identity IS NOT NULL AND coalesce(i.schema, '') !~ '^pg_(toast_)?temp'
), space AS MATERIALIZED (
    SELECT * FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), listed (catalog, id, part, securable, columns, kind, owner, acl) AS (
    SELECT 'pg_class'::regclass, oid, 0, CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, '',
        CASE relkind WHEN 'S' THEN 's' ELSE 'r' END, relowner, relacl
    FROM pg_class WHERE relnamespace IN (SELECT oid FROM space)
    UNION ALL
    SELECT 'pg_class'::regclass, c.oid, attnum, 'TABLE ' || c.oid::regclass, format(' (%I)', attname), '', relowner, attacl
    FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace IN (SELECT oid FROM space) AND NOT attisdropped
    UNION ALL
    SELECT 'pg_proc'::regclass, oid, 0, 'ROUTINE ' || oid::regprocedure, '', 'f', proowner, proacl
    FROM pg_proc WHERE pronamespace IN (SELECT oid FROM space)
    UNION ALL
    SELECT 'pg_type'::regclass, oid, 0, 'TYPE ' || oid::regtype, '', 'T', typowner, typacl
    FROM pg_type WHERE typnamespace IN (SELECT oid FROM space)
    UNION ALL
    SELECT 'pg_namespace'::regclass, 0, 0, format('SCHEMA %I', nspname), '', 'n', nspowner, nspacl FROM space
    UNION ALL
    SELECT 'pg_largeobject'::regclass, oid, 0, 'LARGE OBJECT ' || oid, '', 'L', lomowner, lomacl FROM pg_largeobject_metadata
    UNION ALL
    SELECT 'pg_foreign_server'::regclass, oid, 0, format('FOREIGN SERVER %I', srvname), '', 'S', srvowner, srvacl FROM pg_foreign_server
    UNION ALL
    SELECT 'pg_foreign_data_wrapper'::regclass, oid, 0, format('FOREIGN DATA WRAPPER %I', fdwname), '', 'F', fdwowner, fdwacl
    FROM pg_foreign_data_wrapper
), acl (creator, scope, securable, columns, usual, actual) AS (
    SELECT NULL::name, '', securable, columns,
        coalesce(initprivs, CASE WHEN kind <> '' THEN acldefault(kind::"char", owner) END), acl
    FROM listed LEFT JOIN pg_init_privs ON (classoid, objoid, objsubid) = (catalog, id, part)
    WHERE acl IS NOT NULL
    UNION ALL
    SELECT pg_get_userbyid(defaclrole), CASE defaclnamespace WHEN 0 THEN '' ELSE ' IN SCHEMA ' || defaclnamespace::regnamespace END,
        CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS'
            WHEN 'T' THEN 'TYPES' WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END, '',
        CASE defaclnamespace WHEN 0 THEN acldefault(translate(defaclobjtype::text, 'S', 's')::"char", defaclrole) END, defaclacl
    FROM pg_default_acl
)
SELECT json_build_object(
    'owners', ARRAY(
        SELECT json_build_array(
            CASE type WHEN 'statistics object' THEN 'STATISTICS' ELSE upper(replace(type, '-', ' ') COLLATE "C") END || ' ' || identity,
            pg_get_userbyid(refobjid))
        FROM dependency AS s
        WHERE type NOT IN ('extension', 'default acl', 'user mapping', 'subscription')
          AND NOT (type = 'schema' AND identity ~ '^pg_')
          -- These follow another object.
          AND NOT EXISTS (
            SELECT FROM pg_depend AS d WHERE (d.classid, d.objid, d.objsubid) = (s.classid, s.objid, 0)
              AND (d.deptype IN ('e', 'i') OR (d.deptype = 'a' AND s.type = 'sequence')))
        ORDER BY type = 'schema', classid, objid),
    'privileges', ARRAY(
        SELECT json_build_object('creator', creator, 'scope', scope, 'securable', securable,
            'privilege', privilege_type || columns, 'is_granted', is_granted, 'is_grantable', is_grantable,
            'grantee', CASE grantee WHEN 0 THEN '' ELSE pg_get_userbyid(grantee) END)
        FROM acl, LATERAL (
            (SELECT false, grantee, privilege_type, false FROM aclexplode(usual)
            EXCEPT SELECT false, grantee, privilege_type, false FROM aclexplode(actual))
            UNION ALL
            (SELECT true, grantee, privilege_type, is_grantable FROM aclexplode(actual)
            EXCEPT SELECT true, grantee, privilege_type, is_grantable FROM aclexplode(usual))
        ) AS change (is_granted, grantee, privilege_type, is_grantable)
        ORDER BY is_granted, securable, columns, grantee, privilege_type),
    'policies', ARRAY(
        SELECT json_build_array(format('%I ON %s', polname, polrelid::regclass),
            ARRAY(SELECT pg_get_userbyid(role) FROM unnest(polroles) AS role))
        FROM pg_policy WHERE polroles <> '{0}' ORDER BY oid),
    'mapped_users', ARRAY(SELECT DISTINCT usename FROM pg_user_mappings WHERE umuser <> 0)
)::text
