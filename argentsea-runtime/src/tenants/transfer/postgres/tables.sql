-- The tables that have rows of their own, and the materialized views, as JSON. A key is the index whose
-- old values the log has for each change: its columns, their types and the operators that it serves.
SELECT to_json(ARRAY(
    SELECT json_build_object(
        'name', format('%I.%I', nspname, relname),
        'is_view', relkind = 'm',
        'is_logged', relpersistence = 'p',
        'is_readable', relkind = 'm' OR (has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid)),
        'fires_always', EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R'))
            OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_enabled IN ('A', 'R')),
        'bytes', pg_total_relation_size(c.oid),
        'columns', ARRAY(
            SELECT quote_ident(attname) FROM pg_attribute
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
        'key', ARRAY(
            SELECT json_build_object('column', quote_ident(attname), 'type_name', format_type(atttypid, atttypmod),
                'equals', format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname))
            FROM pg_index, generate_series(0, indnkeyatts - 1) AS place, pg_attribute, pg_opclass AS class, pg_amop, pg_operator AS o
            WHERE indrelid = c.oid AND indimmediate AND indisvalid AND NOT indisexclusion
              AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END
              AND (attrelid, attnum) = (c.oid, indkey[place]) AND class.oid = indclass[place] AND o.oid = amopopr
              AND (amopfamily, amoplefttype, amoprighttype, amopstrategy) = (opcfamily, opcintype, opcintype, 3)
            ORDER BY place))
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE c.oid >= 16384 AND relkind IN ('r', 'm') AND relpersistence <> 't' AND nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))
    ORDER BY c.oid))::text
