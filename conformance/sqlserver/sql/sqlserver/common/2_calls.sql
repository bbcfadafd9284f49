CREATE TABLE dbo.Note (Id int NOT NULL PRIMARY KEY, Body nvarchar(20) NULL, Version rowversion);
CREATE TYPE dbo.TagList AS TABLE (Position int NOT NULL, Tag varchar(10) NOT NULL);
GO

CREATE PROCEDURE dbo.AddNote @Id int, @Body nvarchar(20)
AS
    INSERT INTO dbo.Note (Id, Body) VALUES (@Id, @Body);
GO

CREATE PROCEDURE dbo.ReadNote @Id int
AS
    SELECT Body FROM dbo.Note WHERE Id = @Id;
    IF @@ROWCOUNT = 0 RETURN;
    SELECT Body AS Tag FROM dbo.Note WHERE Id = @Id;
GO

CREATE PROCEDURE dbo.WriteNote @Id int, @Body nvarchar(20), @Tags dbo.TagList READONLY
AS
    -- A transaction of its own, and an error that it handles itself.
    BEGIN TRANSACTION;
    BEGIN TRY
        INSERT INTO dbo.Note (Id, Body) VALUES (@Id, @Body);
    END TRY
    BEGIN CATCH
        UPDATE dbo.Note SET Body = @Body WHERE Id = @Id;
    END CATCH;
    COMMIT TRANSACTION;
    IF @Body = N'raise' RAISERROR (N'an error that does not stop the procedure', 16, 1);
    IF @Body = N'throw' THROW 51001, N'an error of the application', 1;
GO

CREATE PROCEDURE dbo.ClearNote @Id int AS DELETE FROM dbo.Note WHERE Id = @Id;
GO

CREATE PROCEDURE dbo.VersionOf @Id int AS SELECT Version FROM dbo.Note WHERE Id = @Id;
GO

CREATE PROCEDURE dbo.Tally @Start int, @Step int = 1, @Total bigint OUTPUT
AS
    SET @Total = @Start + @Step;
    RETURN -7;
GO

CREATE PROCEDURE dbo.Quote
    @Label nvarchar(20) OUTPUT, @Rate decimal(9, 4) OUTPUT, @Cost money OUTPUT, @Due date OUTPUT
AS
    SELECT 1 AS One;
    SELECT N'two' AS Two;
    SELECT @Label = @Label + N' quote', @Rate = 12345.6789, @Cost = 922337203685477.5807;
    RETURN 3;
GO

CREATE PROCEDURE dbo.LeaveOpen
AS
    BEGIN TRANSACTION;
    INSERT INTO dbo.Note (Id) VALUES (-1);
GO

CREATE FUNCTION dbo.Around(@Middle int, @Width int = 1) RETURNS TABLE
AS RETURN SELECT @Middle - @Width AS Low, @Middle + @Width AS High;
GO

CREATE PROCEDURE dbo.ReadWord @Word nvarchar(20) AS SELECT @Word AS Word;
GO

CREATE PROCEDURE dbo.WriteWord @Word nvarchar(20) AS UPDATE dbo.Note SET Body = @Word;
GO
