-- Creates ws.Basket and its routines, which store the struct Basket.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Basket] (
    [BasketId]   int NOT NULL,
    [Note]       nvarchar(max) NOT NULL,
    [GiftSender] nvarchar(max) NULL,
    [Etag]       uniqueidentifier NULL,
    CONSTRAINT [PK_Basket] PRIMARY KEY ([BasketId])
);
EXEC sp_addextendedproperty N'MS_Description', N'Its lists are four deep.',
    N'SCHEMA', N'ws', N'TABLE', N'Basket';
GO

CREATE TABLE [ws].[BasketLines] (
    [BasketId] int NOT NULL,
    [Ordinal]  int NOT NULL,
    [Sku]      nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Quantity] int NOT NULL,
    CONSTRAINT [PK_BasketLines] PRIMARY KEY ([BasketId], [Sku]),
    CONSTRAINT [FK_BasketLines] FOREIGN KEY ([BasketId])
        REFERENCES [ws].[Basket] ([BasketId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[BasketLinesDiscounts] (
    [BasketId] int NOT NULL,
    [LinesSku] nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Ordinal]  int NOT NULL,
    [Code]     nvarchar(20) NOT NULL,
    [Amount]   decimal(8, 2) NULL,
    CONSTRAINT [PK_BasketLinesDiscounts] PRIMARY KEY ([BasketId], [LinesSku], [Ordinal]),
    CONSTRAINT [FK_BasketLinesDiscounts] FOREIGN KEY ([BasketId], [LinesSku])
        REFERENCES [ws].[BasketLines] ([BasketId], [Sku]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

CREATE TABLE [ws].[BasketLinesDiscountsSteps] (
    [BasketId]         int NOT NULL,
    [LinesSku]         nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [DiscountsOrdinal] int NOT NULL,
    [Key]              smallint NOT NULL,
    CONSTRAINT [PK_BasketLinesDiscountsSteps] PRIMARY KEY ([BasketId], [LinesSku], [DiscountsOrdinal], [Key]),
    CONSTRAINT [FK_BasketLinesDiscountsSteps] FOREIGN KEY ([BasketId], [LinesSku], [DiscountsOrdinal])
        REFERENCES [ws].[BasketLinesDiscounts] ([BasketId], [LinesSku], [Ordinal]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

CREATE TABLE [ws].[BasketLinesDiscountsStepsMarks] (
    [BasketId]         int NOT NULL,
    [LinesSku]         nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [DiscountsOrdinal] int NOT NULL,
    [StepsKey]         smallint NOT NULL,
    [Ordinal]          int NOT NULL,
    [Value]            bigint NOT NULL,
    CONSTRAINT [PK_BasketLinesDiscountsStepsMarks] PRIMARY KEY ([BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey], [Ordinal]),
    CONSTRAINT [FK_BasketLinesDiscountsStepsMarks] FOREIGN KEY ([BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey])
        REFERENCES [ws].[BasketLinesDiscountsSteps] ([BasketId], [LinesSku], [DiscountsOrdinal], [Key]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

CREATE TABLE [ws].[BasketTags] (
    [BasketId] int NOT NULL,
    [Value]    nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL,
    CONSTRAINT [PK_BasketTags] PRIMARY KEY ([BasketId], [Value]),
    CONSTRAINT [FK_BasketTags] FOREIGN KEY ([BasketId])
        REFERENCES [ws].[Basket] ([BasketId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[BasketGiftCards] (
    [BasketId] int NOT NULL,
    [Ordinal]  int NOT NULL,
    CONSTRAINT [PK_BasketGiftCards] PRIMARY KEY ([BasketId], [Ordinal]),
    CONSTRAINT [FK_BasketGiftCards] FOREIGN KEY ([BasketId])
        REFERENCES [ws].[Basket] ([BasketId]) ON DELETE CASCADE
);
GO

CREATE TABLE [ws].[BasketGiftCardsWords] (
    [BasketId]         int NOT NULL,
    [GiftCardsOrdinal] int NOT NULL,
    [Key]              nvarchar(10) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]            nvarchar(30) NOT NULL,
    CONSTRAINT [PK_BasketGiftCardsWords] PRIMARY KEY ([BasketId], [GiftCardsOrdinal], [Key]),
    CONSTRAINT [FK_BasketGiftCardsWords] FOREIGN KEY ([BasketId], [GiftCardsOrdinal])
        REFERENCES [ws].[BasketGiftCards] ([BasketId], [Ordinal]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Basket] ON [ws].[Basket] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketLines] ON [ws].[BasketLines] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketLinesDiscounts] ON [ws].[BasketLinesDiscounts] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketLinesDiscountsSteps] ON [ws].[BasketLinesDiscountsSteps] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketLinesDiscountsStepsMarks] ON [ws].[BasketLinesDiscountsStepsMarks] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketTags] ON [ws].[BasketTags] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketGiftCards] ON [ws].[BasketGiftCards] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_BasketGiftCardsWords] ON [ws].[BasketGiftCardsWords] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Basket] AS t
    JOIN (SELECT [BasketId] FROM inserted UNION SELECT [BasketId] FROM deleted) AS c ON t.[BasketId] = c.[BasketId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[BasketLinesV1] AS TABLE (
    [Ordinal]  int NOT NULL PRIMARY KEY,
    [Sku]      nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Quantity] int NOT NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsV1] AS TABLE (
    [Ordinal]   int NOT NULL PRIMARY KEY,
    [ParentRow] int NOT NULL,
    [Code]      nvarchar(20) NOT NULL,
    [Amount]    decimal(8, 2) NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsStepsV1] AS TABLE (
    [Ordinal]   int NOT NULL PRIMARY KEY,
    [ParentRow] int NOT NULL,
    [Key]       smallint NOT NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsStepsMarksV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Value]     bigint NOT NULL
);
GO

CREATE TYPE [ws].[BasketTagsV1] AS TABLE (
    [Ordinal] int NOT NULL,
    [Value]   nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL
);
GO

CREATE TYPE [ws].[BasketGiftCardsV1] AS TABLE (
    [Ordinal]   int NOT NULL PRIMARY KEY,
    [ParentRow] int NOT NULL
);
GO

CREATE TYPE [ws].[BasketGiftCardsWordsV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Key]       nvarchar(10) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]     nvarchar(30) NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadBasketV1]
    @BasketId int
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Note], t.[GiftSender]
    FROM [ws].[Basket] AS t
    WHERE t.[BasketId] = @BasketId;

    SELECT c.[Sku], c.[Quantity]
    FROM [ws].[BasketLines] AS c
    WHERE c.[BasketId] = @BasketId
    ORDER BY c.[Ordinal], c.[Sku];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Code], c.[Amount]
    FROM (
        SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
        FROM [ws].[BasketLines] AS c
        WHERE c.[BasketId] = @BasketId) AS p
    JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]
    ORDER BY p.[nth], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key]
    FROM (
        SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
            FROM [ws].[BasketLines] AS c
            WHERE c.[BasketId] = @BasketId) AS p
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
    JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value]
    FROM (
        SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[Key], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Key]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
            FROM (
                SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
                FROM [ws].[BasketLines] AS c
                WHERE c.[BasketId] = @BasketId) AS p
            JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
        JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]) AS p
    JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[DiscountsOrdinal] AND c.[StepsKey] = p.[Key]
    ORDER BY p.[nth], c.[Ordinal];

    SELECT c.[Value]
    FROM [ws].[BasketTags] AS c
    WHERE c.[BasketId] = @BasketId
    ORDER BY c.[Value];

    SELECT CAST(1 AS int) AS [ParentRow]
    FROM [ws].[BasketGiftCards] AS c
    WHERE c.[BasketId] = @BasketId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value]
    FROM (
        SELECT c.[BasketId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BasketGiftCards] AS c
        WHERE c.[BasketId] = @BasketId) AS p
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = p.[BasketId] AND c.[GiftCardsOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];
END;
GO

CREATE PROCEDURE [ws].[WriteBasketV1]
    @BasketId                 int,
    @Note                     nvarchar(max),
    @GiftSender               nvarchar(max),
    @Lines                    [ws].[BasketLinesV1] READONLY,
    @LinesDiscounts           [ws].[BasketLinesDiscountsV1] READONLY,
    @LinesDiscountsSteps      [ws].[BasketLinesDiscountsStepsV1] READONLY,
    @LinesDiscountsStepsMarks [ws].[BasketLinesDiscountsStepsMarksV1] READONLY,
    @Tags                     [ws].[BasketTagsV1] READONLY,
    @GiftCards                [ws].[BasketGiftCardsV1] READONLY,
    @GiftCardsWords           [ws].[BasketGiftCardsWordsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Basket]
    SET [Note] = @Note,
        [GiftSender] = @GiftSender
    WHERE [BasketId] = @BasketId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Basket] ([BasketId], [Note], [GiftSender])
        VALUES (@BasketId, @Note, @GiftSender);

    IF EXISTS (SELECT 1 FROM (
        SELECT @BasketId AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku]
        FROM @Lines AS s) AS n
        GROUP BY n.[BasketId], n.[Sku] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.BasketLines have one key', 1;
    DELETE c
    FROM (
        SELECT c.[BasketId], c.[Sku] FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[Sku] FROM (
            SELECT @BasketId AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku]
            FROM @Lines AS s) AS n) AS n
    JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku];
    UPDATE c
    SET [Ordinal] = n.[Ordinal],
        [Quantity] = n.[Quantity]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
               s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
        FROM @Lines AS s) AS n
    JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku];
    UPDATE c
    SET [Sku] = n.[Sku]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
               s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
        FROM @Lines AS s) AS n
    JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
    WHERE DATALENGTH(c.[Sku]) <> DATALENGTH(n.[Sku]);
    INSERT INTO [ws].[BasketLines] ([BasketId], [Ordinal], [Sku], [Quantity])
    SELECT n.[BasketId], n.[Ordinal], n.[Sku], n.[Quantity]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
               s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
        FROM @Lines AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]);

    DELETE c
    FROM (
        SELECT c.[BasketId], c.[LinesSku], c.[Ordinal] FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[LinesSku], n.[Ordinal] FROM (
            SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Code] = n.[Code],
        [Amount] = n.[Amount]
    FROM (
        SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Code],
               s.[Amount]
        FROM @LinesDiscounts AS s
        LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[BasketLinesDiscounts] ([BasketId], [LinesSku], [Ordinal], [Code], [Amount])
    SELECT n.[BasketId], n.[LinesSku], n.[Ordinal], n.[Code], n.[Amount]
    FROM (
        SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Code],
               s.[Amount]
        FROM @LinesDiscounts AS s
        LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]);

    IF EXISTS (SELECT 1 FROM (
        SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               p1.[place] AS [DiscountsOrdinal], s.[Key]
        FROM @LinesDiscountsSteps AS s
        LEFT JOIN (
            SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
            FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
        LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
        GROUP BY n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.BasketLinesDiscountsSteps have one key', 1;
    DELETE c
    FROM (
        SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[Key] FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key] FROM (
            SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p1.[place] AS [DiscountsOrdinal], s.[Key]
            FROM @LinesDiscountsSteps AS s
            LEFT JOIN (
                SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n) AS n
    JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key];
    INSERT INTO [ws].[BasketLinesDiscountsSteps] ([BasketId], [LinesSku], [DiscountsOrdinal], [Key])
    SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key]
    FROM (
        SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               p1.[place] AS [DiscountsOrdinal], s.[Key]
        FROM @LinesDiscountsSteps AS s
        LEFT JOIN (
            SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
            FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
        LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]);

    DELETE c
    FROM (
        SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[StepsKey], c.[Ordinal] FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal] FROM (
            SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
            FROM @LinesDiscountsStepsMarks AS s
            LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN (
                SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
            LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n) AS n
    JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
        FROM @LinesDiscountsStepsMarks AS s
        LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
        LEFT JOIN (
            SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
            FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
        LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
    JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[BasketLinesDiscountsStepsMarks] (
        [BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey], [Ordinal], [Value])
    SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal], n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
               p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
        FROM @LinesDiscountsStepsMarks AS s
        LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
        LEFT JOIN (
            SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
            FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
        LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]);

    IF EXISTS (SELECT 1 FROM (
        SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
        FROM @Tags AS s) AS n
        GROUP BY n.[BasketId], n.[Value] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.BasketTags have one key', 1;
    DELETE c
    FROM (
        SELECT c.[BasketId], c.[Value] FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[Value] FROM (
            SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
            FROM @Tags AS s) AS n) AS n
    JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
        FROM @Tags AS s) AS n
    JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]
    WHERE DATALENGTH(c.[Value]) <> DATALENGTH(n.[Value]);
    INSERT INTO [ws].[BasketTags] ([BasketId], [Value])
    SELECT n.[BasketId], n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
        FROM @Tags AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]);

    DELETE c
    FROM (
        SELECT c.[BasketId], c.[Ordinal] FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[Ordinal] FROM (
            SELECT @BasketId AS [BasketId], s.[Ordinal]
            FROM @GiftCards AS s) AS n) AS n
    JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[BasketGiftCards] ([BasketId], [Ordinal])
    SELECT n.[BasketId], n.[Ordinal]
    FROM (
        SELECT @BasketId AS [BasketId], s.[Ordinal]
        FROM @GiftCards AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]);

    IF EXISTS (SELECT 1 FROM (
        SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
        FROM @GiftCardsWords AS s
        LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        GROUP BY n.[BasketId], n.[GiftCardsOrdinal], n.[Key] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in ws.BasketGiftCardsWords have one key', 1;
    DELETE c
    FROM (
        SELECT c.[BasketId], c.[GiftCardsOrdinal], c.[Key] FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = @BasketId
        EXCEPT
        SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key] FROM (
            SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
            FROM @GiftCardsWords AS s
            LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @GiftCardsWords AS s
        LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key];
    UPDATE c
    SET [Key] = n.[Key]
    FROM (
        SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @GiftCardsWords AS s
        LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
    WHERE DATALENGTH(c.[Key]) <> DATALENGTH(n.[Key]);
    INSERT INTO [ws].[BasketGiftCardsWords] ([BasketId], [GiftCardsOrdinal], [Key], [Value])
    SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key], n.[Value]
    FROM (
        SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
               s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
        FROM @GiftCardsWords AS s
        LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearBasketV1]
    @BasketId int
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Basket] WHERE [BasketId] = @BasketId;
END;
GO

CREATE TYPE [ws].[BasketCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadBasketV1]
    @BasketId int,
    @EtagKey  nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Note], t.[GiftSender],
           CAST(CASE WHEN t.[BasketId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Basket] AS t ON t.[BasketId] = @BasketId;

    SELECT c.[Sku], c.[Quantity], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[BasketLines] AS c ON c.[BasketId] = @BasketId
    ORDER BY c.[Ordinal], c.[Sku];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Code], c.[Amount], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
        FROM [ws].[BasketLines] AS c
        WHERE c.[BasketId] = @BasketId) AS p
    JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]
    ORDER BY p.[nth], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
            FROM [ws].[BasketLines] AS c
            WHERE c.[BasketId] = @BasketId) AS p
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
    JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[Key], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Key]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
            FROM (
                SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
                FROM [ws].[BasketLines] AS c
                WHERE c.[BasketId] = @BasketId) AS p
            JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
        JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]) AS p
    JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[DiscountsOrdinal] AND c.[StepsKey] = p.[Key]
    ORDER BY p.[nth], c.[Ordinal];

    SELECT c.[Value]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[BasketTags] AS c ON c.[BasketId] = @BasketId
    ORDER BY c.[Value];

    SELECT CAST(1 AS int) AS [ParentRow], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = @BasketId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BasketGiftCards] AS c
        WHERE c.[BasketId] = @BasketId) AS p
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = p.[BasketId] AND c.[GiftCardsOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BasketId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Basket] AS t ON t.[BasketId] = @BasketId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteBasketV1]
    @BasketId                     int,
    @Note                         nvarchar(max),
    @GiftSender                   nvarchar(max),
    @Lines                        [ws].[BasketLinesV1] READONLY,
    @LinesDiscounts               [ws].[BasketLinesDiscountsV1] READONLY,
    @LinesDiscountsSteps          [ws].[BasketLinesDiscountsStepsV1] READONLY,
    @LinesDiscountsStepsMarks     [ws].[BasketLinesDiscountsStepsMarksV1] READONLY,
    @Tags                         [ws].[BasketTagsV1] READONLY,
    @GiftCards                    [ws].[BasketGiftCardsV1] READONLY,
    @GiftCardsWords               [ws].[BasketGiftCardsWordsV1] READONLY,
    @EtagKey                      nvarchar(1500),
    @ExpectedEtag                 uniqueidentifier,
    @NewEtag                      uniqueidentifier,
    @Existed                      bit,
    @WholeLists                   bit,
    @ChangesToLines               [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToLinesDiscounts      [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToLinesDiscountsSteps [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToLinesDiscountsStepsMarks [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToTags                [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToGiftCards           [ws].[BasketCheckedRowsV1] READONLY,
    @ChangesToGiftCardsWords      [ws].[BasketCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.basket';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Note] = @Note,
            [GiftSender] = @GiftSender,
            [Etag] = @NewEtag
        FROM [ws].[Basket] AS t
        WHERE t.[BasketId] = @BasketId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Basket] ([BasketId], [Note], [GiftSender], [Etag])
        SELECT @BasketId, @Note, @GiftSender, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Basket] AS t WITH (READCOMMITTEDLOCK) WHERE t.[BasketId] = @BasketId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Basket] AS t WHERE t.[BasketId] = @BasketId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        IF EXISTS (SELECT 1 FROM (
            SELECT @BasketId AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku]
            FROM @Lines AS s) AS n
            GROUP BY n.[BasketId], n.[Sku] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.BasketLines have one key', 1;
        DELETE c
        FROM (
            SELECT c.[BasketId], c.[Sku] FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[Sku] FROM (
                SELECT @BasketId AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku]
                FROM @Lines AS s) AS n) AS n
        JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku];
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Quantity] = n.[Quantity]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
                   s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
            FROM @Lines AS s) AS n
        JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku];
        UPDATE c
        SET [Sku] = n.[Sku]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
                   s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
            FROM @Lines AS s) AS n
        JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
        WHERE DATALENGTH(c.[Sku]) <> DATALENGTH(n.[Sku]);
        INSERT INTO [ws].[BasketLines] ([BasketId], [Ordinal], [Sku], [Quantity])
        SELECT n.[BasketId], n.[Ordinal], n.[Sku], n.[Quantity]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Ordinal] * 1024 AS [Ordinal],
                   s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity]
            FROM @Lines AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]);

        DELETE c
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[Ordinal] FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[LinesSku], n.[Ordinal] FROM (
                SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
                FROM @LinesDiscounts AS s
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Code] = n.[Code],
            [Amount] = n.[Amount]
        FROM (
            SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Code],
                   s.[Amount]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[BasketLinesDiscounts] ([BasketId], [LinesSku], [Ordinal], [Code], [Amount])
        SELECT n.[BasketId], n.[LinesSku], n.[Ordinal], n.[Code], n.[Amount]
        FROM (
            SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Code],
                   s.[Amount]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]);

        IF EXISTS (SELECT 1 FROM (
            SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p1.[place] AS [DiscountsOrdinal], s.[Key]
            FROM @LinesDiscountsSteps AS s
            LEFT JOIN (
                SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
            GROUP BY n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.BasketLinesDiscountsSteps have one key', 1;
        DELETE c
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[Key] FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key] FROM (
                SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p1.[place] AS [DiscountsOrdinal], s.[Key]
                FROM @LinesDiscountsSteps AS s
                LEFT JOIN (
                    SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
                    FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
                LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n) AS n
        JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key];
        INSERT INTO [ws].[BasketLinesDiscountsSteps] ([BasketId], [LinesSku], [DiscountsOrdinal], [Key])
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key]
        FROM (
            SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p1.[place] AS [DiscountsOrdinal], s.[Key]
            FROM @LinesDiscountsSteps AS s
            LEFT JOIN (
                SELECT p1.[Ordinal], p1.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p1.[ParentRow] ORDER BY p1.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p1) AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]);

        DELETE c
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[StepsKey], c.[Ordinal] FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal] FROM (
                SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
                       ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
                FROM @LinesDiscountsStepsMarks AS s
                LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
                LEFT JOIN (
                    SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
                    FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
                LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n) AS n
        JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
            FROM @LinesDiscountsStepsMarks AS s
            LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN (
                SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
            LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
        JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[BasketLinesDiscountsStepsMarks] (
            [BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey], [Ordinal], [Value])
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal], n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
            FROM @LinesDiscountsStepsMarks AS s
            LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
            LEFT JOIN (
                SELECT p2.[Ordinal], p2.[ParentRow], ROW_NUMBER() OVER (PARTITION BY p2.[ParentRow] ORDER BY p2.[Ordinal]) AS [place]
                FROM @LinesDiscounts AS p2) AS p2 ON p2.[Ordinal] = p1.[ParentRow]
            LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]);

        IF EXISTS (SELECT 1 FROM (
            SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
            FROM @Tags AS s) AS n
            GROUP BY n.[BasketId], n.[Value] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.BasketTags have one key', 1;
        DELETE c
        FROM (
            SELECT c.[BasketId], c.[Value] FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[Value] FROM (
                SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
                FROM @Tags AS s) AS n) AS n
        JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
            FROM @Tags AS s) AS n
        JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]
        WHERE DATALENGTH(c.[Value]) <> DATALENGTH(n.[Value]);
        INSERT INTO [ws].[BasketTags] ([BasketId], [Value])
        SELECT n.[BasketId], n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value]
            FROM @Tags AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]);

        DELETE c
        FROM (
            SELECT c.[BasketId], c.[Ordinal] FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[Ordinal] FROM (
                SELECT @BasketId AS [BasketId], s.[Ordinal]
                FROM @GiftCards AS s) AS n) AS n
        JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[BasketGiftCards] ([BasketId], [Ordinal])
        SELECT n.[BasketId], n.[Ordinal]
        FROM (
            SELECT @BasketId AS [BasketId], s.[Ordinal]
            FROM @GiftCards AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]);

        IF EXISTS (SELECT 1 FROM (
            SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
            FROM @GiftCardsWords AS s
            LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            GROUP BY n.[BasketId], n.[GiftCardsOrdinal], n.[Key] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in ws.BasketGiftCardsWords have one key', 1;
        DELETE c
        FROM (
            SELECT c.[BasketId], c.[GiftCardsOrdinal], c.[Key] FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = @BasketId
            EXCEPT
            SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key] FROM (
                SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key]
                FROM @GiftCardsWords AS s
                LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @GiftCardsWords AS s
            LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key];
        UPDATE c
        SET [Key] = n.[Key]
        FROM (
            SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @GiftCardsWords AS s
            LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
        WHERE DATALENGTH(c.[Key]) <> DATALENGTH(n.[Key]);
        INSERT INTO [ws].[BasketGiftCardsWords] ([BasketId], [GiftCardsOrdinal], [Key], [Value])
        SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key], n.[Value]
        FROM (
            SELECT @BasketId AS [BasketId], p1.[Ordinal] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value]
            FROM @GiftCardsWords AS s
            LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku],
                       sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Ordinal] = n.[Ordinal],
                [Quantity] = n.[Quantity]
            FROM (
                SELECT @BasketId AS [BasketId], sx.[Place] AS [Ordinal],
                       s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity], sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BasketLines is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketLines] ([BasketId], [Ordinal], [Sku], [Quantity])
            SELECT n.[BasketId], n.[Ordinal], n.[Sku], n.[Quantity]
            FROM (
                SELECT @BasketId AS [BasketId], sx.[Place] AS [Ordinal],
                       s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity], sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketLines is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Code] = n.[Code],
                [Amount] = n.[Amount]
            FROM (
                SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       sx.[Place] AS [Ordinal], s.[Code], s.[Amount], sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BasketLinesDiscounts is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketLinesDiscounts] ([BasketId], [LinesSku], [Ordinal], [Code], [Amount])
            SELECT n.[BasketId], n.[LinesSku], n.[Ordinal], n.[Code], n.[Amount]
            FROM (
                SELECT @BasketId AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       sx.[Place] AS [Ordinal], s.[Code], s.[Amount], sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketLinesDiscounts is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscountsSteps AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p1x.[Place] AS [DiscountsOrdinal], s.[Key], sx.[Change] AS [change]
                FROM @LinesDiscountsSteps AS s
                JOIN @ChangesToLinesDiscountsSteps AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @LinesDiscounts AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToLinesDiscounts AS p1x ON p1x.[Ordinal] = p1.[Ordinal]
                LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
            JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscountsSteps AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketLinesDiscountsSteps] ([BasketId], [LinesSku], [DiscountsOrdinal], [Key])
            SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key]
            FROM (
                SELECT @BasketId AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p1x.[Place] AS [DiscountsOrdinal], s.[Key], sx.[Change] AS [change]
                FROM @LinesDiscountsSteps AS s
                JOIN @ChangesToLinesDiscountsSteps AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @LinesDiscounts AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToLinesDiscounts AS p1x ON p1x.[Ordinal] = p1.[Ordinal]
                LEFT JOIN @Lines AS p2 ON p2.[Ordinal] = p1.[ParentRow]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscountsSteps AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketLinesDiscountsSteps is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscountsStepsMarks AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p2x.[Place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], sx.[Place] AS [Ordinal],
                       sx.[Change] AS [change]
                FROM @LinesDiscountsStepsMarks AS s
                JOIN @ChangesToLinesDiscountsStepsMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
                LEFT JOIN @LinesDiscounts AS p2 ON p2.[Ordinal] = p1.[ParentRow]
                JOIN @ChangesToLinesDiscounts AS p2x ON p2x.[Ordinal] = p2.[Ordinal]
                LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
            JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscountsStepsMarks AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p2x.[Place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], sx.[Place] AS [Ordinal],
                       s.[Value], sx.[Change] AS [change]
                FROM @LinesDiscountsStepsMarks AS s
                JOIN @ChangesToLinesDiscountsStepsMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
                LEFT JOIN @LinesDiscounts AS p2 ON p2.[Ordinal] = p1.[ParentRow]
                JOIN @ChangesToLinesDiscounts AS p2x ON p2x.[Ordinal] = p2.[Ordinal]
                LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
            JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscountsStepsMarks AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BasketLinesDiscountsStepsMarks is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscountsStepsMarks AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketLinesDiscountsStepsMarks] (
                [BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey], [Ordinal], [Value])
            SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal], n.[Value]
            FROM (
                SELECT @BasketId AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                       p2x.[Place] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], sx.[Place] AS [Ordinal],
                       s.[Value], sx.[Change] AS [change]
                FROM @LinesDiscountsStepsMarks AS s
                JOIN @ChangesToLinesDiscountsStepsMarks AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @LinesDiscountsSteps AS p1 ON p1.[Ordinal] = s.[ParentRow]
                LEFT JOIN @LinesDiscounts AS p2 ON p2.[Ordinal] = p1.[ParentRow]
                JOIN @ChangesToLinesDiscounts AS p2x ON p2x.[Ordinal] = p2.[Ordinal]
                LEFT JOIN @Lines AS p3 ON p3.[Ordinal] = p2.[ParentRow]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscountsStepsMarks AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketLinesDiscountsStepsMarks is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToTags AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value],
                       sx.[Change] AS [change]
                FROM @Tags AS s
                JOIN @ChangesToTags AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToTags AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketTags] ([BasketId], [Value])
            SELECT n.[BasketId], n.[Value]
            FROM (
                SELECT @BasketId AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value],
                       sx.[Change] AS [change]
                FROM @Tags AS s
                JOIN @ChangesToTags AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToTags AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketTags is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToGiftCards AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @GiftCards AS s
                JOIN @ChangesToGiftCards AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToGiftCards AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketGiftCards] ([BasketId], [Ordinal])
            SELECT n.[BasketId], n.[Ordinal]
            FROM (
                SELECT @BasketId AS [BasketId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @GiftCards AS s
                JOIN @ChangesToGiftCards AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToGiftCards AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketGiftCards is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToGiftCardsWords AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @BasketId AS [BasketId], p1x.[Place] AS [GiftCardsOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], sx.[Change] AS [change]
                FROM @GiftCardsWords AS s
                JOIN @ChangesToGiftCardsWords AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToGiftCards AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToGiftCardsWords AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @BasketId AS [BasketId], p1x.[Place] AS [GiftCardsOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], sx.[Change] AS [change]
                FROM @GiftCardsWords AS s
                JOIN @ChangesToGiftCardsWords AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToGiftCards AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToGiftCardsWords AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.BasketGiftCardsWords is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToGiftCardsWords AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[BasketGiftCardsWords] ([BasketId], [GiftCardsOrdinal], [Key], [Value])
            SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key], n.[Value]
            FROM (
                SELECT @BasketId AS [BasketId], p1x.[Place] AS [GiftCardsOrdinal],
                       s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], sx.[Change] AS [change]
                FROM @GiftCardsWords AS s
                JOIN @ChangesToGiftCardsWords AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @GiftCards AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToGiftCards AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToGiftCardsWords AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.BasketGiftCardsWords is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearBasketV1]
    @BasketId     int,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.basket';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Basket] AS t
        WHERE t.[BasketId] = @BasketId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Basket] AS t WHERE t.[BasketId] = @BasketId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[BasketReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [BasketId]  int NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadBasketV1]
    @Shares bit,
    @Batch  [ws].[BasketReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Note], t.[GiftSender],
           CAST(CASE WHEN t.[BasketId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Basket] AS t ON t.[BasketId] = k.[BasketId];

    SELECT c.[Sku], c.[Quantity], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[BasketLines] AS c ON c.[BasketId] = k.[BasketId]
    ORDER BY k.[BatchItem], c.[Ordinal], c.[Sku];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Code], c.[Amount], c.[Ordinal] AS [RecordOrdinal],
           k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
        FROM [ws].[BasketLines] AS c
        WHERE c.[BasketId] = k.[BasketId]) AS p
    JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]
    ORDER BY k.[BatchItem], p.[nth], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
            FROM [ws].[BasketLines] AS c
            WHERE c.[BasketId] = k.[BasketId]) AS p
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
    JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]
    ORDER BY k.[BatchItem], p.[nth], c.[Key];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value], c.[Ordinal] AS [RecordOrdinal],
           k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[LinesSku], c.[DiscountsOrdinal], c.[Key], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Key]) AS [nth]
        FROM (
            SELECT c.[BasketId], c.[LinesSku], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY p.[nth], c.[Ordinal]) AS [nth]
            FROM (
                SELECT c.[BasketId], c.[Sku], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[Sku]) AS [nth]
                FROM [ws].[BasketLines] AS c
                WHERE c.[BasketId] = k.[BasketId]) AS p
            JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[Sku]) AS p
        JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[Ordinal]) AS p
    JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = p.[BasketId] AND c.[LinesSku] = p.[LinesSku] AND c.[DiscountsOrdinal] = p.[DiscountsOrdinal] AND c.[StepsKey] = p.[Key]
    ORDER BY k.[BatchItem], p.[nth], c.[Ordinal];

    SELECT c.[Value], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[BasketTags] AS c ON c.[BasketId] = k.[BasketId]
    ORDER BY k.[BatchItem], c.[Value];

    SELECT CAST(1 AS int) AS [ParentRow], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = k.[BasketId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Key], c.[Value], k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[BasketId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[BasketGiftCards] AS c
        WHERE c.[BasketId] = k.[BasketId]) AS p
    JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = p.[BasketId] AND c.[GiftCardsOrdinal] = p.[Ordinal]
    ORDER BY k.[BatchItem], p.[nth], c.[Key];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[BasketId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Basket] AS t ON t.[BasketId] = k.[BasketId];
END;
GO

CREATE TYPE [ws].[BasketWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BasketId]     int NOT NULL,
    [Note]         nvarchar(max) NOT NULL,
    [GiftSender]   nvarchar(max) NULL,
    [EtagKey]      nvarchar(1500) NULL,
    [ExpectedEtag] uniqueidentifier NULL,
    [NewEtag]      uniqueidentifier NULL,
    [Existed]      bit NULL
);
GO

CREATE TYPE [ws].[BasketLinesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Sku]          nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    [Quantity]     int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Code]         nvarchar(20) NOT NULL,
    [Amount]       decimal(8, 2) NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsStepsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Key]          smallint NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketLinesDiscountsStepsMarksWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Value]        bigint NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketTagsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Value]        nvarchar(100) COLLATE Latin1_General_BIN2 NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketGiftCardsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[BasketGiftCardsWordsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Key]          nvarchar(10) COLLATE Latin1_General_BIN2 NOT NULL,
    [Value]        nvarchar(30) NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteBasketV1]
    @Shares                        bit,
    @Batch                         [ws].[BasketWriteBatchV1] READONLY,
    @BatchLines                    [ws].[BasketLinesWriteBatchV1] READONLY,
    @BatchLinesDiscounts           [ws].[BasketLinesDiscountsWriteBatchV1] READONLY,
    @BatchLinesDiscountsSteps      [ws].[BasketLinesDiscountsStepsWriteBatchV1] READONLY,
    @BatchLinesDiscountsStepsMarks [ws].[BasketLinesDiscountsStepsMarksWriteBatchV1] READONLY,
    @BatchTags                     [ws].[BasketTagsWriteBatchV1] READONLY,
    @BatchGiftCards                [ws].[BasketGiftCardsWriteBatchV1] READONLY,
    @BatchGiftCardsWords           [ws].[BasketGiftCardsWordsWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.basket';
    DECLARE @Table nvarchar(600) = N'[ws].[Basket]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Basket] ([BasketId], [Note], [GiftSender], [Etag])
    SELECT k.[BasketId], k.[Note], k.[GiftSender], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Note] = k.[Note],
        [GiftSender] = k.[GiftSender],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Basket] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[BasketId] = k.[BasketId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.basket', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Basket] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[BasketId] = k.[BasketId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku],
                   s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Quantity] = n.[Quantity]
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[BatchPlace] AS [Ordinal],
                   s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BasketLines] AS c ON c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BasketLines is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketLines] ([BasketId], [Ordinal], [Sku], [Quantity])
        SELECT n.[BasketId], n.[Ordinal], n.[Sku], n.[Quantity]
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[BatchPlace] AS [Ordinal],
                   s.[Sku] COLLATE Latin1_General_BIN2 AS [Sku], s.[Quantity], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLines] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Sku] = n.[Sku]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketLines is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Code] = n.[Code],
            [Amount] = n.[Amount]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   s.[BatchPlace] AS [Ordinal], s.[Code], s.[Amount], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketLinesDiscounts] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscounts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BasketLinesDiscounts is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketLinesDiscounts] ([BasketId], [LinesSku], [Ordinal], [Code], [Amount])
        SELECT n.[BasketId], n.[LinesSku], n.[Ordinal], n.[Code], n.[Amount]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   s.[BatchPlace] AS [Ordinal], s.[Code], s.[Amount], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscounts] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscounts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketLinesDiscounts is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchLinesDiscountsSteps AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p1.[BatchPlace] AS [DiscountsOrdinal], s.[Key], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscountsSteps AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscounts AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLines AS p2 ON p2.[BatchOrdinal] = p1.[ParentRow] AND p2.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketLinesDiscountsSteps] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscountsSteps AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketLinesDiscountsSteps] ([BasketId], [LinesSku], [DiscountsOrdinal], [Key])
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[Key]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p2.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p1.[BatchPlace] AS [DiscountsOrdinal], s.[Key], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscountsSteps AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscounts AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLines AS p2 ON p2.[BatchOrdinal] = p1.[ParentRow] AND p2.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsSteps] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[Key] = n.[Key]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscountsSteps AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketLinesDiscountsSteps is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchLinesDiscountsStepsMarks AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[BatchPlace] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], s.[BatchPlace] AS [Ordinal],
                   s.[BatchChange] AS [change]
            FROM @BatchLinesDiscountsStepsMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscountsSteps AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscounts AS p2 ON p2.[BatchOrdinal] = p1.[ParentRow] AND p2.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLines AS p3 ON p3.[BatchOrdinal] = p2.[ParentRow] AND p3.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscountsStepsMarks AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[BatchPlace] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], s.[BatchPlace] AS [Ordinal],
                   s.[Value], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscountsStepsMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscountsSteps AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscounts AS p2 ON p2.[BatchOrdinal] = p1.[ParentRow] AND p2.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLines AS p3 ON p3.[BatchOrdinal] = p2.[ParentRow] AND p3.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketLinesDiscountsStepsMarks] AS c ON c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscountsStepsMarks AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BasketLinesDiscountsStepsMarks is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscountsStepsMarks AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketLinesDiscountsStepsMarks] (
            [BasketId], [LinesSku], [DiscountsOrdinal], [StepsKey], [Ordinal], [Value])
        SELECT n.[BasketId], n.[LinesSku], n.[DiscountsOrdinal], n.[StepsKey], n.[Ordinal], n.[Value]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p3.[Sku] COLLATE Latin1_General_BIN2 AS [LinesSku],
                   p2.[BatchPlace] AS [DiscountsOrdinal], p1.[Key] AS [StepsKey], s.[BatchPlace] AS [Ordinal],
                   s.[Value], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscountsStepsMarks AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscountsSteps AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLinesDiscounts AS p2 ON p2.[BatchOrdinal] = p1.[ParentRow] AND p2.[BatchItem] = s.[BatchItem]
            LEFT JOIN @BatchLines AS p3 ON p3.[BatchOrdinal] = p2.[ParentRow] AND p3.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketLinesDiscountsStepsMarks] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[LinesSku] = n.[LinesSku] AND c.[DiscountsOrdinal] = n.[DiscountsOrdinal] AND c.[StepsKey] = n.[StepsKey] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscountsStepsMarks AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketLinesDiscountsStepsMarks is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchTags AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value],
                   s.[BatchChange] AS [change]
            FROM @BatchTags AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BasketTags] AS c ON c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchTags AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketTags] ([BasketId], [Value])
        SELECT n.[BasketId], n.[Value]
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[Value] COLLATE Latin1_General_BIN2 AS [Value],
                   s.[BatchChange] AS [change]
            FROM @BatchTags AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketTags] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Value] = n.[Value]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchTags AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketTags is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchGiftCards AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchGiftCards AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[BasketGiftCards] AS c ON c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchGiftCards AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketGiftCards] ([BasketId], [Ordinal])
        SELECT n.[BasketId], n.[Ordinal]
        FROM (
            SELECT k.[BasketId] AS [BasketId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchGiftCards AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCards] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchGiftCards AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketGiftCards is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchGiftCardsWords AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[BatchPlace] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[BatchChange] AS [change]
            FROM @BatchGiftCardsWords AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchGiftCards AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchGiftCardsWords AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[BatchPlace] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], s.[BatchChange] AS [change]
            FROM @BatchGiftCardsWords AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchGiftCards AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[BasketGiftCardsWords] AS c ON c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchGiftCardsWords AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.BasketGiftCardsWords is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchGiftCardsWords AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[BasketGiftCardsWords] ([BasketId], [GiftCardsOrdinal], [Key], [Value])
        SELECT n.[BasketId], n.[GiftCardsOrdinal], n.[Key], n.[Value]
        FROM (
            SELECT k.[BasketId] AS [BasketId], p1.[BatchPlace] AS [GiftCardsOrdinal],
                   s.[Key] COLLATE Latin1_General_BIN2 AS [Key], s.[Value], s.[BatchChange] AS [change]
            FROM @BatchGiftCardsWords AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchGiftCards AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[BasketGiftCardsWords] AS c WHERE c.[BasketId] = n.[BasketId] AND c.[GiftCardsOrdinal] = n.[GiftCardsOrdinal] AND c.[Key] = n.[Key]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchGiftCardsWords AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.BasketGiftCardsWords is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Basket] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketLines] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketLinesDiscounts] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketLinesDiscountsSteps] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketLinesDiscountsStepsMarks] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketTags] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketGiftCards] TO orleans_reporter;
GRANT SELECT ON [ws].[BasketGiftCardsWords] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadBasketV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteBasketV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearBasketV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadBasketV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteBasketV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearBasketV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadBasketV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteBasketV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsStepsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsStepsMarksV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketTagsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketGiftCardsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketGiftCardsWordsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsStepsWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketLinesDiscountsStepsMarksWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketTagsWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketGiftCardsWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[BasketGiftCardsWordsWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Basket","step":1,"fingerprint":1417502818951347818,"state_name":"ws.basket","etag":"Etag","last_id":38,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Basket","doc":"Its lists are four deep.","groups":[[4]],"columns":[
-- {"id":2,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":3,"name":"Note","family":"Text","type":"nvarchar"},
-- {"id":4,"name":"GiftSender","family":"Text","type":"nvarchar","nulls":"WithGroup"}]},
-- {"id":5,"name":"BasketLines","columns":[
-- {"id":6,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":7,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":8,"name":"Sku","role":"ChildKey","family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":9,"name":"Quantity","family":"I32","type":"int"}]},
-- {"id":10,"name":"BasketLinesDiscounts","parent":5,"columns":[
-- {"id":11,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":32,"name":"LinesSku","role":{"Link":8},"family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":12,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":13,"name":"Code","family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":14,"name":"Amount","family":"Decimal","type":"decimal","size":{"Digits":[8,2]},"nulls":"Any"}]},
-- {"id":15,"name":"BasketLinesDiscountsSteps","parent":10,"columns":[
-- {"id":16,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":33,"name":"LinesSku","role":{"Link":8},"family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":34,"name":"DiscountsOrdinal","role":{"Link":12},"family":"I32","type":"int"},
-- {"id":17,"name":"Key","role":"ChildKey","family":"I16","type":"smallint"}]},
-- {"id":18,"name":"BasketLinesDiscountsStepsMarks","parent":15,"columns":[
-- {"id":19,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":35,"name":"LinesSku","role":{"Link":8},"family":"Text","type":"nvarchar","size":{"Len":20}},
-- {"id":36,"name":"DiscountsOrdinal","role":{"Link":12},"family":"I32","type":"int"},
-- {"id":37,"name":"StepsKey","role":{"Link":17},"family":"I16","type":"smallint"},
-- {"id":20,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":21,"name":"Value","family":"I64","type":"bigint"}]},
-- {"id":22,"name":"BasketTags","columns":[
-- {"id":23,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":24,"name":"Value","role":"ChildKey","family":"Text","type":"nvarchar","size":{"Len":100}}]},
-- {"id":25,"name":"BasketGiftCards","within":[4],"columns":[
-- {"id":26,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":27,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"}]},
-- {"id":28,"name":"BasketGiftCardsWords","parent":25,"columns":[
-- {"id":29,"name":"BasketId","role":"Key","family":"I32","type":"int"},
-- {"id":38,"name":"GiftCardsOrdinal","role":{"Link":27},"family":"I32","type":"int"},
-- {"id":30,"name":"Key","role":"ChildKey","family":"Text","type":"nvarchar","size":{"Len":10}},
-- {"id":31,"name":"Value","family":"Text","type":"nvarchar","size":{"Len":30}}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"BasketId","family":"I32","type":"int"},{"column":3,"name":"Note","family":"Text","type":"nvarchar"},{"column":4,"name":"GiftSender","family":"Text","type":"nvarchar","nulls":"WithGroup"}]},
-- {"table":5,"name":"Lines","key":[8],"slots":[{"column":8,"name":"Sku","family":"Text","type":"nvarchar","size":{"Len":20}},{"column":9,"name":"Quantity","family":"I32","type":"int"}]},
-- {"table":10,"name":"LinesDiscounts","slots":[{"column":13,"name":"Code","family":"Text","type":"nvarchar","size":{"Len":20}},{"column":14,"name":"Amount","family":"Decimal","type":"decimal","size":{"Digits":[8,2]},"nulls":"Any"}]},
-- {"table":15,"name":"LinesDiscountsSteps","key":[17],"slots":[{"column":17,"name":"Key","family":"I16","type":"smallint"}]},
-- {"table":18,"name":"LinesDiscountsStepsMarks","slots":[{"column":21,"name":"Value","family":"I64","type":"bigint"}]},
-- {"table":22,"name":"Tags","key":[24],"slots":[{"column":24,"name":"","family":"Text","type":"nvarchar","size":{"Len":100}}]},
-- {"table":25,"name":"GiftCards","slots":[]},
-- {"table":28,"name":"GiftCardsWords","key":[30],"slots":[{"column":30,"name":"Key","family":"Text","type":"nvarchar","size":{"Len":10}},{"column":31,"name":"Value","family":"Text","type":"nvarchar","size":{"Len":30}}]}]}]}
-- argentsea-model end
