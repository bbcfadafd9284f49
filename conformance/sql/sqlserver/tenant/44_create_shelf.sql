-- Creates ws.Shelf and its routines, which store the struct Shelf.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Shelf] (
    [ShelfId] int NOT NULL,
    [Etag]    uniqueidentifier NULL,
    CONSTRAINT [PK_Shelf] PRIMARY KEY ([ShelfId])
);
EXEC sp_addextendedproperty N'MS_Description', N'Its children hold JSON, of which a newer build may know more.',
    N'SCHEMA', N'ws', N'TABLE', N'Shelf';
GO

CREATE TABLE [ws].[ShelfBins] (
    [ShelfId] int NOT NULL,
    [Key]     int NOT NULL,
    CONSTRAINT [PK_ShelfBins] PRIMARY KEY ([ShelfId], [Key]),
    CONSTRAINT [FK_ShelfBins] FOREIGN KEY ([ShelfId])
        REFERENCES [ws].[Shelf] ([ShelfId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[ShelfBinsParts] (
    [ShelfId] int NOT NULL,
    [BinsKey] int NOT NULL,
    [Ordinal] int NOT NULL,
    [Size]    nvarchar(max) NOT NULL,
    [Number]  int NOT NULL,
    CONSTRAINT [PK_ShelfBinsParts] PRIMARY KEY ([ShelfId], [BinsKey], [Number]),
    CONSTRAINT [FK_ShelfBinsParts] FOREIGN KEY ([ShelfId], [BinsKey])
        REFERENCES [ws].[ShelfBins] ([ShelfId], [Key]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Shelf] ON [ws].[Shelf] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_ShelfBins] ON [ws].[ShelfBins] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted UNION SELECT [ShelfId] FROM deleted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted UNION SELECT [ShelfId] FROM deleted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_ShelfBinsParts] ON [ws].[ShelfBinsParts] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted UNION SELECT [ShelfId] FROM deleted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Shelf] AS t
    JOIN (SELECT [ShelfId] FROM inserted UNION SELECT [ShelfId] FROM deleted) AS c ON t.[ShelfId] = c.[ShelfId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[ShelfBinsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Key]     int NOT NULL
);
GO

CREATE TYPE [ws].[ShelfBinsPartsV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Size]      nvarchar(max) NOT NULL,
    [Number]    int NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadShelfV1]
    @ShelfId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[ShelfId]
    FROM [ws].[Shelf] AS t
    WHERE t.[ShelfId] = @ShelfId;

    SELECT c.[Key]
    FROM [ws].[ShelfBins] AS c
    WHERE c.[ShelfId] = @ShelfId
    ORDER BY c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Size], c.[Number]
    FROM (
        SELECT c.[ShelfId], c.[Key], ROW_NUMBER() OVER (ORDER BY c.[Key]) AS [nth]
        FROM [ws].[ShelfBins] AS c
        WHERE c.[ShelfId] = @ShelfId) AS p
    JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = p.[ShelfId] AND c.[BinsKey] = p.[Key]
    ORDER BY p.[nth], c.[Ordinal], c.[Number];
END;
GO

CREATE PROCEDURE [ws].[WriteShelfV1]
    @ShelfId   int,
    @Bins      [ws].[ShelfBinsV1] READONLY,
    @BinsParts [ws].[ShelfBinsPartsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF NOT EXISTS (SELECT 1 FROM [ws].[Shelf] WHERE [ShelfId] = @ShelfId)
        INSERT INTO [ws].[Shelf] ([ShelfId])
        VALUES (@ShelfId);

    IF EXISTS (SELECT 1 FROM (
        SELECT @ShelfId AS [ShelfId], s.[Key]
        FROM @Bins AS s) AS n
        GROUP BY n.[ShelfId], n.[Key] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.ShelfBins have one key', 1;
    DELETE c
    FROM (
        SELECT c.[ShelfId], c.[Key] FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = @ShelfId
        EXCEPT
        SELECT n.[ShelfId], n.[Key] FROM (
            SELECT @ShelfId AS [ShelfId], s.[Key]
            FROM @Bins AS s) AS n) AS n
    JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key];
    INSERT INTO [ws].[ShelfBins] ([ShelfId], [Key])
    SELECT n.[ShelfId], n.[Key]
    FROM (
        SELECT @ShelfId AS [ShelfId], s.[Key]
        FROM @Bins AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]);

    IF EXISTS (SELECT 1 FROM (
        SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number]
        FROM @BinsParts AS s
        LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        GROUP BY n.[ShelfId], n.[BinsKey], n.[Number] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.ShelfBinsParts have one key', 1;
    DELETE c
    FROM (
        SELECT c.[ShelfId], c.[BinsKey], c.[Number] FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = @ShelfId
        EXCEPT
        SELECT n.[ShelfId], n.[BinsKey], n.[Number] FROM (
            SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number]
            FROM @BinsParts AS s
            LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number];
    UPDATE c
    SET [Ordinal] = n.[Ordinal],
        [Size] = n.[Size]
    FROM (
        SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) * 1024 AS [Ordinal],
               s.[Size], s.[Number]
        FROM @BinsParts AS s
        LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number];
    INSERT INTO [ws].[ShelfBinsParts] ([ShelfId], [BinsKey], [Ordinal], [Size], [Number])
    SELECT n.[ShelfId], n.[BinsKey], n.[Ordinal], n.[Size], n.[Number]
    FROM (
        SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) * 1024 AS [Ordinal],
               s.[Size], s.[Number]
        FROM @BinsParts AS s
        LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearShelfV1]
    @ShelfId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Shelf] WHERE [ShelfId] = @ShelfId;
END;
GO

CREATE TYPE [ws].[ShelfCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadShelfV1]
    @ShelfId int,
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[ShelfId], CAST(CASE WHEN t.[ShelfId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Shelf] AS t ON t.[ShelfId] = @ShelfId;

    SELECT c.[Key]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = @ShelfId
    ORDER BY c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Size], c.[Number], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[ShelfId], c.[Key], ROW_NUMBER() OVER (ORDER BY c.[Key]) AS [nth]
        FROM [ws].[ShelfBins] AS c
        WHERE c.[ShelfId] = @ShelfId) AS p
    JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = p.[ShelfId] AND c.[BinsKey] = p.[Key]
    ORDER BY p.[nth], c.[Ordinal], c.[Number];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[ShelfId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Shelf] AS t ON t.[ShelfId] = @ShelfId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteShelfV1]
    @ShelfId            int,
    @Bins               [ws].[ShelfBinsV1] READONLY,
    @BinsParts          [ws].[ShelfBinsPartsV1] READONLY,
    @EtagKey            nvarchar(1500),
    @ExpectedEtag       uniqueidentifier,
    @NewEtag            uniqueidentifier,
    @Existed            bit,
    @WholeLists         bit,
    @ChangesToBins      [ws].[ShelfCheckedRowsV1] READONLY,
    @ChangesToBinsParts [ws].[ShelfCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.shelf';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Etag] = @NewEtag
        FROM [ws].[Shelf] AS t
        WHERE t.[ShelfId] = @ShelfId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Shelf] ([ShelfId], [Etag])
        SELECT @ShelfId, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Shelf] AS t WITH (READCOMMITTEDLOCK) WHERE t.[ShelfId] = @ShelfId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Shelf] AS t WHERE t.[ShelfId] = @ShelfId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        IF EXISTS (SELECT 1 FROM (
            SELECT @ShelfId AS [ShelfId], s.[Key]
            FROM @Bins AS s) AS n
            GROUP BY n.[ShelfId], n.[Key] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.ShelfBins have one key', 1;
        DELETE c
        FROM (
            SELECT c.[ShelfId], c.[Key] FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = @ShelfId
            EXCEPT
            SELECT n.[ShelfId], n.[Key] FROM (
                SELECT @ShelfId AS [ShelfId], s.[Key]
                FROM @Bins AS s) AS n) AS n
        JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key];
        INSERT INTO [ws].[ShelfBins] ([ShelfId], [Key])
        SELECT n.[ShelfId], n.[Key]
        FROM (
            SELECT @ShelfId AS [ShelfId], s.[Key]
            FROM @Bins AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]);

        IF EXISTS (SELECT 1 FROM (
            SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number]
            FROM @BinsParts AS s
            LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            GROUP BY n.[ShelfId], n.[BinsKey], n.[Number] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.ShelfBinsParts have one key', 1;
        DELETE c
        FROM (
            SELECT c.[ShelfId], c.[BinsKey], c.[Number] FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = @ShelfId
            EXCEPT
            SELECT n.[ShelfId], n.[BinsKey], n.[Number] FROM (
                SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number]
                FROM @BinsParts AS s
                LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number];
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Size] = n.[Size]
        FROM (
            SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) * 1024 AS [Ordinal],
                   s.[Size], s.[Number]
            FROM @BinsParts AS s
            LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number];
        INSERT INTO [ws].[ShelfBinsParts] ([ShelfId], [BinsKey], [Ordinal], [Size], [Number])
        SELECT n.[ShelfId], n.[BinsKey], n.[Ordinal], n.[Size], n.[Number]
        FROM (
            SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) * 1024 AS [Ordinal],
                   s.[Size], s.[Number]
            FROM @BinsParts AS s
            LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToBins AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @ShelfId AS [ShelfId], s.[Key], sx.[Change] AS [change]
                FROM @Bins AS s
                JOIN @ChangesToBins AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToBins AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[ShelfBins] ([ShelfId], [Key])
            SELECT n.[ShelfId], n.[Key]
            FROM (
                SELECT @ShelfId AS [ShelfId], s.[Key], sx.[Change] AS [change]
                FROM @Bins AS s
                JOIN @ChangesToBins AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToBins AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.ShelfBins is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToBinsParts AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number], sx.[Change] AS [change]
                FROM @BinsParts AS s
                JOIN @ChangesToBinsParts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToBinsParts AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Ordinal] = n.[Ordinal],
                [Size] = n.[Size]
            FROM (
                SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], sx.[Place] AS [Ordinal], s.[Size], s.[Number],
                       sx.[Change] AS [change]
                FROM @BinsParts AS s
                JOIN @ChangesToBinsParts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToBinsParts AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.ShelfBinsParts is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToBinsParts AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[ShelfBinsParts] ([ShelfId], [BinsKey], [Ordinal], [Size], [Number])
            SELECT n.[ShelfId], n.[BinsKey], n.[Ordinal], n.[Size], n.[Number]
            FROM (
                SELECT @ShelfId AS [ShelfId], p1.[Key] AS [BinsKey], sx.[Place] AS [Ordinal], s.[Size], s.[Number],
                       sx.[Change] AS [change]
                FROM @BinsParts AS s
                JOIN @ChangesToBinsParts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Bins AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToBinsParts AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.ShelfBinsParts is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearShelfV1]
    @ShelfId      int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.shelf';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Shelf] AS t
        WHERE t.[ShelfId] = @ShelfId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Shelf] AS t WHERE t.[ShelfId] = @ShelfId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[ShelfReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [ShelfId]   int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadShelfV1]
    @Shares bit,
    @Batch  [ws].[ShelfReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[ShelfId], CAST(CASE WHEN t.[ShelfId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Shelf] AS t ON t.[ShelfId] = k.[ShelfId];

    SELECT c.[Key], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = k.[ShelfId]
    ORDER BY k.[BatchItem], c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Size], c.[Number], c.[Ordinal] AS [RecordOrdinal],
           k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[ShelfId], c.[Key], ROW_NUMBER() OVER (ORDER BY c.[Key]) AS [nth]
        FROM [ws].[ShelfBins] AS c
        WHERE c.[ShelfId] = k.[ShelfId]) AS p
    JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = p.[ShelfId] AND c.[BinsKey] = p.[Key]
    ORDER BY k.[BatchItem], p.[nth], c.[Ordinal], c.[Number];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[ShelfId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Shelf] AS t ON t.[ShelfId] = k.[ShelfId];
END;
GO

CREATE TYPE [ws].[ShelfWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [ShelfId]      int NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [ws].[ShelfBinsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Key]          int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[ShelfBinsPartsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Size]         nvarchar(max) NOT NULL,
    [Number]       int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteShelfV1]
    @Shares         bit,
    @Batch          [ws].[ShelfWriteBatchV1] READONLY,
    @BatchBins      [ws].[ShelfBinsWriteBatchV1] READONLY,
    @BatchBinsParts [ws].[ShelfBinsPartsWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.shelf';
    DECLARE @Table nvarchar(600) = N'[ws].[Shelf]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Shelf] ([ShelfId], [Etag])
    SELECT k.[ShelfId], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Shelf] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ShelfId] = k.[ShelfId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.shelf', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Shelf] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ShelfId] = k.[ShelfId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchBins AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[ShelfId] AS [ShelfId], s.[Key], s.[BatchChange] AS [change]
            FROM @BatchBins AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[ShelfBins] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchBins AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[ShelfBins] ([ShelfId], [Key])
        SELECT n.[ShelfId], n.[Key]
        FROM (
            SELECT k.[ShelfId] AS [ShelfId], s.[Key], s.[BatchChange] AS [change]
            FROM @BatchBins AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ShelfBins] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[Key] = n.[Key]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchBins AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.ShelfBins is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchBinsParts AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[ShelfId] AS [ShelfId], p1.[Key] AS [BinsKey], s.[Number], s.[BatchChange] AS [change]
            FROM @BatchBinsParts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchBins AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchBinsParts AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Size] = n.[Size]
        FROM (
            SELECT k.[ShelfId] AS [ShelfId], p1.[Key] AS [BinsKey], s.[BatchPlace] AS [Ordinal], s.[Size],
                   s.[Number], s.[BatchChange] AS [change]
            FROM @BatchBinsParts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchBins AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[ShelfBinsParts] AS c ON c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchBinsParts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.ShelfBinsParts is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchBinsParts AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[ShelfBinsParts] ([ShelfId], [BinsKey], [Ordinal], [Size], [Number])
        SELECT n.[ShelfId], n.[BinsKey], n.[Ordinal], n.[Size], n.[Number]
        FROM (
            SELECT k.[ShelfId] AS [ShelfId], p1.[Key] AS [BinsKey], s.[BatchPlace] AS [Ordinal], s.[Size],
                   s.[Number], s.[BatchChange] AS [change]
            FROM @BatchBinsParts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchBins AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ShelfBinsParts] AS c WHERE c.[ShelfId] = n.[ShelfId] AND c.[BinsKey] = n.[BinsKey] AND c.[Number] = n.[Number]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchBinsParts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.ShelfBinsParts is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Shelf] TO orleans_reporter;
GRANT SELECT ON [ws].[ShelfBins] TO orleans_reporter;
GRANT SELECT ON [ws].[ShelfBinsParts] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadShelfV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteShelfV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearShelfV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadShelfV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteShelfV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearShelfV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadShelfV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteShelfV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfBinsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfBinsPartsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfBinsWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ShelfBinsPartsWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Shelf","step":1,"fingerprint":1742727566190024683,"state_name":"ws.shelf","etag":"Etag","last_id":11,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Shelf","doc":"Its children hold JSON, of which a newer build may know more.","columns":[
-- {"id":2,"name":"ShelfId","role":"Key","family":"I32","type":"int"}]},
-- {"id":3,"name":"ShelfBins","columns":[
-- {"id":4,"name":"ShelfId","role":"Key","family":"I32","type":"int"},
-- {"id":5,"name":"Key","role":"ChildKey","family":"I32","type":"int"}]},
-- {"id":6,"name":"ShelfBinsParts","parent":3,"columns":[
-- {"id":7,"name":"ShelfId","role":"Key","family":"I32","type":"int"},
-- {"id":11,"name":"BinsKey","role":{"Link":5},"family":"I32","type":"int"},
-- {"id":8,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":9,"name":"Size","family":"Json","type":"nvarchar"},
-- {"id":10,"name":"Number","role":"ChildKey","family":"I32","type":"int"}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"ShelfId","family":"I32","type":"int"}]},
-- {"table":3,"name":"Bins","key":[5],"slots":[{"column":5,"name":"Key","family":"I32","type":"int"}]},
-- {"table":6,"name":"BinsParts","key":[10],"slots":[{"column":9,"name":"Size","family":"Json","type":"nvarchar"},{"column":10,"name":"Number","family":"I32","type":"int"}]}]}]}
-- argentsea-model end
