-- Creates ws.Visit and its routines, which store the struct Visit.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Visit] (
    [VisitId] int NOT NULL,
    [Etag]    uniqueidentifier NULL,
    CONSTRAINT [PK_Visit] PRIMARY KEY ([VisitId])
);
EXEC sp_addextendedproperty N'MS_Description', N'A record that is only its key.',
    N'SCHEMA', N'ws', N'TABLE', N'Visit';
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Visit] ON [ws].[Visit] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Visit] AS t
    JOIN (SELECT [VisitId] FROM inserted) AS c ON t.[VisitId] = c.[VisitId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Visit] AS t
    JOIN (SELECT [VisitId] FROM inserted) AS c ON t.[VisitId] = c.[VisitId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE PROCEDURE [ws].[ReadVisitV1]
    @VisitId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[VisitId]
    FROM [ws].[Visit] AS t
    WHERE t.[VisitId] = @VisitId;
END;
GO

CREATE PROCEDURE [ws].[WriteVisitV1]
    @VisitId int
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF NOT EXISTS (SELECT 1 FROM [ws].[Visit] WHERE [VisitId] = @VisitId)
        INSERT INTO [ws].[Visit] ([VisitId])
        VALUES (@VisitId);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearVisitV1]
    @VisitId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Visit] WHERE [VisitId] = @VisitId;
END;
GO

CREATE PROCEDURE [ws].[CheckedReadVisitV1]
    @VisitId int,
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[VisitId], CAST(CASE WHEN t.[VisitId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Visit] AS t ON t.[VisitId] = @VisitId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteVisitV1]
    @VisitId      int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.visit';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Etag] = @NewEtag
        FROM [ws].[Visit] AS t
        WHERE t.[VisitId] = @VisitId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Visit] ([VisitId], [Etag])
        SELECT @VisitId, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Visit] AS t WITH (READCOMMITTEDLOCK) WHERE t.[VisitId] = @VisitId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Visit] AS t WHERE t.[VisitId] = @VisitId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearVisitV1]
    @VisitId      int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.visit';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Visit] AS t
        WHERE t.[VisitId] = @VisitId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Visit] AS t WHERE t.[VisitId] = @VisitId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[VisitReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [VisitId]   int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadVisitV1]
    @Shares bit,
    @Batch  [ws].[VisitReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[VisitId], CAST(CASE WHEN t.[VisitId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Visit] AS t ON t.[VisitId] = k.[VisitId];
END;
GO

CREATE TYPE [ws].[VisitWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [VisitId]      int NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteVisitV1]
    @Shares bit,
    @Batch  [ws].[VisitWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.visit';
    DECLARE @Table nvarchar(600) = N'[ws].[Visit]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Visit] ([VisitId], [Etag])
    SELECT k.[VisitId], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Visit] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[VisitId] = k.[VisitId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.visit', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Visit] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[VisitId] = k.[VisitId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Visit] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadVisitV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteVisitV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearVisitV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadVisitV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteVisitV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearVisitV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadVisitV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteVisitV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[VisitReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[VisitWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Visit","step":1,"fingerprint":17280144707400934593,"state_name":"ws.visit","etag":"Etag","last_id":2,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Visit","doc":"A record that is only its key.","columns":[
-- {"id":2,"name":"VisitId","role":"Key","family":"I32","type":"int"}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"VisitId","family":"I32","type":"int"}]}]}]}
-- argentsea-model end
