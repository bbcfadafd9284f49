-- Creates ws.Writer and its routines, which store the struct Writer.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Writer] (
    [WriterId] int NOT NULL,
    [Email]    nvarchar(40) NOT NULL,
    [Nick]     nvarchar(20) NULL,
    [Active]   bit NOT NULL,
    [Desk]     smallint NULL,
    [MentorId] int NULL,
    [Etag]     uniqueidentifier NULL,
    CONSTRAINT [PK_Writer] PRIMARY KEY ([WriterId])
);
GO

ALTER TABLE [ws].[Writer] ADD [Email__Lower] AS (CASE WHEN [Email] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, LOWER([Email] COLLATE Latin1_General_CI_AS)) AS nvarchar(41)) END COLLATE Latin1_General_BIN2) PERSISTED;
ALTER TABLE [ws].[Writer] ADD [Nick__Exact] AS (CASE WHEN [Nick] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Nick]) AS nvarchar(21)) END COLLATE Latin1_General_BIN2) PERSISTED;
GO
ALTER TABLE [ws].[Writer] ADD CONSTRAINT [CR_Writer_Email]
    CHECK (([Email] + N'.') COLLATE Latin1_General_BIN2 <> (N'' + N'.') COLLATE Latin1_General_BIN2 AND ([Email] + N'.') COLLATE Latin1_General_BIN2 <> (N'root' + N'.') COLLATE Latin1_General_BIN2 AND ([Email] + N'.') COLLATE Latin1_General_BIN2 <> (N'root ' + N'.') COLLATE Latin1_General_BIN2);
CREATE UNIQUE INDEX [UQ_Writer_Desk] ON [ws].[Writer]
    ([Desk])
    WHERE [Active] = 1 AND [Desk] IS NOT NULL;
CREATE UNIQUE INDEX [UQ_Writer_Email] ON [ws].[Writer]
    ([Email__Lower]);
CREATE UNIQUE INDEX [UQ_Writer_Nick] ON [ws].[Writer]
    ([Nick__Exact])
    WHERE [Nick] IS NOT NULL;
CREATE INDEX [IF_Writer_Desk] ON [ws].[Writer]
    ([Desk])
    WHERE [Active] = 1;
CREATE INDEX [IF_Writer_MentorId] ON [ws].[Writer]
    ([MentorId]);
CREATE INDEX [IF_Writer_Nick] ON [ws].[Writer]
    ([Nick__Exact]);
ALTER TABLE [ws].[Writer] ADD CONSTRAINT [FK_Writer_MentorId]
    FOREIGN KEY ([MentorId]) REFERENCES [ws].[Writer];
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Writer] ON [ws].[Writer] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Writer] AS t
    JOIN (SELECT [WriterId] FROM inserted) AS c ON t.[WriterId] = c.[WriterId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Writer] AS t
    JOIN (SELECT [WriterId] FROM inserted) AS c ON t.[WriterId] = c.[WriterId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE PROCEDURE [ws].[ReadWriterV1]
    @WriterId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId]
    FROM [ws].[Writer] AS t
    WHERE t.[WriterId] = @WriterId;
END;
GO

CREATE PROCEDURE [ws].[WriteWriterV1]
    @WriterId int,
    @Email    nvarchar(40),
    @Nick     nvarchar(20),
    @Active   bit,
    @Desk     smallint,
    @MentorId int
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Writer]
    SET [Email] = @Email,
        [Nick] = @Nick,
        [Active] = @Active,
        [Desk] = @Desk,
        [MentorId] = @MentorId
    WHERE [WriterId] = @WriterId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Writer] ([WriterId], [Email], [Nick], [Active], [Desk], [MentorId])
        VALUES (@WriterId, @Email, @Nick, @Active, @Desk, @MentorId);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearWriterV1]
    @WriterId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Writer] WHERE [WriterId] = @WriterId;
END;
GO

CREATE PROCEDURE [ws].[CheckedReadWriterV1]
    @WriterId int,
    @EtagKey  nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = @WriterId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteWriterV1]
    @WriterId     int,
    @Email        nvarchar(40),
    @Nick         nvarchar(20),
    @Active       bit,
    @Desk         smallint,
    @MentorId     int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.writer';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Email] = @Email,
            [Nick] = @Nick,
            [Active] = @Active,
            [Desk] = @Desk,
            [MentorId] = @MentorId,
            [Etag] = @NewEtag
        FROM [ws].[Writer] AS t
        WHERE t.[WriterId] = @WriterId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Writer] (
            [WriterId], [Email], [Nick], [Active], [Desk], [MentorId], [Etag])
        SELECT @WriterId, @Email, @Nick, @Active, @Desk, @MentorId, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Writer] AS t WITH (READCOMMITTEDLOCK) WHERE t.[WriterId] = @WriterId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Writer] AS t WHERE t.[WriterId] = @WriterId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearWriterV1]
    @WriterId     int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.writer';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Writer] AS t
        WHERE t.[WriterId] = @WriterId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Writer] AS t WHERE t.[WriterId] = @WriterId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[WriterReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [WriterId]  int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadWriterV1]
    @Shares bit,
    @Batch  [ws].[WriterReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[WriterId];
END;
GO

CREATE TYPE [ws].[WriterWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [WriterId]     int NOT NULL,
    [Email]        nvarchar(40) NOT NULL,
    [Nick]         nvarchar(20) NULL,
    [Active]       bit NOT NULL,
    [Desk]         smallint NULL,
    [MentorId]     int NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteWriterV1]
    @Shares bit,
    @Batch  [ws].[WriterWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.writer';
    DECLARE @Table nvarchar(600) = N'[ws].[Writer]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Writer] ([WriterId], [Email], [Nick], [Active], [Desk], [MentorId], [Etag])
    SELECT k.[WriterId], k.[Email], k.[Nick], k.[Active], k.[Desk], k.[MentorId], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Email] = k.[Email],
        [Nick] = k.[Nick],
        [Active] = k.[Active],
        [Desk] = k.[Desk],
        [MentorId] = k.[MentorId],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Writer] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[WriterId] = k.[WriterId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Writer] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[WriterId] = k.[WriterId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [ws].[FindWriterByDeskV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          smallint,
    @At2          int,
    @Low1         smallint,
    @High1        smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    smallint NULL,
        [Found2]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Desk], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE c.[Active] = 1
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[Desk] = @At1
                   OR @Test1 = '<' AND c.[Desk] < @At1 OR @Test1 = '>' AND c.[Desk] > @At1
                   OR @Test1 = 'N' AND c.[Desk] IS NULL OR @Test1 = 'V' AND c.[Desk] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Desk] >= @Low1
                   OR @IncludesLow = 0 AND c.[Desk] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Desk] <= @High1
                   OR @IncludesHigh = 0 AND c.[Desk] < @High1)
            ORDER BY c.[Desk] DESC,
                     c.[WriterId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Desk], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE c.[Active] = 1
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[Desk] = @At1
                   OR @Test1 = '<' AND c.[Desk] < @At1 OR @Test1 = '>' AND c.[Desk] > @At1
                   OR @Test1 = 'N' AND c.[Desk] IS NULL OR @Test1 = 'V' AND c.[Desk] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Desk] >= @Low1
                   OR @IncludesLow = 0 AND c.[Desk] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Desk] <= @High1
                   OR @IncludesHigh = 0 AND c.[Desk] < @High1)
            ORDER BY c.[Desk],
                     c.[WriterId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2];

    SELECT CAST(k.[Found1] AS smallint) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(CASE WHEN t.[WriterId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindWriterByEmailV1]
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
        [Found1]    nvarchar(41) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Email__Lower], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Email__Lower] = (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Email__Lower] < (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Email__Lower] > (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Email__Lower] >= (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Email__Lower] > (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Email__Lower] <= (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Email__Lower] < (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Email__Lower] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Email__Lower], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Email__Lower] = (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Email__Lower] < (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Email__Lower] > (LOWER(@At1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Email__Lower] >= (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Email__Lower] > (LOWER(@Low1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Email__Lower] <= (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Email__Lower] < (LOWER(@High1 COLLATE Latin1_General_CI_AS) + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Email__Lower]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(CASE WHEN t.[WriterId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindWriterByMentorV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          int,
    @At2          int,
    @Low1         int,
    @High1        int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    int NULL,
        [Found2]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[MentorId], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[MentorId] = @At1
                   OR @Test1 = '<' AND c.[MentorId] < @At1 OR @Test1 = '>' AND c.[MentorId] > @At1
                   OR @Test1 = 'N' AND c.[MentorId] IS NULL OR @Test1 = 'V' AND c.[MentorId] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[MentorId] >= @Low1
                   OR @IncludesLow = 0 AND c.[MentorId] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[MentorId] <= @High1
                   OR @IncludesHigh = 0 AND c.[MentorId] < @High1)
            ORDER BY c.[MentorId] DESC,
                     c.[WriterId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[MentorId], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[MentorId] = @At1
                   OR @Test1 = '<' AND c.[MentorId] < @At1 OR @Test1 = '>' AND c.[MentorId] > @At1
                   OR @Test1 = 'N' AND c.[MentorId] IS NULL OR @Test1 = 'V' AND c.[MentorId] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[MentorId] >= @Low1
                   OR @IncludesLow = 0 AND c.[MentorId] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[MentorId] <= @High1
                   OR @IncludesHigh = 0 AND c.[MentorId] < @High1)
            ORDER BY c.[MentorId],
                     c.[WriterId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2];

    SELECT CAST(k.[Found1] AS int) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(CASE WHEN t.[WriterId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindWriterByNickV1]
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
        [Found1]    nvarchar(21) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Nick__Exact], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Nick__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Nick__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Nick__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = 'N' AND c.[Nick__Exact] IS NULL OR @Test1 = 'V' AND c.[Nick__Exact] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Nick__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Nick__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Nick__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Nick__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Nick__Exact] DESC,
                     c.[WriterId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Nick__Exact], c.[WriterId], c.[Etag]
            FROM [ws].[Writer] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Nick__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Nick__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Nick__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = 'N' AND c.[Nick__Exact] IS NULL OR @Test1 = 'V' AND c.[Nick__Exact] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[WriterId] = @At2
                   OR @Test2 = '<' AND c.[WriterId] < @At2 OR @Test2 = '>' AND c.[WriterId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Nick__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Nick__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Nick__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Nick__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Nick__Exact],
                     c.[WriterId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Email], t.[Nick], t.[Active], t.[Desk], t.[MentorId],
           CAST(CASE WHEN t.[WriterId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.writer', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(CASE WHEN t.[WriterId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Writer] AS t ON t.[WriterId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Writer] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadWriterV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteWriterV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearWriterV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadWriterV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteWriterV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearWriterV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadWriterV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteWriterV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[FindWriterByDeskV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindWriterByEmailV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindWriterByMentorV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindWriterByNickV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[WriterReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[WriterWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Writer","step":1,"fingerprint":3169132771271644024,"state_name":"ws.writer","etag":"Etag","last_id":7,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Writer","columns":[
-- {"id":2,"name":"WriterId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Email","family":"Text","type":"nvarchar","size":{"Len":40}},
-- {"id":4,"name":"Nick","family":"Text","type":"nvarchar","size":{"Len":20},"nulls":"Any"},
-- {"id":5,"name":"Active","family":"Bool","type":"bit"},
-- {"id":6,"name":"Desk","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":7,"name":"MentorId","family":"I32","type":"int","nulls":"Any"}]}],"rules":[
-- {"table":1,"kind":"Check","name":"CR_Writer_Email","columns":[3],"fields":["email"],"condition":{"All":[{"Compare":[{"Column":3},"NotEqual",{"Literal":{"sql":"N''","value":{"Text":""}}}]},{"Compare":[{"Column":3},"NotEqual",{"Literal":{"sql":"N'root'","value":{"Text":"root"}}}]},{"Compare":[{"Column":3},"NotEqual",{"Literal":{"sql":"N'root '","value":{"Text":"root "}}}]}]}},
-- {"table":1,"kind":"Unique","name":"UQ_Writer_Desk","columns":[6],"fields":["desk"],"condition":{"Compare":[{"Column":5},"Equal",{"Literal":{"sql":"1","value":{"Bool":true}}}]}},
-- {"table":1,"kind":"Unique","name":"UQ_Writer_Email","columns":[3],"fields":["email"],"ignore_case":true},
-- {"table":1,"kind":"Unique","name":"UQ_Writer_Nick","columns":[4],"fields":["nick"]},
-- {"table":1,"kind":"Index","name":"IF_Writer_Desk","columns":[6],"fields":["desk"],"condition":{"Compare":[{"Column":5},"Equal",{"Literal":{"sql":"1","value":{"Bool":true}}}]},"is_implied":true},
-- {"table":1,"kind":"Index","name":"IF_Writer_MentorId","columns":[7],"fields":["mentor"]},
-- {"table":1,"kind":"Index","name":"IF_Writer_Nick","columns":[4],"fields":["nick"],"is_implied":true},
-- {"table":1,"kind":"Reference","name":"FK_Writer_MentorId","columns":[7],"fields":["mentor"],"target":{"schema":"ws","table":"Writer","state_name":"ws.writer"}}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"WriterId","family":"I32","type":"int"},{"column":3,"name":"Email","family":"Text","type":"nvarchar","size":{"Len":40}},{"column":4,"name":"Nick","family":"Text","type":"nvarchar","size":{"Len":20},"nulls":"Any"},{"column":5,"name":"Active","family":"Bool","type":"bit"},{"column":6,"name":"Desk","family":"I16","type":"smallint","nulls":"Any"},{"column":7,"name":"MentorId","family":"I32","type":"int","nulls":"Any"}]}],"finders":[
-- {"table":1,"name":"by_desk","fields":[[6]],"condition":{"Compare":[{"Column":5},"Equal",{"Literal":{"sql":"1","value":{"Bool":true}}}]}},
-- {"table":1,"name":"by_email","fields":[[3]],"ignore_case":true},
-- {"table":1,"name":"by_mentor","fields":[[7]]},
-- {"table":1,"name":"by_nick","fields":[[4]]}]}]}
-- argentsea-model end
