-- Change, Coarse and Zoned have neighbouring types here, for the sake of Babelfish. See VisitList.
CREATE TYPE dbo.SampleList AS TABLE (
    Flag bit NULL, Tiny tinyint NULL, Small smallint NULL, Medium int NULL, Big bigint NULL,
    Single real NULL, Wide float NULL, Exact decimal(38, 10) NULL, Price money NULL,
    Change money NULL, Day date NULL, Clock time(6) NULL, Legacy datetime NULL,
    Coarse datetime NULL, Stamp datetime2(3) NULL, Zoned datetime2(6) NULL,
    Code char(3) NULL, Narrow varchar(10) NULL, NarrowMax varchar(max) NULL, Sign nchar(2) NULL,
    Word nvarchar(10) NULL, Essay nvarchar(max) NULL, Hash binary(2) NULL, Blob varbinary(max) NULL,
    Guid uniqueidentifier NULL, Doc nvarchar(max) NULL);
GO

CREATE PROCEDURE dbo.Echo
    @Flag bit, @Tiny tinyint, @Small smallint, @Medium int, @Big bigint, @Single real, @Wide float,
    @Exact decimal(38, 10), @Price money, @Change smallmoney, @Day date, @Clock time(6),
    @Legacy datetime, @Coarse smalldatetime, @Stamp datetime2(3), @Zoned datetimeoffset(6),
    @Code char(3), @Narrow varchar(10), @NarrowMax varchar(max), @Sign nchar(2), @Word nvarchar(10),
    @Essay nvarchar(max), @Hash binary(2), @Blob varbinary(max), @Guid uniqueidentifier,
    @Doc nvarchar(max)
AS
    SELECT
        @Flag AS Flag, @Tiny AS Tiny, @Small AS Small, @Medium AS Medium, @Big AS Big,
        @Single AS Single, @Wide AS Wide, @Exact AS Exact, @Price AS Price, @Change AS Change,
        @Day AS Day, @Clock AS Clock, @Legacy AS Legacy, @Coarse AS Coarse, @Stamp AS Stamp,
        @Zoned AS Zoned, @Code AS Code, @Narrow AS Narrow, @NarrowMax AS NarrowMax, @Sign AS Sign,
        @Word AS Word, @Essay AS Essay, @Hash AS Hash, @Blob AS Blob, @Guid AS Guid, @Doc AS Doc;
GO

CREATE PROCEDURE dbo.EchoAll @Samples dbo.SampleList READONLY
AS
    SELECT * FROM @Samples;
GO

-- What the server itself makes of some values, which an echo could not show to be wrong.
CREATE PROCEDURE dbo.Spell
    @Zoned datetimeoffset(0), @Legacy datetime, @Price money, @Guid uniqueidentifier
AS
    SELECT CONCAT(
        CAST(@Zoned AS nvarchar(40)), N' | ', CONVERT(nvarchar(40), @Legacy, 121), N' | ',
        CAST(CAST(@Price AS decimal(19, 4)) AS nvarchar(40)), N' | ', CAST(@Guid AS nvarchar(40)));
GO

CREATE PROCEDURE dbo.Noon AS SELECT CAST('2024-06-01 12:00:00 +02:00' AS datetimeoffset(0)) AS Noon;
GO

CREATE PROCEDURE dbo.Digits @Digits varchar(40) AS SELECT CAST(@Digits AS decimal(38, 0)) AS Number;
GO

CREATE PROCEDURE dbo.Amount @Amount money AS SELECT @Amount AS Amount;
GO

CREATE PROCEDURE dbo.Marked
    @First int, @Name nvarchar(20), @Price money, @Seen datetimeoffset, @Blob varbinary(max), @Last int
AS
    SELECT @First AS First, @Name AS Name, @Price AS Price, @Seen AS Seen, @Blob AS Blob, @Last AS Last;
GO

-- What Babelfish cannot receive in a table, for the scripted server.
CREATE TYPE dbo.VisitList AS TABLE (
    Zoned datetimeoffset(3) NULL, Coarse smalldatetime NULL, Change smallmoney NULL, Essay nvarchar(max) NULL);
GO

CREATE PROCEDURE dbo.AddVisits @Visits dbo.VisitList READONLY AS RETURN;
GO

CREATE TYPE dbo.PageList AS TABLE (Position int NOT NULL, Essay nvarchar(max) NULL, Blob varbinary(max) NULL);
GO

CREATE PROCEDURE dbo.EchoPages @Pages dbo.PageList READONLY
AS
    SELECT Essay, Blob FROM @Pages ORDER BY Position;
GO

-- For bulk loads: a table that tiberius can describe to the server, and one that it cannot.
CREATE TABLE dbo.Page (
    Position int IDENTITY PRIMARY KEY, Essay nvarchar(max) NULL, Blob varbinary(max) NOT NULL);

CREATE TABLE dbo.Sample (
    Position int IDENTITY PRIMARY KEY,
    Flag bit NULL, Tiny tinyint NULL, Small smallint NULL, Medium int NULL, Big bigint NULL,
    Single real NULL, Wide float NULL, Exact decimal(38, 10) NULL, Price money NULL,
    Change smallmoney NULL, Day date NULL, Clock time(6) NULL, Legacy datetime NULL,
    Coarse smalldatetime NULL, Stamp datetime2(3) NULL, Zoned datetimeoffset(6) NULL,
    Code char(3) NULL, Narrow varchar(10) NULL, NarrowMax varchar(max) NULL, Sign nchar(2) NULL,
    Word nvarchar(10) NULL, Essay nvarchar(max) NULL, Hash binary(2) NULL, Blob varbinary(max) NULL,
    Guid uniqueidentifier NULL, Doc nvarchar(max) NULL);
GO

CREATE PROCEDURE dbo.ListPages AS SELECT Position, Essay, Blob FROM dbo.Page ORDER BY Position;
GO

CREATE PROCEDURE dbo.ListSamples AS SELECT * FROM dbo.Sample ORDER BY Position;
GO
