-- Creates shop.Order and its routines, which store the struct Order.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'shop') IS NULL EXEC (N'CREATE SCHEMA [shop] AUTHORIZATION dbo');
GO

CREATE TABLE [shop].[Order] (
    [OrderId]         uniqueidentifier NOT NULL,
    [Customer]        int NOT NULL,
    [Placed]          datetimeoffset NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [Etag]            uniqueidentifier NULL,
    CONSTRAINT [PK_Order] PRIMARY KEY ([OrderId]),
    CONSTRAINT [CK_Order_Status] CHECK ([Status] COLLATE Latin1_General_BIN2 IN (N'Placed', N'Shipped') AND DATALENGTH([Status]) = DATALENGTH(RTRIM([Status]))
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Shipped' AND [ShippedTracking] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Shipped') AND [ShippedTracking] IS NULL)))
);
EXEC sp_addextendedproperty N'MS_Description', N'What a customer has bought.',
    N'SCHEMA', N'shop', N'TABLE', N'Order';
GO

CREATE TABLE [shop].[OrderLines] (
    [OrderId]    uniqueidentifier NOT NULL,
    [Ordinal]    int NOT NULL,
    [ProductId]  int NOT NULL,
    [Quantity]   int NOT NULL,
    [PriceCents] int NOT NULL,
    CONSTRAINT [PK_OrderLines] PRIMARY KEY ([OrderId], [ProductId]),
    CONSTRAINT [FK_OrderLines] FOREIGN KEY ([OrderId])
        REFERENCES [shop].[Order] ([OrderId]) ON DELETE CASCADE
);
EXEC sp_addextendedproperty N'MS_Description', N'The price of one, when it was ordered.',
    N'SCHEMA', N'shop', N'TABLE', N'OrderLines', N'COLUMN', N'PriceCents';
GO

CREATE TABLE [shop].[OrderLinesDiscounts] (
    [OrderId]        uniqueidentifier NOT NULL,
    [LinesProductId] int NOT NULL,
    [Ordinal]        int NOT NULL,
    [Reason]         nvarchar(40) NOT NULL,
    [Percent]        smallint NOT NULL,
    CONSTRAINT [PK_OrderLinesDiscounts] PRIMARY KEY ([OrderId], [LinesProductId], [Ordinal]),
    CONSTRAINT [FK_OrderLinesDiscounts] FOREIGN KEY ([OrderId], [LinesProductId])
        REFERENCES [shop].[OrderLines] ([OrderId], [ProductId]) ON DELETE CASCADE ON UPDATE CASCADE
);
GO

ALTER TABLE [shop].[OrderLinesDiscounts] ADD CONSTRAINT [CR_OrderLinesDiscounts_Percent]
    CHECK ([Percent] >= 1 AND [Percent] <= 100);
ALTER TABLE [shop].[OrderLines] ADD CONSTRAINT [CR_OrderLines_Quantity]
    CHECK ([Quantity] > 0);
CREATE INDEX [IF_Order_Customer_Placed] ON [shop].[Order]
    ([Customer], [Placed]);
CREATE INDEX [IL_OrderLines_ProductId] ON [shop].[OrderLines]
    ([ProductId]);
ALTER TABLE [shop].[OrderLines] ADD CONSTRAINT [FK_OrderLines_ProductId]
    FOREIGN KEY ([ProductId]) REFERENCES [shop].[Product];
ALTER TABLE [shop].[Order] ADD CONSTRAINT [FK_Order_Customer]
    FOREIGN KEY ([Customer]) REFERENCES [shop].[Customer];
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [shop].[ArgentSeaEtag_Order] ON [shop].[Order] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [shop].[ArgentSeaEtag_OrderLines] ON [shop].[OrderLines] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [shop].[ArgentSeaEtag_OrderLinesDiscounts] ON [shop].[OrderLinesDiscounts] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [shop].[Order] AS t
    JOIN (SELECT [OrderId] FROM inserted UNION SELECT [OrderId] FROM deleted) AS c ON t.[OrderId] = c.[OrderId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [shop].[OrderLinesV1] AS TABLE (
    [Ordinal]    int NOT NULL PRIMARY KEY,
    [ProductId]  int NOT NULL,
    [Quantity]   int NOT NULL,
    [PriceCents] int NOT NULL
);
GO

CREATE TYPE [shop].[OrderLinesDiscountsV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Reason]    nvarchar(40) NOT NULL,
    [Percent]   smallint NOT NULL
);
GO

CREATE PROCEDURE [shop].[ReadOrderV1]
    @OrderId uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Customer], t.[Placed], t.[Status], t.[ShippedTracking]
    FROM [shop].[Order] AS t
    WHERE t.[OrderId] = @OrderId;

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents]
    FROM [shop].[OrderLines] AS c
    WHERE c.[OrderId] = @OrderId
    ORDER BY c.[Ordinal], c.[ProductId];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Reason], c.[Percent]
    FROM (
        SELECT c.[OrderId], c.[ProductId], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[ProductId]) AS [nth]
        FROM [shop].[OrderLines] AS c
        WHERE c.[OrderId] = @OrderId) AS p
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = p.[OrderId] AND c.[LinesProductId] = p.[ProductId]
    ORDER BY p.[nth], c.[Ordinal];
END;
GO

CREATE PROCEDURE [shop].[WriteOrderV1]
    @OrderId         uniqueidentifier,
    @Customer        int,
    @Placed          datetimeoffset,
    @Status          nvarchar(100),
    @ShippedTracking nvarchar(40),
    @Lines           [shop].[OrderLinesV1] READONLY,
    @LinesDiscounts  [shop].[OrderLinesDiscountsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [shop].[Order]
    SET [Customer] = @Customer,
        [Placed] = @Placed,
        [Status] = @Status,
        [ShippedTracking] = @ShippedTracking
    WHERE [OrderId] = @OrderId;
    IF @@ROWCOUNT = 0
        INSERT INTO [shop].[Order] ([OrderId], [Customer], [Placed], [Status], [ShippedTracking])
        VALUES (@OrderId, @Customer, @Placed, @Status, @ShippedTracking);

    IF EXISTS (SELECT 1 FROM (
        SELECT @OrderId AS [OrderId], s.[ProductId]
        FROM @Lines AS s) AS n
        GROUP BY n.[OrderId], n.[ProductId] HAVING COUNT(*) > 1)
        THROW 51023, N'two children in shop.OrderLines have one key', 1;
    DELETE c
    FROM (
        SELECT c.[OrderId], c.[ProductId] FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = @OrderId
        EXCEPT
        SELECT n.[OrderId], n.[ProductId] FROM (
            SELECT @OrderId AS [OrderId], s.[ProductId]
            FROM @Lines AS s) AS n) AS n
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId];
    UPDATE c
    SET [Ordinal] = n.[Ordinal],
        [Quantity] = n.[Quantity],
        [PriceCents] = n.[PriceCents]
    FROM (
        SELECT @OrderId AS [OrderId], s.[Ordinal] * 1024 AS [Ordinal], s.[ProductId], s.[Quantity],
               s.[PriceCents]
        FROM @Lines AS s) AS n
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId];
    INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
    SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
    FROM (
        SELECT @OrderId AS [OrderId], s.[Ordinal] * 1024 AS [Ordinal], s.[ProductId], s.[Quantity],
               s.[PriceCents]
        FROM @Lines AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]);

    DELETE c
    FROM (
        SELECT c.[OrderId], c.[LinesProductId], c.[Ordinal] FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = @OrderId
        EXCEPT
        SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal] FROM (
            SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Reason] = n.[Reason],
        [Percent] = n.[Percent]
    FROM (
        SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal],
               s.[Reason], s.[Percent]
        FROM @LinesDiscounts AS s
        LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [shop].[OrderLinesDiscounts] (
        [OrderId], [LinesProductId], [Ordinal], [Reason], [Percent])
    SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal], n.[Reason], n.[Percent]
    FROM (
        SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal],
               s.[Reason], s.[Percent]
        FROM @LinesDiscounts AS s
        LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[ClearOrderV1]
    @OrderId uniqueidentifier
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [shop].[Order] WHERE [OrderId] = @OrderId;
END;
GO

CREATE TYPE [shop].[OrderCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [shop].[CheckedReadOrderV1]
    @OrderId uniqueidentifier,
    @EtagKey nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Customer], t.[Placed], t.[Status], t.[ShippedTracking],
           CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = @OrderId;

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = @OrderId
    ORDER BY c.[Ordinal], c.[ProductId];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Reason], c.[Percent],
           c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[OrderId], c.[ProductId], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[ProductId]) AS [nth]
        FROM [shop].[OrderLines] AS c
        WHERE c.[OrderId] = @OrderId) AS p
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = p.[OrderId] AND c.[LinesProductId] = p.[ProductId]
    ORDER BY p.[nth], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = @OrderId;
END;
GO

CREATE PROCEDURE [shop].[CheckedWriteOrderV1]
    @OrderId                 uniqueidentifier,
    @Customer                int,
    @Placed                  datetimeoffset,
    @Status                  nvarchar(100),
    @ShippedTracking         nvarchar(40),
    @Lines                   [shop].[OrderLinesV1] READONLY,
    @LinesDiscounts          [shop].[OrderLinesDiscountsV1] READONLY,
    @EtagKey                 nvarchar(1500),
    @ExpectedEtag            uniqueidentifier,
    @NewEtag                 uniqueidentifier,
    @Existed                 bit,
    @WholeLists              bit,
    @ChangesToLines          [shop].[OrderCheckedRowsV1] READONLY,
    @ChangesToLinesDiscounts [shop].[OrderCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.order';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Customer] = @Customer,
            [Placed] = @Placed,
            [Status] = @Status,
            [ShippedTracking] = @ShippedTracking,
            [Etag] = @NewEtag
        FROM [shop].[Order] AS t
        WHERE t.[OrderId] = @OrderId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [shop].[Order] (
            [OrderId], [Customer], [Placed], [Status], [ShippedTracking], [Etag])
        SELECT @OrderId, @Customer, @Placed, @Status, @ShippedTracking, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[Order] AS t WITH (READCOMMITTEDLOCK) WHERE t.[OrderId] = @OrderId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [shop].[Order] AS t WHERE t.[OrderId] = @OrderId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        IF EXISTS (SELECT 1 FROM (
            SELECT @OrderId AS [OrderId], s.[ProductId]
            FROM @Lines AS s) AS n
            GROUP BY n.[OrderId], n.[ProductId] HAVING COUNT(*) > 1)
            THROW 51023, N'two children in shop.OrderLines have one key', 1;
        DELETE c
        FROM (
            SELECT c.[OrderId], c.[ProductId] FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = @OrderId
            EXCEPT
            SELECT n.[OrderId], n.[ProductId] FROM (
                SELECT @OrderId AS [OrderId], s.[ProductId]
                FROM @Lines AS s) AS n) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId];
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Quantity] = n.[Quantity],
            [PriceCents] = n.[PriceCents]
        FROM (
            SELECT @OrderId AS [OrderId], s.[Ordinal] * 1024 AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents]
            FROM @Lines AS s) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId];
        INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
        SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
        FROM (
            SELECT @OrderId AS [OrderId], s.[Ordinal] * 1024 AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents]
            FROM @Lines AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]);

        DELETE c
        FROM (
            SELECT c.[OrderId], c.[LinesProductId], c.[Ordinal] FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = @OrderId
            EXCEPT
            SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal] FROM (
                SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
                       ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
                FROM @LinesDiscounts AS s
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Reason] = n.[Reason],
            [Percent] = n.[Percent]
        FROM (
            SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal],
                   s.[Reason], s.[Percent]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [shop].[OrderLinesDiscounts] (
            [OrderId], [LinesProductId], [Ordinal], [Reason], [Percent])
        SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal], n.[Reason], n.[Percent]
        FROM (
            SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal],
                   s.[Reason], s.[Percent]
            FROM @LinesDiscounts AS s
            LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @OrderId AS [OrderId], s.[ProductId], sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Ordinal] = n.[Ordinal],
                [Quantity] = n.[Quantity],
                [PriceCents] = n.[PriceCents]
            FROM (
                SELECT @OrderId AS [OrderId], sx.[Place] AS [Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents],
                       sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 2)
                THROW 51022, N'shop.OrderLines is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLines AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
            SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
            FROM (
                SELECT @OrderId AS [OrderId], sx.[Place] AS [Ordinal], s.[ProductId], s.[Quantity], s.[PriceCents],
                       sx.[Change] AS [change]
                FROM @Lines AS s
                JOIN @ChangesToLines AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLines AS x WHERE x.[Change] = 1)
                THROW 51022, N'shop.OrderLines is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId], sx.[Place] AS [Ordinal],
                       sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Reason] = n.[Reason],
                [Percent] = n.[Percent]
            FROM (
                SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId], sx.[Place] AS [Ordinal],
                       s.[Reason], s.[Percent], sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 2)
                THROW 51022, N'shop.OrderLinesDiscounts is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [shop].[OrderLinesDiscounts] (
                [OrderId], [LinesProductId], [Ordinal], [Reason], [Percent])
            SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal], n.[Reason], n.[Percent]
            FROM (
                SELECT @OrderId AS [OrderId], p1.[ProductId] AS [LinesProductId], sx.[Place] AS [Ordinal],
                       s.[Reason], s.[Percent], sx.[Change] AS [change]
                FROM @LinesDiscounts AS s
                JOIN @ChangesToLinesDiscounts AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Lines AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToLinesDiscounts AS x WHERE x.[Change] = 1)
                THROW 51022, N'shop.OrderLinesDiscounts is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [shop].[CheckedClearOrderV1]
    @OrderId      uniqueidentifier,
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'shop.order';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [shop].[Order] AS t
        WHERE t.[OrderId] = @OrderId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [shop].[Order] AS t WHERE t.[OrderId] = @OrderId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [shop].[OrderReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [OrderId]   uniqueidentifier NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [shop].[BatchReadOrderV1]
    @Shares bit,
    @Batch  [shop].[OrderReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Customer], t.[Placed], t.[Status], t.[ShippedTracking],
           CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[OrderId];

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = k.[OrderId]
    ORDER BY k.[BatchItem], c.[Ordinal], c.[ProductId];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Reason], c.[Percent],
           c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[OrderId], c.[ProductId], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[ProductId]) AS [nth]
        FROM [shop].[OrderLines] AS c
        WHERE c.[OrderId] = k.[OrderId]) AS p
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = p.[OrderId] AND c.[LinesProductId] = p.[ProductId]
    ORDER BY k.[BatchItem], p.[nth], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[OrderId];
END;
GO

CREATE TYPE [shop].[OrderWriteBatchV1] AS TABLE (
    [BatchItem]       int NOT NULL,
    [OrderId]         uniqueidentifier NOT NULL,
    [Customer]        int NOT NULL,
    [Placed]          datetimeoffset NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [EtagKey]         nvarchar(1500) NULL,
    [ExpectedEtag]    uniqueidentifier NULL,
    [NewEtag]         uniqueidentifier NULL,
    [Existed]         bit NULL
);
GO

CREATE TYPE [shop].[OrderLinesWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ProductId]    int NOT NULL,
    [Quantity]     int NOT NULL,
    [PriceCents]   int NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [shop].[OrderLinesDiscountsWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Reason]       nvarchar(40) NOT NULL,
    [Percent]      smallint NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [shop].[BatchWriteOrderV1]
    @Shares              bit,
    @Batch               [shop].[OrderWriteBatchV1] READONLY,
    @BatchLines          [shop].[OrderLinesWriteBatchV1] READONLY,
    @BatchLinesDiscounts [shop].[OrderLinesDiscountsWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'shop.order';
    DECLARE @Table nvarchar(600) = N'[shop].[Order]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [shop].[Order] (
        [OrderId], [Customer], [Placed], [Status], [ShippedTracking], [Etag])
    SELECT k.[OrderId], k.[Customer], k.[Placed], k.[Status], k.[ShippedTracking], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Customer] = k.[Customer],
        [Placed] = k.[Placed],
        [Status] = k.[Status],
        [ShippedTracking] = k.[ShippedTracking],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [shop].[Order] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[OrderId] = k.[OrderId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [shop].[Order] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[OrderId] = k.[OrderId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[ProductId], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Ordinal] = n.[Ordinal],
            [Quantity] = n.[Quantity],
            [PriceCents] = n.[PriceCents]
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[BatchPlace] AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [shop].[OrderLines] AS c ON c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'shop.OrderLines is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLines AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [shop].[OrderLines] ([OrderId], [Ordinal], [ProductId], [Quantity], [PriceCents])
        SELECT n.[OrderId], n.[Ordinal], n.[ProductId], n.[Quantity], n.[PriceCents]
        FROM (
            SELECT k.[OrderId] AS [OrderId], s.[BatchPlace] AS [Ordinal], s.[ProductId], s.[Quantity],
                   s.[PriceCents], s.[BatchChange] AS [change]
            FROM @BatchLines AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLines] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[ProductId] = n.[ProductId]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLines AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'shop.OrderLines is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[OrderId] AS [OrderId], p1.[ProductId] AS [LinesProductId], s.[BatchPlace] AS [Ordinal],
                   s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Reason] = n.[Reason],
            [Percent] = n.[Percent]
        FROM (
            SELECT k.[OrderId] AS [OrderId], p1.[ProductId] AS [LinesProductId], s.[BatchPlace] AS [Ordinal],
                   s.[Reason], s.[Percent], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscounts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'shop.OrderLinesDiscounts is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchLinesDiscounts AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [shop].[OrderLinesDiscounts] (
            [OrderId], [LinesProductId], [Ordinal], [Reason], [Percent])
        SELECT n.[OrderId], n.[LinesProductId], n.[Ordinal], n.[Reason], n.[Percent]
        FROM (
            SELECT k.[OrderId] AS [OrderId], p1.[ProductId] AS [LinesProductId], s.[BatchPlace] AS [Ordinal],
                   s.[Reason], s.[Percent], s.[BatchChange] AS [change]
            FROM @BatchLinesDiscounts AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchLines AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [shop].[OrderLinesDiscounts] AS c WHERE c.[OrderId] = n.[OrderId] AND c.[LinesProductId] = n.[LinesProductId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchLinesDiscounts AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'shop.OrderLinesDiscounts is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

CREATE PROCEDURE [shop].[FindOrderByCustomerAndPlacedV1]
    @Steps        nvarchar(4000),
    @Descending   bit,
    @PageSize     int,
    @FixedTerms   int,
    @IncludesLow  bit,
    @IncludesHigh bit,
    @At1          int,
    @At2          datetimeoffset,
    @At3          uniqueidentifier,
    @Low1         int,
    @Low2         datetimeoffset,
    @High1        int,
    @High2        datetimeoffset
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Page TABLE (
        [PagePlace] int IDENTITY PRIMARY KEY,
        [Found1]    int NULL,
        [Found2]    datetimeoffset NULL,
        [Found3]    uniqueidentifier NULL,
        [Etag]      uniqueidentifier NULL);
    DECLARE @StepStart int = 1, @Room int = @PageSize, @Test1 nchar(1), @Test2 nchar(1), @Test3 nchar(1);

    WHILE @StepStart <= LEN(@Steps) AND @Room > 0
    BEGIN
        SET @Test1 = SUBSTRING(@Steps, @StepStart + 0, 1);
        SET @Test2 = SUBSTRING(@Steps, @StepStart + 1, 1);
        SET @Test3 = SUBSTRING(@Steps, @StepStart + 2, 1);
        IF @Descending = 1
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Customer], c.[Placed], c.[OrderId], c.[Etag]
            FROM [shop].[Order] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Customer] = @At1
                   OR @Test1 = '<' AND c.[Customer] < @At1 OR @Test1 = '>' AND c.[Customer] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Placed] = @At2
                   OR @Test2 = '<' AND c.[Placed] < @At2 OR @Test2 = '>' AND c.[Placed] > @At2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[OrderId] = @At3
                   OR @Test3 = '<' AND c.[OrderId] < @At3 OR @Test3 = '>' AND c.[OrderId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Customer] >= @Low1
                   OR @IncludesLow = 0 AND c.[Customer] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Customer] <= @High1
                   OR @IncludesHigh = 0 AND c.[Customer] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Placed] >= @Low2
                   OR @IncludesLow = 0 AND c.[Placed] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Placed] <= @High2
                   OR @IncludesHigh = 0 AND c.[Placed] < @High2)
            ORDER BY c.[Customer] DESC,
                     c.[Placed] DESC,
                     c.[OrderId] DESC
            OPTION (RECOMPILE);
        ELSE
            INSERT INTO @Page ([Found1], [Found2], [Found3], [Etag])
            SELECT TOP (@Room) c.[Customer], c.[Placed], c.[OrderId], c.[Etag]
            FROM [shop].[Order] AS c
            WHERE (@Test1 = '*' OR @Test1 = '=' AND c.[Customer] = @At1
                   OR @Test1 = '<' AND c.[Customer] < @At1 OR @Test1 = '>' AND c.[Customer] > @At1 OR @Test1 = 'V')
              AND (@Test2 = '*' OR @Test2 = '=' AND c.[Placed] = @At2
                   OR @Test2 = '<' AND c.[Placed] < @At2 OR @Test2 = '>' AND c.[Placed] > @At2 OR @Test2 = 'V')
              AND (@Test3 = '*' OR @Test3 = '=' AND c.[OrderId] = @At3
                   OR @Test3 = '<' AND c.[OrderId] < @At3 OR @Test3 = '>' AND c.[OrderId] > @At3 OR @Test3 = 'V')
              AND (@Low1 IS NULL OR @IncludesLow = 1 AND c.[Customer] >= @Low1
                   OR @IncludesLow = 0 AND c.[Customer] > @Low1)
              AND (@High1 IS NULL OR @IncludesHigh = 1 AND c.[Customer] <= @High1
                   OR @IncludesHigh = 0 AND c.[Customer] < @High1)
              AND (@Low2 IS NULL OR @IncludesLow = 1 AND c.[Placed] >= @Low2
                   OR @IncludesLow = 0 AND c.[Placed] > @Low2)
              AND (@High2 IS NULL OR @IncludesHigh = 1 AND c.[Placed] <= @High2
                   OR @IncludesHigh = 0 AND c.[Placed] < @High2)
            ORDER BY c.[Customer],
                     c.[Placed],
                     c.[OrderId]
            OPTION (RECOMPILE);
        SET @Room = @PageSize - (SELECT COUNT(*) FROM @Page);
        SET @StepStart = @StepStart + 3;
    END;

    SELECT t.[Customer], t.[Placed], t.[Status], t.[ShippedTracking],
           CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[Found3];

    SELECT c.[ProductId], c.[Quantity], c.[PriceCents], c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    JOIN [shop].[OrderLines] AS c ON c.[OrderId] = k.[Found3]
    ORDER BY k.[PagePlace], c.[Ordinal], c.[ProductId];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Reason], c.[Percent],
           c.[Ordinal] AS [RecordOrdinal], k.[PagePlace]
    FROM @Page AS k
    CROSS APPLY (
        SELECT c.[OrderId], c.[ProductId], ROW_NUMBER() OVER (ORDER BY c.[Ordinal], c.[ProductId]) AS [nth]
        FROM [shop].[OrderLines] AS c
        WHERE c.[OrderId] = k.[Found3]) AS p
    JOIN [shop].[OrderLinesDiscounts] AS c ON c.[OrderId] = p.[OrderId] AND c.[LinesProductId] = p.[ProductId]
    ORDER BY k.[PagePlace], p.[nth], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[OrderId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'shop.order', NULL) AS e)) AS [RecordEtag],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[Found3];

    SELECT CAST(k.[Found1] AS int) AS [Found1],
           CAST(k.[Found2] AS datetimeoffset) AS [Found2],
           CAST(k.[Found3] AS uniqueidentifier) AS [Found3],
           CAST(CASE WHEN t.[OrderId] IS NOT NULL AND COALESCE(t.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
                     = COALESCE(k.[Etag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)) THEN 1 ELSE 0 END AS bit) AS [IsUnchanged],
           k.[PagePlace]
    FROM @Page AS k
    LEFT JOIN [shop].[Order] AS t ON t.[OrderId] = k.[Found3]
    ORDER BY k.[PagePlace];
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [shop].[Order] TO orleans_reporter;
GRANT SELECT ON [shop].[OrderLines] TO orleans_reporter;
GRANT SELECT ON [shop].[OrderLinesDiscounts] TO orleans_reporter;
GRANT EXECUTE ON [shop].[ReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[WriteOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[ClearOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[CheckedWriteOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[CheckedClearOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[BatchReadOrderV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [shop].[BatchWriteOrderV1] TO orleans_writer;
GRANT EXECUTE ON [shop].[FindOrderByCustomerAndPlacedV1] TO orleans_reader, orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesDiscountsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[shop].[OrderLinesDiscountsWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"shop","name":"Order","step":1,"fingerprint":3542314882662921706,"state_name":"shop.order","etag":"Etag","last_id":18,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Order","doc":"What a customer has bought.","variants":[{"tag":5,"variant":"Shipped","columns":[6]}],"columns":[
-- {"id":2,"name":"OrderId","role":"Key","family":"Uuid","type":"uniqueidentifier"},
-- {"id":3,"name":"Customer","family":"I32","type":"int"},
-- {"id":4,"name":"Placed","family":"Instant","type":"datetimeoffset"},
-- {"id":5,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Placed","Shipped"]},
-- {"id":6,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"}]},
-- {"id":7,"name":"OrderLines","columns":[
-- {"id":8,"name":"OrderId","role":"Key","family":"Uuid","type":"uniqueidentifier"},
-- {"id":9,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":10,"name":"ProductId","role":"ChildKey","family":"I32","type":"int"},
-- {"id":11,"name":"Quantity","family":"I32","type":"int"},
-- {"id":12,"name":"PriceCents","doc":"The price of one, when it was ordered.","family":"I32","type":"int"}]},
-- {"id":13,"name":"OrderLinesDiscounts","parent":7,"columns":[
-- {"id":14,"name":"OrderId","role":"Key","family":"Uuid","type":"uniqueidentifier"},
-- {"id":18,"name":"LinesProductId","role":{"Link":10},"family":"I32","type":"int"},
-- {"id":15,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":16,"name":"Reason","family":"Text","type":"nvarchar","size":{"Len":40}},
-- {"id":17,"name":"Percent","family":"I16","type":"smallint"}]}],"rules":[
-- {"table":13,"kind":"Check","name":"CR_OrderLinesDiscounts_Percent","columns":[17],"fields":["lines.discounts.percent"],"condition":{"All":[{"Compare":[{"Column":17},"GreaterOrEqual",{"Literal":{"sql":"1","value":{"Int":1}}}]},{"Compare":[{"Column":17},"LessOrEqual",{"Literal":{"sql":"100","value":{"Int":100}}}]}]}},
-- {"table":7,"kind":"Check","name":"CR_OrderLines_Quantity","columns":[11],"fields":["lines.quantity"],"condition":{"Compare":[{"Column":11},"Greater",{"Literal":{"sql":"0","value":{"Int":0}}}]}},
-- {"table":1,"kind":"Index","name":"IF_Order_Customer_Placed","columns":[3,4],"fields":["customer","placed"]},
-- {"table":7,"kind":"Lookup","name":"IL_OrderLines_ProductId","columns":[10],"is_implied":true},
-- {"table":7,"kind":"Reference","name":"FK_OrderLines_ProductId","columns":[10],"fields":["lines.product_id"],"target":{"schema":"shop","table":"Product","state_name":"shop.product"}},
-- {"table":1,"kind":"Reference","name":"FK_Order_Customer","columns":[3],"fields":["customer"],"target":{"schema":"shop","table":"Customer","state_name":"shop.customer"}}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"OrderId","family":"Uuid","type":"uniqueidentifier"},{"column":3,"name":"Customer","family":"I32","type":"int"},{"column":4,"name":"Placed","family":"Instant","type":"datetimeoffset"},{"column":5,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Placed","Shipped"]},{"column":6,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"}]},
-- {"table":7,"name":"Lines","key":[10],"slots":[{"column":10,"name":"ProductId","family":"I32","type":"int"},{"column":11,"name":"Quantity","family":"I32","type":"int"},{"column":12,"name":"PriceCents","family":"I32","type":"int"}]},
-- {"table":13,"name":"LinesDiscounts","slots":[{"column":16,"name":"Reason","family":"Text","type":"nvarchar","size":{"Len":40}},{"column":17,"name":"Percent","family":"I16","type":"smallint"}]}],"finders":[
-- {"table":1,"name":"by_customer_and_placed","fields":[[3],[4]]}]}]}
-- argentsea-model end
