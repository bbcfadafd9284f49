-- Creates shop.Product and its routines, which store the struct Product.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'shop') IS NULL EXEC (N'CREATE SCHEMA [shop] AUTHORIZATION dbo');
GO

CREATE TABLE [shop].[Product] (
    [ProductId]  int NOT NULL,
    [Name]       nvarchar(200) NOT NULL,
    [PriceCents] int NOT NULL,
    [Stock]      int NOT NULL,
    [Etag]       uniqueidentifier NULL,
    CONSTRAINT [PK_Product] PRIMARY KEY ([ProductId])
);
EXEC sp_addextendedproperty N'MS_Description', N'Something for sale.',
    N'SCHEMA', N'shop', N'TABLE', N'Product';
GO

ALTER TABLE [shop].[Product] ADD CONSTRAINT [CR_Product_PriceCents_Stock]
    CHECK ([PriceCents] >= 0 AND [Stock] >= 0);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [shop].[ArgentSeaEtag_Product] ON [shop].[Product] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Product] AS t
    JOIN (SELECT [ProductId] FROM inserted) AS c ON t.[ProductId] = c.[ProductId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Product] AS t
    JOIN (SELECT [ProductId] FROM inserted) AS c ON t.[ProductId] = c.[ProductId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE PROCEDURE [shop].[ReadProductV1]
    @ProductId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[PriceCents], t.[Stock]
    FROM [shop].[Product] AS t
    WHERE t.[ProductId] = @ProductId;
END;
GO

CREATE PROCEDURE [shop].[WriteProductV1]
    @ProductId  int,
    @Name       nvarchar(200),
    @PriceCents int,
    @Stock      int
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [shop].[Product]
    SET [Name] = @Name,
        [PriceCents] = @PriceCents,
        [Stock] = @Stock
    WHERE [ProductId] = @ProductId;
    IF @@ROWCOUNT = 0
        INSERT INTO [shop].[Product] ([ProductId], [Name], [PriceCents], [Stock])
        VALUES (@ProductId, @Name, @PriceCents, @Stock);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[ClearProductV1]
    @ProductId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [shop].[Product] WHERE [ProductId] = @ProductId;
END;
GO

CREATE PROCEDURE [shop].[CheckedReadProductV1]
    @ProductId int,
    @EtagKey   nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[PriceCents], t.[Stock],
           CAST(CASE WHEN t.[ProductId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Product] AS t ON t.[ProductId] = @ProductId;
END;
GO

CREATE PROCEDURE [shop].[CheckedWriteProductV1]
    @ProductId    int,
    @Name         nvarchar(200),
    @PriceCents   int,
    @Stock        int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.product';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Name] = @Name,
            [PriceCents] = @PriceCents,
            [Stock] = @Stock,
            [Etag] = @NewEtag
        FROM [shop].[Product] AS t
        WHERE t.[ProductId] = @ProductId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [shop].[Product] ([ProductId], [Name], [PriceCents], [Stock], [Etag])
        SELECT @ProductId, @Name, @PriceCents, @Stock, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[Product] AS t WITH (READCOMMITTEDLOCK) WHERE t.[ProductId] = @ProductId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [shop].[Product] AS t WHERE t.[ProductId] = @ProductId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[CheckedClearProductV1]
    @ProductId    int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.product';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [shop].[Product] AS t
        WHERE t.[ProductId] = @ProductId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [shop].[Product] AS t WHERE t.[ProductId] = @ProductId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [shop].[ProductReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [ProductId] int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [shop].[BatchReadProductV1]
    @Shares bit,
    @Batch  [shop].[ProductReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Name], t.[PriceCents], t.[Stock],
           CAST(CASE WHEN t.[ProductId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Product] AS t ON t.[ProductId] = k.[ProductId];
END;
GO

CREATE TYPE [shop].[ProductWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [ProductId]    int NOT NULL,
    [Name]         nvarchar(200) NOT NULL,
    [PriceCents]   int NOT NULL,
    [Stock]        int NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE PROCEDURE [shop].[BatchWriteProductV1]
    @Shares bit,
    @Batch  [shop].[ProductWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'shop.product';
    DECLARE @Table nvarchar(600) = N'[shop].[Product]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [shop].[Product] ([ProductId], [Name], [PriceCents], [Stock], [Etag])
    SELECT k.[ProductId], k.[Name], k.[PriceCents], k.[Stock], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Name] = k.[Name],
        [PriceCents] = k.[PriceCents],
        [Stock] = k.[Stock],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [shop].[Product] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ProductId] = k.[ProductId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.product', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[Product] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ProductId] = k.[ProductId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [shop].[Product] TO orleans_reporter;
GRANT EXECUTE ON [shop].[ReadProductV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[WriteProductV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[ClearProductV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedReadProductV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[CheckedWriteProductV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedClearProductV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[BatchReadProductV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[BatchWriteProductV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[ProductReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[ProductWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"shop","name":"Product","step":1,"fingerprint":1710100270112157118,"state_name":"shop.product","etag":"Etag","last_id":5,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Product","doc":"Something for sale.","columns":[
-- {"id":2,"name":"ProductId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":200}},
-- {"id":4,"name":"PriceCents","family":"I32","type":"int"},
-- {"id":5,"name":"Stock","family":"I32","type":"int"}]}],"rules":[
-- {"table":1,"kind":"Check","name":"CR_Product_PriceCents_Stock","columns":[4,5],"fields":["price_cents","stock"],"condition":{"All":[{"Compare":[{"Column":4},"GreaterOrEqual",{"Literal":{"sql":"0","value":{"Int":0}}}]},{"Compare":[{"Column":5},"GreaterOrEqual",{"Literal":{"sql":"0","value":{"Int":0}}}]}]}}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"ProductId","family":"I32","type":"int"},{"column":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":200}},{"column":4,"name":"PriceCents","family":"I32","type":"int"},{"column":5,"name":"Stock","family":"I32","type":"int"}]}]}]}
-- argentsea-model end
