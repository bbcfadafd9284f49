-- ArgentSea: the common database, for SQL Server 2016 or later at compatibility level 130 or above.
-- It can be run again at any time:  sqlcmd -b -d <database> -i common.sql

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

-- NOEXEC keeps the later batches from running in a client that goes on after an error.
IF EXISTS (SELECT 1 FROM sys.tables WHERE LOWER(name) = N'orleansclustermember')
BEGIN
    RAISERROR (N'This database holds OrleansClusterMember, the membership table of ArgentSea for .NET. The two cannot share a cluster. Give this one a common database of its own.', 16, 1);
    SET NOEXEC ON;
END;
GO

-- A silo of release 0.1 hosts grains only under a lease in EngineLease. Once the table is gone,
-- none can host a grain beside a newer silo. The lock keeps a lease from being taken meanwhile.
IF OBJECT_ID(N'orleans.EngineLease', N'U') IS NOT NULL
BEGIN
    DECLARE @Leases int;
    BEGIN TRANSACTION;
    SELECT @Leases = COUNT(*) FROM orleans.EngineLease WITH (TABLOCKX, HOLDLOCK) WHERE ExpiresAt > SYSUTCDATETIME();
    IF @Leases = 0 DROP TABLE orleans.EngineLease;
    COMMIT TRANSACTION;
    IF @Leases > 0
    BEGIN
        RAISERROR (N'Silos of release 0.1 still hold leases: stop them all, and migrate again.', 16, 1);
        SET NOEXEC ON;
    END;
END;
GO

IF OBJECT_ID(N'orleans.EngineLease', N'U') IS NULL
BEGIN
    DROP TABLE IF EXISTS orleans.EngineOwner;
    DROP PROCEDURE IF EXISTS rdr.OrleansEngineLeaseReadV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineLeaseAcquireV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineLeaseRenewV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineLeaseReleaseV1;
    DROP PROCEDURE IF EXISTS rdr.OrleansEngineOwnerReadV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineOwnerClaimV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineOwnerReleaseV1;
    DROP PROCEDURE IF EXISTS wtr.OrleansEngineSweepV1;
END;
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

-- Membership ----------------------------------------------------------------------------------

-- Whatever reads or changes a cluster's entries, but for a heartbeat and the gateway list, locks
-- this row first.
IF OBJECT_ID(N'orleans.ClusterVersion', N'U') IS NULL
CREATE TABLE orleans.ClusterVersion (
    ClusterId nvarchar(150) COLLATE Latin1_General_BIN2 NOT NULL CONSTRAINT PK_ClusterVersion PRIMARY KEY,
    Version   bigint           NOT NULL,
    Etag      uniqueidentifier NOT NULL
);

-- Status: 0 unknown, 1 created, 2 joining, 3 active, 4 shutting down, 5 stopping, 6 dead.
IF OBJECT_ID(N'orleans.ClusterSilo', N'U') IS NULL
CREATE TABLE orleans.ClusterSilo (
    ClusterId   nvarchar(150) COLLATE Latin1_General_BIN2 NOT NULL,
    Ip          nvarchar(45)     NOT NULL,
    Port        int              NOT NULL,
    Generation  bigint           NOT NULL,
    Status      smallint         NOT NULL,
    GatewayPort int              NOT NULL,
    SiloName    nvarchar(255)    NOT NULL,
    HostName    nvarchar(255)    NOT NULL,
    RoleName    nvarchar(255)    NULL,
    ZoneName    nvarchar(255)    NULL,
    StartedAt   datetime2(3)     NOT NULL,
    HeartbeatAt datetime2(3)     NOT NULL,
    Etag        uniqueidentifier NOT NULL,
    SiloId      bigint IDENTITY  NOT NULL CONSTRAINT UQ_ClusterSilo_SiloId UNIQUE,
    CONSTRAINT PK_ClusterSilo PRIMARY KEY (ClusterId, Ip, Port, Generation)
);

IF OBJECT_ID(N'orleans.ClusterVote', N'U') IS NULL
CREATE TABLE orleans.ClusterVote (
    SiloId  bigint        NOT NULL,
    Ordinal int           NOT NULL,
    Voter   nvarchar(100) NOT NULL,
    VotedAt datetime2(3)  NOT NULL,
    CONSTRAINT PK_ClusterVote PRIMARY KEY (SiloId, Ordinal),
    CONSTRAINT FK_ClusterVote_ClusterSilo FOREIGN KEY (SiloId)
        REFERENCES orleans.ClusterSilo (SiloId) ON DELETE CASCADE
);
GO

IF OBJECT_ID(N'wtr.OrleansClusterInitializeV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansClusterInitializeV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansClusterInitializeV1
    @ClusterId nvarchar(150),
    @NewEtag uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (SELECT 1 FROM orleans.ClusterVersion WHERE ClusterId = @ClusterId) RETURN 0;
    BEGIN TRY
        INSERT INTO orleans.ClusterVersion (ClusterId, Version, Etag) VALUES (@ClusterId, 0, @NewEtag);
    END TRY
    BEGIN CATCH
        IF ERROR_NUMBER() <> 2627 THROW;
    END CATCH;
END;
GO

-- One row for each vote, and for each entry without any; with no entry, one row for the version.
-- A NULL @OnlyIp stands for every entry.
IF OBJECT_ID(N'rdr.OrleansClusterReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansClusterReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansClusterReadV1
    @ClusterId nvarchar(150),
    @OnlyIp nvarchar(45),
    @OnlyPort int,
    @OnlyGeneration bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Version bigint;

    -- Without row versioning one statement is no snapshot, so this lock keeps writers out.
    BEGIN TRANSACTION;
    SELECT @Version = c.Version FROM orleans.ClusterVersion AS c WITH (HOLDLOCK)
    WHERE c.ClusterId = @ClusterId;

    SELECT c.Version, c.Etag AS TableEtag,
           s.Ip, s.Port, s.Generation, s.Status, s.GatewayPort,
           s.SiloName, s.HostName, s.RoleName, s.ZoneName,
           s.StartedAt, s.HeartbeatAt, s.Etag,
           v.Voter, v.VotedAt
    FROM orleans.ClusterVersion AS c
    LEFT JOIN orleans.ClusterSilo AS s
        ON s.ClusterId = c.ClusterId
        AND (@OnlyIp IS NULL OR (s.Ip = @OnlyIp AND s.Port = @OnlyPort AND s.Generation = @OnlyGeneration))
    LEFT JOIN orleans.ClusterVote AS v ON v.SiloId = s.SiloId
    WHERE c.ClusterId = @ClusterId
    ORDER BY s.Ip, s.Port, s.Generation, v.Ordinal;
    COMMIT TRANSACTION;
END;
GO

-- Inserts an entry if @ExpectedRowEtag is NULL, and otherwise replaces one. The table and the row
-- both take @NewEtag, by which a retry knows its own commit. A mismatch throws 51000.
-- @Votes is JSON: [{"ordinal": 0, "voter": "10.0.0.1:11111@5", "unix_ms": 1700000000000}].
IF OBJECT_ID(N'wtr.OrleansClusterWriteV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansClusterWriteV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansClusterWriteV1
    @ClusterId nvarchar(150),
    @ExpectedTableEtag uniqueidentifier,
    @ExpectedRowEtag uniqueidentifier,
    @NewEtag uniqueidentifier,
    @Ip nvarchar(45),
    @Port int,
    @Generation bigint,
    @Status smallint,
    @GatewayPort int,
    @SiloName nvarchar(255),
    @HostName nvarchar(255),
    @RoleName nvarchar(255),
    @ZoneName nvarchar(255),
    @StartedAt datetime2(3),
    @HeartbeatAt datetime2(3),
    @Votes nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Epoch datetime2(3) = '1970-01-01T00:00:00';
    DECLARE @Written int;
    DECLARE @SiloId bigint;

    BEGIN TRANSACTION;
    UPDATE orleans.ClusterVersion SET Version = Version + 1, Etag = @NewEtag
    WHERE ClusterId = @ClusterId AND Etag = @ExpectedTableEtag;
    IF @@ROWCOUNT = 0
    BEGIN
        COMMIT TRANSACTION;
        IF EXISTS (
            SELECT 1 FROM orleans.ClusterSilo
            WHERE ClusterId = @ClusterId AND Ip = @Ip AND Port = @Port AND Generation = @Generation
              AND Etag = @NewEtag)
            RETURN 0;
        THROW 51000, N'the membership table has changed since it was read', 1;
    END;

    IF @ExpectedRowEtag IS NULL
    BEGIN
        INSERT INTO orleans.ClusterSilo (
            ClusterId, Ip, Port, Generation, Status, GatewayPort,
            SiloName, HostName, RoleName, ZoneName, StartedAt, HeartbeatAt, Etag)
        SELECT @ClusterId, @Ip, @Port, @Generation, @Status, @GatewayPort,
               @SiloName, @HostName, @RoleName, @ZoneName, @StartedAt, @HeartbeatAt, @NewEtag
        WHERE NOT EXISTS (
            SELECT 1 FROM orleans.ClusterSilo
            WHERE ClusterId = @ClusterId AND Ip = @Ip AND Port = @Port AND Generation = @Generation);
        SET @Written = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        UPDATE orleans.ClusterSilo
        SET Status = @Status, GatewayPort = @GatewayPort,
            SiloName = @SiloName, HostName = @HostName, RoleName = @RoleName, ZoneName = @ZoneName,
            StartedAt = @StartedAt,
            HeartbeatAt = CASE WHEN HeartbeatAt > @HeartbeatAt THEN HeartbeatAt ELSE @HeartbeatAt END,
            Etag = @NewEtag
        WHERE ClusterId = @ClusterId AND Ip = @Ip AND Port = @Port AND Generation = @Generation
          AND Etag = @ExpectedRowEtag;
        SET @Written = @@ROWCOUNT;
    END;
    IF @Written = 0
    BEGIN
        ROLLBACK TRANSACTION;
        THROW 51000, N'the membership entry is not as it was read', 1;
    END;

    SELECT @SiloId = SiloId FROM orleans.ClusterSilo
    WHERE ClusterId = @ClusterId AND Ip = @Ip AND Port = @Port AND Generation = @Generation;
    DELETE FROM orleans.ClusterVote WHERE SiloId = @SiloId;
    INSERT INTO orleans.ClusterVote (SiloId, Ordinal, Voter, VotedAt)
    SELECT @SiloId, j.Ordinal, j.Voter,
           DATEADD(millisecond, CAST(j.UnixMs % 86400000 AS int),
               DATEADD(day, CAST(j.UnixMs / 86400000 AS int), @Epoch))
    FROM OPENJSON(@Votes)
        WITH (Ordinal int '$.ordinal', Voter nvarchar(100) '$.voter', UnixMs bigint '$.unix_ms') AS j;
    COMMIT TRANSACTION;
END;
GO

IF OBJECT_ID(N'wtr.OrleansClusterHeartbeatV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansClusterHeartbeatV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansClusterHeartbeatV1
    @ClusterId nvarchar(150),
    @Ip nvarchar(45),
    @Port int,
    @Generation bigint,
    @HeartbeatAt datetime2(3)
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE orleans.ClusterSilo SET HeartbeatAt = @HeartbeatAt
    WHERE ClusterId = @ClusterId AND Ip = @Ip AND Port = @Port AND Generation = @Generation
      AND HeartbeatAt < @HeartbeatAt;
END;
GO

-- Deletes the entries that are not active and show no sign of life from the cutoff on, and
-- returns how many.
IF OBJECT_ID(N'wtr.OrleansClusterCleanupV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansClusterCleanupV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansClusterCleanupV1
    @ClusterId nvarchar(150),
    @Cutoff datetime2(3)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Deleted bigint;

    BEGIN TRANSACTION;
    UPDATE orleans.ClusterVersion SET Version = Version WHERE ClusterId = @ClusterId;
    DELETE FROM orleans.ClusterSilo
    WHERE ClusterId = @ClusterId AND Status <> 3 AND StartedAt < @Cutoff AND HeartbeatAt < @Cutoff
      AND NOT EXISTS (
          SELECT 1 FROM orleans.ClusterVote AS v
          WHERE v.SiloId = ClusterSilo.SiloId AND v.VotedAt >= @Cutoff);
    SET @Deleted = @@ROWCOUNT;
    COMMIT TRANSACTION;

    SELECT @Deleted AS Deleted;
END;
GO

IF OBJECT_ID(N'wtr.OrleansClusterDeleteV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansClusterDeleteV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansClusterDeleteV1
    @ClusterId nvarchar(150)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    DELETE FROM orleans.ClusterVersion WHERE ClusterId = @ClusterId;
    DELETE FROM orleans.ClusterSilo WHERE ClusterId = @ClusterId;
    COMMIT TRANSACTION;
END;
GO

IF OBJECT_ID(N'rdr.OrleansClusterGatewayListV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansClusterGatewayListV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansClusterGatewayListV1
    @ClusterId nvarchar(150)
AS
BEGIN
    SET NOCOUNT ON;
    SELECT s.Ip, s.GatewayPort, s.Generation
    FROM orleans.ClusterSilo AS s
    WHERE s.ClusterId = @ClusterId AND s.Status = 3 AND s.GatewayPort <> 0;
END;
GO

GRANT EXECUTE ON OBJECT::rdr.OrleansClusterGatewayListV1 TO orleans_client;
GO

-- Tenants -------------------------------------------------------------------------------------

-- The registry. A deleted tenant keeps its row, without its names, so that its id is not given out
-- again. Version grows with each change to a set. Work is JSON that only operators read.
IF OBJECT_ID(N'orleans.Tenant', N'U') IS NULL
CREATE TABLE orleans.Tenant (
    ShardSet     nvarchar(150) COLLATE Latin1_General_BIN2 NOT NULL,
    ShardId      smallint      NOT NULL,
    Name         nvarchar(128) COLLATE Latin1_General_BIN2 NOT NULL,
    ServerKey    nvarchar(150) COLLATE Latin1_General_BIN2 NOT NULL,
    DatabaseName nvarchar(128) COLLATE Latin1_General_BIN2 NOT NULL,
    Status       nvarchar(32)  NOT NULL,
    IsHeld       bit           NOT NULL,
    IsPaused     bit           NOT NULL,
    Version      bigint        NOT NULL,
    Work         nvarchar(max) NOT NULL,
    CONSTRAINT PK_Tenant PRIMARY KEY (ShardSet, ShardId),
    CONSTRAINT UQ_Tenant_Name UNIQUE (ShardSet, Name),
    CONSTRAINT UQ_Tenant_Version UNIQUE (ShardSet, Version)
);
GO

-- The rows of that version or later. The lock keeps writers out, so that it reads one moment.
IF OBJECT_ID(N'rdr.OrleansTenantReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansTenantReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansTenantReadV1
    @ShardSet nvarchar(150),
    @Since bigint
AS
BEGIN
    SET NOCOUNT ON;
    SELECT t.ShardId, t.Name, t.ServerKey, t.DatabaseName, t.Status, t.IsHeld, t.IsPaused, t.Version, t.Work
    FROM orleans.Tenant AS t WITH (TABLOCK, READCOMMITTEDLOCK)
    WHERE t.ShardSet = @ShardSet AND t.Version >= @Since;
END;
GO

GRANT EXECUTE ON OBJECT::rdr.OrleansTenantReadV1 TO orleans_client;
GO

-- Only its owner may run it. Versions commit in order, so that a reader misses none. They follow
-- the clock, so that they still grow after this database has been restored from a backup.
IF OBJECT_ID(N'orleans.TenantSaveV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE orleans.TenantSaveV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE orleans.TenantSaveV1
    @ShardSet nvarchar(150),
    @ShardId smallint,
    @Name nvarchar(128),
    @ServerKey nvarchar(150),
    @DatabaseName nvarchar(128),
    @Status nvarchar(32),
    @IsHeld bit,
    @IsPaused bit,
    @Work nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @Locked int, @Version bigint;

    BEGIN TRANSACTION;
    EXEC @Locked = sp_getapplock @Resource = N'argentsea_tenant_version', @LockMode = N'Exclusive',
        @LockOwner = N'Transaction', @LockTimeout = -1;
    IF @Locked < 0
        THROW 50000, N'the registry could not be locked', 1;

    SET @Version = CAST(DATEDIFF(minute, CAST(N'1970-01-01' AS datetime2), SYSUTCDATETIME()) AS bigint) * 60000000;
    SELECT @Version = MAX(t.Version) + 1 FROM orleans.Tenant AS t
    WHERE t.ShardSet = @ShardSet HAVING MAX(t.Version) >= @Version;

    UPDATE orleans.Tenant
    SET Name = @Name, ServerKey = @ServerKey, DatabaseName = @DatabaseName, Status = @Status,
        IsHeld = @IsHeld, IsPaused = @IsPaused, Version = @Version, Work = @Work
    WHERE ShardSet = @ShardSet AND ShardId = @ShardId;
    IF @@ROWCOUNT = 0
        INSERT INTO orleans.Tenant
            (ShardSet, ShardId, Name, ServerKey, DatabaseName, Status, IsHeld, IsPaused, Version, Work)
        VALUES (@ShardSet, @ShardId, @Name, @ServerKey, @DatabaseName, @Status, @IsHeld, @IsPaused, @Version, @Work);
    COMMIT TRANSACTION;
END;
GO

-- Notes ---------------------------------------------------------------------------------------

-- A note tells silos to look at a tenant until OpenUntil, by this server's clock, for jobs or
-- reminders that are due from DueMs on, a Unix time. Each tenant's row is used again and again.
IF OBJECT_ID(N'orleans.Note', N'U') IS NULL
CREATE TABLE orleans.Note (
    ServiceId nvarchar(150) COLLATE Latin1_General_BIN2 NOT NULL,
    Topic     nvarchar(32)  COLLATE Latin1_General_BIN2 NOT NULL,
    ShardId   smallint      NOT NULL,
    DueMs     bigint        NOT NULL,
    OpenUntil datetime2(6)  NOT NULL,
    CONSTRAINT PK_Note PRIMARY KEY (ServiceId, Topic, ShardId)
);
GO

-- @Notes is JSON: [{"topic": "jobs", "shard": 7, "due_ms": 1700000000000, "open_ms": 3000}].
-- An earlier due time is kept for a minute after its note closed, for silos that have yet to read it.
IF OBJECT_ID(N'wtr.OrleansNoteLeaveV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansNoteLeaveV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansNoteLeaveV1
    @ServiceId nvarchar(150),
    @Notes nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Now datetime2(6) = SYSUTCDATETIME();
    DECLARE @New TABLE (
        Topic     nvarchar(32) COLLATE Latin1_General_BIN2 NOT NULL,
        ShardId   smallint     NOT NULL,
        DueMs     bigint       NOT NULL,
        OpenUntil datetime2(6) NOT NULL,
        PRIMARY KEY (Topic, ShardId));

    INSERT INTO @New (Topic, ShardId, DueMs, OpenUntil)
    SELECT j.Topic, j.ShardId, j.DueMs, DATEADD(millisecond, j.OpenMs, @Now)
    FROM OPENJSON(@Notes) WITH (
        Topic nvarchar(32) '$.topic', ShardId smallint '$.shard', DueMs bigint '$.due_ms', OpenMs int '$.open_ms') AS j;

    -- The primary key decides between a tenant's first writers, and the loser goes round again.
    WHILE 1 = 1
    BEGIN
        BEGIN TRY
            INSERT INTO orleans.Note (ServiceId, Topic, ShardId, DueMs, OpenUntil)
            SELECT @ServiceId, w.Topic, w.ShardId, w.DueMs, w.OpenUntil
            FROM @New AS w
            WHERE NOT EXISTS (
                SELECT 1 FROM orleans.Note AS n
                WHERE n.ServiceId = @ServiceId AND n.Topic = w.Topic AND n.ShardId = w.ShardId);
            BREAK;
        END TRY
        BEGIN CATCH
            IF ERROR_NUMBER() <> 2627 THROW;
        END CATCH;
    END;

    UPDATE n
    SET DueMs = CASE WHEN n.OpenUntil > DATEADD(minute, -1, @Now) AND n.DueMs < w.DueMs THEN n.DueMs ELSE w.DueMs END,
        OpenUntil = CASE WHEN n.OpenUntil > w.OpenUntil THEN n.OpenUntil ELSE w.OpenUntil END
    FROM @New AS w
    JOIN orleans.Note AS n ON n.ServiceId = @ServiceId AND n.Topic = w.Topic AND n.ShardId = w.ShardId;
END;
GO

-- The notes that were open at or after @Since, which is an earlier call's ReadAt, or NULL for the
-- last minute. With no note, one row for ReadAt.
IF OBJECT_ID(N'rdr.OrleansNoteReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansNoteReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansNoteReadV1
    @ServiceId nvarchar(150),
    @Since datetime2(6)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Now datetime2(6) = SYSUTCDATETIME();
    IF @Since IS NULL SET @Since = DATEADD(minute, -1, @Now);
    IF @Since > @Now SET @Since = @Now;

    SELECT @Now AS ReadAt, n.Topic, n.ShardId, n.DueMs
    FROM (SELECT 1 AS One) AS t
    LEFT JOIN orleans.Note AS n ON n.ServiceId = @ServiceId AND n.OpenUntil >= @Since;
END;
GO

GRANT EXECUTE ON OBJECT::wtr.OrleansNoteLeaveV1 TO orleans_client;
GO

-- End -----------------------------------------------------------------------------------------

-- This stays last: it undoes a refusal at the top.
SET NOEXEC OFF;
GO
