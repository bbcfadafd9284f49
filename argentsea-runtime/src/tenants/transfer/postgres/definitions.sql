-- A number that changes with any definition, owner or privilege in the database, and if $1, with its list of
-- large objects. It ignores temporary objects, statistics and the files that tables are kept in.
WITH space AS MATERIALIZED (
    SELECT oid, xmin AS writer FROM pg_namespace WHERE nspname !~ '^pg_(temp|toast)'
), relation AS MATERIALIZED (
    SELECT * FROM pg_class WHERE oid >= 16384 AND relnamespace IN (SELECT oid FROM space)
)
SELECT sum(hashtextextended(item COLLATE "C", 0))::text FROM (
    SELECT ROW(oid, relname, relnamespace, relowner, relacl, reloptions, relpersistence, relrowsecurity,
        relforcerowsecurity, relreplident, relispartition)::text FROM relation
    UNION ALL SELECT ROW(indexrelid, indisvalid, indisreplident)::text FROM pg_index WHERE indrelid IN (SELECT oid FROM relation)
    UNION ALL SELECT oid::text FROM pg_largeobject_metadata WHERE $1::boolean
    UNION ALL SELECT writer::text FROM space
    UNION ALL SELECT xmin::text FROM (
        SELECT attrelid, xmin FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0
        UNION ALL SELECT adrelid, xmin FROM pg_attrdef
        UNION ALL SELECT tgrelid, xmin FROM pg_trigger
        UNION ALL SELECT polrelid, xmin FROM pg_policy
        UNION ALL SELECT ev_class, xmin FROM pg_rewrite
        UNION ALL SELECT seqrelid, xmin FROM pg_sequence
        UNION ALL SELECT inhrelid, xmin FROM pg_inherits
        UNION ALL SELECT ftrelid, xmin FROM pg_foreign_table
        UNION ALL SELECT stxrelid, xmin FROM pg_statistic_ext
        UNION ALL SELECT prrelid, xmin FROM pg_publication_rel
    ) AS part (id, xmin) WHERE id IN (SELECT oid FROM relation)
    UNION ALL SELECT xmin::text FROM (
        SELECT pronamespace, xmin FROM pg_proc WHERE oid >= 16384
        UNION ALL SELECT typnamespace, xmin FROM pg_type WHERE oid >= 16384
        UNION ALL SELECT connamespace, xmin FROM pg_constraint WHERE oid >= 16384
        UNION ALL SELECT oprnamespace, xmin FROM pg_operator WHERE oid >= 16384
        UNION ALL SELECT opcnamespace, xmin FROM pg_opclass WHERE oid >= 16384
        UNION ALL SELECT collnamespace, xmin FROM pg_collation WHERE oid >= 16384
        UNION ALL SELECT cfgnamespace, xmin FROM pg_ts_config WHERE oid >= 16384
        UNION ALL SELECT dictnamespace, xmin FROM pg_ts_dict WHERE oid >= 16384
    ) AS member (id, xmin) WHERE id IN (SELECT oid FROM space)
    UNION ALL SELECT xmin::text FROM pg_description WHERE objoid >= 16384
    UNION ALL SELECT xmin::text FROM pg_ts_config_map WHERE mapcfg >= 16384
    UNION ALL SELECT xmin::text FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT xmin::text FROM pg_enum
    UNION ALL SELECT xmin::text FROM pg_extension
    UNION ALL SELECT xmin::text FROM pg_event_trigger
    UNION ALL SELECT xmin::text FROM pg_foreign_server
    UNION ALL SELECT xmin::text FROM pg_publication
    UNION ALL SELECT xmin::text FROM pg_default_acl
) AS items (item)
