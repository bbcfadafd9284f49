-- Creates ws.Book and its routines, which store the struct Book.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Book] (
    [BookId]     bigint NOT NULL,
    [Writer]     int NOT NULL,
    [Year]       smallint NULL,
    [Title]      nvarchar(30) NOT NULL,
    [Price]      decimal(8, 2) NOT NULL,
    [Stage]      nvarchar(100) NOT NULL,
    [SoldCopies] int NULL,
    [AgeLeast]   smallint NULL,
    [AgeMost]    smallint NULL,
    [Etag]       uniqueidentifier NULL,
    CONSTRAINT [PK_Book] PRIMARY KEY ([BookId]),
    CONSTRAINT [CK_Book_Stage] CHECK ([Stage] COLLATE Latin1_General_BIN2 IN (N'Draft', N'Sold') AND DATALENGTH([Stage]) = DATALENGTH(RTRIM([Stage]))
        AND (([Stage] COLLATE Latin1_General_BIN2 = N'Sold' AND [SoldCopies] IS NOT NULL)
             OR (NOT ([Stage] COLLATE Latin1_General_BIN2 = N'Sold') AND [SoldCopies] IS NULL)))
);
GO

CREATE TABLE [ws].[BookNotes] (
    [BookId]  bigint NOT NULL,
    [Ordinal] int NOT NULL,
    [Tag]     nvarchar(10) NOT NULL,
    [Page]    smallint NULL,
    [Serial]  int NULL,
    [Editor]  int NULL,
    CONSTRAINT [PK_BookNotes] PRIMARY KEY ([BookId], [Ordinal]),
    CONSTRAINT [FK_BookNotes] FOREIGN KEY ([BookId])
        REFERENCES [ws].[Book] ([BookId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[BookNotesMarks] (
    [BookId]       bigint NOT NULL,
    [NotesOrdinal] int NOT NULL,
    [Key]          nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]        tinyint NOT NULL,
    CONSTRAINT [PK_BookNotesMarks] PRIMARY KEY ([BookId], [NotesOrdinal], [Key]),
    CONSTRAINT [FK_BookNotesMarks] FOREIGN KEY ([BookId], [NotesOrdinal])
        REFERENCES [ws].[BookNotes] ([BookId], [Ordinal]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

ALTER TABLE [ws].[Book] ADD [Title__Exact] AS (CASE WHEN [Title] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Title]) AS nvarchar(31)) END COLLATE Latin1_General_BIN2) PERSISTED;
ALTER TABLE [ws].[Book] ADD [Stage__Exact] AS (CASE WHEN [Stage] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Stage]) AS nvarchar(101)) END COLLATE Latin1_General_BIN2) PERSISTED;
ALTER TABLE [ws].[BookNotes] ADD [Tag__Exact] AS (CASE WHEN [Tag] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Tag]) AS nvarchar(11)) END COLLATE Latin1_General_BIN2) PERSISTED;
ALTER TABLE [ws].[BookNotesMarks] ADD [Key__Exact] AS (CASE WHEN [Key] IS NOT NULL THEN CAST(STUFF(NCHAR(1), 1, 0, [Key]) AS nvarchar(101)) END COLLATE Latin1_General_BIN2) PERSISTED;
GO
ALTER TABLE [ws].[BookNotesMarks] ADD CONSTRAINT [CR_BookNotesMarks_Value]
    CHECK ([Value] <= 10);
ALTER TABLE [ws].[BookNotes] ADD CONSTRAINT [CR_BookNotes_Page]
    CHECK ([Page] >= 1);
ALTER TABLE [ws].[Book] ADD CONSTRAINT [CR_Book_AgeLeast_AgeMost]
    CHECK (([AgeLeast] IS NULL AND [AgeMost] IS NULL OR [AgeLeast] IS NOT NULL AND [AgeLeast] <= [AgeMost]));
ALTER TABLE [ws].[Book] ADD CONSTRAINT [CR_Book_Price]
    CHECK ([Price] >= 0 AND [Price] <= 1000);
ALTER TABLE [ws].[Book] ADD CONSTRAINT [CR_Book_Price_SoldCopies]
    CHECK (([Price] * CAST([SoldCopies] AS decimal(19, 0))) <= 100000);
CREATE UNIQUE INDEX [UQ_BookNotes_BookId_Tag] ON [ws].[BookNotes]
    ([BookId], [Tag__Exact])
    WHERE [Page] = 3;
CREATE UNIQUE INDEX [UQ_BookNotes_Serial] ON [ws].[BookNotes]
    ([Serial])
    WHERE [Serial] IS NOT NULL;
CREATE INDEX [IF_BookNotesMarks_Key] ON [ws].[BookNotesMarks]
    ([Key__Exact]);
CREATE INDEX [IF_BookNotes_Serial] ON [ws].[BookNotes]
    ([Serial]);
CREATE INDEX [IF_BookNotes_Tag_Page] ON [ws].[BookNotes]
    ([Tag__Exact], [Page]);
CREATE INDEX [IF_Book_Stage_SoldCopies] ON [ws].[Book]
    ([Stage__Exact], [SoldCopies]);
CREATE INDEX [IF_Book_Title] ON [ws].[Book]
    ([Title__Exact])
    WHERE [Stage] <> N'Draft';
CREATE INDEX [IF_Book_Writer_Year] ON [ws].[Book]
    ([Writer], [Year]);
CREATE INDEX [IL_BookNotes_Editor] ON [ws].[BookNotes]
    ([Editor]);
ALTER TABLE [ws].[BookNotes] ADD CONSTRAINT [FK_BookNotes_Editor]
    FOREIGN KEY ([Editor]) REFERENCES [ws].[Writer];
ALTER TABLE [ws].[Book] ADD CONSTRAINT [FK_Book_Writer]
    FOREIGN KEY ([Writer]) REFERENCES [ws].[Writer];
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Book] ON [ws].[Book] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BookNotes] ON [ws].[BookNotes] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted UNION SELECT [BookId] FROM deleted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted UNION SELECT [BookId] FROM deleted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BookNotesMarks] ON [ws].[BookNotesMarks] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted UNION SELECT [BookId] FROM deleted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Book] AS t
    JOIN (SELECT [BookId] FROM inserted UNION SELECT [BookId] FROM deleted) AS c ON t.[BookId] = c.[BookId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[BookNotesV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Tag]     nvarchar(10) NOT NULL,
    [Page]    smallint NULL,
    [Serial]  int NULL,
    [Editor]  int NULL
);
GO

CREATE TYPE [ws].[BookNotesMarksV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Key]       nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]     tinyint NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadBookV1]
    @BookId bigint
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost]
    FROM [ws].[Book] AS t
    WHERE t.[BookId] = @BookId;

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor]
    FROM [ws].[BookNotes] AS c
    WHERE c.[BookId] = @BookId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value]
    FROM (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = @BookId) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];
END;
GO

CREATE PROCEDURE [ws].[WriteBookV1]
    @BookId     bigint,
    @Writer     int,
    @Year       smallint,
    @Title      nvarchar(30),
    @Price      decimal(8, 2),
    @Stage      nvarchar(100),
    @SoldCopies int,
    @AgeLeast   smallint,
    @AgeMost    smallint,
    @Notes      [ws].[BookNotesV1] READONLY,
    @NotesMarks [ws].[BookNotesMarksV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Book]
    SET [Writer] = @Writer,
        [Year] = @Year,
        [Title] = @Title,
        [Price] = @Price,
        [Stage] = @Stage,
        [SoldCopies] = @SoldCopies,
        [AgeLeast] = @AgeLeast,
        [AgeMost] = @AgeMost
    WHERE [BookId] = @BookId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Book] (
            [BookId], [Writer], [Year], [Title], [Price], [Stage], [SoldCopies], [AgeLeast],
            [AgeMost])
        VALUES (@BookId, @Writer, @Year, @Title, @Price, @Stage, @SoldCopies, @AgeLeast, @AgeMost);

    DELETE c
    FROM (
        SELECT c.[BookId], c.[Ordinal] FROM [ws].[BookNotes] AS c WHERE c.[BookId] = @BookId
        EXCEPT
        SELECT n.[BookId], n.[Ordinal] FROM (
            SELECT @BookId AS [BookId], s.[Ordinal]
            FROM @Notes AS s) AS n) AS n
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Tag] = n.[Tag],
        [Page] = n.[Page],
        [Serial] = n.[Serial],
        [Editor] = n.[Editor]
    FROM (
        SELECT @BookId AS [BookId], s.[Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor]
        FROM @Notes AS s) AS n
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[BookNotes] ([BookId], [Ordinal], [Tag], [Page], [Serial], [Editor])
    SELECT n.[BookId], n.[Ordinal], n.[Tag], n.[Page], n.[Serial], n.[Editor]
    FROM (
        SELECT @BookId AS [BookId], s.[Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor]
        FROM @Notes AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BookNotes] AS c WHERE c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]);

    IF EXISTS (SELECT 1 FROM (
        SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
        FROM @NotesMarks AS s
        LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        GROUP BY n.[BookId], n.[NotesOrdinal], n.[Key] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.BookNotesMarks have one key', 1;
    DELETE c
    FROM (
        SELECT c.[BookId], c.[NotesOrdinal], c.[Key] FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = @BookId
        EXCEPT
        SELECT n.[BookId], n.[NotesOrdinal], n.[Key] FROM (
            SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
            FROM @NotesMarks AS s
            LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @NotesMarks AS s
        LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key];
    UPDATE c
    SET [Key] = n.[Key]
    FROM (
        SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @NotesMarks AS s
        LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
    WHERE DATALENGTH(c.[Key]) <> DATALENGTH(n.[Key]);
    INSERT INTO [ws].[BookNotesMarks] ([BookId], [NotesOrdinal], [Key], [Value])
    SELECT n.[BookId], n.[NotesOrdinal], n.[Key], n.[Value]
    FROM (
        SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @NotesMarks AS s
        LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearBookV1]
    @BookId bigint
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Book] WHERE [BookId] = @BookId;
END;
GO

CREATE TYPE [ws].[BookCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadBookV1]
    @BookId  bigint,
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = @BookId;

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = @BookId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = @BookId) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = @BookId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteBookV1]
    @BookId              bigint,
    @Writer              int,
    @Year                smallint,
    @Title               nvarchar(30),
    @Price               decimal(8, 2),
    @Stage               nvarchar(100),
    @SoldCopies          int,
    @AgeLeast            smallint,
    @AgeMost             smallint,
    @Notes               [ws].[BookNotesV1] READONLY,
    @NotesMarks          [ws].[BookNotesMarksV1] READONLY,
    @EtagKey             nvarchar(1500),
    @ExpectedEtag        uniqueidentifier,
    @NewEtag             uniqueidentifier,
    @Existed             bit,
    @WholeLists          bit,
    @ChangesToNotes      [ws].[BookCheckedRowsV1] READONLY,
    @ChangesToNotesMarks [ws].[BookCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.book';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Writer] = @Writer,
            [Year] = @Year,
            [Title] = @Title,
            [Price] = @Price,
            [Stage] = @Stage,
            [SoldCopies] = @SoldCopies,
            [AgeLeast] = @AgeLeast,
            [AgeMost] = @AgeMost,
            [Etag] = @NewEtag
        FROM [ws].[Book] AS t
        WHERE t.[BookId] = @BookId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Book] (
            [BookId], [Writer], [Year], [Title], [Price], [Stage], [SoldCopies], [AgeLeast],
            [AgeMost], [Etag])
        SELECT @BookId, @Writer, @Year, @Title, @Price, @Stage, @SoldCopies, @AgeLeast, @AgeMost,
               @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Book] AS t WITH (READCOMMITTEDLOCK) WHERE t.[BookId] = @BookId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Book] AS t WHERE t.[BookId] = @BookId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        DELETE c
        FROM (
            SELECT c.[BookId], c.[Ordinal] FROM [ws].[BookNotes] AS c WHERE c.[BookId] = @BookId
            EXCEPT
            SELECT n.[BookId], n.[Ordinal] FROM (
                SELECT @BookId AS [BookId], s.[Ordinal]
                FROM @Notes AS s) AS n) AS n
        JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Tag] = n.[Tag],
            [Page] = n.[Page],
            [Serial] = n.[Serial],
            [Editor] = n.[Editor]
        FROM (
            SELECT @BookId AS [BookId], s.[Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor]
            FROM @Notes AS s) AS n
        JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[BookNotes] ([BookId], [Ordinal], [Tag], [Page], [Serial], [Editor])
        SELECT n.[BookId], n.[Ordinal], n.[Tag], n.[Page], n.[Serial], n.[Editor]
        FROM (
            SELECT @BookId AS [BookId], s.[Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor]
            FROM @Notes AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BookNotes] AS c WHERE c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]);

        IF EXISTS (SELECT 1 FROM (
            SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
            FROM @NotesMarks AS s
            LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            GROUP BY n.[BookId], n.[NotesOrdinal], n.[Key] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.BookNotesMarks have one key', 1;
        DELETE c
        FROM (
            SELECT c.[BookId], c.[NotesOrdinal], c.[Key] FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = @BookId
            EXCEPT
            SELECT n.[BookId], n.[NotesOrdinal], n.[Key] FROM (
                SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
                FROM @NotesMarks AS s
                LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @NotesMarks AS s
            LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key];
        UPDATE c
        SET [Key] = n.[Key]
        FROM (
            SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @NotesMarks AS s
            LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
        WHERE DATALENGTH(c.[Key]) <> DATALENGTH(n.[Key]);
        INSERT INTO [ws].[BookNotesMarks] ([BookId], [NotesOrdinal], [Key], [Value])
        SELECT n.[BookId], n.[NotesOrdinal], n.[Key], n.[Value]
        FROM (
            SELECT @BookId AS [BookId], p1.[Ordinal] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @NotesMarks AS s
            LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToNotes AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BookId AS [BookId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Notes AS s
                JOIN @ChangesToNotes AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToNotes AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Tag] = n.[Tag],
                [Page] = n.[Page],
                [Serial] = n.[Serial],
                [Editor] = n.[Editor]
            FROM (
                SELECT @BookId AS [BookId], sx.[Place] AS [Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor],
                       sx.[Change] AS [change]
                FROM @Notes AS s
                JOIN @ChangesToNotes AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToNotes AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BookNotes is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToNotes AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BookNotes] ([BookId], [Ordinal], [Tag], [Page], [Serial], [Editor])
            SELECT n.[BookId], n.[Ordinal], n.[Tag], n.[Page], n.[Serial], n.[Editor]
            FROM (
                SELECT @BookId AS [BookId], sx.[Place] AS [Ordinal], s.[Tag], s.[Page], s.[Serial], s.[Editor],
                       sx.[Change] AS [change]
                FROM @Notes AS s
                JOIN @ChangesToNotes AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BookNotes] AS c WHERE c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToNotes AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BookNotes is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToNotesMarks AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BookId AS [BookId], p1x.[Place] AS [NotesOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], sx.[Change] AS [change]
                FROM @NotesMarks AS s
                JOIN @ChangesToNotesMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToNotes AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToNotesMarks AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @BookId AS [BookId], p1x.[Place] AS [NotesOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], sx.[Change] AS [change]
                FROM @NotesMarks AS s
                JOIN @ChangesToNotesMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToNotes AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToNotesMarks AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BookNotesMarks is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToNotesMarks AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BookNotesMarks] ([BookId], [NotesOrdinal], [Key], [Value])
            SELECT n.[BookId], n.[NotesOrdinal], n.[Key], n.[Value]
            FROM (
                SELECT @BookId AS [BookId], p1x.[Place] AS [NotesOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], sx.[Change] AS [change]
                FROM @NotesMarks AS s
                JOIN @ChangesToNotesMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Notes AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToNotes AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToNotesMarks AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BookNotesMarks is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearBookV1]
    @BookId       bigint,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.book';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Book] AS t
        WHERE t.[BookId] = @BookId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Book] AS t WHERE t.[BookId] = @BookId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[BookReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [BookId]    bigint NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadBookV1]
    @Shares bit,
    @Batch  [ws].[BookReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[BookId];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[BookId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[BookId]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[BatchItem], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[BookId];
END;
GO

CREATE TYPE [ws].[BookWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BookId]       bigint NOT NULL,
    [Writer]       int NOT NULL,
    [Year]         smallint NULL,
    [Title]        nvarchar(30) NOT NULL,
    [Price]        decimal(8, 2) NOT NULL,
    [Stage]        nvarchar(100) NOT NULL,
    [SoldCopies]   int NULL,
    [AgeLeast]     smallint NULL,
    [AgeMost]      smallint NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [ws].[BookNotesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Tag]          nvarchar(10) NOT NULL,
    [Page]         smallint NULL,
    [Serial]       int NULL,
    [Editor]       int NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BookNotesMarksWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Key]          nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]        tinyint NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteBookV1]
    @Shares          bit,
    @Batch           [ws].[BookWriteBatchV1] READONLY,
    @BatchNotes      [ws].[BookNotesWriteBatchV1] READONLY,
    @BatchNotesMarks [ws].[BookNotesMarksWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.book';
    DECLARE @Table nvarchar(600) = N'[ws].[Book]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Book] (
        [BookId], [Writer], [Year], [Title], [Price], [Stage], [SoldCopies], [AgeLeast], [AgeMost],
        [Etag])
    SELECT k.[BookId], k.[Writer], k.[Year], k.[Title], k.[Price], k.[Stage], k.[SoldCopies],
           k.[AgeLeast], k.[AgeMost], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Writer] = k.[Writer],
        [Year] = k.[Year],
        [Title] = k.[Title],
        [Price] = k.[Price],
        [Stage] = k.[Stage],
        [SoldCopies] = k.[SoldCopies],
        [AgeLeast] = k.[AgeLeast],
        [AgeMost] = k.[AgeMost],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Book] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[BookId] = k.[BookId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Book] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[BookId] = k.[BookId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchNotes AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BookId] AS [BookId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchNotes AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchNotes AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Tag] = n.[Tag],
            [Page] = n.[Page],
            [Serial] = n.[Serial],
            [Editor] = n.[Editor]
        FROM (
            SELECT k.[BookId] AS [BookId], s.[BatchPlace] AS [Ordinal], s.[Tag], s.[Page], s.[Serial],
                   s.[Editor], s.[BatchChange] AS [change]
            FROM @BatchNotes AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BookNotes] AS c ON c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchNotes AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BookNotes is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchNotes AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BookNotes] ([BookId], [Ordinal], [Tag], [Page], [Serial], [Editor])
        SELECT n.[BookId], n.[Ordinal], n.[Tag], n.[Page], n.[Serial], n.[Editor]
        FROM (
            SELECT k.[BookId] AS [BookId], s.[BatchPlace] AS [Ordinal], s.[Tag], s.[Page], s.[Serial],
                   s.[Editor], s.[BatchChange] AS [change]
            FROM @BatchNotes AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BookNotes] AS c WHERE c.[BookId] = n.[BookId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchNotes AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BookNotes is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchNotesMarks AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BookId] AS [BookId], p1.[BatchPlace] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[BatchChange] AS [change]
            FROM @BatchNotesMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchNotes AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchNotesMarks AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[BookId] AS [BookId], p1.[BatchPlace] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], s.[BatchChange] AS [change]
            FROM @BatchNotesMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchNotes AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchNotesMarks AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BookNotesMarks is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchNotesMarks AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BookNotesMarks] ([BookId], [NotesOrdinal], [Key], [Value])
        SELECT n.[BookId], n.[NotesOrdinal], n.[Key], n.[Value]
        FROM (
            SELECT k.[BookId] AS [BookId], p1.[BatchPlace] AS [NotesOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], s.[BatchChange] AS [change]
            FROM @BatchNotesMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchNotes AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BookNotesMarks] AS c WHERE c.[BookId] = n.[BookId] AND c.[NotesOrdinal] = n.[NotesOrdinal] AND c.[Key] = n.[Key]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchNotesMarks AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BookNotesMarks is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [ws].[FindBookByKeyAndNotesTagV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          bigint,
    @At2          nvarchar(4000),
    @At3          bigint,
    @Low1         bigint,
    @Low2         nvarchar(4000),
    @High1        bigint,
    @High2        nvarchar(4000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    bigint NULL,
        [Found2]    nvarchar(11) COLLATE Latin1_General_BIN2 NULL,
        [Found3]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT DISTINCT TOP (@Room) c.[BookId], c.[Tag__Exact], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE c.[Page] = 3
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[BookId] = @At1
                   OR @Test1 = '<' AND c.[BookId] < @At1 OR @Test1 = '>' AND c.[BookId] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Tag__Exact] = (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test2 = '<' AND c.[Tag__Exact] < (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test2 = '>' AND c.[Tag__Exact] > (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[BookId] >= @Low1
                   OR @IncludesLow = 0 AND c.[BookId] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[BookId] <= @High1
                   OR @IncludesHigh = 0 AND c.[BookId] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Tag__Exact] >= (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Tag__Exact] > (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Tag__Exact] <= (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Tag__Exact] < (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND d.[Page] = 3
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[BookId] >= @Low1
                         OR @IncludesLow = 0 AND d.[BookId] > @Low1)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[BookId] <= @High1
                         OR @IncludesHigh = 0 AND d.[BookId] < @High1)
                    AND (@Low2 IS NULL OR @IncludesLow = 1 AND d.[Tag__Exact] >= (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Tag__Exact] > (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High2 IS NULL OR @IncludesHigh = 1 AND d.[Tag__Exact] <= (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Tag__Exact] < (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@FixedTerms <= 0 AND c.[BookId] < d.[BookId]
                         OR @FixedTerms <= 1 AND d.[BookId] = c.[BookId] AND c.[Tag__Exact] < d.[Tag__Exact]))
            ORDER BY c.[BookId] DESC,
                     c.[Tag__Exact] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT DISTINCT TOP (@Room) c.[BookId], c.[Tag__Exact], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE c.[Page] = 3
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[BookId] = @At1
                   OR @Test1 = '<' AND c.[BookId] < @At1 OR @Test1 = '>' AND c.[BookId] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Tag__Exact] = (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test2 = '<' AND c.[Tag__Exact] < (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test2 = '>' AND c.[Tag__Exact] > (@At2 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[BookId] >= @Low1
                   OR @IncludesLow = 0 AND c.[BookId] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[BookId] <= @High1
                   OR @IncludesHigh = 0 AND c.[BookId] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Tag__Exact] >= (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Tag__Exact] > (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Tag__Exact] <= (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Tag__Exact] < (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND d.[Page] = 3
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[BookId] >= @Low1
                         OR @IncludesLow = 0 AND d.[BookId] > @Low1)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[BookId] <= @High1
                         OR @IncludesHigh = 0 AND d.[BookId] < @High1)
                    AND (@Low2 IS NULL OR @IncludesLow = 1 AND d.[Tag__Exact] >= (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Tag__Exact] > (@Low2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High2 IS NULL OR @IncludesHigh = 1 AND d.[Tag__Exact] <= (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Tag__Exact] < (@High2 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@FixedTerms <= 0 AND d.[BookId] < c.[BookId]
                         OR @FixedTerms <= 1 AND d.[BookId] = c.[BookId] AND d.[Tag__Exact] < c.[Tag__Exact]))
            ORDER BY c.[BookId],
                     c.[Tag__Exact]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found3]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT CAST(k.[Found1] AS bigint) AS [Found1],
           CAST(LEFT(k.[Found2], LEN(k.[Found2]) - 1) AS nvarchar(4000)) AS [Found2],
           CAST(k.[Found3] AS bigint) AS [Found3],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookByNotesMarksKeyV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          bigint,
    @Low1         nvarchar(4000),
    @High1        nvarchar(4000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(101) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Key__Exact], c.[BookId], t.[Etag]
            FROM [ws].[BookNotesMarks] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Key__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Key__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Key__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Key__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Key__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Key__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Key__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotesMarks] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Key__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Key__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Key__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Key__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@FixedTerms <= 0 AND c.[Key__Exact] < d.[Key__Exact]))
            ORDER BY c.[Key__Exact] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Key__Exact], c.[BookId], t.[Etag]
            FROM [ws].[BookNotesMarks] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Key__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Key__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Key__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Key__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Key__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Key__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Key__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotesMarks] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Key__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Key__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Key__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Key__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@FixedTerms <= 0 AND d.[Key__Exact] < c.[Key__Exact]))
            ORDER BY c.[Key__Exact],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found2]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS bigint) AS [Found2],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookByNotesSerialV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          int,
    @At2          bigint,
    @Low1         int,
    @High1        int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    int NULL,
        [Found2]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Serial], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Serial] = @At1
                   OR @Test1 = '<' AND c.[Serial] < @At1 OR @Test1 = '>' AND c.[Serial] > @At1
                   OR @Test1 = 'N' AND c.[Serial] IS NULL OR @Test1 = 'V' AND c.[Serial] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Serial] >= @Low1
                   OR @IncludesLow = 0 AND c.[Serial] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Serial] <= @High1
                   OR @IncludesHigh = 0 AND c.[Serial] < @High1)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Serial] >= @Low1
                         OR @IncludesLow = 0 AND d.[Serial] > @Low1)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Serial] <= @High1
                         OR @IncludesHigh = 0 AND d.[Serial] < @High1)
                    AND (@FixedTerms <= 0 AND (c.[Serial] < d.[Serial] OR c.[Serial] IS NULL AND d.[Serial] IS NOT NULL)))
            ORDER BY c.[Serial] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Serial], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Serial] = @At1
                   OR @Test1 = '<' AND c.[Serial] < @At1 OR @Test1 = '>' AND c.[Serial] > @At1
                   OR @Test1 = 'N' AND c.[Serial] IS NULL OR @Test1 = 'V' AND c.[Serial] IS NOT NULL)
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Serial] >= @Low1
                   OR @IncludesLow = 0 AND c.[Serial] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Serial] <= @High1
                   OR @IncludesHigh = 0 AND c.[Serial] < @High1)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Serial] >= @Low1
                         OR @IncludesLow = 0 AND d.[Serial] > @Low1)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Serial] <= @High1
                         OR @IncludesHigh = 0 AND d.[Serial] < @High1)
                    AND (@FixedTerms <= 0 AND (d.[Serial] < c.[Serial] OR d.[Serial] IS NULL AND c.[Serial] IS NOT NULL)))
            ORDER BY c.[Serial],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found2]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT CAST(k.[Found1] AS int) AS [Found1],
           CAST(k.[Found2] AS bigint) AS [Found2],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookByNotesTagAndNotesPageV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          smallint,
    @At3          bigint,
    @Low1         nvarchar(4000),
    @Low2         smallint,
    @High1        nvarchar(4000),
    @High2        smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(11) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    smallint NULL,
        [Found3]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Tag__Exact], c.[Page], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Tag__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Tag__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Tag__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Page] = @At2
                   OR @Test2 = '<' AND c.[Page] < @At2 OR @Test2 = '>' AND c.[Page] > @At2
                   OR @Test2 = 'N' AND c.[Page] IS NULL OR @Test2 = 'V' AND c.[Page] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Tag__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Tag__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Tag__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Tag__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Page] >= @Low2
                   OR @IncludesLow = 0 AND c.[Page] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Page] <= @High2
                   OR @IncludesHigh = 0 AND c.[Page] < @High2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Tag__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Tag__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Tag__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Tag__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@Low2 IS NULL OR @IncludesLow = 1 AND d.[Page] >= @Low2
                         OR @IncludesLow = 0 AND d.[Page] > @Low2)
                    AND (@High2 IS NULL OR @IncludesHigh = 1 AND d.[Page] <= @High2
                         OR @IncludesHigh = 0 AND d.[Page] < @High2)
                    AND (@FixedTerms <= 0 AND c.[Tag__Exact] < d.[Tag__Exact]
                         OR @FixedTerms <= 1 AND d.[Tag__Exact] = c.[Tag__Exact] AND (c.[Page] < d.[Page] OR c.[Page] IS NULL AND d.[Page] IS NOT NULL)))
            ORDER BY c.[Tag__Exact] DESC,
                     c.[Page] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT DISTINCT TOP (@Room) c.[Tag__Exact], c.[Page], c.[BookId], t.[Etag]
            FROM [ws].[BookNotes] AS c
            JOIN [ws].[Book] AS t ON c.[BookId] = t.[BookId]
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Tag__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Tag__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Tag__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Page] = @At2
                   OR @Test2 = '<' AND c.[Page] < @At2 OR @Test2 = '>' AND c.[Page] > @At2
                   OR @Test2 = 'N' AND c.[Page] IS NULL OR @Test2 = 'V' AND c.[Page] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Tag__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Tag__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Tag__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Tag__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Page] >= @Low2
                   OR @IncludesLow = 0 AND c.[Page] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Page] <= @High2
                   OR @IncludesHigh = 0 AND c.[Page] < @High2)
              AND NOT EXISTS (
                  SELECT 1 FROM [ws].[BookNotes] AS d
                  WHERE d.[BookId] = c.[BookId]
                    AND (@Low1 IS NULL OR @IncludesLow = 1 AND d.[Tag__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesLow = 0 AND d.[Tag__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@High1 IS NULL OR @IncludesHigh = 1 AND d.[Tag__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                         OR @IncludesHigh = 0 AND d.[Tag__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
                    AND (@Low2 IS NULL OR @IncludesLow = 1 AND d.[Page] >= @Low2
                         OR @IncludesLow = 0 AND d.[Page] > @Low2)
                    AND (@High2 IS NULL OR @IncludesHigh = 1 AND d.[Page] <= @High2
                         OR @IncludesHigh = 0 AND d.[Page] < @High2)
                    AND (@FixedTerms <= 0 AND d.[Tag__Exact] < c.[Tag__Exact]
                         OR @FixedTerms <= 1 AND d.[Tag__Exact] = c.[Tag__Exact] AND (d.[Page] < c.[Page] OR d.[Page] IS NULL AND c.[Page] IS NOT NULL)))
            ORDER BY c.[Tag__Exact],
                     c.[Page],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found3]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS smallint) AS [Found2],
           CAST(k.[Found3] AS bigint) AS [Found3],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookByStageAndStageSoldCopiesV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          int,
    @At3          bigint,
    @Low1         nvarchar(4000),
    @Low2         int,
    @High1        nvarchar(4000),
    @High2        int
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(101) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    int NULL,
        [Found3]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Stage__Exact], c.[SoldCopies], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Stage__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Stage__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Stage__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[SoldCopies] = @At2
                   OR @Test2 = '<' AND c.[SoldCopies] < @At2 OR @Test2 = '>' AND c.[SoldCopies] > @At2
                   OR @Test2 = 'N' AND c.[SoldCopies] IS NULL OR @Test2 = 'V' AND c.[SoldCopies] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Stage__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Stage__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Stage__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Stage__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[SoldCopies] >= @Low2
                   OR @IncludesLow = 0 AND c.[SoldCopies] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[SoldCopies] <= @High2
                   OR @IncludesHigh = 0 AND c.[SoldCopies] < @High2)
            ORDER BY c.[Stage__Exact] DESC,
                     c.[SoldCopies] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Stage__Exact], c.[SoldCopies], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Stage__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Stage__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Stage__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[SoldCopies] = @At2
                   OR @Test2 = '<' AND c.[SoldCopies] < @At2 OR @Test2 = '>' AND c.[SoldCopies] > @At2
                   OR @Test2 = 'N' AND c.[SoldCopies] IS NULL OR @Test2 = 'V' AND c.[SoldCopies] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Stage__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Stage__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Stage__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Stage__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[SoldCopies] >= @Low2
                   OR @IncludesLow = 0 AND c.[SoldCopies] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[SoldCopies] <= @High2
                   OR @IncludesHigh = 0 AND c.[SoldCopies] < @High2)
            ORDER BY c.[Stage__Exact],
                     c.[SoldCopies],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found3]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS int) AS [Found2],
           CAST(k.[Found3] AS bigint) AS [Found3],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookByWriterAndYearV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          int,
    @At2          smallint,
    @At3          bigint,
    @Low1         int,
    @Low2         smallint,
    @High1        int,
    @High2        smallint
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    int NULL,
        [Found2]    smallint NULL,
        [Found3]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Writer], c.[Year], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Writer] = @At1
                   OR @Test1 = '<' AND c.[Writer] < @At1 OR @Test1 = '>' AND c.[Writer] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Year] = @At2
                   OR @Test2 = '<' AND c.[Year] < @At2 OR @Test2 = '>' AND c.[Year] > @At2
                   OR @Test2 = 'N' AND c.[Year] IS NULL OR @Test2 = 'V' AND c.[Year] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Writer] >= @Low1
                   OR @IncludesLow = 0 AND c.[Writer] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Writer] <= @High1
                   OR @IncludesHigh = 0 AND c.[Writer] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Year] >= @Low2
                   OR @IncludesLow = 0 AND c.[Year] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Year] <= @High2
                   OR @IncludesHigh = 0 AND c.[Year] < @High2)
            ORDER BY c.[Writer] DESC,
                     c.[Year] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Writer], c.[Year], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Writer] = @At1
                   OR @Test1 = '<' AND c.[Writer] < @At1 OR @Test1 = '>' AND c.[Writer] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Year] = @At2
                   OR @Test2 = '<' AND c.[Year] < @At2 OR @Test2 = '>' AND c.[Year] > @At2
                   OR @Test2 = 'N' AND c.[Year] IS NULL OR @Test2 = 'V' AND c.[Year] IS NOT NULL)
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[BookId] = @At3
                   OR @Test3 = '<' AND c.[BookId] < @At3 OR @Test3 = '>' AND c.[BookId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Writer] >= @Low1
                   OR @IncludesLow = 0 AND c.[Writer] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Writer] <= @High1
                   OR @IncludesHigh = 0 AND c.[Writer] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Year] >= @Low2
                   OR @IncludesLow = 0 AND c.[Year] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Year] <= @High2
                   OR @IncludesHigh = 0 AND c.[Year] < @High2)
            ORDER BY c.[Writer],
                     c.[Year],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found3]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3];

    SELECT CAST(k.[Found1] AS int) AS [Found1],
           CAST(k.[Found2] AS smallint) AS [Found2],
           CAST(k.[Found3] AS bigint) AS [Found3],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

CREATE PROCEDURE [ws].[FindBookOnSaleV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          nvarchar(4000),
    @At2          bigint,
    @Low1         nvarchar(4000),
    @High1        nvarchar(4000)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    nvarchar(31) COLLATE Latin1_General_BIN2 NULL,
        [Found2]    bigint NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Title__Exact], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE c.[Stage] <> N'Draft' AND (c.[Price] > 0 OR c.[Year] IS NULL)
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[Title__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Title__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Title__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Title__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Title__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Title__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Title__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Title__Exact] DESC,
                     c.[BookId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Etag])
            SELECT TOP (@Room) c.[Title__Exact], c.[BookId], c.[Etag]
            FROM [ws].[Book] AS c
            WHERE c.[Stage] <> N'Draft' AND (c.[Price] > 0 OR c.[Year] IS NULL)
              AND (@Test1 = '*' OR @Test1 = '=' AND c.[Title__Exact] = (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @Test1 = '<' AND c.[Title__Exact] < (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = '>' AND c.[Title__Exact] > (@At1 + NCHAR(1)) COLLATE Latin1_General_BIN2 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[BookId] = @At2
                   OR @Test2 = '<' AND c.[BookId] < @At2 OR @Test2 = '>' AND c.[BookId] > @At2 OR @Test2 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Title__Exact] >= (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesLow = 0 AND c.[Title__Exact] > (@Low1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Title__Exact] <= (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2
                   OR @IncludesHigh = 0 AND c.[Title__Exact] < (@High1 + NCHAR(1)) COLLATE Latin1_General_BIN2)
            ORDER BY c.[Title__Exact],
                     c.[BookId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 2;
    END;

    SELECT t.[Writer], t.[Year], t.[Title], t.[Price], t.[Stage], t.[SoldCopies], t.[AgeLeast],
           t.[AgeMost], CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT c.[Tag], c.[Page], c.[Serial], c.[Editor], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [ws].[BookNotes] AS c ON c.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[BookId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BookNotes] AS c
        WHERE c.[BookId] = k.[Found2]) AS p
    JOIN [ws].[BookNotesMarks] AS c ON c.[BookId] = p.[BookId] AND c.[NotesOrdinal] = p.[Ordinal]
    ORDER BY k.[PagePlace], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BookId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.book', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2];

    SELECT CAST(LEFT(k.[Found1], LEN(k.[Found1]) - 1) AS nvarchar(4000)) AS [Found1],
           CAST(k.[Found2] AS bigint) AS [Found2],
           CAST(CASE WHEN t.[BookId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [ws].[Book] AS t ON t.[BookId] = k.[Found2]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Book] TO orleans_reporter;
GRANT SELECT ON [ws].[BookNotes] TO orleans_reporter;
GRANT SELECT ON [ws].[BookNotesMarks] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadBookV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteBookV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearBookV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadBookV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteBookV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearBookV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadBookV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteBookV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByKeyAndNotesTagV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByNotesMarksKeyV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByNotesSerialV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByNotesTagAndNotesPageV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByStageAndStageSoldCopiesV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookByWriterAndYearV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[FindBookOnSaleV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookNotesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookNotesMarksV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookNotesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BookNotesMarksWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Book","step":1,"fingerprint":3248806365175922541,"state_name":"ws.book","etag":"Etag","last_id":22,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Book","groups":[[9,10]],"variants":[{"tag":7,"variant":"Sold","columns":[8]}],"columns":[
-- {"id":2,"name":"BookId","role":"Key","family":"I64","type":"bigint"},
-- {"id":3,"name":"Writer","family":"I32","type":"int"},
-- {"id":4,"name":"Year","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":5,"name":"Title","family":"Text","type":"nvarchar","size":{"Len":30}},
-- {"id":6,"name":"Price","family":"Decimal","type":"decimal","size":{"Digits":[8,2]}},
-- {"id":7,"name":"Stage","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Draft","Sold"]},
-- {"id":8,"name":"SoldCopies","family":"I32","type":"int","nulls":"WithGroup"},
-- {"id":9,"name":"AgeLeast","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":10,"name":"AgeMost","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"id":11,"name":"BookNotes","columns":[
-- {"id":12,"name":"BookId","role":"Key","family":"I64","type":"bigint"},
-- {"id":13,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":14,"name":"Tag","family":"Text","type":"nvarchar","size":{"Len":10}},
-- {"id":15,"name":"Page","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":16,"name":"Serial","family":"I32","type":"int","nulls":"Any"},
-- {"id":17,"name":"Editor","family":"I32","type":"int","nulls":"Any"}]},
-- {"id":18,"name":"BookNotesMarks","parent":11,"columns":[
-- {"id":19,"name":"BookId","role":"Key","family":"I64","type":"bigint"},
-- {"id":22,"name":"NotesOrdinal","role":{"Link":13},"family":"I32","type":"int"},
-- {"id":20,"name":"Key","role":"ChildKey","family":"Text","type":"nvarchar","size":{"Len":100}},
-- {"id":21,"name":"Value","family":"U8","type":"tinyint"}]}],"rules":[
-- {"table":18,"kind":"Check","name":"CR_BookNotesMarks_Value","columns":[21],"fields":["notes.marks"],"condition":{"Compare":[{"Column":21},"LessOrEqual",{"Literal":{"sql":"10","value":{"Int":10}}}]}},
-- {"table":11,"kind":"Check","name":"CR_BookNotes_Page","columns":[15],"fields":["notes.page"],"condition":{"Compare":[{"Column":15},"GreaterOrEqual",{"Literal":{"sql":"1","value":{"Int":1}}}]}},
-- {"table":1,"kind":"Check","name":"CR_Book_AgeLeast_AgeMost","columns":[9,10],"fields":["ages.least","ages.most"],"condition":{"All":[{"IsNotNull":9},{"Compare":[{"Column":9},"LessOrEqual",{"Column":10}]}]},"absent_with":[9,10]},
-- {"table":1,"kind":"Check","name":"CR_Book_Price","columns":[6],"fields":["price"],"condition":{"All":[{"Compare":[{"Column":6},"GreaterOrEqual",{"Literal":{"sql":"0","value":{"Int":0}}}]},{"Compare":[{"Column":6},"LessOrEqual",{"Literal":{"sql":"1000","value":{"Int":1000}}}]}]}},
-- {"table":1,"kind":"Check","name":"CR_Book_Price_SoldCopies","columns":[6,8],"fields":["price","stage.sold.copies"],"condition":{"Compare":[{"Arithmetic":[{"Column":6},"*",{"Column":8}]},"LessOrEqual",{"Literal":{"sql":"100000","value":{"Int":100000}}}]}},
-- {"table":11,"kind":"Unique","name":"UQ_BookNotes_BookId_Tag","columns":[12,14],"fields":["key","notes.tag"],"condition":{"Compare":[{"Column":15},"Equal",{"Literal":{"sql":"3","value":{"Int":3}}}]}},
-- {"table":11,"kind":"Unique","name":"UQ_BookNotes_Serial","columns":[16],"fields":["notes.serial"]},
-- {"table":18,"kind":"Index","name":"IF_BookNotesMarks_Key","columns":[20],"fields":["notes.marks.key"]},
-- {"table":11,"kind":"Index","name":"IF_BookNotes_Serial","columns":[16],"fields":["notes.serial"],"is_implied":true},
-- {"table":11,"kind":"Index","name":"IF_BookNotes_Tag_Page","columns":[14,15],"fields":["notes.tag","notes.page"]},
-- {"table":1,"kind":"Index","name":"IF_Book_Stage_SoldCopies","columns":[7,8],"fields":["stage","stage.sold.copies"]},
-- {"table":1,"kind":"Index","name":"IF_Book_Title","columns":[5],"fields":["title"],"condition":{"All":[{"Compare":[{"Column":7},"NotEqual",{"Literal":{"sql":"N'Draft'","value":{"Text":"Draft"}}}]},{"Any":[{"Compare":[{"Column":6},"Greater",{"Literal":{"sql":"0","value":{"Int":0}}}]},{"IsNull":4}]}]}},
-- {"table":1,"kind":"Index","name":"IF_Book_Writer_Year","columns":[3,4],"fields":["writer","year"]},
-- {"table":11,"kind":"Lookup","name":"IL_BookNotes_Editor","columns":[17],"is_implied":true},
-- {"table":11,"kind":"Reference","name":"FK_BookNotes_Editor","columns":[17],"fields":["notes.editor"],"target":{"schema":"ws","table":"Writer","state_name":"ws.writer"}},
-- {"table":1,"kind":"Reference","name":"FK_Book_Writer","columns":[3],"fields":["writer"],"target":{"schema":"ws","table":"Writer","state_name":"ws.writer"}}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"BookId","family":"I64","type":"bigint"},{"column":3,"name":"Writer","family":"I32","type":"int"},{"column":4,"name":"Year","family":"I16","type":"smallint","nulls":"Any"},{"column":5,"name":"Title","family":"Text","type":"nvarchar","size":{"Len":30}},{"column":6,"name":"Price","family":"Decimal","type":"decimal","size":{"Digits":[8,2]}},{"column":7,"name":"Stage","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Draft","Sold"]},{"column":8,"name":"SoldCopies","family":"I32","type":"int","nulls":"WithGroup"},{"column":9,"name":"AgeLeast","family":"I16","type":"smallint","nulls":"Any"},{"column":10,"name":"AgeMost","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"table":11,"name":"Notes","slots":[{"column":14,"name":"Tag","family":"Text","type":"nvarchar","size":{"Len":10}},{"column":15,"name":"Page","family":"I16","type":"smallint","nulls":"Any"},{"column":16,"name":"Serial","family":"I32","type":"int","nulls":"Any"},{"column":17,"name":"Editor","family":"I32","type":"int","nulls":"Any"}]},
-- {"table":18,"name":"NotesMarks","key":[20],"slots":[{"column":20,"name":"Key","family":"Text","type":"nvarchar","size":{"Len":100}},{"column":21,"name":"Value","family":"U8","type":"tinyint"}]}],"finders":[
-- {"table":11,"name":"by_key_and_notes_tag","fields":[[12],[14]],"condition":{"Compare":[{"Column":15},"Equal",{"Literal":{"sql":"3","value":{"Int":3}}}]}},
-- {"table":18,"name":"by_notes_marks_key","fields":[[20]]},
-- {"table":11,"name":"by_notes_serial","fields":[[16]]},
-- {"table":11,"name":"by_notes_tag_and_notes_page","fields":[[14],[15]]},
-- {"table":1,"name":"by_stage_and_stage_sold_copies","fields":[[7],[8]]},
-- {"table":1,"name":"by_writer_and_year","fields":[[3],[4]]},
-- {"table":1,"name":"on_sale","fields":[[5]],"condition":{"All":[{"Compare":[{"Column":7},"NotEqual",{"Literal":{"sql":"N'Draft'","value":{"Text":"Draft"}}}]},{"Any":[{"Compare":[{"Column":6},"Greater",{"Literal":{"sql":"0","value":{"Int":0}}}]},{"IsNull":4}]}]}}]}]}
-- argentsea-model end
