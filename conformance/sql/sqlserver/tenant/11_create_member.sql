-- Creates ws.Member and its routines, which store the struct Member.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Member] (
    [MemberId]    int NOT NULL,
    [Name]        nvarchar(40) NOT NULL,
    [Tier]        nvarchar(100) NOT NULL,
    [BillingCity] nvarchar(max) NULL,
    [BillingZip]  nvarchar(max) NULL,
    CONSTRAINT [PK_Member] PRIMARY KEY ([MemberId]),
    CONSTRAINT [CK_Member_Tier] CHECK ([Tier] IN (N'Free', N'Paid'))
);
EXEC sp_addextendedproperty N'MS_Description', N'Stored through generated routines, which have set-based forms.',
    N'SCHEMA', N'ws', N'TABLE', N'Member';
GO

CREATE TABLE [ws].[MemberPhones] (
    [MemberId]  int NOT NULL,
    [Ordinal]   int NOT NULL,
    [Number]    nvarchar(max) NOT NULL,
    [Extension] smallint NULL,
    CONSTRAINT [PK_MemberPhones] PRIMARY KEY ([MemberId], [Ordinal]),
    CONSTRAINT [FK_MemberPhones] FOREIGN KEY ([MemberId])
        REFERENCES [ws].[Member] ([MemberId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[MemberScores] (
    [MemberId] int NOT NULL,
    [Ordinal]  int NOT NULL,
    [Value]    bigint NOT NULL,
    CONSTRAINT [PK_MemberScores] PRIMARY KEY ([MemberId], [Ordinal]),
    CONSTRAINT [FK_MemberScores] FOREIGN KEY ([MemberId])
        REFERENCES [ws].[Member] ([MemberId]) ON DELETE CASCADE
);
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[MemberPhonesV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [Number]    nvarchar(max) NOT NULL,
    [Extension] smallint NULL
);
GO

CREATE TYPE [ws].[MemberScoresV1] AS TABLE (
    [Ordinal] int NOT NULL,
    [Value]   bigint NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadMemberV1]
    @MemberId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Name], t.[Tier], t.[BillingCity], t.[BillingZip]
    FROM [ws].[Member] AS t
    WHERE t.[MemberId] = @MemberId;

    SELECT c.[Number], c.[Extension]
    FROM [ws].[MemberPhones] AS c
    WHERE c.[MemberId] = @MemberId
    ORDER BY c.[Ordinal];

    SELECT c.[Value]
    FROM [ws].[MemberScores] AS c
    WHERE c.[MemberId] = @MemberId
    ORDER BY c.[Ordinal];
END;
GO

CREATE PROCEDURE [ws].[WriteMemberV1]
    @MemberId    int,
    @Name        nvarchar(40),
    @Tier        nvarchar(100),
    @BillingCity nvarchar(max),
    @BillingZip  nvarchar(max),
    @Phones      [ws].[MemberPhonesV1] READONLY,
    @Scores      [ws].[MemberScoresV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Member]
    SET [Name] = @Name,
        [Tier] = @Tier,
        [BillingCity] = @BillingCity,
        [BillingZip] = @BillingZip
    WHERE [MemberId] = @MemberId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Member] ([MemberId], [Name], [Tier], [BillingCity], [BillingZip])
        VALUES (@MemberId, @Name, @Tier, @BillingCity, @BillingZip);

    DELETE FROM [ws].[MemberPhones] WHERE [MemberId] = @MemberId;
    INSERT INTO [ws].[MemberPhones] ([MemberId], [Ordinal], [Number], [Extension])
    SELECT @MemberId, n.[Ordinal], n.[Number], n.[Extension]
    FROM @Phones AS n;

    DELETE FROM [ws].[MemberScores] WHERE [MemberId] = @MemberId;
    INSERT INTO [ws].[MemberScores] ([MemberId], [Ordinal], [Value])
    SELECT @MemberId, n.[Ordinal], n.[Value]
    FROM @Scores AS n;

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearMemberV1]
    @MemberId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Member] WHERE [MemberId] = @MemberId;
END;
GO

CREATE TYPE [ws].[MemberReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [BatchKey]  nvarchar(1500) NOT NULL,
    [MemberId]  int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadMemberV1]
    @StateName nvarchar(128),
    @Batch     [ws].[MemberReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Before TABLE (Item int NOT NULL PRIMARY KEY, Etag uniqueidentifier NULL, Cleared bit NULL);
    INSERT INTO @Before (Item, Etag, Cleared)
    SELECT k.[BatchItem], e.Etag, e.Cleared
    FROM @Batch AS k
    OUTER APPLY orleans.EtagOfV1(@StateName, k.[BatchKey]) AS e;

    SELECT t.[Name], t.[Tier], t.[BillingCity], t.[BillingZip],
           k.[BatchItem], CAST(CASE WHEN t.[MemberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [BatchFound],
           b.Etag AS [BatchEtag], b.Cleared AS [BatchCleared]
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.[BatchItem]
    LEFT JOIN [ws].[Member] AS t ON t.[MemberId] = k.[MemberId];

    SELECT c.[Number], c.[Extension], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = k.[MemberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT c.[Value], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[MemberScores] AS c ON c.[MemberId] = k.[MemberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    -- The items that did not change while they were read.
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.[BatchItem]
    OUTER APPLY orleans.EtagOfV1(@StateName, k.[BatchKey]) AS e
    WHERE e.Etag = b.Etag OR (e.Etag IS NULL AND b.Etag IS NULL);
END;
GO

CREATE TYPE [ws].[MemberWriteBatchV1] AS TABLE (
    [BatchItem]         int NOT NULL,
    [BatchKey]          nvarchar(1500) NOT NULL,
    [BatchExpectedEtag] uniqueidentifier NULL,
    [BatchNewEtag]      uniqueidentifier NOT NULL,
    [MemberId]          int NOT NULL,
    [Name]              nvarchar(40) NOT NULL,
    [Tier]              nvarchar(100) NOT NULL,
    [BillingCity]       nvarchar(max) NULL,
    [BillingZip]        nvarchar(max) NULL
);
GO

CREATE TYPE [ws].[MemberPhonesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Number]       nvarchar(max) NOT NULL,
    [Extension]    smallint NULL
);
GO

CREATE TYPE [ws].[MemberScoresWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Value]        bigint NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteMemberV1]
    @StateName   nvarchar(128),
    @Batch       [ws].[MemberWriteBatchV1] READONLY,
    @BatchPhones [ws].[MemberPhonesWriteBatchV1] READONLY,
    @BatchScores [ws].[MemberScoresWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @Claims wtr.OrleansEtagClaimsV1;
    INSERT INTO @Claims (Item, GrainKey, ExpectedEtag, NewEtag)
    SELECT k.[BatchItem], k.[BatchKey], k.[BatchExpectedEtag], k.[BatchNewEtag] FROM @Batch AS k;

    BEGIN TRANSACTION;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV1 @StateName, @Claims;

    UPDATE t
    SET [Name] = k.[Name],
        [Tier] = k.[Tier],
        [BillingCity] = k.[BillingCity],
        [BillingZip] = k.[BillingZip]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN [ws].[Member] AS t ON t.[MemberId] = k.[MemberId];
    INSERT INTO [ws].[Member] ([MemberId], [Name], [Tier], [BillingCity], [BillingZip])
    SELECT k.[MemberId], k.[Name], k.[Tier], k.[BillingCity], k.[BillingZip]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[Member] AS t WHERE t.[MemberId] = k.[MemberId]);

    DELETE c
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN [ws].[MemberPhones] AS c ON c.[MemberId] = k.[MemberId];
    INSERT INTO [ws].[MemberPhones] ([MemberId], [Ordinal], [Number], [Extension])
    SELECT k.[MemberId], n.[BatchOrdinal], n.[Number], n.[Extension]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN @BatchPhones AS n ON n.[BatchItem] = k.[BatchItem];

    DELETE c
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN [ws].[MemberScores] AS c ON c.[MemberId] = k.[MemberId];
    INSERT INTO [ws].[MemberScores] ([MemberId], [Ordinal], [Value])
    SELECT k.[MemberId], n.[BatchOrdinal], n.[Value]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN @BatchScores AS n ON n.[BatchItem] = k.[BatchItem];

    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Member] TO orleans_reporter;
GRANT SELECT ON [ws].[MemberPhones] TO orleans_reporter;
GRANT SELECT ON [ws].[MemberScores] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadMemberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteMemberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearMemberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadMemberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteMemberV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberPhonesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberScoresV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberPhonesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[MemberScoresWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"Member","step":1,"fingerprint":1654258653287777661,"state_name":"ws.member","last_id":15,"last_version":1,"current":1,"tables":[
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
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"MemberId","family":"I32","type":"int"},{"column":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":40}},{"column":4,"name":"Tier","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},{"column":5,"name":"BillingCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},{"column":6,"name":"BillingZip","family":"Text","type":"nvarchar","nulls":"Any"}]},
-- {"table":7,"name":"Phones","slots":[{"column":10,"name":"Number","family":"Text","type":"nvarchar"},{"column":11,"name":"Extension","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"table":12,"name":"Scores","slots":[{"column":15,"name":"","family":"I64","type":"bigint"}]}]}]}
-- argentsea-model end
