-- What is compared. Objects that came with the server have ids below 16384, and those of an
-- extension are the extension's business.
WITH member AS MATERIALIZED (
    SELECT classid, objid FROM pg_depend
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
), space AS MATERIALIZED (
    SELECT oid, nspname, nspowner, nspacl FROM pg_namespace
    WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'argentsea_meta')
), relation AS MATERIALIZED (
    SELECT * FROM pg_class
    WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm', 'c', 'S')
      AND relnamespace IN (SELECT oid FROM space)
      AND (tableoid, oid) NOT IN (TABLE member) AND ('pg_type'::regclass, reltype) NOT IN (TABLE member)
), routine AS MATERIALIZED (
    -- A range type's constructors are part of it.
    SELECT * FROM pg_proc AS p
    WHERE oid >= 16384 AND pronamespace IN (SELECT oid FROM space) AND (tableoid, oid) NOT IN (TABLE member)
      AND NOT (prolang = 12 AND prosrc ~ '^(multi)?range_constructor')
), scalar AS MATERIALIZED (
    SELECT * FROM pg_type
    WHERE oid >= 16384 AND typtype IN ('d', 'e', 'r') AND typnamespace IN (SELECT oid FROM space)
      AND (tableoid, oid) NOT IN (TABLE member)
), migrator AS MATERIALIZED (
    -- The login that migrates has another name on another server, so it is never printed.
    SELECT coalesce(
        (SELECT c.relowner FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
        WHERE n.nspname = 'argentsea_meta' AND c.relname = 'ledger'),
        (SELECT oid FROM pg_roles WHERE rolname = current_user)) AS oid
), this_database AS MATERIALIZED (
    SELECT oid, datdba, datacl FROM pg_database WHERE datname = current_database()
), database_setting AS MATERIALIZED (
    SELECT 'g' || setrole || ' ' || name AS id, setrole, name, substring(item FROM '=(.*)') AS value
    FROM pg_db_role_setting, unnest(setconfig) AS item, lower(split_part(item, '=', 1)) AS name
    WHERE setdatabase = (SELECT oid FROM this_database)
)
