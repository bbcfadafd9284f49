-- Creates ws.Subscriber and its routines, which store the struct Subscriber.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Subscriber] (
    [SubscriberId] int NOT NULL,
    [Name]         nvarchar(255) NOT NULL,
    [Plan]         nvarchar(100) NOT NULL,
    [Lapses]       datetimeoffset NULL,
    [BillingCity]  nvarchar(max) NOT NULL,
    [Etag]         uniqueidentifier NULL,
    CONSTRAINT [PK_Subscriber] PRIMARY KEY ([SubscriberId]),
    CONSTRAINT [CK_Subscriber_Plan] CHECK ([Plan] COLLATE Latin1_General_BIN2 IN (N'Free', N'Paid') AND DATALENGTH([Plan]) = DATALENGTH(RTRIM([Plan])))
);
EXEC sp_addextendedproperty N'MS_Description', N'Someone who receives the tenant''s service.',
    N'SCHEMA', N'ws', N'TABLE', N'Subscriber';
EXEC sp_addextendedproperty N'MS_Description', N'When the plan ends, unless it is renewed.',
    N'SCHEMA', N'ws', N'TABLE', N'Subscriber', N'COLUMN', N'Lapses';
GO

CREATE TABLE [ws].[SubscriberPhones] (
    [SubscriberId] int NOT NULL,
    [Ordinal]      int NOT NULL,
    [Number]       nvarchar(max) NOT NULL,
    CONSTRAINT [PK_SubscriberPhones] PRIMARY KEY ([SubscriberId], [Ordinal]),
    CONSTRAINT [FK_SubscriberPhones] FOREIGN KEY ([SubscriberId])
        REFERENCES [ws].[Subscriber] ([SubscriberId]) ON DELETE CASCADE
);
GO

ALTER TABLE [ws].[Subscriber] ADD [Plan__Exact] AS (CASE WHEN [Plan] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Plan]) AS nvarchar(101)) END COLLATE Latin1_General_BIN2) PERSISTED;
GO
CREATE INDEX [IF_Subscriber_Plan_Lapses] ON [ws].[Subscriber]
    ([Plan__Exact], [Lapses]);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Subscriber] ON [ws].[Subscriber] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t
    JOIN (SELECT [SubscriberId] FROM inserted) AS c ON t.[SubscriberId] = c.[SubscriberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Subscriber] AS t
    JOIN (SELECT [SubscriberId] FROM inserted) AS c ON t.[SubscriberId] = c.[SubscriberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_SubscriberPhones] ON [ws].[SubscriberPhones] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t
    JOIN (SELECT [SubscriberId] FROM inserted UNION SELECT [SubscriberId] FROM deleted) AS c ON t.[SubscriberId] = c.[SubscriberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Subscriber] AS t
    JOIN (SELECT [SubscriberId] FROM inserted UNION SELECT [SubscriberId] FROM deleted) AS c ON t.[SubscriberId] = c.[SubscriberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[SubscriberPhonesV1] AS TABLE (
    [Ordinal] int NOT NULL,
    [Number]  nvarchar(max) NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadSubscriberV1]
    @SubscriberId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[Plan], t.[Lapses], t.[BillingCity]
    FROM [ws].[Subscriber] AS t
    WHERE t.[SubscriberId] = @SubscriberId;

    SELECT c.[Number]
    FROM [ws].[SubscriberPhones] AS c
    WHERE c.[SubscriberId] = @SubscriberId
    ORDER BY c.[Ordinal];
END;
GO

CREATE PROCEDURE [ws].[WriteSubscriberV1]
    @SubscriberId int,
    @Name         nvarchar(255),
    @Plan         nvarchar(100),
    @Lapses       datetimeoffset,
    @BillingCity  nvarchar(max),
    @Phones       [ws].[SubscriberPhonesV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Subscriber]
    SET [Name] = @Name,
        [Plan] = @Plan,
        [Lapses] = @Lapses,
        [BillingCity] = @BillingCity
    WHERE [SubscriberId] = @SubscriberId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Subscriber] ([SubscriberId], [Name], [Plan], [Lapses], [BillingCity])
        VALUES (@SubscriberId, @Name, @Plan, @Lapses, @BillingCity);

    DELETE c
    FROM (
        SELECT c.[SubscriberId], c.[Ordinal] FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = @SubscriberId
        EXCEPT
        SELECT n.[SubscriberId], n.[Ordinal] FROM (
            SELECT @SubscriberId AS [SubscriberId], s.[Ordinal]
            FROM @Phones AS s) AS n) AS n
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Number] = n.[Number]
    FROM (
        SELECT @SubscriberId AS [SubscriberId], s.[Ordinal], s.[Number]
        FROM @Phones AS s) AS n
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
    SELECT n.[SubscriberId], n.[Ordinal], n.[Number]
    FROM (
        SELECT @SubscriberId AS [SubscriberId], s.[Ordinal], s.[Number]
        FROM @Phones AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearSubscriberV1]
    @SubscriberId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Subscriber] WHERE [SubscriberId] = @SubscriberId;
END;
GO

CREATE TYPE [ws].[SubscriberCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadSubscriberV1]
    @SubscriberId int,
    @EtagKey      nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[Plan], t.[Lapses], t.[BillingCity],
           CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = @SubscriberId;

    SELECT c.[Number], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = @SubscriberId
    ORDER BY c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = @SubscriberId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteSubscriberV1]
    @SubscriberId    int,
    @Name            nvarchar(255),
    @Plan            nvarchar(100),
    @Lapses          datetimeoffset,
    @BillingCity     nvarchar(max),
    @Phones          [ws].[SubscriberPhonesV1] READONLY,
    @EtagKey         nvarchar(1500),
    @ExpectedEtag    uniqueidentifier,
    @NewEtag         uniqueidentifier,
    @Existed         bit,
    @WholeLists      bit,
    @ChangesToPhones [ws].[SubscriberCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.subscriber';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Name] = @Name,
            [Plan] = @Plan,
            [Lapses] = @Lapses,
            [BillingCity] = @BillingCity,
            [Etag] = @NewEtag
        FROM [ws].[Subscriber] AS t
        WHERE t.[SubscriberId] = @SubscriberId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Subscriber] (
            [SubscriberId], [Name], [Plan], [Lapses], [BillingCity], [Etag])
        SELECT @SubscriberId, @Name, @Plan, @Lapses, @BillingCity, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t WITH (READCOMMITTEDLOCK) WHERE t.[SubscriberId] = @SubscriberId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t WHERE t.[SubscriberId] = @SubscriberId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        DELETE c
        FROM (
            SELECT c.[SubscriberId], c.[Ordinal] FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = @SubscriberId
            EXCEPT
            SELECT n.[SubscriberId], n.[Ordinal] FROM (
                SELECT @SubscriberId AS [SubscriberId], s.[Ordinal]
                FROM @Phones AS s) AS n) AS n
        JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Number] = n.[Number]
        FROM (
            SELECT @SubscriberId AS [SubscriberId], s.[Ordinal], s.[Number]
            FROM @Phones AS s) AS n
        JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
        SELECT n.[SubscriberId], n.[Ordinal], n.[Number]
        FROM (
            SELECT @SubscriberId AS [SubscriberId], s.[Ordinal], s.[Number]
            FROM @Phones AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @SubscriberId AS [SubscriberId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Number] = n.[Number]
            FROM (
                SELECT @SubscriberId AS [SubscriberId], sx.[Place] AS [Ordinal], s.[Number],
                       sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToPhones AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.SubscriberPhones is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
            SELECT n.[SubscriberId], n.[Ordinal], n.[Number]
            FROM (
                SELECT @SubscriberId AS [SubscriberId], sx.[Place] AS [Ordinal], s.[Number],
                       sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToPhones AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.SubscriberPhones is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearSubscriberV1]
    @SubscriberId int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.subscriber';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Subscriber] AS t
        WHERE t.[SubscriberId] = @SubscriberId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t WHERE t.[SubscriberId] = @SubscriberId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[SubscriberReadBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [SubscriberId] int NOT NULL,
    [EtagKey]      nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadSubscriberV1]
    @Shares bit,
    @Batch  [ws].[SubscriberReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Name], t.[Plan], t.[Lapses], t.[BillingCity],
           CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[SubscriberId];

    SELECT c.[Number], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = k.[SubscriberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[SubscriberId];
END;
GO

CREATE TYPE [ws].[SubscriberWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [SubscriberId] int NOT NULL,
    [Name]         nvarchar(255) NOT NULL,
    [Plan]         nvarchar(100) NOT NULL,
    [Lapses]       datetimeoffset NULL,
    [BillingCity]  nvarchar(max) NOT NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [ws].[SubscriberPhonesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Number]       nvarchar(max) NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteSubscriberV1]
    @Shares      bit,
    @Batch       [ws].[SubscriberWriteBatchV1] READONLY,
    @BatchPhones [ws].[SubscriberPhonesWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.subscriber';
    DECLARE @Table nvarchar(600) = N'[ws].[Subscriber]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Subscriber] ([SubscriberId], [Name], [Plan], [Lapses], [BillingCity], [Etag])
    SELECT k.[SubscriberId], k.[Name], k.[Plan], k.[Lapses], k.[BillingCity], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Name] = k.[Name],
        [Plan] = k.[Plan],
        [Lapses] = k.[Lapses],
        [BillingCity] = k.[BillingCity],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Subscriber] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[SubscriberId] = k.[SubscriberId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Subscriber] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[SubscriberId] = k.[SubscriberId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[SubscriberId] AS [SubscriberId], s.[BatchPlace] AS [Ordinal],
                   s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Number] = n.[Number]
        FROM (
            SELECT k.[SubscriberId] AS [SubscriberId], s.[BatchPlace] AS [Ordinal], s.[Number],
                   s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchPhones AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.SubscriberPhones is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
        SELECT n.[SubscriberId], n.[Ordinal], n.[Number]
        FROM (
            SELECT k.[SubscriberId] AS [SubscriberId], s.[BatchPlace] AS [Ordinal], s.[Number],
                   s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[SubscriberPhones] AS c WHERE c.[SubscriberId] = n.[SubscriberId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchPhones AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.SubscriberPhones is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [ws].[FindSubscriberByPlanAndLapsesV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          datetimeoffset,
    @At3          int,
    @Low1         nvarchar(4000),
    @Low2         datetimeoffset,
    @High1        nvarchar(4000),
    @High2        datetimeoffset
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(101) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    datetimeoffset NULL,
        [Found3]    int NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Plan__Exact], c.[Lapses], c.[SubscriberId], c.[Etag]
            FROM [ws].[Subscriber] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Plan__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Plan__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Plan__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Lapses] = @At2
                   OR @Test2 = '<' AND c.[Lapses] < @At2 OR @Test2 = '>' AND c.[Lapses] > @At2
                   OR @Test2 = 'N' AND c.[Lapses] IS NULL OR @Test2 = 'V' AND c.[Lapses] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[SubscriberId] = @At3
                   OR @Test3 = '<' AND c.[SubscriberId] < @At3 OR @Test3 = '>' AND c.[SubscriberId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Plan__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Plan__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Plan__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Plan__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Lapses] >= @Low2
                   OR @IncludesLow = 0 AND c.[Lapses] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Lapses] <= @High2
                   OR @IncludesHigh = 0 AND c.[Lapses] < @High2)
            ORDER BY c.[Plan__Exact] DESC,
                     c.[Lapses] DESC,
                     c.[SubscriberId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Plan__Exact], c.[Lapses], c.[SubscriberId], c.[Etag]
            FROM [ws].[Subscriber] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Plan__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Plan__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Plan__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Lapses] = @At2
                   OR @Test2 = '<' AND c.[Lapses] < @At2 OR @Test2 = '>' AND c.[Lapses] > @At2
                   OR @Test2 = 'N' AND c.[Lapses] IS NULL OR @Test2 = 'V' AND c.[Lapses] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[SubscriberId] = @At3
                   OR @Test3 = '<' AND c.[SubscriberId] < @At3 OR @Test3 = '>' AND c.[SubscriberId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Plan__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Plan__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Plan__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Plan__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Lapses] >= @Low2
                   OR @IncludesLow = 0 AND c.[Lapses] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Lapses] <= @High2
                   OR @IncludesHigh = 0 AND c.[Lapses] < @High2)
            ORDER BY c.[Plan__Exact],
                     c.[Lapses],
                     c.[SubscriberId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Name], t.[Plan], t.[Lapses], t.[BillingCity],
           CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[Found3];

    SELECT c.[Number], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.subscriber', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[Found3];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS datetimeoffset) AS [Found2],
           CAST(k.[Found3] AS int) AS [Found3],
           CAST(CASE WHEN t.[SubscriberId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Subscriber] TO orleans_reporter;
GRANT SELECT ON [ws].[SubscriberPhones] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadSubscriberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadSubscriberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadSubscriberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[FindSubscriberByPlanAndLapsesV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberPhonesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberPhonesWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Subscriber","step":1,"fingerprint":1872656391916517932,"state_name":"ws.subscriber","etag":"Etag","last_id":10,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Subscriber","doc":"Someone who receives the tenant's service.","columns":[
-- {"id":2,"name":"SubscriberId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":255}},
-- {"id":4,"name":"Plan","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},
-- {"id":5,"name":"Lapses","doc":"When the plan ends, unless it is renewed.","family":"Instant","type":"datetimeoffset","nulls":"Any"},
-- {"id":6,"name":"BillingCity","family":"Text","type":"nvarchar"}]},
-- {"id":7,"name":"SubscriberPhones","columns":[
-- {"id":8,"name":"SubscriberId","role":"Key","family":"I32","type":"int"},
-- {"id":9,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":10,"name":"Number","family":"Text","type":"nvarchar"}]}],"rules":[
-- {"table":1,"kind":"Index","name":"IF_Subscriber_Plan_Lapses","columns":[4,5],"fields":["plan","lapses"]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"SubscriberId","family":"I32","type":"int"},{"column":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":255}},{"column":4,"name":"Plan","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},{"column":5,"name":"Lapses","family":"Instant","type":"datetimeoffset","nulls":"Any"},{"column":6,"name":"BillingCity","family":"Text","type":"nvarchar"}]},
-- {"table":7,"name":"Phones","slots":[{"column":10,"name":"Number","family":"Text","type":"nvarchar"}]}],"finders":[
-- {"table":1,"name":"by_plan_and_lapses","fields":[[4],[5]]}]}]}
-- argentsea-model end
