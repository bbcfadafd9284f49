-- Each query gives the object, and the part's kind, name, aspect, id and text. Text of the views'
-- own collations is converted before it meets a name. The server makes up a different name in each
-- database for a constraint that has none, so that one is known by its definition.
SELECT CONCAT(N'o', c.object_id), N'column', c.name, v.aspect, c.column_id, v.text
FROM sys.columns AS c
JOIN sys.objects AS o ON o.object_id = c.object_id AND o.type IN ('U', 'TT')
LEFT JOIN sys.default_constraints AS d ON d.object_id = c.default_object_id
LEFT JOIN sys.identity_columns AS i ON i.object_id = c.object_id AND i.column_id = c.column_id
LEFT JOIN sys.computed_columns AS x ON x.object_id = c.object_id AND x.column_id = c.column_id
CROSS APPLY (SELECT TYPE_NAME(c.user_type_id) COLLATE DATABASE_DEFAULT AS name) AS t
CROSS APPLY (VALUES
    (N'', CAST(CONCAT(t.name, CASE
        WHEN t.name IN (N'varchar', N'nvarchar', N'varbinary') AND c.max_length < 0 THEN N'(max)'
        WHEN t.name IN (N'varchar', N'char', N'varbinary', N'binary') THEN CONCAT(N'(', c.max_length, N')')
        WHEN t.name IN (N'nvarchar', N'nchar') THEN CONCAT(N'(', c.max_length / 2, N')')
        WHEN t.name IN (N'decimal', N'numeric') THEN CONCAT(N'(', c.[precision], N',', c.scale, N')')
        WHEN t.name IN (N'time', N'datetime2', N'datetimeoffset') THEN CONCAT(N'(', c.scale, N')') END) AS nvarchar(max))),
    (N'position', CASE WHEN o.type = 'TT' THEN CAST(c.column_id AS nvarchar(12)) END),
    (N'collation', NULLIF(c.collation_name COLLATE DATABASE_DEFAULT,
        CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS nvarchar(128)) COLLATE DATABASE_DEFAULT)),
    (N'nullability', CASE WHEN c.is_nullable = 0 THEN N'NOT NULL' END),
    (N'default', d.definition COLLATE DATABASE_DEFAULT),
    (N'identity', CASE WHEN c.is_identity = 1 THEN CONCAT(N'IDENTITY(', CAST(i.seed_value AS nvarchar(40)), N', ',
        CAST(i.increment_value AS nvarchar(40)), N')') END),
    (N'expression', x.definition COLLATE DATABASE_DEFAULT),
    (N'generation', CASE WHEN x.is_persisted = 1 THEN N'PERSISTED' END)
) AS v (aspect, text)
WHERE v.text IS NOT NULL;

SELECT CONCAT(N'o', parent_object_id), N'constraint',
    CASE WHEN is_system_named = 1 THEN definition COLLATE DATABASE_DEFAULT ELSE name END, N'', object_id,
    CONCAT(N'CHECK ', definition COLLATE DATABASE_DEFAULT,
        CASE WHEN is_disabled = 1 THEN N' DISABLED' WHEN is_not_trusted = 1 THEN N' WITH NOCHECK' END)
FROM sys.check_constraints;

SELECT CONCAT(N'o', object_id), N'versioning', N'', N'', N'', N'SYSTEM_VERSIONING = ON' FROM sys.tables WHERE temporal_type = 2;

-- An encrypted module has no text.
SELECT CONCAT(N'o', object_id), N'body', N'', N'', N'', definition FROM sys.sql_modules;

SELECT CONCAT(N'o', object_id), N'setting', v.name, N'', N'', N'OFF'
FROM sys.sql_modules
CROSS APPLY (VALUES (N'ANSI_NULLS', uses_ansi_nulls), (N'QUOTED_IDENTIFIER', uses_quoted_identifier)) AS v (name, is_on)
WHERE v.is_on = 0;

SELECT CONCAT(N'o', object_id), N'state', N'', N'', N'', N'DISABLED' FROM sys.triggers WHERE is_disabled = 1;

SELECT CONCAT(N'o', object_id), N'state', N'', N'', N'', N'STATE = OFF' FROM sys.security_policies WHERE is_enabled = 0;

SELECT CONCAT(N'o', object_id), N'predicate',
    CONCAT(predicate_type_desc COLLATE DATABASE_DEFAULT, N' ' + operation_desc COLLATE DATABASE_DEFAULT, N' on ',
        OBJECT_SCHEMA_NAME(target_object_id), N'.', OBJECT_NAME(target_object_id)), N'', N'', predicate_definition
FROM sys.security_predicates;

-- RESTART changes the start, so that is left out.
SELECT CONCAT(N'o', object_id), v.kind, N'', N'', N'', v.text
FROM sys.sequences
CROSS APPLY (VALUES
    (N'type', TYPE_NAME(user_type_id) COLLATE DATABASE_DEFAULT), (N'increment', CAST(increment AS nvarchar(40))),
    (N'minimum', CAST(minimum_value AS nvarchar(40))), (N'maximum', CAST(maximum_value AS nvarchar(40))),
    (N'cycling', CASE WHEN is_cycling = 1 THEN N'CYCLE' END)
) AS v (kind, text)
WHERE v.text IS NOT NULL;

SELECT CONCAT(N'o', object_id), N'target', N'', N'', N'', base_object_name FROM sys.synonyms;

SELECT CONCAT(N't', user_type_id), N'base type', N'', N'', N'',
    CONCAT(TYPE_NAME(system_type_id), N' of ', max_length, N' bytes, precision ', [precision], N', scale ', scale,
        CASE WHEN is_nullable = 0 THEN N' NOT NULL' END)
FROM sys.types WHERE is_user_defined = 1 AND is_table_type = 0;

-- Classes 1, 3 and 6 are objects, schemas and types.
SELECT CASE WHEN p.class = 1 THEN CONCAT(N'o', p.major_id) WHEN p.class = 3 THEN CONCAT(N's', p.major_id)
        WHEN t.user_type_id IS NULL THEN CONCAT(N't', p.major_id) ELSE CONCAT(N'o', t.type_table_object_id) END,
    N'grant', USER_NAME(p.grantee_principal_id),
    CONCAT(CASE p.state WHEN 'D' THEN N'DENY ' WHEN 'R' THEN N'REVOKE ' END, p.permission_name COLLATE DATABASE_DEFAULT,
        CASE WHEN p.class = 1 AND p.minor_id > 0 THEN CONCAT(N' (', COL_NAME(p.major_id, p.minor_id), N')') END,
        CASE WHEN p.state = 'W' THEN N' WITH GRANT OPTION' END),
    N'', N''
FROM sys.database_permissions AS p
LEFT JOIN sys.table_types AS t ON p.class = 6 AND t.user_type_id = p.major_id
WHERE p.class IN (1, 3, 6);

SELECT N'database', N'grant', USER_NAME(grantee_principal_id), N'CONNECT', N'', N''
FROM sys.database_permissions WHERE class = 0 AND type = 'CO' AND state IN ('G', 'W') AND grantee_principal_id <> 1;

SELECT N'database', N'option', v.name, N'', N'', v.value
FROM sys.databases
CROSS APPLY (VALUES
    (N'ALLOW_SNAPSHOT_ISOLATION', CAST(snapshot_isolation_state AS int)),
    (N'READ_COMMITTED_SNAPSHOT', CAST(is_read_committed_snapshot_on AS int)),
    (N'RECURSIVE_TRIGGERS', CAST(is_recursive_triggers_on AS int)),
    (N'TRUSTWORTHY', CAST(is_trustworthy_on AS int)),
    (N'DB_CHAINING', CAST(is_db_chaining_on AS int)),
    (N'DELAYED_DURABILITY', CAST(delayed_durability AS int)),
    (N'COMPATIBILITY_LEVEL', CAST(compatibility_level AS int))
) AS v (name, value)
WHERE database_id = DB_ID() AND v.value IS NOT NULL;
