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
    CONSTRAINT [PK_Subscriber] PRIMARY KEY ([SubscriberId]),
    CONSTRAINT [CK_Subscriber_Plan] CHECK ([Plan] IN (N'Free', N'Paid'))
);
CREATE INDEX [IX_Subscriber_Plan_Lapses] ON [ws].[Subscriber] ([Plan], [Lapses]);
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

    DELETE FROM [ws].[SubscriberPhones] WHERE [SubscriberId] = @SubscriberId;
    INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
    SELECT @SubscriberId, n.[Ordinal], n.[Number]
    FROM @Phones AS n;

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

CREATE TYPE [ws].[SubscriberReadBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchKey]     nvarchar(1500) NOT NULL,
    [SubscriberId] int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadSubscriberV1]
    @StateName nvarchar(128),
    @Batch     [ws].[SubscriberReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Before TABLE (Item int NOT NULL PRIMARY KEY, Etag uniqueidentifier NULL, Cleared bit NULL);
    INSERT INTO @Before (Item, Etag, Cleared)
    SELECT k.[BatchItem], e.Etag, e.Cleared
    FROM @Batch AS k
    OUTER APPLY orleans.EtagOfV1(@StateName, k.[BatchKey]) AS e;

    SELECT t.[Name], t.[Plan], t.[Lapses], t.[BillingCity],
           k.[BatchItem], CAST(CASE WHEN t.[SubscriberId] IS NULL THEN 0 ELSE 1 END AS bit) AS [BatchFound],
           b.Etag AS [BatchEtag], b.Cleared AS [BatchCleared]
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.[BatchItem]
    LEFT JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[SubscriberId];

    SELECT c.[Number], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = k.[SubscriberId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    -- The items that did not change while they were read.
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.[BatchItem]
    OUTER APPLY orleans.EtagOfV1(@StateName, k.[BatchKey]) AS e
    WHERE e.Etag = b.Etag OR (e.Etag IS NULL AND b.Etag IS NULL);
END;
GO

CREATE TYPE [ws].[SubscriberWriteBatchV1] AS TABLE (
    [BatchItem]         int NOT NULL,
    [BatchKey]          nvarchar(1500) NOT NULL,
    [BatchExpectedEtag] uniqueidentifier NULL,
    [BatchNewEtag]      uniqueidentifier NOT NULL,
    [SubscriberId]      int NOT NULL,
    [Name]              nvarchar(255) NOT NULL,
    [Plan]              nvarchar(100) NOT NULL,
    [Lapses]            datetimeoffset NULL,
    [BillingCity]       nvarchar(max) NOT NULL
);
GO

CREATE TYPE [ws].[SubscriberPhonesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Number]       nvarchar(max) NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteSubscriberV1]
    @StateName   nvarchar(128),
    @Batch       [ws].[SubscriberWriteBatchV1] READONLY,
    @BatchPhones [ws].[SubscriberPhonesWriteBatchV1] READONLY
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
        [Plan] = k.[Plan],
        [Lapses] = k.[Lapses],
        [BillingCity] = k.[BillingCity]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN [ws].[Subscriber] AS t ON t.[SubscriberId] = k.[SubscriberId];
    INSERT INTO [ws].[Subscriber] ([SubscriberId], [Name], [Plan], [Lapses], [BillingCity])
    SELECT k.[SubscriberId], k.[Name], k.[Plan], k.[Lapses], k.[BillingCity]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[Subscriber] AS t WHERE t.[SubscriberId] = k.[SubscriberId]);

    DELETE c
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN [ws].[SubscriberPhones] AS c ON c.[SubscriberId] = k.[SubscriberId];
    INSERT INTO [ws].[SubscriberPhones] ([SubscriberId], [Ordinal], [Number])
    SELECT k.[SubscriberId], n.[BatchOrdinal], n.[Number]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem]
    JOIN @BatchPhones AS n ON n.[BatchItem] = k.[BatchItem];

    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Subscriber] TO orleans_reporter;
GRANT SELECT ON [ws].[SubscriberPhones] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadSubscriberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearSubscriberV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadSubscriberV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteSubscriberV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberPhonesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[SubscriberPhonesWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 1
-- {"schema":"ws","name":"Subscriber","step":1,"fingerprint":1872656391916517932,"state_name":"ws.subscriber","last_id":10,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Subscriber","doc":"Someone who receives the tenant's service.","indexes":[[4,5]],"columns":[
-- {"id":2,"name":"SubscriberId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":255}},
-- {"id":4,"name":"Plan","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},
-- {"id":5,"name":"Lapses","doc":"When the plan ends, unless it is renewed.","family":"Instant","type":"datetimeoffset","nulls":"Any"},
-- {"id":6,"name":"BillingCity","family":"Text","type":"nvarchar"}]},
-- {"id":7,"name":"SubscriberPhones","columns":[
-- {"id":8,"name":"SubscriberId","role":"Key","family":"I32","type":"int"},
-- {"id":9,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":10,"name":"Number","family":"Text","type":"nvarchar"}]}],"versions":[
-- {"number":1,"batched":true,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"SubscriberId","family":"I32","type":"int"},{"column":3,"name":"Name","family":"Text","type":"nvarchar","size":{"Len":255}},{"column":4,"name":"Plan","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Free","Paid"]},{"column":5,"name":"Lapses","family":"Instant","type":"datetimeoffset","nulls":"Any"},{"column":6,"name":"BillingCity","family":"Text","type":"nvarchar"}]},
-- {"table":7,"name":"Phones","slots":[{"column":10,"name":"Number","family":"Text","type":"nvarchar"}]}]}]}
-- argentsea-model end
