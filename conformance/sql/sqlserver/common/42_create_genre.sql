-- Creates ws.Genre and its routines, which store the struct Genre.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Genre] (
    [Name]   nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Parent] nvarchar(20) NULL,
    [Token]  uniqueidentifier NOT NULL,
    [Weight] float NOT NULL,
    [Added]  datetimeoffset NOT NULL,
    [Etag]   uniqueidentifier NULL,
    CONSTRAINT [PK_Genre] PRIMARY KEY ([Name])
);
EXEC sp_addextendedproperty N'MS_Description', N'In the common database, with text as its key.',
    N'SCHEMA', N'ws', N'TABLE', N'Genre';
GO

ALTER TABLE [ws].[Genre] ADD [Parent__Key] AS (CASE WHEN DATALENGTH([Parent]) > DATALENGTH(RTRIM([Parent])) THEN CAST(NCHAR(1) AS nvarchar(20)) ELSE [Parent] END COLLATE Latin1_General_BIN2) PERSISTED;
GO
CREATE UNIQUE INDEX [UQ_Genre_Token] ON [ws].[Genre]
    ([Token]);
CREATE INDEX [IF_Genre_Weight_Added] ON [ws].[Genre]
    ([Weight], [Added]);
CREATE INDEX [IL_Genre_Parent] ON [ws].[Genre]
    ([Parent__Key]);
ALTER TABLE [ws].[Genre] ADD CONSTRAINT [FK_Genre_Parent]
    FOREIGN KEY ([Parent__Key]) REFERENCES [ws].[Genre];
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Genre] ON [ws].[Genre] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Genre] AS t
    JOIN (SELECT [Name] FROM inserted) AS c ON t.[Name] = c.[Name]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Genre] AS t
    JOIN (SELECT [Name] FROM inserted) AS c ON t.[Name] = c.[Name]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE PROCEDURE [ws].[ReadGenreV1]
    @Name nvarchar(20)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Parent], t.[Token], t.[Weight], t.[Added]
    FROM [ws].[Genre] AS t
    WHERE t.[Name] = @Name;
END;
GO

CREATE PROCEDURE [ws].[WriteGenreV1]
    @Name   nvarchar(20),
    @Parent nvarchar(20),
    @Token  uniqueidentifier,
    @Weight float,
    @Added  datetimeoffset
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Genre]
    SET [Parent] = @Parent,
        [Token] = @Token,
        [Weight] = @Weight,
        [Added] = @Added
    WHERE [Name] = @Name;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Genre] ([Name], [Parent], [Token], [Weight], [Added])
        VALUES (@Name, @Parent, @Token, @Weight, @Added);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearGenreV1]
    @Name nvarchar(20)
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Genre] WHERE [Name] = @Name;
END;
GO

CREATE PROCEDURE [ws].[CheckedReadGenreV1]
    @Name    nvarchar(20),
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Parent], t.[Token], t.[Weight], t.[Added],
           CAST(CASE WHEN t.[Name] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = @Name;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteGenreV1]
    @Name         nvarchar(20),
    @Parent       nvarchar(20),
    @Token        uniqueidentifier,
    @Weight       float,
    @Added        datetimeoffset,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.genre';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Parent] = @Parent,
            [Token] = @Token,
            [Weight] = @Weight,
            [Added] = @Added,
            [Etag] = @NewEtag
        FROM [ws].[Genre] AS t
        WHERE t.[Name] = @Name
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Genre] ([Name], [Parent], [Token], [Weight], [Added], [Etag])
        SELECT @Name, @Parent, @Token, @Weight, @Added, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Genre] AS t WITH (READCOMMITTEDLOCK) WHERE t.[Name] = @Name);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Genre] AS t WHERE t.[Name] = @Name AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearGenreV1]
    @Name         nvarchar(20),
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.genre';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Genre] AS t
        WHERE t.[Name] = @Name
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Genre] AS t WHERE t.[Name] = @Name)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[GenreReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [Name]      nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadGenreV1]
    @Shares bit,
    @Batch  [ws].[GenreReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Parent], t.[Token], t.[Weight], t.[Added],
           CAST(CASE WHEN t.[Name] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = k.[Name];
END;
GO

CREATE TYPE [ws].[GenreWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [Name]         nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Parent]       nvarchar(20) NULL,
    [Token]        uniqueidentifier NOT NULL,
    [Weight]       float NOT NULL,
    [Added]        datetimeoffset NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteGenreV1]
    @Shares bit,
    @Batch  [ws].[GenreWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.genre';
    DECLARE @Table nvarchar(600) = N'[ws].[Genre]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Genre] ([Name], [Parent], [Token], [Weight], [Added], [Etag])
    SELECT k.[Name], k.[Parent], k.[Token], k.[Weight], k.[Added], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Parent] = k.[Parent],
        [Token] = k.[Token],
        [Weight] = k.[Weight],
        [Added] = k.[Added],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Genre] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[Name] = k.[Name]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Genre] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[Name] = k.[Name]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [ws].[FindGenreByTokenV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          uniqueidentifier,
    @At2          nvarchar(4000),
    @Low1         uniqueidentifier,
    @High1        uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    uniqueidentifier NULL,
        [Found2]    nvarchar(20) COLLATE Latin1_General_BIN2 NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Token], c.[Name], c.[Etag]
            FROM [ws].[Genre] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Token] = @At1
                   OR @Test1 = '<' AND c.[Token] < @At1 OR @Test1 = '>' AND c.[Token] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Name] = @At2
                   OR @Test2 = '<' AND c.[Name] < @At2 OR @Test2 = '>' AND c.[Name] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Token] >= @Low1
                   OR @IncludesLow = 0 AND c.[Token] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Token] <= @High1
                   OR @IncludesHigh = 0 AND c.[Token] < @High1)
            ORDER BY c.[Token] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Token], c.[Name], c.[Etag]
            FROM [ws].[Genre] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Token] = @At1
                   OR @Test1 = '<' AND c.[Token] < @At1 OR @Test1 = '>' AND c.[Token] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Name] = @At2
                   OR @Test2 = '<' AND c.[Name] < @At2 OR @Test2 = '>' AND c.[Name] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Token] >= @Low1
                   OR @IncludesLow = 0 AND c.[Token] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Token] <= @High1
                   OR @IncludesHigh = 0 AND c.[Token] < @High1)
            ORDER BY c.[Token]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Parent], t.[Token], t.[Weight], t.[Added],
           CAST(CASE WHEN t.[Name] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = k.[Found2];

    SELECT CAST(k.[Found1] AS uniqueidentifier) AS [Found1],
           CAST(k.[Found2] AS nvarchar(4000)) AS [Found2],
           CAST(CASE WHEN t.[Name] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindGenreByWeightAndAddedV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          float,
    @At2          datetimeoffset,
    @At3          nvarchar(4000),
    @Low1         float,
    @Low2         datetimeoffset,
    @High1        float,
    @High2        datetimeoffset
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    float NULL,
        [Found2]    datetimeoffset NULL,
        [Found3]    nvarchar(20) COLLATE Latin1_General_BIN2 NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Weight], c.[Added], c.[Name], c.[Etag]
            FROM [ws].[Genre] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Weight] = @At1
                   OR @Test1 = '<' AND c.[Weight] < @At1 OR @Test1 = '>' AND c.[Weight] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Added] = @At2
                   OR @Test2 = '<' AND c.[Added] < @At2 OR @Test2 = '>' AND c.[Added] > @At2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[Name] = @At3
                   OR @Test3 = '<' AND c.[Name] < @At3 OR @Test3 = '>' AND c.[Name] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Weight] >= @Low1
                   OR @IncludesLow = 0 AND c.[Weight] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Weight] <= @High1
                   OR @IncludesHigh = 0 AND c.[Weight] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Added] >= @Low2
                   OR @IncludesLow = 0 AND c.[Added] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Added] <= @High2
                   OR @IncludesHigh = 0 AND c.[Added] < @High2)
            ORDER BY c.[Weight] DESC,
                     c.[Added] DESC,
                     c.[Name] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Weight], c.[Added], c.[Name], c.[Etag]
            FROM [ws].[Genre] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Weight] = @At1
                   OR @Test1 = '<' AND c.[Weight] < @At1 OR @Test1 = '>' AND c.[Weight] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Added] = @At2
                   OR @Test2 = '<' AND c.[Added] < @At2 OR @Test2 = '>' AND c.[Added] > @At2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[Name] = @At3
                   OR @Test3 = '<' AND c.[Name] < @At3 OR @Test3 = '>' AND c.[Name] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Weight] >= @Low1
                   OR @IncludesLow = 0 AND c.[Weight] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Weight] <= @High1
                   OR @IncludesHigh = 0 AND c.[Weight] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Added] >= @Low2
                   OR @IncludesLow = 0 AND c.[Added] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Added] <= @High2
                   OR @IncludesHigh = 0 AND c.[Added] < @High2)
            ORDER BY c.[Weight],
                     c.[Added],
                     c.[Name]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Parent], t.[Token], t.[Weight], t.[Added],
           CAST(CASE WHEN t.[Name] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.genre', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = k.[Found3];

    SELECT CAST(k.[Found1] AS float) AS [Found1],
           CAST(k.[Found2] AS datetimeoffset) AS [Found2],
           CAST(k.[Found3] AS nvarchar(4000)) AS [Found3],
           CAST(CASE WHEN t.[Name] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Genre] AS t ON t.[Name] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Genre] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadGenreV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteGenreV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearGenreV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadGenreV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteGenreV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearGenreV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadGenreV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteGenreV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[FindGenreByTokenV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindGenreByWeightAndAddedV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[GenreReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[GenreWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Genre","step":1,"fingerprint":7690405023035930747,"state_name":"ws.genre","etag":"Etag","last_id":6,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Genre","doc":"In the common database, with text as its key.","columns":[
-- {"id":2,"name":"Name","role":"Key","family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":3,"name":"Parent","family":"Text","type":"nvarchar","size":{"Len":20},"nulls":"Any"},
-- {"id":4,"name":"Token","family":"Uuid","type":"uniqueidentifier"},
-- {"id":5,"name":"Weight","family":"F64","type":"float"},
-- {"id":6,"name":"Added","family":"Instant","type":"datetimeoffset"}]}],"rules":[
-- {"table":1,"kind":"Unique","name":"UQ_Genre_Token","columns":[4],"fields":["token"]},
-- {"table":1,"kind":"Index","name":"IF_Genre_Weight_Added","columns":[5,6],"fields":["weight","added"]},
-- {"table":1,"kind":"Lookup","name":"IL_Genre_Parent","columns":[3],"is_implied":true},
-- {"table":1,"kind":"Reference","name":"FK_Genre_Parent","columns":[3],"fields":["parent"],"target":{"schema":"ws","table":"Genre","state_name":"ws.genre"}}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":20}},{"column":3,"name":"Parent","family":"Text","type":"nvarchar","size":{"Len":20},"nulls":"Any"},{"column":4,"name":"Token","family":"Uuid","type":"uniqueidentifier"},{"column":5,"name":"Weight","family":"F64","type":"float"},{"column":6,"name":"Added","family":"Instant","type":"datetimeoffset"}]}],"finders":[
-- {"table":1,"name":"by_token","fields":[[4]]},
-- {"table":1,"name":"by_weight_and_added","fields":[[5],[6]]}]}]}
-- argentsea-model end
