-- ArgentSea: the common database, for SQL Server 2016 or later.
-- It can be run again at any time:  sqlcmd -b -d <database> -i common.sql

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
GO

GRANT EXECUTE ON SCHEMA::rdr TO orleans_reader;
GRANT EXECUTE ON SCHEMA::rdr TO orleans_writer;
GRANT EXECUTE ON SCHEMA::wtr TO orleans_writer;
GO

-- Etags ---------------------------------------------------------------------------------------

-- A row is the lock of its key and, once the record is cleared, its tombstone. Rows are found by
-- hash: a grain key can outgrow an index key, and every collation ignores trailing spaces.
IF OBJECT_ID(N'orleans.GrainEtag', N'U') IS NULL
CREATE TABLE orleans.GrainEtag (
    KeyHash   varbinary(32)    NOT NULL CONSTRAINT PK_GrainEtag PRIMARY KEY,
    StateName nvarchar(128)    NOT NULL,
    GrainKey  nvarchar(1500)   NOT NULL,
    Etag      uniqueidentifier NOT NULL,
    ClearedAt datetime2(3)     NULL
);
GO

-- Returns NULLs for a key that was never written. It waits for a claim that has not committed,
-- even where READ_COMMITTED_SNAPSHOT is on.
IF OBJECT_ID(N'rdr.OrleansEtagReadV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE rdr.OrleansEtagReadV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE rdr.OrleansEtagReadV1
    @StateName nvarchar(128),
    @GrainKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @KeyHash varbinary(32) = HASHBYTES('SHA2_256',
        CAST(DATALENGTH(@StateName) AS nvarchar(10)) + N':' + @StateName + @GrainKey);
    DECLARE @Etag uniqueidentifier;
    DECLARE @Cleared bit;

    SELECT @Etag = e.Etag, @Cleared = CASE WHEN e.ClearedAt IS NULL THEN 0 ELSE 1 END
    FROM orleans.GrainEtag AS e WITH (READCOMMITTEDLOCK)
    WHERE e.KeyHash = @KeyHash;

    SELECT @Etag AS Etag, @Cleared AS Cleared;
END;
GO

-- Moves a key from @ExpectedEtag to @NewEtag and locks it until the transaction ends. Otherwise
-- it aborts the transaction: 51001 if this very write has already committed, else 51000.
IF OBJECT_ID(N'wtr.OrleansEtagClaimV1', N'P') IS NULL
    EXEC (N'CREATE PROCEDURE wtr.OrleansEtagClaimV1 AS THROW 50000, N''not installed yet'', 1;');
GO
ALTER PROCEDURE wtr.OrleansEtagClaimV1
    @StateName nvarchar(128),
    @GrainKey nvarchar(1500),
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

    IF @ExpectedEtag IS NULL
    BEGIN
        -- The primary key decides between first writers. A range lock would hold up other keys.
        BEGIN TRY
            INSERT INTO orleans.GrainEtag (KeyHash, StateName, GrainKey, Etag, ClearedAt)
            VALUES (@KeyHash, @StateName, @GrainKey, @NewEtag, @ClearedAt);
            RETURN 0;
        END TRY
        BEGIN CATCH
            IF ERROR_NUMBER() <> 2627 THROW;
        END CATCH;
    END
    ELSE
    BEGIN
        UPDATE orleans.GrainEtag
        SET Etag = @NewEtag, ClearedAt = @ClearedAt
        WHERE KeyHash = @KeyHash AND Etag = @ExpectedEtag;
        IF @@ROWCOUNT = 1 RETURN 0;
    END;

    IF EXISTS (
        SELECT 1 FROM orleans.GrainEtag AS e WITH (READCOMMITTEDLOCK)
        WHERE e.KeyHash = @KeyHash AND e.Etag = @NewEtag)
        THROW 51001, N'this write has already committed', 1;
    THROW 51000, N'the record has changed since it was read', 1;
END;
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
