-- Creates shop.Order and its routines, which store the struct Order.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'shop') IS NULL EXEC (N'CREATE SCHEMA [shop] AUTHORIZATION dbo');
GO

CREATE TABLE [shop].[Order] (
    [OrderId] uniqueidentifier NOT NULL,
    [Status]  nvarchar(100) NOT NULL,
    [Etag]    uniqueidentifier NULL,
    CONSTRAINT [PK_Order] PRIMARY KEY ([OrderId]),
    CONSTRAINT [CK_Order_Status] CHECK ([Status] COLLATE Latin1_General_BIN2 IN (N'Placed', N'Shipped') AND DATALENGTH([Status]) = DATALENGTH(RTRIM([Status])))
);
EXEC sp_addextendedproperty N'MS_Description', N'What a customer has bought.',
    N'SCHEMA', N'shop', N'TABLE', N'Order';
GO

CREATE TABLE [shop].[OrderLines] (
    [OrderId]    uniqueidentifier NOT NULL,
    [Ordinal]    int NOT NULL,
    [ProductId]  int NOT NULL,
    [Quantity]   int NOT NULL,
    [PriceCents] int NOT NULL,
    CONSTRAINT [PK_OrderLines] PRIMARY KEY ([OrderId], [Ordinal]),
    CONSTRAINT [FK_OrderLines] FOREIGN KEY ([OrderId])
        REFERENCES [shop].[Order] ([OrderId]) ON DELETE CASCADE
);
EXEC sp_addextendedproperty N'MS_Description', N'The price of one, when it was ordered.',
    N'SCHEMA', N'shop', N'TABLE', N'OrderLines', N'COLUMN', N'PriceCents';
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [shop].[ArgentSeaEtag_Order] ON [shop].[Order] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [shop].[ArgentSeaEtag_OrderLines] ON [shop].[OrderLines] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [shop].[OrderLinesV1] AS TABLE (
    [Ordinal]    int NOT NULL,
    [ProductId]  int NOT NULL,
    [Quantity]   int NOT NULL,
    [PriceCents] int NOT NULL
);
GO

CREATE PROCEDURE [shop].[ReadOrderV1]
    @OrderId uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Status]
    FROM [shop].[Order] AS t
    WHERE t.[OrderId] = @OrderId;

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents]
    FROM [shop].[OrderLines] AS c
    WHERE c.[OrderId] = @OrderId
    ORDER BY c.[Ordinal];
END;
GO

CREATE PROCEDURE [shop].[WriteOrderV1]
    @OrderId uniqueidentifier,
    @Status  nvarchar(100),
    @Lines   [shop].[OrderLinesV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [shop].[Order]
    SET [Status] = @Status
    WHERE [OrderId] = @OrderId;
    IF @@ROWCOUNT = 0
        INSERT INTO [shop].[Order] ([OrderId], [Status])
        VALUES (@OrderId, @Status);

    DELETE c
    FROM (
        SELECT c.[OrderId], c.[Ordinal] FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = @OrderId
        EXCEPT
        SELECT n.[OrderId], n.[Ordinal] FROM (
            SELECT @OrderId AS [OrderId], s.[Ordinal]
            FROM @Lines AS s) AS n) AS n
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [ProductId] = n.[ProductId],
        [Quantity] = n.[Quantity],
        [PriceCents] = n.[PriceCents]
    FROM (
        SELECT @OrderId AS [OrderId], s.[Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents]
        FROM @Lines AS s) AS n
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
    SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
    FROM (
        SELECT @OrderId AS [OrderId], s.[Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents]
        FROM @Lines AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[ClearOrderV1]
    @OrderId uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [shop].[Order] WHERE [OrderId] = @OrderId;
END;
GO

CREATE TYPE [shop].[OrderCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [shop].[CheckedReadOrderV1]
    @OrderId uniqueidentifier,
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Status], CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = @OrderId;

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = @OrderId
    ORDER BY c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = @OrderId;
END;
GO

CREATE PROCEDURE [shop].[CheckedWriteOrderV1]
    @OrderId        uniqueidentifier,
    @Status         nvarchar(100),
    @Lines          [shop].[OrderLinesV1] READONLY,
    @EtagKey        nvarchar(1500),
    @ExpectedEtag   uniqueidentifier,
    @NewEtag        uniqueidentifier,
    @Existed        bit,
    @WholeLists     bit,
    @ChangesToLines [shop].[OrderCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.order';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Status] = @Status,
            [Etag] = @NewEtag
        FROM [shop].[Order] AS t
        WHERE t.[OrderId] = @OrderId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [shop].[Order] ([OrderId], [Status], [Etag])
        SELECT @OrderId, @Status, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t WITH (READCOMMITTEDLOCK) WHERE t.[OrderId] = @OrderId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [shop].[Order] AS t WHERE t.[OrderId] = @OrderId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        DELETE c
        FROM (
            SELECT c.[OrderId], c.[Ordinal] FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = @OrderId
            EXCEPT
            SELECT n.[OrderId], n.[Ordinal] FROM (
                SELECT @OrderId AS [OrderId], s.[Ordinal]
                FROM @Lines AS s) AS n) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [ProductId] = n.[ProductId],
            [Quantity] = n.[Quantity],
            [PriceCents] = n.[PriceCents]
        FROM (
            SELECT @OrderId AS [OrderId], s.[Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents]
            FROM @Lines AS s) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
        SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
        FROM (
            SELECT @OrderId AS [OrderId], s.[Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents]
            FROM @Lines AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @OrderId AS [OrderId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [ProductId] = n.[ProductId],
                [Quantity] = n.[Quantity],
                [PriceCents] = n.[PriceCents]
            FROM (
                SELECT @OrderId AS [OrderId], sx.[Place] AS [Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents],
                       sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 2)
                THROW 51022, N'shop.OrderLines is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
            SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
            FROM (
                SELECT @OrderId AS [OrderId], sx.[Place] AS [Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents],
                       sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 1)
                THROW 51022, N'shop.OrderLines is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[CheckedClearOrderV1]
    @OrderId      uniqueidentifier,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.order';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [shop].[Order] AS t
        WHERE t.[OrderId] = @OrderId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [shop].[Order] AS t WHERE t.[OrderId] = @OrderId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [shop].[OrderReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [OrderId]   uniqueidentifier NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [shop].[BatchReadOrderV1]
    @Shares bit,
    @Batch  [shop].[OrderReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Status], CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[OrderId];

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = k.[OrderId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[OrderId];
END;
GO

CREATE TYPE [shop].[OrderWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [OrderId]      uniqueidentifier NOT NULL,
    [Status]       nvarchar(100) NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [shop].[OrderLinesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ProductId]    int NOT NULL,
    [Quantity]     int NOT NULL,
    [PriceCents]   int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [shop].[BatchWriteOrderV1]
    @Shares     bit,
    @Batch      [shop].[OrderWriteBatchV1] READONLY,
    @BatchLines [shop].[OrderLinesWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'shop.order';
    DECLARE @Table nvarchar(600) = N'[shop].[Order]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [shop].[Order] ([OrderId], [Status], [Etag])
    SELECT k.[OrderId], k.[Status], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Status] = k.[Status],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [shop].[Order] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[OrderId] = k.[OrderId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[Order] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[OrderId] = k.[OrderId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [ProductId] = n.[ProductId],
            [Quantity] = n.[Quantity],
            [PriceCents] = n.[PriceCents]
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[BatchPlace] AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'shop.OrderLines is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
        SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[BatchPlace] AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'shop.OrderLines is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [shop].[Order] TO orleans_reporter;
GRANT SELECT ON [shop].[OrderLines] TO orleans_reporter;
GRANT EXECUTE ON [shop].[ReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[WriteOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[ClearOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[CheckedWriteOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedClearOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[BatchReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[BatchWriteOrderV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"shop","name":"Order","step":1,"fingerprint":6779806263785777083,"state_name":"shop.order","etag":"Etag","last_id":9,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Order","doc":"What a customer has bought.","columns":[
-- {"id":2,"name":"OrderId","role":"Key","family":"Uuid","type":"uniqueidentifier"},
-- {"id":3,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Placed","Shipped"]}]},
-- {"id":4,"name":"OrderLines","columns":[
-- {"id":5,"name":"OrderId","role":"Key","family":"Uuid","type":"uniqueidentifier"},
-- {"id":6,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":7,"name":"ProductId","family":"I32","type":"int"},
-- {"id":8,"name":"Quantity","family":"I32","type":"int"},
-- {"id":9,"name":"PriceCents","doc":"The price of one, when it was ordered.","family":"I32","type":"int"}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"OrderId","family":"Uuid","type":"uniqueidentifier"},{"column":3,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Placed","Shipped"]}]},
-- {"table":4,"name":"Lines","slots":[{"column":7,"name":"ProductId","family":"I32","type":"int"},{"column":8,"name":"Quantity","family":"I32","type":"int"},{"column":9,"name":"PriceCents","family":"I32","type":"int"}]}]}]}
-- argentsea-model end
