-- Creates ws.Parcel and its routines, which store the struct Parcel.
-- Written by `argentsea generate`. Run it in one transaction, and never edit it once deployed.

SET ANSI_NULLS ON;
SET QUOTED_IDENTIFIER ON;
GO

IF SCHEMA_ID(N'ws') IS NULL EXEC (N'CREATE SCHEMA [ws] AUTHORIZATION dbo');
GO

CREATE TABLE [ws].[Parcel] (
    [ParcelId]        decimal(20, 0) NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [ShippedToCity]   nvarchar(max) NULL,
    [ShippedToZip]    nvarchar(max) NULL,
    [HeldReason]      nvarchar(max) NULL,
    [ReturnedPayment] smallint NULL,
    [ReturnedPoints]  decimal(20, 0) NULL,
    [Lost0]           int NULL,
    [Lost1]           smallint NULL,
    [RefundPayment]   smallint NULL,
    [RefundPoints]    decimal(20, 0) NULL,
    [Weighed]         datetime2 NULL,
    [Due]             date NULL,
    [Etag]            uniqueidentifier NULL,
    CONSTRAINT [PK_Parcel] PRIMARY KEY ([ParcelId]),
    CONSTRAINT [CK_Parcel_Status] CHECK ([Status] COLLATE Latin1_General_BIN2 IN (N'Held', N'Lost', N'Open', N'Returned', N'Shipped', N'Split') AND DATALENGTH([Status]) = DATALENGTH(RTRIM([Status]))
        AND ([Status] COLLATE Latin1_General_BIN2 = N'Held' OR [HeldReason] IS NULL)
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Lost' AND [Lost0] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Lost') AND [Lost0] IS NULL AND [Lost1] IS NULL))
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Returned' AND [ReturnedPayment] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Returned') AND [ReturnedPayment] IS NULL AND [ReturnedPoints] IS NULL))
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Shipped' AND [ShippedTracking] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Shipped') AND [ShippedTracking] IS NULL AND [ShippedToCity] IS NULL AND [ShippedToZip] IS NULL))),
    CONSTRAINT [CK_Parcel_ReturnedPayment] CHECK ([ReturnedPayment] IN (1, 5)
        AND (([ReturnedPayment] IS NOT NULL AND [ReturnedPayment] = 5 AND [ReturnedPoints] IS NOT NULL)
             OR (NOT ([ReturnedPayment] IS NOT NULL AND [ReturnedPayment] = 5) AND [ReturnedPoints] IS NULL))),
    CONSTRAINT [CK_Parcel_ReturnedPoints] CHECK ([ReturnedPoints] BETWEEN 0 AND 18446744073709551615),
    CONSTRAINT [CK_Parcel_RefundPayment] CHECK ([RefundPayment] IN (1, 5)
        AND (([RefundPayment] IS NOT NULL AND [RefundPayment] = 5 AND [RefundPoints] IS NOT NULL)
             OR (NOT ([RefundPayment] IS NOT NULL AND [RefundPayment] = 5) AND [RefundPoints] IS NULL))),
    CONSTRAINT [CK_Parcel_RefundPoints] CHECK ([RefundPoints] BETWEEN 0 AND 18446744073709551615)
);
CREATE INDEX [IX_Parcel_Status] ON [ws].[Parcel] ([Status]);
CREATE INDEX [IX_Parcel_ShippedTracking] ON [ws].[Parcel] ([ShippedTracking]);
EXEC sp_addextendedproperty N'MS_Description', N'Where a parcel is.',
    N'SCHEMA', N'ws', N'TABLE', N'Parcel', N'COLUMN', N'Status';
GO

CREATE TABLE [ws].[ParcelSplit] (
    [ParcelId] decimal(20, 0) NOT NULL,
    [Ordinal]  int NOT NULL,
    [Value]    decimal(20, 0) NOT NULL,
    CONSTRAINT [PK_ParcelSplit] PRIMARY KEY ([ParcelId], [Ordinal]),
    CONSTRAINT [FK_ParcelSplit] FOREIGN KEY ([ParcelId])
        REFERENCES [ws].[Parcel] ([ParcelId]) ON DELETE CASCADE,
    CONSTRAINT [CK_ParcelSplit_Value] CHECK ([Value] BETWEEN 0 AND 18446744073709551615)
);
GO

CREATE TABLE [ws].[ParcelStages] (
    [ParcelId]        decimal(20, 0) NOT NULL,
    [Ordinal]         int NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [ShippedToCity]   nvarchar(max) NULL,
    [ShippedToZip]    nvarchar(max) NULL,
    [HeldReason]      nvarchar(max) NULL,
    [ReturnedPayment] smallint NULL,
    [ReturnedPoints]  decimal(20, 0) NULL,
    [Lost0]           int NULL,
    [Lost1]           smallint NULL,
    CONSTRAINT [PK_ParcelStages] PRIMARY KEY ([ParcelId], [Ordinal]),
    CONSTRAINT [FK_ParcelStages] FOREIGN KEY ([ParcelId])
        REFERENCES [ws].[Parcel] ([ParcelId]) ON DELETE CASCADE,
    CONSTRAINT [CK_ParcelStages_Status] CHECK ([Status] COLLATE Latin1_General_BIN2 IN (N'Held', N'Lost', N'Open', N'Returned', N'Shipped', N'Split') AND DATALENGTH([Status]) = DATALENGTH(RTRIM([Status]))
        AND ([Status] COLLATE Latin1_General_BIN2 = N'Held' OR [HeldReason] IS NULL)
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Lost' AND [Lost0] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Lost') AND [Lost0] IS NULL AND [Lost1] IS NULL))
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Returned' AND [ReturnedPayment] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Returned') AND [ReturnedPayment] IS NULL AND [ReturnedPoints] IS NULL))
        AND (([Status] COLLATE Latin1_General_BIN2 = N'Shipped' AND [ShippedTracking] IS NOT NULL)
             OR (NOT ([Status] COLLATE Latin1_General_BIN2 = N'Shipped') AND [ShippedTracking] IS NULL AND [ShippedToCity] IS NULL AND [ShippedToZip] IS NULL))),
    CONSTRAINT [CK_ParcelStages_ReturnedPayment] CHECK ([ReturnedPayment] IN (1, 5)
        AND (([ReturnedPayment] IS NOT NULL AND [ReturnedPayment] = 5 AND [ReturnedPoints] IS NOT NULL)
             OR (NOT ([ReturnedPayment] IS NOT NULL AND [ReturnedPayment] = 5) AND [ReturnedPoints] IS NULL))),
    CONSTRAINT [CK_ParcelStages_ReturnedPoints] CHECK ([ReturnedPoints] BETWEEN 0 AND 18446744073709551615)
);
EXEC sp_addextendedproperty N'MS_Description', N'Where a parcel is.',
    N'SCHEMA', N'ws', N'TABLE', N'ParcelStages', N'COLUMN', N'Status';
GO

CREATE TABLE [ws].[ParcelStagesSplit] (
    [ParcelId]      decimal(20, 0) NOT NULL,
    [StagesOrdinal] int NOT NULL,
    [Ordinal]       int NOT NULL,
    [Value]         decimal(20, 0) NOT NULL,
    CONSTRAINT [PK_ParcelStagesSplit] PRIMARY KEY ([ParcelId], [StagesOrdinal], [Ordinal]),
    CONSTRAINT [FK_ParcelStagesSplit] FOREIGN KEY ([ParcelId], [StagesOrdinal])
        REFERENCES [ws].[ParcelStages] ([ParcelId], [Ordinal]) ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT [CK_ParcelStagesSplit_Value] CHECK ([Value] BETWEEN 0 AND 18446744073709551615)
);
GO

-- Any other statement that changes a record gives it a new etag -----------------------------------

CREATE TRIGGER [ws].[ArgentSeaEtag_Parcel] ON [ws].[Parcel] AFTER INSERT, UPDATE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_ParcelSplit] ON [ws].[ParcelSplit] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_ParcelStages] ON [ws].[ParcelStages] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

CREATE TRIGGER [ws].[ArgentSeaEtag_ParcelStagesSplit] ON [ws].[ParcelStagesSplit] AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    IF NOT EXISTS (SELECT 1 FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag])) RETURN;

    DECLARE @Etag uniqueidentifier = NEWID();
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @Etag);
    UPDATE t SET [Etag] = @Etag
    FROM [ws].[Parcel] AS t
    JOIN (SELECT [ParcelId] FROM inserted UNION SELECT [ParcelId] FROM deleted) AS c ON t.[ParcelId] = c.[ParcelId]
    WHERE NOT EXISTS (
        SELECT 1 FROM orleans.EtagWriting AS w WITH (NOLOCK) WHERE w.Spid = @@SPID AND w.Etag = t.[Etag]);
    DELETE FROM orleans.EtagWriting WHERE Spid = @@SPID AND Etag = @Etag;
END;
GO

-- Version 1 ---------------------------------------------------------------------------------------

CREATE TYPE [ws].[ParcelSplitV1] AS TABLE (
    [Ordinal] int NOT NULL,
    [Value]   decimal(20, 0) NOT NULL
);
GO

CREATE TYPE [ws].[ParcelStagesV1] AS TABLE (
    [Ordinal]         int NOT NULL PRIMARY KEY,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [ShippedToCity]   nvarchar(max) NULL,
    [ShippedToZip]    nvarchar(max) NULL,
    [HeldReason]      nvarchar(max) NULL,
    [ReturnedPayment] smallint NULL,
    [ReturnedPoints]  decimal(20, 0) NULL,
    [Lost0]           int NULL,
    [Lost1]           smallint NULL
);
GO

CREATE TYPE [ws].[ParcelStagesSplitV1] AS TABLE (
    [Ordinal]   int NOT NULL,
    [ParentRow] int NOT NULL,
    [Value]     decimal(20, 0) NOT NULL
);
GO

CREATE PROCEDURE [ws].[ReadParcelV1]
    @ParcelId decimal(20, 0)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Status], t.[ShippedTracking], t.[ShippedToCity], t.[ShippedToZip], t.[HeldReason],
           t.[ReturnedPayment], t.[ReturnedPoints], t.[Lost0], t.[Lost1], t.[RefundPayment],
           t.[RefundPoints], t.[Weighed], t.[Due]
    FROM [ws].[Parcel] AS t
    WHERE t.[ParcelId] = @ParcelId;

    SELECT c.[Value]
    FROM [ws].[ParcelSplit] AS c
    WHERE c.[ParcelId] = @ParcelId
    ORDER BY c.[Ordinal];

    SELECT c.[Status], c.[ShippedTracking], c.[ShippedToCity], c.[ShippedToZip], c.[HeldReason],
           c.[ReturnedPayment], c.[ReturnedPoints], c.[Lost0], c.[Lost1]
    FROM [ws].[ParcelStages] AS c
    WHERE c.[ParcelId] = @ParcelId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value]
    FROM (
        SELECT c.[ParcelId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[ParcelStages] AS c
        WHERE c.[ParcelId] = @ParcelId) AS p
    JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = p.[ParcelId] AND c.[StagesOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Ordinal];
END;
GO

CREATE PROCEDURE [ws].[WriteParcelV1]
    @ParcelId        decimal(20, 0),
    @Status          nvarchar(100),
    @ShippedTracking nvarchar(40),
    @ShippedToCity   nvarchar(max),
    @ShippedToZip    nvarchar(max),
    @HeldReason      nvarchar(max),
    @ReturnedPayment smallint,
    @ReturnedPoints  decimal(20, 0),
    @Lost0           int,
    @Lost1           smallint,
    @RefundPayment   smallint,
    @RefundPoints    decimal(20, 0),
    @Weighed         datetime2,
    @Due             date,
    @Split           [ws].[ParcelSplitV1] READONLY,
    @Stages          [ws].[ParcelStagesV1] READONLY,
    @StagesSplit     [ws].[ParcelStagesSplitV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    UPDATE [ws].[Parcel]
    SET [Status] = @Status,
        [ShippedTracking] = @ShippedTracking,
        [ShippedToCity] = @ShippedToCity,
        [ShippedToZip] = @ShippedToZip,
        [HeldReason] = @HeldReason,
        [ReturnedPayment] = @ReturnedPayment,
        [ReturnedPoints] = @ReturnedPoints,
        [Lost0] = @Lost0,
        [Lost1] = @Lost1,
        [RefundPayment] = @RefundPayment,
        [RefundPoints] = @RefundPoints,
        [Weighed] = @Weighed,
        [Due] = @Due
    WHERE [ParcelId] = @ParcelId;
    IF @@ROWCOUNT = 0
        INSERT INTO [ws].[Parcel] (
            [ParcelId], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip], [HeldReason],
            [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1], [RefundPayment], [RefundPoints],
            [Weighed], [Due])
        VALUES (
            @ParcelId, @Status, @ShippedTracking, @ShippedToCity, @ShippedToZip, @HeldReason,
            @ReturnedPayment, @ReturnedPoints, @Lost0, @Lost1, @RefundPayment, @RefundPoints,
            @Weighed, @Due);

    DELETE c
    FROM (
        SELECT c.[ParcelId], c.[Ordinal] FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = @ParcelId
        EXCEPT
        SELECT n.[ParcelId], n.[Ordinal] FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal]
            FROM @Split AS s) AS n) AS n
    JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Value]
        FROM @Split AS s) AS n
    JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[ParcelSplit] ([ParcelId], [Ordinal], [Value])
    SELECT n.[ParcelId], n.[Ordinal], n.[Value]
    FROM (
        SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Value]
        FROM @Split AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);

    DELETE c
    FROM (
        SELECT c.[ParcelId], c.[Ordinal] FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = @ParcelId
        EXCEPT
        SELECT n.[ParcelId], n.[Ordinal] FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal]
            FROM @Stages AS s) AS n) AS n
    JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Status] = n.[Status],
        [ShippedTracking] = n.[ShippedTracking],
        [ShippedToCity] = n.[ShippedToCity],
        [ShippedToZip] = n.[ShippedToZip],
        [HeldReason] = n.[HeldReason],
        [ReturnedPayment] = n.[ReturnedPayment],
        [ReturnedPoints] = n.[ReturnedPoints],
        [Lost0] = n.[Lost0],
        [Lost1] = n.[Lost1]
    FROM (
        SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Status], s.[ShippedTracking], s.[ShippedToCity],
               s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment], s.[ReturnedPoints], s.[Lost0],
               s.[Lost1]
        FROM @Stages AS s) AS n
    JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[ParcelStages] (
        [ParcelId], [Ordinal], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip],
        [HeldReason], [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1])
    SELECT n.[ParcelId], n.[Ordinal], n.[Status], n.[ShippedTracking], n.[ShippedToCity],
           n.[ShippedToZip], n.[HeldReason], n.[ReturnedPayment], n.[ReturnedPoints], n.[Lost0],
           n.[Lost1]
    FROM (
        SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Status], s.[ShippedTracking], s.[ShippedToCity],
               s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment], s.[ReturnedPoints], s.[Lost0],
               s.[Lost1]
        FROM @Stages AS s) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);

    DELETE c
    FROM (
        SELECT c.[ParcelId], c.[StagesOrdinal], c.[Ordinal] FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = @ParcelId
        EXCEPT
        SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal] FROM (
            SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
            FROM @StagesSplit AS s
            LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
    JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal];
    UPDATE c
    SET [Value] = n.[Value]
    FROM (
        SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
        FROM @StagesSplit AS s
        LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal];
    INSERT INTO [ws].[ParcelStagesSplit] ([ParcelId], [StagesOrdinal], [Ordinal], [Value])
    SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal], n.[Value]
    FROM (
        SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
               ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
        FROM @StagesSplit AS s
        LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
    WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]);

    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[ClearParcelV1]
    @ParcelId decimal(20, 0)
AS
BEGIN
    SET NOCOUNT ON;
    DELETE FROM [ws].[Parcel] WHERE [ParcelId] = @ParcelId;
END;
GO

CREATE TYPE [ws].[ParcelCheckedRowsV1] AS TABLE (
    [Ordinal] int NOT NULL PRIMARY KEY,
    [Change]  smallint NOT NULL,
    [Place]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[CheckedReadParcelV1]
    @ParcelId decimal(20, 0),
    @EtagKey  nvarchar(1500)
AS
BEGIN
    SET NOCOUNT ON;

    SELECT t.[Status], t.[ShippedTracking], t.[ShippedToCity], t.[ShippedToZip], t.[HeldReason],
           t.[ReturnedPayment], t.[ReturnedPoints], t.[Lost0], t.[Lost1], t.[RefundPayment],
           t.[RefundPoints], t.[Weighed], t.[Due],
           CAST(CASE WHEN t.[ParcelId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Parcel] AS t ON t.[ParcelId] = @ParcelId;

    SELECT c.[Value], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = @ParcelId
    ORDER BY c.[Ordinal];

    SELECT c.[Status], c.[ShippedTracking], c.[ShippedToCity], c.[ShippedToZip], c.[HeldReason],
           c.[ReturnedPayment], c.[ReturnedPoints], c.[Lost0], c.[Lost1],
           c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = @ParcelId
    ORDER BY c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value], c.[Ordinal] AS [RecordOrdinal]
    FROM (SELECT 1 AS One) AS k
    CROSS APPLY (
        SELECT c.[ParcelId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[ParcelStages] AS c
        WHERE c.[ParcelId] = @ParcelId) AS p
    JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = p.[ParcelId] AND c.[StagesOrdinal] = p.[Ordinal]
    ORDER BY p.[nth], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[ParcelId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e)) AS [RecordEtag]
    FROM (SELECT 1 AS One) AS k
    LEFT JOIN [ws].[Parcel] AS t ON t.[ParcelId] = @ParcelId;
END;
GO

CREATE PROCEDURE [ws].[CheckedWriteParcelV1]
    @ParcelId             decimal(20, 0),
    @Status               nvarchar(100),
    @ShippedTracking      nvarchar(40),
    @ShippedToCity        nvarchar(max),
    @ShippedToZip         nvarchar(max),
    @HeldReason           nvarchar(max),
    @ReturnedPayment      smallint,
    @ReturnedPoints       decimal(20, 0),
    @Lost0                int,
    @Lost1                smallint,
    @RefundPayment        smallint,
    @RefundPoints         decimal(20, 0),
    @Weighed              datetime2,
    @Due                  date,
    @Split                [ws].[ParcelSplitV1] READONLY,
    @Stages               [ws].[ParcelStagesV1] READONLY,
    @StagesSplit          [ws].[ParcelStagesSplitV1] READONLY,
    @EtagKey              nvarchar(1500),
    @ExpectedEtag         uniqueidentifier,
    @NewEtag              uniqueidentifier,
    @Existed              bit,
    @WholeLists           bit,
    @ChangesToSplit       [ws].[ParcelCheckedRowsV1] READONLY,
    @ChangesToStages      [ws].[ParcelCheckedRowsV1] READONLY,
    @ChangesToStagesSplit [ws].[ParcelCheckedRowsV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.parcel';
    SET XACT_ABORT ON;
    DECLARE @ChangedRows int;
    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) VALUES (@@SPID, @NewEtag);

    IF @Existed = 1
    BEGIN
        UPDATE t
        SET [Status] = @Status,
            [ShippedTracking] = @ShippedTracking,
            [ShippedToCity] = @ShippedToCity,
            [ShippedToZip] = @ShippedToZip,
            [HeldReason] = @HeldReason,
            [ReturnedPayment] = @ReturnedPayment,
            [ReturnedPoints] = @ReturnedPoints,
            [Lost0] = @Lost0,
            [Lost1] = @Lost1,
            [RefundPayment] = @RefundPayment,
            [RefundPoints] = @RefundPoints,
            [Weighed] = @Weighed,
            [Due] = @Due,
            [Etag] = @NewEtag
        FROM [ws].[Parcel] AS t
        WHERE t.[ParcelId] = @ParcelId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        SET @ChangedRows = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 @StateName, @EtagKey, @ExpectedEtag, @NewEtag;
        INSERT INTO [ws].[Parcel] (
            [ParcelId], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip], [HeldReason],
            [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1], [RefundPayment], [RefundPoints],
            [Weighed], [Due], [Etag])
        SELECT @ParcelId, @Status, @ShippedTracking, @ShippedToCity, @ShippedToZip, @HeldReason,
               @ReturnedPayment, @ReturnedPoints, @Lost0, @Lost1, @RefundPayment, @RefundPoints,
               @Weighed, @Due, @NewEtag
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[Parcel] AS t WITH (READCOMMITTEDLOCK) WHERE t.[ParcelId] = @ParcelId);
        SET @ChangedRows = @@ROWCOUNT;
    END;
    IF @ChangedRows = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM [ws].[Parcel] AS t WHERE t.[ParcelId] = @ParcelId AND t.[Etag] = @NewEtag)
            THROW 51001, N'this write has already committed', 1;
        THROW 51000, N'the record has changed since it was read', 1;
    END;

    IF @WholeLists = 1
    BEGIN
        DELETE c
        FROM (
            SELECT c.[ParcelId], c.[Ordinal] FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = @ParcelId
            EXCEPT
            SELECT n.[ParcelId], n.[Ordinal] FROM (
                SELECT @ParcelId AS [ParcelId], s.[Ordinal]
                FROM @Split AS s) AS n) AS n
        JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Value]
            FROM @Split AS s) AS n
        JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[ParcelSplit] ([ParcelId], [Ordinal], [Value])
        SELECT n.[ParcelId], n.[Ordinal], n.[Value]
        FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Value]
            FROM @Split AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);

        DELETE c
        FROM (
            SELECT c.[ParcelId], c.[Ordinal] FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = @ParcelId
            EXCEPT
            SELECT n.[ParcelId], n.[Ordinal] FROM (
                SELECT @ParcelId AS [ParcelId], s.[Ordinal]
                FROM @Stages AS s) AS n) AS n
        JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Status] = n.[Status],
            [ShippedTracking] = n.[ShippedTracking],
            [ShippedToCity] = n.[ShippedToCity],
            [ShippedToZip] = n.[ShippedToZip],
            [HeldReason] = n.[HeldReason],
            [ReturnedPayment] = n.[ReturnedPayment],
            [ReturnedPoints] = n.[ReturnedPoints],
            [Lost0] = n.[Lost0],
            [Lost1] = n.[Lost1]
        FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Status], s.[ShippedTracking], s.[ShippedToCity],
                   s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment], s.[ReturnedPoints], s.[Lost0],
                   s.[Lost1]
            FROM @Stages AS s) AS n
        JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[ParcelStages] (
            [ParcelId], [Ordinal], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip],
            [HeldReason], [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1])
        SELECT n.[ParcelId], n.[Ordinal], n.[Status], n.[ShippedTracking], n.[ShippedToCity],
               n.[ShippedToZip], n.[HeldReason], n.[ReturnedPayment], n.[ReturnedPoints], n.[Lost0],
               n.[Lost1]
        FROM (
            SELECT @ParcelId AS [ParcelId], s.[Ordinal], s.[Status], s.[ShippedTracking], s.[ShippedToCity],
                   s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment], s.[ReturnedPoints], s.[Lost0],
                   s.[Lost1]
            FROM @Stages AS s) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);

        DELETE c
        FROM (
            SELECT c.[ParcelId], c.[StagesOrdinal], c.[Ordinal] FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = @ParcelId
            EXCEPT
            SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal] FROM (
                SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
                       ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal]
                FROM @StagesSplit AS s
                LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n) AS n
        JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal];
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
            FROM @StagesSplit AS s
            LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal];
        INSERT INTO [ws].[ParcelStagesSplit] ([ParcelId], [StagesOrdinal], [Ordinal], [Value])
        SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal], n.[Value]
        FROM (
            SELECT @ParcelId AS [ParcelId], p1.[Ordinal] AS [StagesOrdinal],
                   ROW_NUMBER() OVER (PARTITION BY s.[ParentRow] ORDER BY s.[Ordinal]) AS [Ordinal], s.[Value]
            FROM @StagesSplit AS s
            LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]) AS n
        WHERE NOT EXISTS (SELECT 1 FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]);
    END
    ELSE
    BEGIN
        IF EXISTS (SELECT 1 FROM @ChangesToSplit AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Split AS s
                JOIN @ChangesToSplit AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToSplit AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], s.[Value], sx.[Change] AS [change]
                FROM @Split AS s
                JOIN @ChangesToSplit AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToSplit AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.ParcelSplit is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToSplit AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[ParcelSplit] ([ParcelId], [Ordinal], [Value])
            SELECT n.[ParcelId], n.[Ordinal], n.[Value]
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], s.[Value], sx.[Change] AS [change]
                FROM @Split AS s
                JOIN @ChangesToSplit AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToSplit AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.ParcelSplit is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToStages AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], sx.[Change] AS [change]
                FROM @Stages AS s
                JOIN @ChangesToStages AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToStages AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Status] = n.[Status],
                [ShippedTracking] = n.[ShippedTracking],
                [ShippedToCity] = n.[ShippedToCity],
                [ShippedToZip] = n.[ShippedToZip],
                [HeldReason] = n.[HeldReason],
                [ReturnedPayment] = n.[ReturnedPayment],
                [ReturnedPoints] = n.[ReturnedPoints],
                [Lost0] = n.[Lost0],
                [Lost1] = n.[Lost1]
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], s.[Status], s.[ShippedTracking],
                       s.[ShippedToCity], s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment],
                       s.[ReturnedPoints], s.[Lost0], s.[Lost1], sx.[Change] AS [change]
                FROM @Stages AS s
                JOIN @ChangesToStages AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToStages AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.ParcelStages is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToStages AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[ParcelStages] (
                [ParcelId], [Ordinal], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip],
                [HeldReason], [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1])
            SELECT n.[ParcelId], n.[Ordinal], n.[Status], n.[ShippedTracking], n.[ShippedToCity],
                   n.[ShippedToZip], n.[HeldReason], n.[ReturnedPayment], n.[ReturnedPoints], n.[Lost0],
                   n.[Lost1]
            FROM (
                SELECT @ParcelId AS [ParcelId], sx.[Place] AS [Ordinal], s.[Status], s.[ShippedTracking],
                       s.[ShippedToCity], s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment],
                       s.[ReturnedPoints], s.[Lost0], s.[Lost1], sx.[Change] AS [change]
                FROM @Stages AS s
                JOIN @ChangesToStages AS sx ON sx.[Ordinal] = s.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToStages AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.ParcelStages is not as it was read', 1;
        END;

        IF EXISTS (SELECT 1 FROM @ChangesToStagesSplit AS x WHERE x.[Change] = 3)
        BEGIN
            DELETE c
            FROM (
                SELECT @ParcelId AS [ParcelId], p1x.[Place] AS [StagesOrdinal], sx.[Place] AS [Ordinal],
                       sx.[Change] AS [change]
                FROM @StagesSplit AS s
                JOIN @ChangesToStagesSplit AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToStages AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 3;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToStagesSplit AS x WHERE x.[Change] = 2)
        BEGIN
            UPDATE c
            SET [Value] = n.[Value]
            FROM (
                SELECT @ParcelId AS [ParcelId], p1x.[Place] AS [StagesOrdinal], sx.[Place] AS [Ordinal], s.[Value],
                       sx.[Change] AS [change]
                FROM @StagesSplit AS s
                JOIN @ChangesToStagesSplit AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToStages AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]
            WHERE n.[change] = 2;
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToStagesSplit AS x WHERE x.[Change] = 2)
                THROW 51022, N'ws.ParcelStagesSplit is not as it was read', 1;
        END;
        IF EXISTS (SELECT 1 FROM @ChangesToStagesSplit AS x WHERE x.[Change] = 1)
        BEGIN
            INSERT INTO [ws].[ParcelStagesSplit] ([ParcelId], [StagesOrdinal], [Ordinal], [Value])
            SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal], n.[Value]
            FROM (
                SELECT @ParcelId AS [ParcelId], p1x.[Place] AS [StagesOrdinal], sx.[Place] AS [Ordinal], s.[Value],
                       sx.[Change] AS [change]
                FROM @StagesSplit AS s
                JOIN @ChangesToStagesSplit AS sx ON sx.[Ordinal] = s.[Ordinal]
                LEFT JOIN @Stages AS p1 ON p1.[Ordinal] = s.[ParentRow]
                JOIN @ChangesToStages AS p1x ON p1x.[Ordinal] = p1.[Ordinal]) AS n
            WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]);
            SET @ChangedRows = @@ROWCOUNT;
            IF @ChangedRows <> (SELECT COUNT(*) FROM @ChangesToStagesSplit AS x WHERE x.[Change] = 1)
                THROW 51022, N'ws.ParcelStagesSplit is not as it was read', 1;
        END;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
END;
GO

CREATE PROCEDURE [ws].[CheckedClearParcelV1]
    @ParcelId     decimal(20, 0),
    @EtagKey      nvarchar(1500),
    @ExpectedEtag uniqueidentifier,
    @NewEtag      uniqueidentifier,
    @Existed      bit
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @StateName nvarchar(128) = N'ws.parcel';
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF @Existed = 1
    BEGIN
        DELETE t FROM [ws].[Parcel] AS t
        WHERE t.[ParcelId] = @ParcelId
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(@ExpectedEtag, CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
        IF @@ROWCOUNT = 0
        BEGIN
            IF (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e) = @NewEtag
                THROW 51001, N'this write has already committed', 1;
            THROW 51000, N'the record has changed since it was read', 1;
        END;
        SET @ExpectedEtag = (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', @EtagKey) AS e);
    END;
    EXEC wtr.OrleansEtagClaimV2 @StateName, @EtagKey, NULL, NULL, @ExpectedEtag, @NewEtag, 1;
    IF @Existed = 0 AND EXISTS (SELECT 1 FROM [ws].[Parcel] AS t WHERE t.[ParcelId] = @ParcelId)
        THROW 51000, N'the record has changed since it was read', 1;

    COMMIT TRANSACTION;
END;
GO

CREATE TYPE [ws].[ParcelReadBatchV1] AS TABLE (
    [BatchItem] int NOT NULL,
    [ParcelId]  decimal(20, 0) NOT NULL,
    [EtagKey]   nvarchar(1500) NULL
);
GO

CREATE PROCEDURE [ws].[BatchReadParcelV1]
    @Shares bit,
    @Batch  [ws].[ParcelReadBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET LOCK_TIMEOUT 100;

    SELECT t.[Status], t.[ShippedTracking], t.[ShippedToCity], t.[ShippedToZip], t.[HeldReason],
           t.[ReturnedPayment], t.[ReturnedPoints], t.[Lost0], t.[Lost1], t.[RefundPayment],
           t.[RefundPoints], t.[Weighed], t.[Due],
           CAST(CASE WHEN t.[ParcelId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Parcel] AS t ON t.[ParcelId] = k.[ParcelId];

    SELECT c.[Value], c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = k.[ParcelId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT c.[Status], c.[ShippedTracking], c.[ShippedToCity], c.[ShippedToZip], c.[HeldReason],
           c.[ReturnedPayment], c.[ReturnedPoints], c.[Lost0], c.[Lost1],
           c.[Ordinal] AS [RecordOrdinal], k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = k.[ParcelId]
    ORDER BY k.[BatchItem], c.[Ordinal];

    SELECT CAST(p.[nth] AS int) AS [ParentRow], c.[Value], c.[Ordinal] AS [RecordOrdinal],
           k.[BatchItem]
    FROM @Batch AS k
    CROSS APPLY (
        SELECT c.[ParcelId], c.[Ordinal], ROW_NUMBER() OVER (ORDER BY c.[Ordinal]) AS [nth]
        FROM [ws].[ParcelStages] AS c
        WHERE c.[ParcelId] = k.[ParcelId]) AS p
    JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = p.[ParcelId] AND c.[StagesOrdinal] = p.[Ordinal]
    ORDER BY k.[BatchItem], p.[nth], c.[Ordinal];

    -- The node reads again if the version has changed since the first select.
    SELECT CAST(CASE WHEN t.[ParcelId] IS NULL THEN 0 ELSE 1 END AS bit) AS [RecordExists],
           COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', k.[EtagKey]) AS e)) AS [RecordEtag],
           k.[BatchItem]
    FROM @Batch AS k
    LEFT JOIN [ws].[Parcel] AS t ON t.[ParcelId] = k.[ParcelId];
END;
GO

CREATE TYPE [ws].[ParcelWriteBatchV1] AS TABLE (
    [BatchItem]       int NOT NULL,
    [ParcelId]        decimal(20, 0) NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [ShippedToCity]   nvarchar(max) NULL,
    [ShippedToZip]    nvarchar(max) NULL,
    [HeldReason]      nvarchar(max) NULL,
    [ReturnedPayment] smallint NULL,
    [ReturnedPoints]  decimal(20, 0) NULL,
    [Lost0]           int NULL,
    [Lost1]           smallint NULL,
    [RefundPayment]   smallint NULL,
    [RefundPoints]    decimal(20, 0) NULL,
    [Weighed]         datetime2 NULL,
    [Due]             date NULL,
    [EtagKey]         nvarchar(1500) NULL,
    [ExpectedEtag]    uniqueidentifier NULL,
    [NewEtag]         uniqueidentifier NULL,
    [Existed]         bit NULL
);
GO

CREATE TYPE [ws].[ParcelSplitWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [Value]        decimal(20, 0) NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE TYPE [ws].[ParcelStagesWriteBatchV1] AS TABLE (
    [BatchItem]       int NOT NULL,
    [BatchOrdinal]    int NOT NULL,
    [Status]          nvarchar(100) NOT NULL,
    [ShippedTracking] nvarchar(40) NULL,
    [ShippedToCity]   nvarchar(max) NULL,
    [ShippedToZip]    nvarchar(max) NULL,
    [HeldReason]      nvarchar(max) NULL,
    [ReturnedPayment] smallint NULL,
    [ReturnedPoints]  decimal(20, 0) NULL,
    [Lost0]           int NULL,
    [Lost1]           smallint NULL,
    [BatchChange]     smallint NOT NULL,
    [BatchPlace]      int NOT NULL
);
GO

CREATE TYPE [ws].[ParcelStagesSplitWriteBatchV1] AS TABLE (
    [BatchItem]    int NOT NULL,
    [BatchOrdinal] int NOT NULL,
    [ParentRow]    int NOT NULL,
    [Value]        decimal(20, 0) NOT NULL,
    [BatchChange]  smallint NOT NULL,
    [BatchPlace]   int NOT NULL
);
GO

CREATE PROCEDURE [ws].[BatchWriteParcelV1]
    @Shares           bit,
    @Batch            [ws].[ParcelWriteBatchV1] READONLY,
    @BatchSplit       [ws].[ParcelSplitWriteBatchV1] READONLY,
    @BatchStages      [ws].[ParcelStagesWriteBatchV1] READONLY,
    @BatchStagesSplit [ws].[ParcelStagesSplitWriteBatchV1] READONLY
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 100;
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);
    DECLARE @StateName nvarchar(128) = N'ws.parcel';
    DECLARE @Table nvarchar(600) = N'[ws].[Parcel]';
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.[BatchItem], k.[EtagKey], k.[NewEtag] FROM @Batch AS k WHERE k.[Existed] = 0 AND k.[ExpectedEtag] IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO orleans.EtagWriting (Spid, Etag) SELECT @@SPID, k.[NewEtag] FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 @StateName, @New;
    INSERT INTO [ws].[Parcel] (
        [ParcelId], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip], [HeldReason],
        [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1], [RefundPayment], [RefundPoints],
        [Weighed], [Due], [Etag])
    SELECT k.[ParcelId], k.[Status], k.[ShippedTracking], k.[ShippedToCity], k.[ShippedToZip],
           k.[HeldReason], k.[ReturnedPayment], k.[ReturnedPoints], k.[Lost0], k.[Lost1],
           k.[RefundPayment], k.[RefundPoints], k.[Weighed], k.[Due], k.[NewEtag]
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.[BatchItem];

    UPDATE t
    SET [Status] = k.[Status],
        [ShippedTracking] = k.[ShippedTracking],
        [ShippedToCity] = k.[ShippedToCity],
        [ShippedToZip] = k.[ShippedToZip],
        [HeldReason] = k.[HeldReason],
        [ReturnedPayment] = k.[ReturnedPayment],
        [ReturnedPoints] = k.[ReturnedPoints],
        [Lost0] = k.[Lost0],
        [Lost1] = k.[Lost1],
        [RefundPayment] = k.[RefundPayment],
        [RefundPoints] = k.[RefundPoints],
        [Weighed] = k.[Weighed],
        [Due] = k.[Due],
        [Etag] = k.[NewEtag]
    FROM @Batch AS k
    JOIN [ws].[Parcel] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ParcelId] = k.[ParcelId]
    WHERE k.[Existed] = 1
        AND COALESCE(t.[Etag], (SELECT e.Etag FROM orleans.EtagOfV1(N'ws.parcel', k.[EtagKey]) AS e),
                     CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier))
            = COALESCE(k.[ExpectedEtag], CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier));
    INSERT INTO @Claimed (Item)
    SELECT k.[BatchItem]
    FROM @Batch AS k
    JOIN [ws].[Parcel] AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON t.[ParcelId] = k.[ParcelId]
    WHERE k.[Existed] = 1 AND t.[Etag] = k.[NewEtag];

    DECLARE @ChangedRows int;

    IF EXISTS (SELECT 1 FROM @BatchSplit AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchSplit AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[Value],
                   s.[BatchChange] AS [change]
            FROM @BatchSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[ParcelSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchSplit AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.ParcelSplit is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchSplit AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[ParcelSplit] ([ParcelId], [Ordinal], [Value])
        SELECT n.[ParcelId], n.[Ordinal], n.[Value]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[Value],
                   s.[BatchChange] AS [change]
            FROM @BatchSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchSplit AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.ParcelSplit is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchStages AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[BatchChange] AS [change]
            FROM @BatchStages AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchStages AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Status] = n.[Status],
            [ShippedTracking] = n.[ShippedTracking],
            [ShippedToCity] = n.[ShippedToCity],
            [ShippedToZip] = n.[ShippedToZip],
            [HeldReason] = n.[HeldReason],
            [ReturnedPayment] = n.[ReturnedPayment],
            [ReturnedPoints] = n.[ReturnedPoints],
            [Lost0] = n.[Lost0],
            [Lost1] = n.[Lost1]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[Status], s.[ShippedTracking],
                   s.[ShippedToCity], s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment],
                   s.[ReturnedPoints], s.[Lost0], s.[Lost1], s.[BatchChange] AS [change]
            FROM @BatchStages AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        JOIN [ws].[ParcelStages] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchStages AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.ParcelStages is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchStages AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[ParcelStages] (
            [ParcelId], [Ordinal], [Status], [ShippedTracking], [ShippedToCity], [ShippedToZip],
            [HeldReason], [ReturnedPayment], [ReturnedPoints], [Lost0], [Lost1])
        SELECT n.[ParcelId], n.[Ordinal], n.[Status], n.[ShippedTracking], n.[ShippedToCity],
               n.[ShippedToZip], n.[HeldReason], n.[ReturnedPayment], n.[ReturnedPoints], n.[Lost0],
               n.[Lost1]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], s.[BatchPlace] AS [Ordinal], s.[Status], s.[ShippedTracking],
                   s.[ShippedToCity], s.[ShippedToZip], s.[HeldReason], s.[ReturnedPayment],
                   s.[ReturnedPoints], s.[Lost0], s.[Lost1], s.[BatchChange] AS [change]
            FROM @BatchStages AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelStages] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchStages AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.ParcelStages is not as it was read', 1;
    END;

    IF EXISTS (SELECT 1 FROM @BatchStagesSplit AS x WHERE x.[BatchChange] = 3)
    BEGIN
        DELETE c
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], p1.[BatchPlace] AS [StagesOrdinal], s.[BatchPlace] AS [Ordinal],
                   s.[BatchChange] AS [change]
            FROM @BatchStagesSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchStages AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 3;
    END;
    IF EXISTS (SELECT 1 FROM @BatchStagesSplit AS x WHERE x.[BatchChange] = 2)
    BEGIN
        UPDATE c
        SET [Value] = n.[Value]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], p1.[BatchPlace] AS [StagesOrdinal], s.[BatchPlace] AS [Ordinal],
                   s.[Value], s.[BatchChange] AS [change]
            FROM @BatchStagesSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchStages AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        JOIN [ws].[ParcelStagesSplit] AS c ON c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]
        WHERE n.[change] = 2;
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchStagesSplit AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 2)
            THROW 51022, N'ws.ParcelStagesSplit is not as it was read', 1;
    END;
    IF EXISTS (SELECT 1 FROM @BatchStagesSplit AS x WHERE x.[BatchChange] = 1)
    BEGIN
        INSERT INTO [ws].[ParcelStagesSplit] ([ParcelId], [StagesOrdinal], [Ordinal], [Value])
        SELECT n.[ParcelId], n.[StagesOrdinal], n.[Ordinal], n.[Value]
        FROM (
            SELECT k.[ParcelId] AS [ParcelId], p1.[BatchPlace] AS [StagesOrdinal], s.[BatchPlace] AS [Ordinal],
                   s.[Value], s.[BatchChange] AS [change]
            FROM @BatchStagesSplit AS s
            JOIN @Batch AS k ON k.[BatchItem] = s.[BatchItem] JOIN @Claimed AS a ON a.Item = s.[BatchItem]
            LEFT JOIN @BatchStages AS p1 ON p1.[BatchOrdinal] = s.[ParentRow] AND p1.[BatchItem] = s.[BatchItem]) AS n
        WHERE n.[change] = 1 AND NOT EXISTS (SELECT 1 FROM [ws].[ParcelStagesSplit] AS c WHERE c.[ParcelId] = n.[ParcelId] AND c.[StagesOrdinal] = n.[StagesOrdinal] AND c.[Ordinal] = n.[Ordinal]);
        SET @ChangedRows = @@ROWCOUNT;
        IF @ChangedRows <> (SELECT COUNT(*) FROM @BatchStagesSplit AS x JOIN @Claimed AS a ON a.Item = x.[BatchItem] WHERE x.[BatchChange] = 1)
            THROW 51022, N'ws.ParcelStagesSplit is not as it was read', 1;
    END;

    DELETE FROM orleans.EtagWriting WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;
    SELECT Item FROM @Claimed;
END;
GO

-- Grants ------------------------------------------------------------------------------------------

GRANT SELECT ON [ws].[Parcel] TO orleans_reporter;
GRANT SELECT ON [ws].[ParcelSplit] TO orleans_reporter;
GRANT SELECT ON [ws].[ParcelStages] TO orleans_reporter;
GRANT SELECT ON [ws].[ParcelStagesSplit] TO orleans_reporter;
GRANT EXECUTE ON [ws].[ReadParcelV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[WriteParcelV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[ClearParcelV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedReadParcelV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[CheckedWriteParcelV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[CheckedClearParcelV1] TO orleans_writer;
GRANT EXECUTE ON [ws].[BatchReadParcelV1] TO orleans_reader, orleans_writer;
GRANT EXECUTE ON [ws].[BatchWriteParcelV1] TO orleans_writer;
-- Babelfish has no permissions on types.
IF SERVERPROPERTY('Babelfish') IS NULL
BEGIN
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelSplitV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelStagesV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelStagesSplitV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelCheckedRowsV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelReadBatchV1] TO orleans_reader, orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelSplitWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelStagesWriteBatchV1] TO orleans_writer;');
    EXEC (N'GRANT EXECUTE ON TYPE::[ws].[ParcelStagesSplitWriteBatchV1] TO orleans_writer;');
END;
GO

-- What this script leaves, for the build's check and the next `argentsea generate`.
-- argentsea-model 2
-- {"schema":"ws","name":"Parcel","step":1,"fingerprint":7864303196489017314,"numbering":15864147199609555312,"state_name":"ws.parcel","etag":"Etag","last_id":36,"last_version":1,"current":1,"tables":[
-- {"id":1,"name":"Parcel","indexes":[[3],[4]],"groups":[[5,6],[7],[12,13]],"variants":[{"tag":3,"variant":"Held","columns":[7]},{"tag":3,"variant":"Lost","columns":[10,11]},{"tag":3,"variant":"Returned","columns":[8,9]},{"tag":3,"variant":"Shipped","columns":[4,5,6]},{"tag":3,"variant":"Split","columns":[]},{"tag":8,"variant":5,"columns":[9]},{"tag":12,"variant":5,"columns":[13]}],"columns":[
-- {"id":2,"name":"ParcelId","role":"Key","family":"U64","type":"decimal","size":{"Digits":[20,0]}},
-- {"id":3,"name":"Status","doc":"Where a parcel is.","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Held","Lost","Open","Returned","Shipped","Split"]},
-- {"id":4,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"},
-- {"id":5,"name":"ShippedToCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},
-- {"id":6,"name":"ShippedToZip","family":"Text","type":"nvarchar","nulls":"Any"},
-- {"id":7,"name":"HeldReason","family":"Text","type":"nvarchar","nulls":"Any"},
-- {"id":8,"name":"ReturnedPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5],"numbers":[[1,"Cash"],[5,"Points"]]},
-- {"id":9,"name":"ReturnedPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},
-- {"id":10,"name":"Lost0","family":"I32","type":"int","nulls":"WithGroup"},
-- {"id":11,"name":"Lost1","family":"I16","type":"smallint","nulls":"Any"},
-- {"id":12,"name":"RefundPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5],"numbers":[[1,"Cash"],[5,"Points"]]},
-- {"id":13,"name":"RefundPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},
-- {"id":14,"name":"Weighed","family":"DateAndTime","type":"datetime2","nulls":"Any"},
-- {"id":15,"name":"Due","family":"Date","type":"date","nulls":"Any"}]},
-- {"id":16,"name":"ParcelSplit","variant":[3,"Split"],"columns":[
-- {"id":17,"name":"ParcelId","role":"Key","family":"U64","type":"decimal","size":{"Digits":[20,0]}},
-- {"id":18,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":19,"name":"Value","family":"U64","type":"decimal","size":{"Digits":[20,0]}}]},
-- {"id":20,"name":"ParcelStages","groups":[[25,26],[27]],"variants":[{"tag":23,"variant":"Held","columns":[27]},{"tag":23,"variant":"Lost","columns":[30,31]},{"tag":23,"variant":"Returned","columns":[28,29]},{"tag":23,"variant":"Shipped","columns":[24,25,26]},{"tag":23,"variant":"Split","columns":[]},{"tag":28,"variant":5,"columns":[29]}],"columns":[
-- {"id":21,"name":"ParcelId","role":"Key","family":"U64","type":"decimal","size":{"Digits":[20,0]}},
-- {"id":22,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":23,"name":"Status","doc":"Where a parcel is.","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Held","Lost","Open","Returned","Shipped","Split"]},
-- {"id":24,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"},
-- {"id":25,"name":"ShippedToCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},
-- {"id":26,"name":"ShippedToZip","family":"Text","type":"nvarchar","nulls":"Any"},
-- {"id":27,"name":"HeldReason","family":"Text","type":"nvarchar","nulls":"Any"},
-- {"id":28,"name":"ReturnedPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5],"numbers":[[1,"Cash"],[5,"Points"]]},
-- {"id":29,"name":"ReturnedPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},
-- {"id":30,"name":"Lost0","family":"I32","type":"int","nulls":"WithGroup"},
-- {"id":31,"name":"Lost1","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"id":32,"name":"ParcelStagesSplit","parent":20,"variant":[23,"Split"],"columns":[
-- {"id":33,"name":"ParcelId","role":"Key","family":"U64","type":"decimal","size":{"Digits":[20,0]}},
-- {"id":36,"name":"StagesOrdinal","role":{"Link":22},"family":"I32","type":"int"},
-- {"id":34,"name":"Ordinal","role":"Ordinal","family":"I32","type":"int"},
-- {"id":35,"name":"Value","family":"U64","type":"decimal","size":{"Digits":[20,0]}}]}],"versions":[
-- {"number":1,"parts":[
-- {"table":1,"slots":[{"column":2,"name":"ParcelId","family":"U64","type":"decimal","size":{"Digits":[20,0]}},{"column":3,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Held","Lost","Open","Returned","Shipped","Split"]},{"column":4,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"},{"column":5,"name":"ShippedToCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},{"column":6,"name":"ShippedToZip","family":"Text","type":"nvarchar","nulls":"Any"},{"column":7,"name":"HeldReason","family":"Text","type":"nvarchar","nulls":"Any"},{"column":8,"name":"ReturnedPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5]},{"column":9,"name":"ReturnedPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},{"column":10,"name":"Lost0","family":"I32","type":"int","nulls":"WithGroup"},{"column":11,"name":"Lost1","family":"I16","type":"smallint","nulls":"Any"},{"column":12,"name":"RefundPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5]},{"column":13,"name":"RefundPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},{"column":14,"name":"Weighed","family":"DateAndTime","type":"datetime2","nulls":"Any"},{"column":15,"name":"Due","family":"Date","type":"date","nulls":"Any"}]},
-- {"table":16,"name":"Split","slots":[{"column":19,"name":"","family":"U64","type":"decimal","size":{"Digits":[20,0]}}]},
-- {"table":20,"name":"Stages","slots":[{"column":23,"name":"Status","family":"Label","type":"nvarchar","size":{"Len":100},"variants":["Held","Lost","Open","Returned","Shipped","Split"]},{"column":24,"name":"ShippedTracking","family":"Text","type":"nvarchar","size":{"Len":40},"nulls":"WithGroup"},{"column":25,"name":"ShippedToCity","family":"Text","type":"nvarchar","nulls":"WithGroup"},{"column":26,"name":"ShippedToZip","family":"Text","type":"nvarchar","nulls":"Any"},{"column":27,"name":"HeldReason","family":"Text","type":"nvarchar","nulls":"Any"},{"column":28,"name":"ReturnedPayment","family":"I16","type":"smallint","nulls":"WithGroup","variants":[1,5]},{"column":29,"name":"ReturnedPoints","family":"U64","type":"decimal","size":{"Digits":[20,0]},"nulls":"WithGroup"},{"column":30,"name":"Lost0","family":"I32","type":"int","nulls":"WithGroup"},{"column":31,"name":"Lost1","family":"I16","type":"smallint","nulls":"Any"}]},
-- {"table":32,"name":"StagesSplit","slots":[{"column":35,"name":"Value","family":"U64","type":"decimal","size":{"Digits":[20,0]}}]}]}]}
-- argentsea-model end
