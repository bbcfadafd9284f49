-- Creates shop.Customer and its routines, which store the struct Customer.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'shop') IS NULL EXEC (N'CREATE SCHEMA [shop] AUTHORIZATION dbo');
GO

CREATE TABLE [shop].[Customer] (
    [CustomerId] int NOT NULL,
    [Email]      nvarchar(200) NOT NULL,
    [Etag]       uniqueidentifier NULL,
    CONSTRAINT [PK_Customer] PRIMARY KEY ([CustomerId])
);
EXEC sp_addextendedproperty N'MS_Description', N'Someone who buys.',
    N'SCHEMA', N'shop', N'TABLE', N'Customer';
GO

ALTER TABLE [shop].[Customer] ADD [Email__Lower] AS (CASE WHEN [Email] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, LOWER([Email] COLLATE Latin1_General_CI_AS)) AS nvarchar(201)) END COLLATE Latin1_General_BIN2) PERSISTED;
GO
CREATE UNIQUE INDEX [UQ_Customer_Email] ON [shop].[Customer]
    ([Email__Lower]);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [shop].[ArgentSeaEtag_Customer] ON [shop].[Customer] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Customer] AS t
    JOIN (SELECT [CustomerId] FROM inserted) AS c ON t.[CustomerId] = c.[CustomerId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Customer] AS t
    JOIN (SELECT [CustomerId] FROM inserted) AS c ON t.[CustomerId] = c.[CustomerId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE PROCEDURE [shop].[ReadCustomerV1]
    @CustomerId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Email]
    FROM [shop].[Customer] AS t
    WHERE t.[CustomerId] = @CustomerId;
END;
GO

CREATE PROCEDURE [shop].[WriteCustomerV1]
    @CustomerId int,
    @Email      nvarchar(200)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [shop].[Customer]
    SET [Email] = @Email
    WHERE [CustomerId] = @CustomerId;
    IF @@ROWCOUNT = 0
        INSERT INTO [shop].[Customer] ([CustomerId], [Email])
        VALUES (@CustomerId, @Email);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[ClearCustomerV1]
    @CustomerId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [shop].[Customer] WHERE [CustomerId] = @CustomerId;
END;
GO

CREATE PROCEDURE [shop].[CheckedReadCustomerV1]
    @CustomerId int,
    @EtagKey    nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Email],
           CAST(CASE WHEN t.[CustomerId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Customer] AS t ON t.[CustomerId] = @CustomerId;
END;
GO

CREATE PROCEDURE [shop].[CheckedWriteCustomerV1]
    @CustomerId   int,
    @Email        nvarchar(200),
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.customer';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Email] = @Email,
            [Etag] = @NewEtag
        FROM [shop].[Customer] AS t
        WHERE t.[CustomerId] = @CustomerId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [shop].[Customer] ([CustomerId], [Email], [Etag])
        SELECT @CustomerId, @Email, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[Customer] AS t WITH (READCOMMITTEDLOCK) WHERE t.[CustomerId] = @CustomerId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [shop].[Customer] AS t WHERE t.[CustomerId] = @CustomerId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[CheckedClearCustomerV1]
    @CustomerId   int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.customer';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [shop].[Customer] AS t
        WHERE t.[CustomerId] = @CustomerId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [shop].[Customer] AS t WHERE t.[CustomerId] = @CustomerId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [shop].[CustomerReadBatchV1] AS TABLE (
    [BatchItem]  int NOT NULL,
    [CustomerId] int NOT NULL,
    [EtagKey]    nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [shop].[BatchReadCustomerV1]
    @Shares bit,
    @Batch  [shop].[CustomerReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Email],
           CAST(CASE WHEN t.[CustomerId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Customer] AS t ON t.[CustomerId] = k.[CustomerId];
END;
GO

CREATE TYPE [shop].[CustomerWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [CustomerId]   int NOT NULL,
    [Email]        nvarchar(200) NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE PROCEDURE [shop].[BatchWriteCustomerV1]
    @Shares bit,
    @Batch  [shop].[CustomerWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'shop.customer';
    DECLARE @Table nvarchar(600) = N'[shop].[Customer]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [shop].[Customer] ([CustomerId], [Email], [Etag])
    SELECT k.[CustomerId], k.[Email], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Email] = k.[Email],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [shop].[Customer] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[CustomerId] = k.[CustomerId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[Customer] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[CustomerId] = k.[CustomerId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [shop].[FindCustomerByEmailV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          int,
    @Low1         nvarchar(4000),
    @High1        nvarchar(4000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(201) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Email__Lower], c.[CustomerId], c.[Etag]
            FROM [shop].[Customer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Email__Lower] = (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Email__Lower] < (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Email__Lower] > (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[CustomerId] = @At2
                   OR @Test2 = '<' AND c.[CustomerId] < @At2 OR @Test2 = '>' AND c.[CustomerId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Email__Lower] >= (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Email__Lower] > (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Email__Lower] <= (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Email__Lower] < (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Email__Lower] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Email__Lower], c.[CustomerId], c.[Etag]
            FROM [shop].[Customer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Email__Lower] = (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Email__Lower] < (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Email__Lower] > (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[CustomerId] = @At2
                   OR @Test2 = '<' AND c.[CustomerId] < @At2 OR @Test2 = '>' AND c.[CustomerId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Email__Lower] >= (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Email__Lower] > (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Email__Lower] <= (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Email__Lower] < (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Email__Lower]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Email],
           CAST(CASE WHEN t.[CustomerId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.customer', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [shop].[Customer] AS t ON t.[CustomerId] = k.[Found2];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(CASE WHEN t.[CustomerId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [shop].[Customer] AS t ON t.[CustomerId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [shop].[Customer] TO orleans_reporter;
GRANT EXECUTE ON [shop].[ReadCustomerV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[WriteCustomerV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[ClearCustomerV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedReadCustomerV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[CheckedWriteCustomerV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedClearCustomerV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[BatchReadCustomerV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[BatchWriteCustomerV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[FindCustomerByEmailV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[CustomerReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[CustomerWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"shop","name":"Customer","step":1,"fingerprint":7579288999781917002,"state_name":"shop.customer","etag":"Etag","last_id":3,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Customer","doc":"Someone who buys.","columns":[
-- {"id":2,"name":"CustomerId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Email","family":"Text","type":"nvarchar","size":{"Len":200}}]}],"rules":[
-- {"table":1,"kind":"Unique","name":"UQ_Customer_Email","columns":[3],"fields":["email"],"ignore_case":true}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"CustomerId","family":"I32","type":"int"},{"column":3,"name":"Email","family":"Text","type":"nvarchar","size":{"Len":200}}]}],"finders":[
-- {"table":1,"name":"by_email","fields":[[3]],"ignore_case":true}]}]}
-- argentsea-model end
