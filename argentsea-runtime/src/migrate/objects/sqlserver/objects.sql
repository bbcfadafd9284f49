-- Separate queries, since the views' columns differ in collation. Schemas 16384 to 16399 are those
-- of the fixed roles. A temporal table's history and Management Studio's diagrams are made without
-- a script.
SELECT CONCAT(N's', schema_id), N'schema', name, N'', N'', N''
FROM sys.schemas
WHERE schema_id NOT BETWEEN 16384 AND 16399 AND name NOT IN (N'guest', N'sys', N'INFORMATION_SCHEMA', N'argentsea_meta');

SELECT CONCAT(N'o', type_table_object_id), N'type', SCHEMA_NAME(schema_id), name, N'', N'' FROM sys.table_types;

SELECT CONCAT(N't', user_type_id), N'type', SCHEMA_NAME(schema_id), name, N'', N''
FROM sys.types WHERE is_user_defined = 1 AND is_table_type = 0;

SELECT CONCAT(N'o', o.object_id),
    CASE WHEN o.type = 'U' THEN N'table' WHEN o.type = 'V' THEN N'view' WHEN o.type = 'SO' THEN N'sequence'
        WHEN o.type = 'SN' THEN N'synonym' WHEN o.type = 'SP' THEN N'security policy' WHEN o.type = 'TR' THEN N'trigger'
        WHEN o.type IN ('P', 'PC') THEN N'procedure' ELSE N'function' END,
    SCHEMA_NAME(o.schema_id), o.name, N'', N''
FROM sys.objects AS o
LEFT JOIN sys.tables AS t ON t.object_id = o.object_id
WHERE o.is_ms_shipped = 0 AND o.type IN ('U', 'V', 'SO', 'SN', 'SP', 'TR', 'P', 'PC', 'FN', 'FS', 'IF', 'TF', 'FT')
  AND SCHEMA_NAME(o.schema_id) <> N'argentsea_meta' AND COALESCE(t.temporal_type, 0) <> 1
  AND o.name NOT IN (N'sysdiagrams', N'fn_diagramobjects') AND o.name NOT LIKE N'sp[_]%diagram%';

SELECT CONCAT(N'o', object_id), N'database trigger', N'', name, N'', N''
FROM sys.triggers WHERE parent_class = 0 AND is_ms_shipped = 0;

SELECT N'database', N'database', N'', N'', N'', N'true';
