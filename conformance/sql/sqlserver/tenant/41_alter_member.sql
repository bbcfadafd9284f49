-- Brings ws.Member and its routines up to the struct Member.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

DROP PROCEDURE IF EXISTS [ws].[BatchReadMemberV1];
DROP PROCEDURE IF EXISTS [ws].[BatchWriteMemberV1];
DROP TYPE IF EXISTS [ws].[MemberReadBatchV1];
DROP TYPE IF EXISTS [ws].[MemberWriteBatchV1];
DROP TYPE IF EXISTS [ws].[MemberPhonesWriteBatchV1];
DROP TYPE IF EXISTS [ws].[MemberScoresWriteBatchV1];
GO

ALTER TABLE [ws].[Member] DROP CONSTRAINT [CK_Member_Tier];
GO
ALTER TABLE [ws].[Member] ADD CONSTRAINT [CK_Member_Tier] CHECK ([Tier] COLLATE Latin1_General_BIN2 IN (N'Free', N'Paid') AND DATALENGTH([Tier]) = DATALENGTH(RTRIM([Tier])));
GO

ALTER TABLE [ws].[Member] ADD [Etag] uniqueidentifier NULL;
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Member] ON [ws].[Member] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_MemberPhones] ON [ws].[MemberPhones] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted UNION SELECT [MemberId] FROM deleted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted UNION SELECT [MemberId] FROM deleted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_MemberScores] ON [ws].[MemberScores] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted UNION SELECT [MemberId] FROM deleted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Member] AS t
    JOIN (SELECT [MemberId] FROM inserted UNION SELECT [MemberId] FROM deleted) AS c ON t.[MemberId] = c.[MemberId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1, with its signatures unchanged --------------------------------------------------------

CREATE TYPE [ws].[MemberCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadMemberV1]
    @MemberId int,
    @EtagKey  nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[Tier], t.[BillingCity], t.[BillingZip],
           CAST(CASE WHEN t.[MemberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Member] AS t ON t.[MemberId] = @MemberId;

    SELECT c.[Number], c.[Extension], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = @MemberId
    ORDER BY c.[Ordinal];

    SELECT c.[Value], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[MemberScores] AS c ON c.[MemberId] = @MemberId
    ORDER BY c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[MemberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Member] AS t ON t.[MemberId] = @MemberId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteMemberV1]
    @MemberId        int,
    @Name            nvarchar(40),
    @Tier            nvarchar(100),
    @BillingCity     nvarchar(max),
    @BillingZip      nvarchar(max),
    @Phones          [ws].[MemberPhonesV1] READONLY,
    @Scores          [ws].[MemberScoresV1] READONLY,
    @EtagKey         nvarchar(1500),
    @ExpectedEtag    uniqueidentifier,
    @NewEtag         uniqueidentifier,
    @Existed         bit,
    @WholeLists      bit,
    @ChangesToPhones [ws].[MemberCheckedRowsV1] READONLY,
    @ChangesToScores [ws].[MemberCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.member';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Name] = @Name,
            [Tier] = @Tier,
            [BillingCity] = @BillingCity,
            [BillingZip] = @BillingZip,
            [Etag] = @NewEtag
        FROM [ws].[Member] AS t
        WHERE t.[MemberId] = @MemberId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Member] ([MemberId], [Name], [Tier], [BillingCity], [BillingZip], [Etag])
        SELECT @MemberId, @Name, @Tier, @BillingCity, @BillingZip, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Member] AS t WITH (READCOMMITTEDLOCK) WHERE t.[MemberId] = @MemberId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Member] AS t WHERE t.[MemberId] = @MemberId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        DELETE c
        FROM (
            SELECT c.[MemberId], c.[Ordinal] FROM [ws].[MemberPhones] AS c WHERE c.[MemberId] = @MemberId
            EXCEPT
            SELECT n.[MemberId], n.[Ordinal] FROM (
                SELECT @MemberId AS [MemberId], s.[Ordinal]
                FROM @Phones AS s) AS n) AS n
        JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Number] = n.[Number],
            [Extension] = n.[Extension]
        FROM (
            SELECT @MemberId AS [MemberId], s.[Ordinal], s.[Number], s.[Extension]
            FROM @Phones AS s) AS n
        JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[MemberPhones] ([MemberId], [Ordinal], [Number], [Extension])
        SELECT n.[MemberId], n.[Ordinal], n.[Number], n.[Extension]
        FROM (
            SELECT @MemberId AS [MemberId], s.[Ordinal], s.[Number], s.[Extension]
            FROM @Phones AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[MemberPhones] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);

        DELETE c
        FROM (
            SELECT c.[MemberId], c.[Ordinal] FROM [ws].[MemberScores] AS c WHERE c.[MemberId] = @MemberId
            EXCEPT
            SELECT n.[MemberId], n.[Ordinal] FROM (
                SELECT @MemberId AS [MemberId], s.[Ordinal]
                FROM @Scores AS s) AS n) AS n
        JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @MemberId AS [MemberId], s.[Ordinal], s.[Value]
            FROM @Scores AS s) AS n
        JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[MemberScores] ([MemberId], [Ordinal], [Value])
        SELECT n.[MemberId], n.[Ordinal], n.[Value]
        FROM (
            SELECT @MemberId AS [MemberId], s.[Ordinal], s.[Value]
            FROM @Scores AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[MemberScores] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Number] = n.[Number],
                [Extension] = n.[Extension]
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], s.[Number], s.[Extension],
                       sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToPhones AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.MemberPhones is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToPhones AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[MemberPhones] ([MemberId], [Ordinal], [Number], [Extension])
            SELECT n.[MemberId], n.[Ordinal], n.[Number], n.[Extension]
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], s.[Number], s.[Extension],
                       sx.[Change] AS [change]
                FROM @Phones AS s
                JOIN @ChangesToPhones AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[MemberPhones] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToPhones AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.MemberPhones is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToScores AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Scores AS s
                JOIN @ChangesToScores AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToScores AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], s.[Value], sx.[Change] AS [change]
                FROM @Scores AS s
                JOIN @ChangesToScores AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToScores AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.MemberScores is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToScores AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[MemberScores] ([MemberId], [Ordinal], [Value])
            SELECT n.[MemberId], n.[Ordinal], n.[Value]
            FROM (
                SELECT @MemberId AS [MemberId], sx.[Place] AS [Ordinal], s.[Value], sx.[Change] AS [change]
                FROM @Scores AS s
                JOIN @ChangesToScores AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[MemberScores] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToScores AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.MemberScores is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearMemberV1]
    @MemberId     int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.member';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Member] AS t
        WHERE t.[MemberId] = @MemberId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Member] AS t WHERE t.[MemberId] = @MemberId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[MemberReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [MemberId]  int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadMemberV1]
    @Shares bit,
    @Batch  [ws].[MemberReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Name], t.[Tier], t.[BillingCity], t.[BillingZip],
           CAST(CASE WHEN t.[MemberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Member] AS t ON t.[MemberId] = k.[MemberId];

    SELECT c.[Number], c.[Extension], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = k.[MemberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT c.[Value], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[MemberScores] AS c ON c.[MemberId] = k.[MemberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[MemberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Member] AS t ON t.[MemberId] = k.[MemberId];
END;
GO

CREATE TYPE [ws].[MemberWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [MemberId]     int NOT NULL,
    [Name]         nvarchar(40) NOT NULL,
    [Tier]         nvarchar(100) NOT NULL,
    [BillingCity]  nvarchar(max) NULL,
    [BillingZip]   nvarchar(max) NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [ws].[MemberPhonesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Number]       nvarchar(max) NOT NULL,
    [Extension]    smallint NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[MemberScoresWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Value]        bigint NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteMemberV1]
    @Shares      bit,
    @Batch       [ws].[MemberWriteBatchV1] READONLY,
    @BatchPhones [ws].[MemberPhonesWriteBatchV1] READONLY,
    @BatchScores [ws].[MemberScoresWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.member';
    DECLARE @Table nvarchar(600) = N'[ws].[Member]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Member] ([MemberId], [Name], [Tier], [BillingCity], [BillingZip], [Etag])
    SELECT k.[MemberId], k.[Name], k.[Tier], k.[BillingCity], k.[BillingZip], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Name] = k.[Name],
        [Tier] = k.[Tier],
        [BillingCity] = k.[BillingCity],
        [BillingZip] = k.[BillingZip],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Member] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[MemberId] = k.[MemberId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.member', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Member] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[MemberId] = k.[MemberId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Number] = n.[Number],
            [Extension] = n.[Extension]
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[Number], s.[Extension],
                   s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchPhones AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.MemberPhones is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchPhones AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[MemberPhones] ([MemberId], [Ordinal], [Number], [Extension])
        SELECT n.[MemberId], n.[Ordinal], n.[Number], n.[Extension]
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[Number], s.[Extension],
                   s.[BatchChange] AS [change]
            FROM @BatchPhones AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[MemberPhones] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchPhones AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.MemberPhones is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchScores AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchScores AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchScores AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[Value],
                   s.[BatchChange] AS [change]
            FROM @BatchScores AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[MemberScores] AS c ON c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchScores AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.MemberScores is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchScores AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[MemberScores] ([MemberId], [Ordinal], [Value])
        SELECT n.[MemberId], n.[Ordinal], n.[Value]
        FROM (
            SELECT k.[MemberId] AS [MemberId], s.[BatchPlace] AS [Ordinal], s.[Value],
                   s.[BatchChange] AS [change]
            FROM @BatchScores AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[MemberScores] AS c WHERE c.[MemberId] = n.[MemberId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchScores AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.MemberScores is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT EXECUTE ON [ws].[CheckedReadMemberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteMemberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearMemberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadMemberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteMemberV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberPhonesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberScoresWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Member","step":2,"fingerprint":1654258653287777661,"state_name":"ws.member","etag":"Etag","last_id":15,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Member","doc":"Stored through generated routines, which have set-based forms.","groups":[[5,6]],"columns":[
-- {"id":2,"name":"MemberId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":40}},
-- {"id":4,"name":"Tier","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},
-- {"id":5,"name":"BillingCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},
-- {"id":6,"name":"BillingZip","family":"Text","type":"nvarchar","nulls":"Any"}]},
-- {"id":7,"name":"MemberPhones","columns":[
-- {"id":8,"name":"MemberId","role":"Key","family":"I32","type":"int"},
-- {"id":9,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":10,"name":"Number","family":"Text","type":"nvarchar"},
-- {"id":11,"name":"Extension","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"id":12,"name":"MemberScores","columns":[
-- {"id":13,"name":"MemberId","role":"Key","family":"I32","type":"int"},
-- {"id":14,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":15,"name":"Value","family":"I64","type":"bigint"}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"MemberId","family":"I32","type":"int"},{"column":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":40}},{"column":4,"name":"Tier","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},{"column":5,"name":"BillingCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},{"column":6,"name":"BillingZip","family":"Text","type":"nvarchar","nulls":"Any"}]},
-- {"table":7,"name":"Phones","slots":[{"column":10,"name":"Number","family":"Text","type":"nvarchar"},{"column":11,"name":"Extension","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"table":12,"name":"Scores","slots":[{"column":15,"name":"","family":"I64","type":"bigint"}]}]}]}
-- argentsea-model end
