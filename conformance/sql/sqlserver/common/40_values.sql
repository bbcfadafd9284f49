-- Records that structs of different ages read and write.
CREATE TABLE ws.Team (
    Id       int NOT NULL PRIMARY KEY,
    Visits   int NOT NULL,
    [Plan]   nvarchar(20) NOT NULL,
    Spare    nvarchar(20) NULL,
    [Rank]   smallint NOT NULL,
    HomeName nvarchar(20) NULL,
    HomePlan nvarchar(20) NULL,
    AwayName nvarchar(20) NULL,
    AwayPlan nvarchar(20) NULL
);

CREATE TABLE ws.Seat (
    Id      int NOT NULL REFERENCES ws.Team (Id) ON DELETE CASCADE,
    Ordinal int NOT NULL,
    Name    nvarchar(20) NOT NULL,
    [Plan]  nvarchar(20) NOT NULL,
    Notes   nvarchar(200) NULL,
    PRIMARY KEY (Id, Ordinal)
);

CREATE TYPE ws.SeatList AS TABLE (
    Ordinal int NOT NULL, Name nvarchar(20) NOT NULL, [Plan] nvarchar(20) NOT NULL, Notes nvarchar(200) NULL);

CREATE TABLE ws.Paper (
    Id int NOT NULL PRIMARY KEY, Visits int NOT NULL, Parsed nvarchar(max) NULL, Exact nvarchar(max) NULL);
GO

CREATE PROCEDURE ws.read_team_v1 @Id int
AS
    SELECT Visits, [Plan], Spare, [Rank], HomeName, HomePlan, AwayName, AwayPlan FROM ws.Team WHERE Id = @Id;
    SELECT Name, [Plan], Notes FROM ws.Seat WHERE Id = @Id ORDER BY Ordinal;
GO

CREATE PROCEDURE ws.write_team_v1
    @Id int, @Visits int, @Plan nvarchar(20), @Spare nvarchar(20), @Rank smallint,
    @HomeName nvarchar(20), @HomePlan nvarchar(20), @AwayName nvarchar(20), @AwayPlan nvarchar(20),
    @Seats ws.SeatList READONLY
AS
    DELETE FROM ws.Team WHERE Id = @Id;
    INSERT INTO ws.Team VALUES (@Id, @Visits, @Plan, @Spare, @Rank, @HomeName, @HomePlan, @AwayName, @AwayPlan);
    INSERT INTO ws.Seat SELECT @Id, Ordinal, Name, [Plan], Notes FROM @Seats;
GO

CREATE PROCEDURE ws.clear_team_v1 @Id int AS DELETE FROM ws.Team WHERE Id = @Id;
GO

CREATE PROCEDURE ws.read_paper_v1 @Id int AS SELECT Visits, Parsed, Exact FROM ws.Paper WHERE Id = @Id;
GO

CREATE PROCEDURE ws.write_paper_v1 @Id int, @Visits int, @Parsed nvarchar(max), @Exact nvarchar(max)
AS
    UPDATE ws.Paper SET Visits = @Visits, Parsed = @Parsed, Exact = @Exact WHERE Id = @Id;
    IF @@ROWCOUNT = 0 INSERT INTO ws.Paper VALUES (@Id, @Visits, @Parsed, @Exact);
GO

CREATE PROCEDURE ws.clear_paper_v1 @Id int AS DELETE FROM ws.Paper WHERE Id = @Id;
GO

CREATE FUNCTION ws.count_papers_v1(@Exact nvarchar(max)) RETURNS bigint
AS BEGIN
    RETURN (SELECT COUNT_BIG(*) FROM ws.Paper WHERE Exact = @Exact);
END
GO

CREATE PROCEDURE ws.next_page_v1 @Page int AS SELECT ISNULL(@Page + 1, 0) AS Page;
GO

CREATE PROCEDURE ws.twice_v1 @Price decimal(38, 0)
AS
    SELECT SUM(Price) AS Total, CAST(SUM(Price) AS varchar(41)) AS Digits
    FROM (VALUES (@Price), (@Price)) AS two (Price);
GO
