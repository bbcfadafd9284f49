-- ArgentSea: a tenant's database, for SQL Server 2016 or later at compatibility level 130 or above.
-- It can be run again at any time:  sqlcmd -b -d <database> -i tenant.sql

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

-- One owner for all three, so that a login needs no rights on the tables behind a procedure.
IF SCHEMA_ID(N'orleans') IS NULL EXEC (N'CREATE SCHEMA orleans AUTHORIZATION dbo');
IF SCHEMA_ID(N'rdr') IS NULL EXEC (N'CREATE SCHEMA rdr AUTHORIZATION dbo');
IF SCHEMA_ID(N'wtr') IS NULL EXEC (N'CREATE SCHEMA wtr AUTHORIZATION dbo');
GO

IF DATABASE_PRINCIPAL_ID(N'orleans_reader') IS NULL CREATE ROLE orleans_reader;
IF DATABASE_PRINCIPAL_ID(N'orleans_writer') IS NULL CREATE ROLE orleans_writer;
IF DATABASE_PRINCIPAL_ID(N'orleans_client') IS NULL CREATE ROLE orleans_client;
IF DATABASE_PRINCIPAL_ID(N'orleans_reporter') IS NULL CREATE ROLE orleans_reporter;
GO

-- These cover every section below.
GRANT EXECUTE ON SCHEMA::rdr TO orleans_reader;
GRANT EXECUTE ON SCHEMA::rdr TO orleans_writer;
GRANT EXECUTE ON SCHEMA::wtr TO orleans_writer;
GRANT SELECT ON SCHEMA::orleans TO orleans_reporter;
GO

-- Etags ---------------------------------------------------------------------------------------

-- With hand-written routines, a row is the etag and the lock of its key and, once the record is
-- cleared, its tombstone. A generated table has etags of its own, and keeps only tombstones here.
-- Rows are found by hash: a grain key can outgrow an index key, and every collation ignores trailing spaces.
IF OBJECT_ID(N'orleans.GrainEtag', N'U') IS NULL
CREATE TABLE orleans.GrainEtag (
    KeyHash   varbinary(32)    NOT NULL CONSTRAINT PK_GrainEtag PRIMARY KEY,
    StateName nvarchar(128)    NOT NULL,
    GrainKey  nvarchar(1500)   NOT NULL,
    Etag      uniqueidentifier NOT NULL,
    ClearedAt datetime2(3)     NULL
);
GO

-- Nodes of release 0.1 would not see newer nodes' writes. Without these they cannot write.
DROP PROCEDURE IF EXISTS rdr.OrleansEtagReadV1;
DROP PROCEDURE IF EXISTS wtr.OrleansEtagClaimV1;
DROP PROCEDURE IF EXISTS orleans.EtagClaimBatchV1;
GO

IF OBJECT_ID(N'orleans.EtagOfV1') IS NULL
EXEC (N'CREATE FUNCTION orleans.EtagOfV1 (@StateName nvarchar(128), @GrainKey nvarchar(1500))
RETURNS TABLE AS RETURN
    SELECT e.Etag, CAST(CASE WHEN e.ClearedAt IS NULL THEN 0 ELSE 1 END AS bit) AS Cleared
    FROM orleans.GrainEtag AS e WITH (READCOMMITTEDLOCK)
    WHERE e.KeyHash = CAST(HASHBYTES(''SHA2_256'',
        CAST(DATALENGTH(@StateName) AS nvarchar(10)) + N'':'' + @StateName + @GrainKey) AS varbinary(32));');
GO

-- Returns NULLs for a key that was never written. It waits for a claim that has not committed,
-- even where READ_COMMITTED_SNAPSHOT is on. Release 0.1 stored the etag under the former name and
-- key, where it stays until the record's next claim.
IF OBJECT_ID(N'rdr.OrleansEtagReadV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansEtagReadV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansEtagReadV2
    @StateName nvarchar(128),
    @GrainKey nvarchar(1500),
    @FormerName nvarchar(128),
    @FormerKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Etag uniqueidentifier;
    DECLARE @Cleared bit;

    SELECT @Etag = e.Etag, @Cleared = e.Cleared FROM orleans.EtagOfV1(@StateName, @GrainKey) AS e;
    IF @Etag IS NULL
        SELECT @Etag = e.Etag, @Cleared = e.Cleared FROM orleans.EtagOfV1(@FormerName, @FormerKey) AS e;

    SELECT @Etag AS Etag, @Cleared AS Cleared;
END;
GO

-- Moves a key from @ExpectedEtag to @NewEtag and locks it until the transaction ends. Otherwise
-- it aborts the transaction: 51001 if this very write has already committed, else 51000.
IF OBJECT_ID(N'wtr.OrleansEtagClaimV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansEtagClaimV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansEtagClaimV2
    @StateName nvarchar(128),
    @GrainKey nvarchar(1500),
    @FormerName nvarchar(128),
    @FormerKey nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag uniqueidentifier,
    @Clearing bit
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256',
        CAST(DATALENGTH(@StateName) AS nvarchar(10)) + N':' + @StateName + @GrainKey);
    DECLARE @ClearedAt datetime2(3) = CASE WHEN @Clearing = 1 THEN SYSUTCDATETIME() END;
    DECLARE @IsFirst bit = 1;

    IF @ExpectedEtag IS NOT NULL
    BEGIN
        UPDATE orleans.GrainEtag
        SET Etag = @NewEtag, ClearedAt = @ClearedAt
        WHERE KeyHash = @KeyHash AND Etag = @ExpectedEtag;
        IF @@ROWCOUNT = 1 RETURN 0;

        DELETE FROM orleans.GrainEtag
        WHERE Etag = @ExpectedEtag AND KeyHash = CAST(HASHBYTES('SHA2_256',
            CAST(DATALENGTH(@FormerName) AS nvarchar(10)) + N':' + @FormerName + @FormerKey) AS varbinary(32));
        SET @IsFirst = @@ROWCOUNT;
    END;

    -- The primary key decides between first writers. A range lock would hold up other keys.
    IF @IsFirst = 1
    BEGIN
        BEGIN TRY
            INSERT INTO orleans.GrainEtag (KeyHash, StateName, GrainKey, Etag, ClearedAt)
            VALUES (@KeyHash, @StateName, @GrainKey, @NewEtag, @ClearedAt);
            RETURN 0;
        END TRY
        BEGIN CATCH
            IF ERROR_NUMBER() <> 2627 THROW;
        END CATCH;
    END;

    IF EXISTS (
        SELECT 1 FROM orleans.GrainEtag AS e WITH (READCOMMITTEDLOCK)
        WHERE e.KeyHash = @KeyHash AND e.Etag = @NewEtag)
        THROW 51001, N'this write has already committed', 1;
    THROW 51000, N'the record has changed since it was read', 1;
END;
GO

-- The rest, but for the purge, is for generated procedures and triggers.

-- The etags that each session is writing, which the triggers leave alone. A row lasts only within
-- its procedure's transaction.
IF OBJECT_ID(N'orleans.EtagWriting', N'U') IS NULL
CREATE TABLE orleans.EtagWriting (
    Spid int              NOT NULL,
    Etag uniqueidentifier NOT NULL,
    CONSTRAINT PK_EtagWriting PRIMARY KEY (Spid, Etag)
);
GO

-- Claims a key for a new row. The tombstone stays, in case another statement deletes the row. It
-- differs from the row's etag, which has 4 as its version digit, and still tells a retry of its own commit.
IF OBJECT_ID(N'orleans.EtagClaimNewV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.EtagClaimNewV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.EtagClaimNewV2
    @StateName nvarchar(128),
    @GrainKey nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag uniqueidentifier
AS
BEGIN
    DECLARE @Beneath uniqueidentifier = CAST(STUFF(CAST(@NewEtag AS nvarchar(36)), 15, 1, N'8') AS uniqueidentifier);
    EXEC wtr.OrleansEtagClaimV2 @StateName, @GrainKey, NULL, NULL, @ExpectedEtag, @Beneath, 1;
END;
GO

-- Table types are in wtr, so that the grant on that schema covers them.
IF TYPE_ID(N'wtr.OrleansEtagClaimsV1') IS NULL
CREATE TYPE wtr.OrleansEtagClaimsV1 AS TABLE (
    Item         int              NOT NULL,
    GrainKey     nvarchar(1500)   NOT NULL,
    ExpectedEtag uniqueidentifier NULL,
    NewEtag      uniqueidentifier NOT NULL
);
GO

-- The same for distinct keys, within the caller's transaction. It returns the items that had no tombstone.
-- It is made anew, as Babelfish cannot alter a procedure that takes a table. Meanwhile calls go alone.
DROP PROCEDURE IF EXISTS orleans.EtagClaimBatchV2;
GO
CREATE PROCEDURE orleans.EtagClaimBatchV2
    @StateName nvarchar(128),
    @Claims wtr.OrleansEtagClaimsV1 READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Keys TABLE (KeyHash varbinary(32) NOT NULL PRIMARY KEY, Item int NOT NULL);
    INSERT INTO @Keys (KeyHash, Item)
    SELECT HASHBYTES('SHA2_256', CAST(DATALENGTH(@StateName) AS nvarchar(10)) + N':' + @StateName + c.GrainKey), c.Item
    FROM @Claims AS c
    WHERE NOT EXISTS (SELECT 1 FROM orleans.EtagOfV1(@StateName, c.GrainKey) AS e);

    INSERT INTO orleans.GrainEtag (KeyHash, StateName, GrainKey, Etag, ClearedAt)
    SELECT k.KeyHash, @StateName, c.GrainKey,
           CAST(STUFF(CAST(c.NewEtag AS nvarchar(36)), 15, 1, N'8') AS uniqueidentifier), SYSUTCDATETIME()
    FROM @Keys AS k
    JOIN @Claims AS c ON c.Item = k.Item;

    SELECT k.Item FROM @Keys AS k;
END;
GO

-- Throws 51030 if a write of this table could fire a trigger that users added, which must not share
-- a transaction. That goes for its lists too, and for the tables that their deletes cascade to.
IF OBJECT_ID(N'orleans.CheckTriggersV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.CheckTriggersV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.CheckTriggersV2
    @Root nvarchar(600)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Tables TABLE (Id int NOT NULL PRIMARY KEY);
    INSERT INTO @Tables (Id) VALUES (OBJECT_ID(@Root));
    DECLARE @Added int = 1;
    WHILE @Added > 0
    BEGIN
        INSERT INTO @Tables (Id)
        SELECT DISTINCT f.parent_object_id
        FROM sys.foreign_keys AS f
        JOIN @Tables AS t ON t.Id = f.referenced_object_id
        WHERE f.delete_referential_action <> 0 AND f.parent_object_id NOT IN (SELECT Id FROM @Tables);
        SET @Added = @@ROWCOUNT;
    END;

    IF EXISTS (
        SELECT 1 FROM sys.triggers AS g JOIN @Tables AS t ON t.Id = g.parent_id
        WHERE g.is_disabled = 0 AND LOWER(LEFT(g.name, 14)) <> N'argentseaetag_')
        THROW 51030, N'the table has triggers of its own, so its calls go alone', 1;
END;
GO

-- The catalog shows a login only the tables that it has rights to, so the check runs as their owner.
IF OBJECT_ID(N'orleans.RequireNoUserCodeV2', N'P') IS NULL AND SERVERPROPERTY('Babelfish') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.RequireNoUserCodeV2 @Root nvarchar(600) WITH EXECUTE AS OWNER
            AS EXEC orleans.CheckTriggersV2 @Root;');
IF OBJECT_ID(N'orleans.RequireNoUserCodeV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.RequireNoUserCodeV2 @Root nvarchar(600)
            AS EXEC orleans.CheckTriggersV2 @Root;');
GO

-- Deletes old tombstones and returns how many. A retry that arrived after its tombstone was gone
-- could apply twice, so a tombstone is kept for a day at least.
IF OBJECT_ID(N'wtr.OrleansEtagPurgeV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansEtagPurgeV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansEtagPurgeV1
    @OlderThanDays int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Days int = CASE WHEN @OlderThanDays > 1 THEN @OlderThanDays ELSE 1 END;
    DECLARE @Cutoff datetime2(3) = DATEADD(day, -@Days, SYSUTCDATETIME());
    DECLARE @Purged bigint = 0;
    DECLARE @After varbinary(32) = 0x00;
    DECLARE @Last varbinary(32);

    -- In slices, because 5,000 row locks in one statement escalate to a lock on the whole table.
    WHILE @After IS NOT NULL
    BEGIN
        SET @Last = (
            SELECT TOP (1) slice.KeyHash
            FROM (
                SELECT TOP (2000) e.KeyHash FROM orleans.GrainEtag AS e
                WHERE e.KeyHash > @After ORDER BY e.KeyHash) AS slice
            ORDER BY slice.KeyHash DESC);
        DELETE FROM orleans.GrainEtag
        WHERE KeyHash > @After AND KeyHash <= @Last AND ClearedAt < @Cutoff;
        SET @Purged = @Purged + @@ROWCOUNT;
        SET @After = @Last;
    END;

    SELECT @Purged AS Purged;
END;
GO

-- How far each table's purge has got, and when the next is due. Whichever node asks then does it.
IF OBJECT_ID(N'orleans.PurgeProgress', N'U') IS NULL
CREATE TABLE orleans.PurgeProgress (
    TableName nvarchar(128) NOT NULL CONSTRAINT PK_PurgeProgress PRIMARY KEY,
    AfterHash varbinary(32) NOT NULL,
    DueAt     datetime2(3)  NOT NULL
);
GO

-- What nodes call by themselves. It deletes the tombstones older than 30 days among the next rows,
-- passing over those in use, and returns whether more rows follow. Nodes rely on the 30 days.
IF OBJECT_ID(N'wtr.OrleansEtagPurgeSliceV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansEtagPurgeSliceV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansEtagPurgeSliceV1
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET DEADLOCK_PRIORITY LOW;
    DECLARE @Now datetime2(3) = SYSUTCDATETIME();
    DECLARE @After varbinary(32);
    DECLARE @Last varbinary(32);
    DECLARE @HasMore bit = 0;

    BEGIN TRANSACTION;
    INSERT INTO orleans.PurgeProgress (TableName, AfterHash, DueAt)
    SELECT N'GrainEtag', 0x00, @Now
    WHERE NOT EXISTS (SELECT 1 FROM orleans.PurgeProgress AS p WITH (UPDLOCK, HOLDLOCK) WHERE p.TableName = N'GrainEtag');
    SELECT @After = p.AfterHash FROM orleans.PurgeProgress AS p WHERE p.TableName = N'GrainEtag' AND p.DueAt <= @Now;

    IF @After IS NOT NULL
    BEGIN
        SET @Last = (
            SELECT TOP (1) slice.KeyHash
            FROM (
                SELECT TOP (2000) t.KeyHash FROM orleans.GrainEtag AS t WITH (READPAST, READCOMMITTEDLOCK)
                WHERE t.KeyHash > @After ORDER BY t.KeyHash) AS slice
            ORDER BY slice.KeyHash DESC);
        DELETE FROM orleans.GrainEtag WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE KeyHash > @After AND KeyHash <= @Last AND ClearedAt < DATEADD(day, -30, @Now);
        IF @Last IS NOT NULL SET @HasMore = 1;
        UPDATE orleans.PurgeProgress
        SET AfterHash = COALESCE(@Last, 0x00), DueAt = CASE WHEN @Last IS NULL THEN DATEADD(day, 1, @Now) ELSE DueAt END
        WHERE TableName = N'GrainEtag';
    END;
    COMMIT TRANSACTION;

    SELECT @HasMore AS HasMore;
END;
GO

-- Units of work -------------------------------------------------------------------------------

-- Each unit leaves a row, by which a retry knows its own commit. With a ReceiptId it is a receipt
-- until ExpiresAt. KeyHash is that id's hash, or else the unit's id. Reply is JSON.
IF OBJECT_ID(N'orleans.Receipt', N'U') IS NULL
BEGIN
    CREATE TABLE orleans.Receipt (
        UnitId    uniqueidentifier NOT NULL CONSTRAINT PK_Receipt PRIMARY KEY,
        KeyHash   varbinary(32)    NOT NULL CONSTRAINT UQ_Receipt_KeyHash UNIQUE,
        ReceiptId nvarchar(255)    NULL,
        Reply     nvarchar(max)    NULL,
        ExpiresAt datetime2(3)     NOT NULL
    );
    CREATE INDEX IX_Receipt_ExpiresAt ON orleans.Receipt (ExpiresAt);
END;
GO

IF OBJECT_ID(N'rdr.OrleansReceiptReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansReceiptReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansReceiptReadV1
    @ReceiptId nvarchar(255)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @ReceiptId);
    SELECT r.Reply FROM orleans.Receipt AS r WHERE r.KeyHash = @KeyHash AND r.ExpiresAt > SYSUTCDATETIME();
END;
GO

-- A unit's first statement. It throws 51001 if this very unit has committed, and 51004 if another
-- has the receipt. Then it takes a lock for each eight digits of @LockNames, or one for all records.
-- The hints keep a serializable unit from locking the gaps around its row.
IF OBJECT_ID(N'wtr.OrleansUnitBeginV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansUnitBeginV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansUnitBeginV1
    @UnitId uniqueidentifier,
    @ReceiptId nvarchar(255),
    @Reply nvarchar(max),
    @LifetimeMs bigint,
    @LockNames nvarchar(256),
    @LocksAll bit
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Now datetime2(3) = SYSUTCDATETIME();
    DECLARE @ExpiresAt datetime2(3) =
        DATEADD(millisecond, CAST(@LifetimeMs % 1000 AS int), DATEADD(second, CAST(@LifetimeMs / 1000 AS int), @Now));
    DECLARE @KeyHash varbinary(32) = CAST(@UnitId AS varbinary(32));
    DECLARE @IsNew bit = 1;
    DECLARE @Granted int = 0;
    DECLARE @Place int = 1;
    DECLARE @Resource nvarchar(255);

    IF @ReceiptId IS NOT NULL
    BEGIN
        SET @KeyHash = HASHBYTES('SHA2_256', @ReceiptId);
        UPDATE orleans.Receipt WITH (READCOMMITTEDLOCK)
        SET KeyHash = CAST(UnitId AS varbinary(32)), ReceiptId = NULL, Reply = NULL
        WHERE KeyHash = @KeyHash AND ExpiresAt <= @Now;
    END;
    BEGIN TRY
        INSERT INTO orleans.Receipt (UnitId, KeyHash, ReceiptId, Reply, ExpiresAt)
        VALUES (@UnitId, @KeyHash, @ReceiptId, @Reply, @ExpiresAt);
    END TRY
    BEGIN CATCH
        IF ERROR_NUMBER() <> 2627 THROW;
        SET @IsNew = 0;
    END CATCH;
    IF @IsNew = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM orleans.Receipt AS r WITH (READCOMMITTEDLOCK) WHERE r.UnitId = @UnitId)
            THROW 51001, N'this write has already committed', 1;
        THROW 51004, N'an earlier unit of work has this receipt', 1;
    END;

    IF @LocksAll = 1
        EXEC @Granted = sp_getapplock @Resource = N'argentsea:units', @LockMode = 'Exclusive', @LockOwner = 'Transaction';
    ELSE IF @LockNames <> N''
        EXEC @Granted = sp_getapplock @Resource = N'argentsea:units', @LockMode = 'Shared', @LockOwner = 'Transaction';
    -- These only keep units from deadlocking, so one that is refused does no harm.
    WHILE @Granted >= 0 AND @Place < LEN(@LockNames)
    BEGIN
        SET @Resource = N'argentsea:unit:' + SUBSTRING(@LockNames, @Place, 8);
        EXEC @Granted = sp_getapplock @Resource = @Resource, @LockMode = 'Exclusive', @LockOwner = 'Transaction';
        SET @Place = @Place + 8;
    END;
END;
GO

-- What nodes call by themselves. A row stays for an hour after it expires, to outlast its unit's
-- retries. Returns whether there may be more.
IF OBJECT_ID(N'wtr.OrleansReceiptPurgeSliceV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReceiptPurgeSliceV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReceiptPurgeSliceV1
AS
BEGIN
    SET NOCOUNT ON;
    SET DEADLOCK_PRIORITY LOW;
    DECLARE @Cutoff datetime2(3) = DATEADD(hour, -1, SYSUTCDATETIME());
    DELETE TOP (1000) FROM orleans.Receipt WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE ExpiresAt < @Cutoff;
    SELECT CAST(CASE WHEN @@ROWCOUNT = 1000 THEN 1 ELSE 0 END AS bit) AS HasMore;
END;
GO

-- Reminders -----------------------------------------------------------------------------------

-- Rows are found by the digests of their texts, for the same reasons as etags are.
-- TickedAt is when the last delivered tick was due. It is kept only where LateTick is set.
IF OBJECT_ID(N'orleans.Reminder', N'U') IS NULL
CREATE TABLE orleans.Reminder (
    ServiceDigest varbinary(32)    NOT NULL,
    GrainHash     bigint           NOT NULL,
    GrainDigest   varbinary(32)    NOT NULL,
    NameDigest    varbinary(32)    NOT NULL,
    ServiceId     nvarchar(150)    NOT NULL,
    GrainId       nvarchar(1500)   NOT NULL,
    Name          nvarchar(255)    NOT NULL,
    StartAt       datetime2(3)     NOT NULL,
    PeriodMs      bigint           NOT NULL CONSTRAINT CK_Reminder_PeriodMs CHECK (PeriodMs > 0),
    LateTick      bit              NOT NULL,
    TickedAt      datetime2(3)     NULL,
    Etag          uniqueidentifier NOT NULL,
    CONSTRAINT PK_Reminder PRIMARY KEY (ServiceDigest, GrainHash, GrainDigest, NameDigest)
);
GO

-- With Cron and TimeZone, StartAt is the first tick and PeriodMs is unused.
-- NoticedAt is the start of 1900 from a write until a silo next reads the changes.
IF COL_LENGTH(N'orleans.Reminder', N'Cron') IS NULL
ALTER TABLE orleans.Reminder ADD Cron nvarchar(255) NULL;
IF COL_LENGTH(N'orleans.Reminder', N'TimeZone') IS NULL
ALTER TABLE orleans.Reminder ADD TimeZone nvarchar(255) NULL;
IF COL_LENGTH(N'orleans.Reminder', N'NoticedAt') IS NULL
ALTER TABLE orleans.Reminder ADD NoticedAt datetime2(6) NOT NULL CONSTRAINT DF_Reminder_NoticedAt DEFAULT '1970-01-01';
GO

-- Babelfish adds a suffix to an index's name.
IF NOT EXISTS (SELECT 1 FROM sys.indexes WHERE object_id = OBJECT_ID(N'orleans.Reminder') AND name LIKE N'IX_Reminder_NoticedAt%')
CREATE INDEX IX_Reminder_NoticedAt ON orleans.Reminder (NoticedAt);
GO

-- Nodes of release 0.1 would misread cron schedules.
DROP PROCEDURE IF EXISTS rdr.OrleansReminderReadV1;
DROP PROCEDURE IF EXISTS rdr.OrleansReminderReadRangesV1;
DROP PROCEDURE IF EXISTS wtr.OrleansReminderWriteV1;
GO

-- A NULL @OnlyName stands for all of the grain's reminders.
IF OBJECT_ID(N'rdr.OrleansReminderReadV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansReminderReadV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansReminderReadV2
    @ServiceId nvarchar(150),
    @GrainId nvarchar(1500),
    @GrainHash bigint,
    @OnlyName nvarchar(255)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @GrainDigest varbinary(32) = HASHBYTES('SHA2_256', @GrainId);
    DECLARE @NameDigest varbinary(32) = HASHBYTES('SHA2_256', @OnlyName);

    SELECT r.GrainId, r.Name, r.StartAt, r.PeriodMs, r.Cron, r.TimeZone, r.LateTick, r.TickedAt, r.Etag
    FROM orleans.Reminder AS r
    WHERE r.ServiceDigest = @ServiceDigest AND r.GrainHash = @GrainHash AND r.GrainDigest = @GrainDigest
      AND (@OnlyName IS NULL OR r.NameDigest = @NameDigest);
END;
GO

-- @Ranges is JSON, with both bounds included and no overlaps: [{"low": 0, "high": 99}].
IF OBJECT_ID(N'rdr.OrleansReminderReadRangesV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansReminderReadRangesV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansReminderReadRangesV2
    @ServiceId nvarchar(150),
    @Ranges nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);

    SELECT r.GrainId, r.Name, r.StartAt, r.PeriodMs, r.Cron, r.TimeZone, r.LateTick, r.TickedAt, r.Etag
    FROM OPENJSON(@Ranges) WITH (Low bigint '$.low', High bigint '$.high') AS j
    JOIN orleans.Reminder AS r
        ON r.ServiceDigest = @ServiceDigest AND r.GrainHash BETWEEN j.Low AND j.High;
END;
GO

-- The reminders in these ranges: all if @Since is NULL, or else those written after the call whose
-- ReadAt it is. With none, one row for ReadAt. Rows get their time here, after their commit,
-- because one that a writer chose could be older than any reader's @Since by the time it is seen.
IF OBJECT_ID(N'wtr.OrleansReminderReadChangesV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderReadChangesV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderReadChangesV1
    @ServiceId nvarchar(150),
    @Ranges nvarchar(max),
    @Since datetime2(6)
AS
BEGIN
    SET NOCOUNT ON;
    -- It locks the two indexes in the opposite order to a writer, and is the one to try again.
    SET DEADLOCK_PRIORITY LOW;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @ReadAt datetime2(6) = SYSUTCDATETIME();
    DECLARE @New TABLE (
        GrainHash bigint NOT NULL, GrainDigest varbinary(32) NOT NULL, NameDigest varbinary(32) NOT NULL,
        Etag uniqueidentifier NOT NULL);
    DECLARE @Found int = 2000;

    -- Listed first, so that each row was committed before the time that it gets. In slices, because
    -- 5,000 row locks in one statement escalate to a lock on the whole table.
    WHILE @Found = 2000
    BEGIN
        DELETE FROM @New;
        INSERT INTO @New (GrainHash, GrainDigest, NameDigest, Etag)
        SELECT TOP (2000) n.GrainHash, n.GrainDigest, n.NameDigest, n.Etag
        FROM orleans.Reminder AS n WITH (READPAST, READCOMMITTEDLOCK)
        WHERE n.NoticedAt = '1900-01-01' AND n.ServiceDigest = @ServiceDigest;

        UPDATE r SET NoticedAt = SYSUTCDATETIME()
        FROM @New AS n
        JOIN orleans.Reminder AS r WITH (READPAST, READCOMMITTEDLOCK)
            ON r.ServiceDigest = @ServiceDigest AND r.GrainHash = n.GrainHash
            AND r.GrainDigest = n.GrainDigest AND r.NameDigest = n.NameDigest AND r.Etag = n.Etag;
        SET @Found = @@ROWCOUNT;
    END;

    SELECT @ReadAt AS ReadAt, c.GrainId, c.Name, c.StartAt, c.PeriodMs, c.Cron, c.TimeZone, c.LateTick, c.TickedAt, c.Etag
    FROM (SELECT 1 AS One) AS t
    LEFT JOIN (
        SELECT r.GrainId, r.Name, r.StartAt, r.PeriodMs, r.Cron, r.TimeZone, r.LateTick, r.TickedAt, r.Etag
        FROM OPENJSON(@Ranges) WITH (Low bigint '$.low', High bigint '$.high') AS j
        JOIN orleans.Reminder AS r ON r.ServiceDigest = @ServiceDigest AND r.GrainHash BETWEEN j.Low AND j.High
        WHERE @Since IS NULL OR r.NoticedAt = '1900-01-01' OR r.NoticedAt >= @Since) AS c ON 1 = 1
    OPTION (RECOMPILE);
END;
GO

-- The etags of those that exist. @Keys is JSON: [{"item": 0, "grain": "cart/7", "hash": 99, "name": "expire"}].
IF OBJECT_ID(N'rdr.OrleansReminderReadEtagsV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansReminderReadEtagsV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansReminderReadEtagsV1
    @ServiceId nvarchar(150),
    @Keys nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);

    SELECT ISNULL(j.Item, -1) AS Item, r.Etag
    FROM OPENJSON(@Keys) WITH (
        Item int '$.item', GrainId nvarchar(1500) '$.grain', GrainHash bigint '$.hash', Name nvarchar(255) '$.name') AS j
    JOIN orleans.Reminder AS r
        ON r.ServiceDigest = @ServiceDigest AND r.GrainHash = j.GrainHash
        AND r.GrainDigest = HASHBYTES('SHA2_256', j.GrainId) AND r.NameDigest = HASHBYTES('SHA2_256', j.Name);
END;
GO

-- Stores a reminder, unless @KeepExisting is set and there is one. Returns what is stored.
IF OBJECT_ID(N'wtr.OrleansReminderWriteV2', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderWriteV2 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderWriteV2
    @ServiceId nvarchar(150),
    @GrainId nvarchar(1500),
    @GrainHash bigint,
    @Name nvarchar(255),
    @StartAt datetime2(3),
    @PeriodMs bigint,
    @Cron nvarchar(255),
    @TimeZone nvarchar(255),
    @LateTick bit,
    @NewEtag uniqueidentifier,
    @KeepExisting bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @GrainDigest varbinary(32) = HASHBYTES('SHA2_256', @GrainId);
    DECLARE @NameDigest varbinary(32) = HASHBYTES('SHA2_256', @Name);
    DECLARE @TickedAt datetime2(3);

    -- Where each statement commits alone, the primary key decides between first writers, and the
    -- loser goes round again. In a unit of work that error would be fatal, so the key's range is held.
    WHILE 1 = 1
    BEGIN
        IF @KeepExisting = 1
        BEGIN
            SELECT @StartAt = StartAt, @PeriodMs = PeriodMs, @Cron = Cron, @TimeZone = TimeZone,
                   @LateTick = LateTick, @TickedAt = TickedAt, @NewEtag = Etag
            FROM orleans.Reminder WITH (UPDLOCK, HOLDLOCK)
            WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
              AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest;
            IF @@ROWCOUNT = 1 BREAK;
        END
        ELSE
        BEGIN
            UPDATE orleans.Reminder WITH (UPDLOCK, HOLDLOCK)
            SET StartAt = @StartAt, PeriodMs = @PeriodMs, Cron = @Cron, TimeZone = @TimeZone,
                LateTick = @LateTick, TickedAt = NULL, Etag = @NewEtag, NoticedAt = '1900-01-01'
            WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
              AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest;
            IF @@ROWCOUNT = 1 BREAK;
        END;

        BEGIN TRY
            INSERT INTO orleans.Reminder (
                ServiceDigest, GrainHash, GrainDigest, NameDigest,
                ServiceId, GrainId, Name, StartAt, PeriodMs, Cron, TimeZone, LateTick, Etag, NoticedAt)
            VALUES (
                @ServiceDigest, @GrainHash, @GrainDigest, @NameDigest,
                @ServiceId, @GrainId, @Name, @StartAt, @PeriodMs, @Cron, @TimeZone, @LateTick, @NewEtag, '1900-01-01');
            BREAK;
        END TRY
        BEGIN CATCH
            IF ERROR_NUMBER() <> 2627 THROW;
        END CATCH;
    END;

    SELECT @GrainId AS GrainId, @Name AS Name, @StartAt AS StartAt, @PeriodMs AS PeriodMs,
           @Cron AS Cron, @TimeZone AS TimeZone, @LateTick AS LateTick, @TickedAt AS TickedAt, @NewEtag AS Etag;
END;
GO

-- Records a delivered tick. The etag stays, because the schedule does.
IF OBJECT_ID(N'wtr.OrleansReminderTickedV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderTickedV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderTickedV1
    @ServiceId nvarchar(150),
    @GrainId nvarchar(1500),
    @GrainHash bigint,
    @Name nvarchar(255),
    @Etag uniqueidentifier,
    @TickedAt datetime2(3)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @GrainDigest varbinary(32) = HASHBYTES('SHA2_256', @GrainId);
    DECLARE @NameDigest varbinary(32) = HASHBYTES('SHA2_256', @Name);

    UPDATE orleans.Reminder SET TickedAt = @TickedAt
    WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
      AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest
      AND Etag = @Etag AND (TickedAt IS NULL OR TickedAt < @TickedAt);
END;
GO

IF OBJECT_ID(N'wtr.OrleansReminderRemoveV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderRemoveV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderRemoveV1
    @ServiceId nvarchar(150),
    @GrainId nvarchar(1500),
    @GrainHash bigint,
    @Name nvarchar(255),
    @Etag uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @GrainDigest varbinary(32) = HASHBYTES('SHA2_256', @GrainId);
    DECLARE @NameDigest varbinary(32) = HASHBYTES('SHA2_256', @Name);
    DECLARE @Removed bit = 0;

    DELETE FROM orleans.Reminder
    WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
      AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest AND Etag = @Etag;
    IF @@ROWCOUNT = 1 SET @Removed = 1;

    SELECT @Removed AS Removed;
END;
GO

-- For a unit of work: removes a reminder unless it is gone, and throws 51000 if it has another etag.
IF OBJECT_ID(N'wtr.OrleansReminderUnregisterV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderUnregisterV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderUnregisterV1
    @ServiceId nvarchar(150),
    @GrainId nvarchar(1500),
    @GrainHash bigint,
    @Name nvarchar(255),
    @Etag uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @GrainDigest varbinary(32) = HASHBYTES('SHA2_256', @GrainId);
    DECLARE @NameDigest varbinary(32) = HASHBYTES('SHA2_256', @Name);

    DELETE FROM orleans.Reminder
    WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
      AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest AND Etag = @Etag;
    IF EXISTS (
        SELECT 1 FROM orleans.Reminder WITH (UPDLOCK)
        WHERE ServiceDigest = @ServiceDigest AND GrainHash = @GrainHash
          AND GrainDigest = @GrainDigest AND NameDigest = @NameDigest)
        THROW 51000, N'the reminder has been replaced since it was read', 1;
END;
GO

IF OBJECT_ID(N'wtr.OrleansReminderClearV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansReminderClearV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansReminderClearV1
    @ServiceId nvarchar(150)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DELETE FROM orleans.Reminder WHERE ServiceDigest = @ServiceDigest;
END;
GO

-- Journals ------------------------------------------------------------------------------------

-- A journal's content is the chunks of its Segment, from byte 0 to ContentLength. An append adds a
-- chunk; a replacement starts a new segment. Every change of content draws a new Version, by which
-- a retry knows its own commit. A row without an Etag is no journal, only its tombstone.
-- IdStart is as much of the id as an index can hold. It is cut under its own collation, since the
-- database's may count a surrogate pair as one character.
IF OBJECT_ID(N'orleans.Journal', N'U') IS NULL
BEGIN
    CREATE TABLE orleans.Journal (
        KeyHash        varbinary(32)    NOT NULL CONSTRAINT PK_Journal PRIMARY KEY,
        JournalId      nvarchar(2000)   NOT NULL,
        IdStart        nvarchar(400)    COLLATE Latin1_General_BIN2 NOT NULL,
        Version        uniqueidentifier NULL,
        Segment        uniqueidentifier NULL,
        ContentLength  bigint           NOT NULL,
        SnapshotLength bigint           NOT NULL,
        Appends        bigint           NOT NULL,
        Format         nvarchar(100)    NULL,
        Etag           uniqueidentifier NULL,
        Properties     nvarchar(max)    NULL,
        DeletedAt      datetime2(3)     NULL
    );
    CREATE INDEX IX_Journal_IdStart ON orleans.Journal (IdStart);
END;
GO

IF OBJECT_ID(N'orleans.JournalChunk', N'U') IS NULL
CREATE TABLE orleans.JournalChunk (
    KeyHash varbinary(32)    NOT NULL,
    Segment uniqueidentifier NOT NULL,
    StartAt bigint           NOT NULL,
    Bytes   varbinary(max)   NOT NULL,
    CONSTRAINT PK_JournalChunk PRIMARY KEY (KeyHash, Segment, StartAt)
);
GO

-- Properties is a JSON object of strings.
IF OBJECT_ID(N'rdr.OrleansJournalReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansJournalReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansJournalReadV1
    @JournalId nvarchar(2000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);

    SELECT j.Version, j.Segment, j.ContentLength, j.SnapshotLength, j.Appends,
           j.Format, j.Etag, j.Properties
    FROM orleans.Journal AS j
    WHERE j.KeyHash = @KeyHash;
END;
GO

IF OBJECT_ID(N'rdr.OrleansJournalReadChunksV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansJournalReadChunksV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansJournalReadChunksV1
    @JournalId nvarchar(2000),
    @Segment uniqueidentifier,
    @FromByte bigint,
    @BeforeByte bigint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);

    SELECT c.StartAt, c.Bytes
    FROM orleans.JournalChunk AS c
    WHERE c.KeyHash = @KeyHash AND c.Segment = @Segment
      AND c.StartAt >= @FromByte AND c.StartAt < @BeforeByte
    ORDER BY c.StartAt;
END;
GO

-- At least the journals at or below a prefix.
IF OBJECT_ID(N'rdr.OrleansJournalListV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansJournalListV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansJournalListV1
    @Prefix nvarchar(2000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Pattern nvarchar(801) = REPLACE(REPLACE(REPLACE(REPLACE(
        LEFT(@Prefix COLLATE Latin1_General_BIN2, 400),
        N'!', N'!!'), N'%', N'!%'), N'_', N'!_'), N'[', N'![') + N'%';

    SELECT j.JournalId
    FROM orleans.Journal AS j
    WHERE j.IdStart LIKE @Pattern ESCAPE N'!' AND j.Etag IS NOT NULL;
END;
GO

-- Gives a first writer a tombstone to update. It runs outside the writer's transaction, which a
-- duplicate key would doom.
IF OBJECT_ID(N'orleans.JournalEnsureRowV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.JournalEnsureRowV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.JournalEnsureRowV1
    @KeyHash varbinary(32),
    @JournalId nvarchar(2000)
AS
BEGIN
    SET NOCOUNT ON;
    -- An old tombstone is renewed, or a purge could take it before the writer's update.
    UPDATE orleans.Journal SET DeletedAt = SYSUTCDATETIME() WHERE KeyHash = @KeyHash AND DeletedAt IS NOT NULL;
    IF EXISTS (SELECT 1 FROM orleans.Journal AS j WHERE j.KeyHash = @KeyHash) RETURN 0;
    BEGIN TRY
        INSERT INTO orleans.Journal (
            KeyHash, JournalId, IdStart, ContentLength, SnapshotLength, Appends, DeletedAt)
        VALUES (
            @KeyHash, @JournalId, LEFT(@JournalId COLLATE Latin1_General_BIN2, 400),
            0, 0, 0, SYSUTCDATETIME());
    END TRY
    BEGIN CATCH
        IF ERROR_NUMBER() <> 2627 THROW;
    END CATCH;
END;
GO

-- Throws 51000 unless the journal has this version.
IF OBJECT_ID(N'orleans.JournalRequireVersionV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.JournalRequireVersionV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.JournalRequireVersionV1
    @KeyHash varbinary(32),
    @Version uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Stored uniqueidentifier;
    SELECT @Stored = j.Version FROM orleans.Journal AS j WITH (READCOMMITTEDLOCK)
    WHERE j.KeyHash = @KeyHash;
    IF @Stored = @Version OR (@Stored IS NULL AND @Version IS NULL) RETURN 0;
    THROW 51000, N'the journal has changed since it was read', 1;
END;
GO

-- In slices, because 5,000 row locks in one statement escalate to a lock on the whole table.
IF OBJECT_ID(N'orleans.JournalKeepSegmentV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.JournalKeepSegmentV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.JournalKeepSegmentV1
    @KeyHash varbinary(32),
    @Segment uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Deleted int = 2000;
    WHILE @Deleted = 2000
    BEGIN
        DELETE TOP (2000) FROM orleans.JournalChunk WHERE KeyHash = @KeyHash AND Segment <> @Segment;
        SET @Deleted = @@ROWCOUNT;
    END;
END;
GO

-- Append, replace and delete each move a journal from @ExpectedVersion to @NewVersion. If it is
-- there already they do nothing; if it has any other version they throw 51000.
IF OBJECT_ID(N'wtr.OrleansJournalAppendV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalAppendV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalAppendV1
    @JournalId nvarchar(2000),
    @ExpectedVersion uniqueidentifier,
    @NewVersion uniqueidentifier,
    @Format nvarchar(100),
    @Bytes varbinary(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);
    DECLARE @Length bigint = DATALENGTH(@Bytes);
    IF @ExpectedVersion IS NULL EXEC orleans.JournalEnsureRowV1 @KeyHash, @JournalId;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE orleans.Journal
    SET Version = @NewVersion, Segment = COALESCE(Segment, @NewVersion),
        ContentLength = ContentLength + @Length, Appends = Appends + 1,
        Format = COALESCE(Format, @Format), Etag = COALESCE(Etag, @NewVersion), DeletedAt = NULL
    WHERE KeyHash = @KeyHash
      AND (Version = @ExpectedVersion OR (Version IS NULL AND @ExpectedVersion IS NULL));
    IF @@ROWCOUNT = 0
        EXEC orleans.JournalRequireVersionV1 @KeyHash, @NewVersion;
    ELSE
        INSERT INTO orleans.JournalChunk (KeyHash, Segment, StartAt, Bytes)
        SELECT j.KeyHash, j.Segment, j.ContentLength - @Length, @Bytes
        FROM orleans.Journal AS j
        WHERE j.KeyHash = @KeyHash AND @Length > 0;
    COMMIT TRANSACTION;
END;
GO

IF TYPE_ID(N'wtr.OrleansJournalAppendsV1') IS NULL
CREATE TYPE wtr.OrleansJournalAppendsV1 AS TABLE (
    Item            int              NOT NULL,
    JournalId       nvarchar(2000)   NOT NULL,
    ExpectedVersion uniqueidentifier NULL,
    NewVersion      uniqueidentifier NOT NULL,
    Format          nvarchar(100)    NOT NULL,
    Bytes           varbinary(max)   NOT NULL
);
GO

-- Appends to distinct journals, and returns the items that it served. It passes over a journal that
-- has another version.
-- It is made anew, as Babelfish cannot alter a procedure that takes a table. Meanwhile calls go alone.
DROP PROCEDURE IF EXISTS wtr.OrleansJournalAppendBatchV1;
GO
CREATE PROCEDURE wtr.OrleansJournalAppendBatchV1
    @Appends wtr.OrleansJournalAppendsV1 READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Keys TABLE (KeyHash varbinary(32) NOT NULL PRIMARY KEY, Item int NOT NULL);
    DECLARE @Moved TABLE (
        Item int NOT NULL PRIMARY KEY, KeyHash varbinary(32) NOT NULL,
        Segment uniqueidentifier NOT NULL, ContentLength bigint NOT NULL);
    INSERT INTO @Keys (KeyHash, Item) SELECT HASHBYTES('SHA2_256', a.JournalId), a.Item FROM @Appends AS a;

    BEGIN TRANSACTION;
    INSERT INTO orleans.Journal (KeyHash, JournalId, IdStart, ContentLength, SnapshotLength, Appends)
    SELECT k.KeyHash, a.JournalId, LEFT(a.JournalId COLLATE Latin1_General_BIN2, 400), 0, 0, 0
    FROM @Keys AS k
    JOIN @Appends AS a ON a.Item = k.Item
    WHERE a.ExpectedVersion IS NULL
      AND NOT EXISTS (SELECT 1 FROM orleans.Journal AS j WHERE j.KeyHash = k.KeyHash);

    UPDATE j
    SET Version = a.NewVersion, Segment = COALESCE(j.Segment, a.NewVersion),
        ContentLength = j.ContentLength + DATALENGTH(a.Bytes), Appends = j.Appends + 1,
        Format = COALESCE(j.Format, a.Format), Etag = COALESCE(j.Etag, a.NewVersion), DeletedAt = NULL
    FROM @Keys AS k
    JOIN @Appends AS a ON a.Item = k.Item
    JOIN orleans.Journal AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON j.KeyHash = k.KeyHash
    WHERE j.Version = a.ExpectedVersion OR (j.Version IS NULL AND a.ExpectedVersion IS NULL);

    INSERT INTO @Moved (Item, KeyHash, Segment, ContentLength)
    SELECT k.Item, j.KeyHash, j.Segment, j.ContentLength
    FROM @Keys AS k
    JOIN @Appends AS a ON a.Item = k.Item
    JOIN orleans.Journal AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        ON j.KeyHash = k.KeyHash AND j.Version = a.NewVersion;

    INSERT INTO orleans.JournalChunk (KeyHash, Segment, StartAt, Bytes)
    SELECT m.KeyHash, m.Segment, m.ContentLength - DATALENGTH(a.Bytes), a.Bytes
    FROM @Moved AS m
    JOIN @Appends AS a ON a.Item = m.Item
    WHERE DATALENGTH(a.Bytes) > 0;
    COMMIT TRANSACTION;

    SELECT Item FROM @Moved;
END;
GO

-- Stores a part of a large snapshot, which stays unseen until the replacement.
IF OBJECT_ID(N'wtr.OrleansJournalStageV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalStageV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalStageV1
    @JournalId nvarchar(2000),
    @ExpectedVersion uniqueidentifier,
    @NewVersion uniqueidentifier,
    @StartAt bigint,
    @Bytes varbinary(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);
    EXEC orleans.JournalRequireVersionV1 @KeyHash, @ExpectedVersion;

    BEGIN TRY
        INSERT INTO orleans.JournalChunk (KeyHash, Segment, StartAt, Bytes)
        VALUES (@KeyHash, @NewVersion, @StartAt, @Bytes);
    END TRY
    BEGIN CATCH
        IF ERROR_NUMBER() <> 2627 THROW;
    END CATCH;
END;
GO

-- Stores the last part of a snapshot, and removes every other segment, finished or not.
IF OBJECT_ID(N'wtr.OrleansJournalReplaceV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalReplaceV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalReplaceV1
    @JournalId nvarchar(2000),
    @ExpectedVersion uniqueidentifier,
    @NewVersion uniqueidentifier,
    @Format nvarchar(100),
    @StartAt bigint,
    @Bytes varbinary(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);
    DECLARE @Length bigint = @StartAt + DATALENGTH(@Bytes);
    IF @ExpectedVersion IS NULL EXEC orleans.JournalEnsureRowV1 @KeyHash, @JournalId;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE orleans.Journal
    SET Version = @NewVersion, Segment = @NewVersion,
        ContentLength = @Length, SnapshotLength = @Length, Appends = 0,
        Format = @Format, Etag = COALESCE(Etag, @NewVersion), DeletedAt = NULL
    WHERE KeyHash = @KeyHash
      AND (Version = @ExpectedVersion OR (Version IS NULL AND @ExpectedVersion IS NULL));
    IF @@ROWCOUNT = 0
        EXEC orleans.JournalRequireVersionV1 @KeyHash, @NewVersion;
    ELSE
    BEGIN
        -- A failover between the parts may have lost some.
        IF @StartAt <> (
            SELECT COALESCE(SUM(CAST(DATALENGTH(c.Bytes) AS bigint)), 0)
            FROM orleans.JournalChunk AS c
            WHERE c.KeyHash = @KeyHash AND c.Segment = @NewVersion)
            THROW 50000, N'parts of the snapshot are missing', 1;
        EXEC orleans.JournalKeepSegmentV1 @KeyHash, @NewVersion;
        IF @Length > @StartAt
            INSERT INTO orleans.JournalChunk (KeyHash, Segment, StartAt, Bytes)
            VALUES (@KeyHash, @NewVersion, @StartAt, @Bytes);
    END;
    COMMIT TRANSACTION;
END;
GO

IF OBJECT_ID(N'wtr.OrleansJournalDeleteV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalDeleteV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalDeleteV1
    @JournalId nvarchar(2000),
    @ExpectedVersion uniqueidentifier,
    @NewVersion uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);
    IF @ExpectedVersion IS NULL EXEC orleans.JournalEnsureRowV1 @KeyHash, @JournalId;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    UPDATE orleans.Journal
    SET Version = @NewVersion, Segment = NULL, ContentLength = 0, SnapshotLength = 0, Appends = 0,
        Format = NULL, Etag = NULL, Properties = NULL, DeletedAt = SYSUTCDATETIME()
    WHERE KeyHash = @KeyHash
      AND (Version = @ExpectedVersion OR (Version IS NULL AND @ExpectedVersion IS NULL));
    IF @@ROWCOUNT = 0
        EXEC orleans.JournalRequireVersionV1 @KeyHash, @NewVersion;
    ELSE
        EXEC orleans.JournalKeepSegmentV1 @KeyHash, @NewVersion;
    COMMIT TRANSACTION;
END;
GO

-- Moves the properties from @ExpectedEtag to @NewEtag, in the same way. A NULL @ExpectedEtag
-- creates the journal.
IF OBJECT_ID(N'wtr.OrleansJournalSetPropertiesV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalSetPropertiesV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalSetPropertiesV1
    @JournalId nvarchar(2000),
    @ExpectedEtag uniqueidentifier,
    @NewEtag uniqueidentifier,
    @Properties nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256', @JournalId);
    IF @ExpectedEtag IS NULL EXEC orleans.JournalEnsureRowV1 @KeyHash, @JournalId;

    UPDATE orleans.Journal
    SET Etag = @NewEtag, Properties = @Properties, DeletedAt = NULL
    WHERE KeyHash = @KeyHash AND (Etag = @ExpectedEtag OR (Etag IS NULL AND @ExpectedEtag IS NULL));
    IF @@ROWCOUNT = 1 RETURN 0;

    IF NOT EXISTS (
        SELECT 1 FROM orleans.Journal AS j WITH (READCOMMITTEDLOCK)
        WHERE j.KeyHash = @KeyHash AND j.Etag = @NewEtag)
        THROW 51000, N'the journal''s properties have changed since they were read', 1;
END;
GO

-- Deletes old tombstones and returns how many. As for etags, each is kept for a day at least.
IF OBJECT_ID(N'wtr.OrleansJournalPurgeV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalPurgeV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalPurgeV1
    @OlderThanDays int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Days int = CASE WHEN @OlderThanDays > 1 THEN @OlderThanDays ELSE 1 END;
    DECLARE @Cutoff datetime2(3) = DATEADD(day, -@Days, SYSUTCDATETIME());
    DECLARE @Purged bigint = 0;
    DECLARE @Deleted int = 2000;

    WHILE @Deleted = 2000
    BEGIN
        DELETE TOP (2000) FROM orleans.Journal WHERE DeletedAt < @Cutoff;
        SET @Deleted = @@ROWCOUNT;
        SET @Purged = @Purged + @Deleted;
    END;

    SELECT @Purged AS Purged;
END;
GO

-- The same as for etags, which nodes call by themselves.
IF OBJECT_ID(N'wtr.OrleansJournalPurgeSliceV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJournalPurgeSliceV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJournalPurgeSliceV1
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET DEADLOCK_PRIORITY LOW;
    DECLARE @Now datetime2(3) = SYSUTCDATETIME();
    DECLARE @After varbinary(32);
    DECLARE @Last varbinary(32);
    DECLARE @HasMore bit = 0;

    BEGIN TRANSACTION;
    INSERT INTO orleans.PurgeProgress (TableName, AfterHash, DueAt)
    SELECT N'Journal', 0x00, @Now
    WHERE NOT EXISTS (SELECT 1 FROM orleans.PurgeProgress AS p WITH (UPDLOCK, HOLDLOCK) WHERE p.TableName = N'Journal');
    SELECT @After = p.AfterHash FROM orleans.PurgeProgress AS p WHERE p.TableName = N'Journal' AND p.DueAt <= @Now;

    IF @After IS NOT NULL
    BEGIN
        SET @Last = (
            SELECT TOP (1) slice.KeyHash
            FROM (
                SELECT TOP (2000) t.KeyHash FROM orleans.Journal AS t WITH (READPAST, READCOMMITTEDLOCK)
                WHERE t.KeyHash > @After ORDER BY t.KeyHash) AS slice
            ORDER BY slice.KeyHash DESC);
        DELETE FROM orleans.Journal WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE KeyHash > @After AND KeyHash <= @Last AND DeletedAt < DATEADD(day, -30, @Now);
        IF @Last IS NOT NULL SET @HasMore = 1;
        UPDATE orleans.PurgeProgress
        SET AfterHash = COALESCE(@Last, 0x00), DueAt = CASE WHEN @Last IS NULL THEN DATEADD(day, 1, @Now) ELSE DueAt END
        WHERE TableName = N'Journal';
    END;
    COMMIT TRANSACTION;

    SELECT @HasMore AS HasMore;
END;
GO

-- Jobs ----------------------------------------------------------------------------------------

-- A job has a row until it ends. Job is JSON, and NextAt is in nanoseconds since 1970. Shard is the
-- job shard that has reserved a waiting job, or whose journal holds a running one. A cancelled row
-- stands for a job that is still in a shard of format 1, and keeps it out of this table.
IF OBJECT_ID(N'orleans.Job', N'U') IS NULL
BEGIN
    CREATE TABLE orleans.Job (
        JobId         uniqueidentifier NOT NULL CONSTRAINT PK_Job PRIMARY KEY,
        ServiceDigest varbinary(32)    NOT NULL,
        ServiceId     nvarchar(150)    NOT NULL,
        Status        nvarchar(10)     NOT NULL
            CONSTRAINT CK_Job_Status CHECK (Status IN (N'waiting', N'running', N'failed', N'poisoned', N'cancelled')),
        NextAt        bigint           NOT NULL,
        Shard         nvarchar(64)     NULL,
        Job           nvarchar(max)    NOT NULL
    );
    CREATE INDEX IX_Job_Time ON orleans.Job (ServiceDigest, Status, NextAt);
END;
GO

IF OBJECT_ID(N'rdr.OrleansJobSummaryV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansJobSummaryV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansJobSummaryV1
    @ServiceId nvarchar(150)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @NextAt bigint, @Failed bigint, @Poisoned bigint;

    SELECT @NextAt = MIN(j.NextAt) FROM orleans.Job AS j WHERE j.ServiceDigest = @ServiceDigest AND j.Status = N'waiting';
    SELECT @Failed = COUNT_BIG(*) FROM orleans.Job AS j WHERE j.ServiceDigest = @ServiceDigest AND j.Status = N'failed';
    SELECT @Poisoned = COUNT_BIG(*) FROM orleans.Job AS j WHERE j.ServiceDigest = @ServiceDigest AND j.Status = N'poisoned';
    SELECT @NextAt AS NextAt, @Failed AS Failed, @Poisoned AS Poisoned;
END;
GO

IF OBJECT_ID(N'rdr.OrleansJobListV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansJobListV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansJobListV1
    @ServiceId nvarchar(150),
    @Status nvarchar(10),
    @MaxJobs int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);

    SELECT TOP (@MaxJobs) j.JobId, j.NextAt, j.Job FROM orleans.Job AS j
    WHERE j.ServiceDigest = @ServiceDigest AND j.Status = @Status
    ORDER BY j.NextAt;
END;
GO

IF OBJECT_ID(N'wtr.OrleansJobAddV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJobAddV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJobAddV1
    @ServiceId nvarchar(150),
    @JobId uniqueidentifier,
    @NextAt bigint,
    @Job nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;

    BEGIN TRANSACTION;
    IF EXISTS (SELECT 1 FROM orleans.Job AS j WITH (UPDLOCK, HOLDLOCK) WHERE j.JobId = @JobId)
        DELETE FROM orleans.Job WHERE JobId = @JobId AND Status = N'cancelled';
    ELSE
        INSERT INTO orleans.Job (JobId, ServiceDigest, ServiceId, Status, NextAt, Job)
        VALUES (@JobId, HASHBYTES('SHA2_256', @ServiceId), @ServiceId, N'waiting', @NextAt, @Job);
    COMMIT TRANSACTION;
END;
GO

-- Returns whether there was a job to cancel.
IF OBJECT_ID(N'wtr.OrleansJobCancelV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJobCancelV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJobCancelV1
    @ServiceId nvarchar(150),
    @JobId uniqueidentifier,
    @IsInOldShard bit
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @Cancelled bit = 0;

    BEGIN TRANSACTION;
    IF EXISTS (SELECT 1 FROM orleans.Job AS j WITH (UPDLOCK, HOLDLOCK) WHERE j.JobId = @JobId)
    BEGIN
        DELETE FROM orleans.Job WHERE JobId = @JobId AND ServiceDigest = @ServiceDigest AND Status <> N'cancelled';
        IF @@ROWCOUNT = 1 SET @Cancelled = 1;
    END
    ELSE IF @IsInOldShard = 1
    BEGIN
        INSERT INTO orleans.Job (JobId, ServiceDigest, ServiceId, Status, NextAt, Job)
        VALUES (@JobId, @ServiceDigest, @ServiceId, N'cancelled', 0, N'');
        SET @Cancelled = 1;
    END;
    COMMIT TRANSACTION;

    SELECT @Cancelled AS Cancelled;
END;
GO

IF OBJECT_ID(N'wtr.OrleansJobRetryV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJobRetryV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJobRetryV1
    @ServiceId nvarchar(150),
    @JobId uniqueidentifier,
    @NextAt bigint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @Revived bit = 0;

    UPDATE orleans.Job SET Status = N'waiting', NextAt = @NextAt
    WHERE JobId = @JobId AND ServiceDigest = @ServiceDigest AND Status IN (N'failed', N'poisoned');
    IF @@ROWCOUNT = 1 SET @Revived = 1;

    SELECT @Revived AS Revived;
END;
GO

-- Reserves the jobs that are due for a shard, by putting them off until @ReservedUntil, and returns
-- them as they were. A last row without an id says when the next job is due, if there is one.
IF OBJECT_ID(N'wtr.OrleansJobReserveV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansJobReserveV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansJobReserveV1
    @ServiceId nvarchar(150),
    @Shard nvarchar(64),
    @DueBy bigint,
    @ReservedUntil bigint,
    @MaxJobs int
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @ServiceDigest varbinary(32) = HASHBYTES('SHA2_256', @ServiceId);
    DECLARE @Rows TABLE (JobId uniqueidentifier NULL, NextAt bigint NOT NULL, Job nvarchar(max) NOT NULL);

    BEGIN TRANSACTION;
    INSERT INTO @Rows (JobId, NextAt, Job)
    SELECT TOP (@MaxJobs) j.JobId, j.NextAt, j.Job
    FROM orleans.Job AS j WITH (ROWLOCK, UPDLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE j.ServiceDigest = @ServiceDigest AND j.Status = N'waiting' AND j.NextAt <= @DueBy
    ORDER BY j.NextAt;

    UPDATE j SET Shard = @Shard, NextAt = @ReservedUntil
    FROM @Rows AS r
    JOIN orleans.Job AS j ON j.JobId = r.JobId
    WHERE j.Status = N'waiting' AND j.NextAt = r.NextAt;
    COMMIT TRANSACTION;

    INSERT INTO @Rows (JobId, NextAt, Job)
    SELECT TOP (1) NULL, j.NextAt, N'' FROM orleans.Job AS j
    WHERE j.ServiceDigest = @ServiceDigest AND j.Status = N'waiting'
    ORDER BY j.NextAt;

    SELECT r.JobId, r.NextAt, r.Job FROM @Rows AS r ORDER BY r.NextAt;
END;
GO

IF TYPE_ID(N'wtr.OrleansJobChangesV1') IS NULL
CREATE TYPE wtr.OrleansJobChangesV1 AS TABLE (
    Id     uniqueidentifier NOT NULL,
    Status nvarchar(10)     NULL,
    NextAt bigint           NOT NULL,
    Job    nvarchar(max)    NULL
);
GO

-- Changes the jobs that a shard has reserved or holds. A NULL Status ends a job, and a NULL Job is kept.
-- Raises 51000 if a job that is to run has been cancelled, or reserved by another shard.
-- It is made anew, as Babelfish cannot alter a procedure that takes a table.
DROP PROCEDURE IF EXISTS wtr.OrleansJobChangeV1;
GO
CREATE PROCEDURE wtr.OrleansJobChangeV1
    @Shard nvarchar(64),
    @Changes wtr.OrleansJobChangesV1 READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Started int;

    BEGIN TRANSACTION;
    UPDATE j SET Status = r.Status, NextAt = r.NextAt
    FROM @Changes AS r
    JOIN orleans.Job AS j ON j.JobId = r.Id
    WHERE r.Status = N'running' AND j.Shard = @Shard;
    SET @Started = @@ROWCOUNT;
    IF @Started <> (SELECT COUNT(*) FROM @Changes AS r WHERE r.Status = N'running')
        THROW 51000, N'a job is no longer reserved', 1;

    UPDATE j SET Status = r.Status, NextAt = r.NextAt, Job = COALESCE(r.Job, j.Job), Shard = NULL
    FROM @Changes AS r
    JOIN orleans.Job AS j ON j.JobId = r.Id
    WHERE r.Status <> N'running' AND j.Shard = @Shard;

    DELETE j
    FROM @Changes AS r
    JOIN orleans.Job AS j ON j.JobId = r.Id
    WHERE r.Status IS NULL AND j.Shard = @Shard;
    COMMIT TRANSACTION;
END;
GO
