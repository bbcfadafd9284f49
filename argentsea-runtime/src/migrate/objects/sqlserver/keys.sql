-- A row for each column of each foreign key and index, in order: the object; the part's kind, id
-- and name; and the text before the columns, of this column, and after them. The name is left out
-- if the server made it up.
SELECT CONCAT(N'o', f.parent_object_id), N'constraint', f.object_id, CASE WHEN f.is_system_named = 0 THEN f.name END,
    CONCAT(N'FOREIGN KEY TO ', OBJECT_SCHEMA_NAME(f.referenced_object_id), N'.', OBJECT_NAME(f.referenced_object_id)),
    CONCAT(COL_NAME(k.parent_object_id, k.parent_column_id), N' = ', COL_NAME(k.referenced_object_id, k.referenced_column_id)),
    CONCAT(N' ON DELETE ', f.delete_referential_action_desc COLLATE DATABASE_DEFAULT,
        N' ON UPDATE ', f.update_referential_action_desc COLLATE DATABASE_DEFAULT,
        CASE WHEN f.is_disabled = 1 THEN N' DISABLED' WHEN f.is_not_trusted = 1 THEN N' WITH NOCHECK' END)
FROM sys.foreign_keys AS f
JOIN sys.foreign_key_columns AS k ON k.constraint_object_id = f.object_id
ORDER BY f.object_id, k.constraint_column_id;

SELECT CONCAT(N'o', i.object_id), CASE WHEN k.object_id IS NULL THEN N'index' ELSE N'constraint' END, i.index_id,
    CASE WHEN k.object_id IS NULL OR k.is_system_named = 0 THEN i.name END,
    CONCAT(CASE WHEN i.is_primary_key = 1 THEN N'PRIMARY KEY ' WHEN i.is_unique = 1 THEN N'UNIQUE ' END,
        i.type_desc COLLATE DATABASE_DEFAULT),
    CONCAT(CASE WHEN c.is_included_column = 1 THEN N'INCLUDE ' END, COL_NAME(c.object_id, c.column_id),
        CASE WHEN c.is_descending_key = 1 THEN N' DESC' END),
    CONCAT(N' WHERE ' + i.filter_definition COLLATE DATABASE_DEFAULT,
        CASE WHEN i.ignore_dup_key = 1 THEN N' IGNORE_DUP_KEY' END, CASE WHEN i.is_disabled = 1 THEN N' DISABLED' END)
FROM sys.indexes AS i
JOIN sys.objects AS o ON o.object_id = i.object_id AND o.type IN ('U', 'V', 'TT')
LEFT JOIN sys.key_constraints AS k ON k.parent_object_id = i.object_id AND k.unique_index_id = i.index_id
LEFT JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.index_id > 0 AND i.is_hypothetical = 0
ORDER BY i.object_id, i.index_id, c.is_included_column, c.key_ordinal, COL_NAME(c.object_id, c.column_id);
