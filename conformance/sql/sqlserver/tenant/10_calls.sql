CREATE TYPE ws.IdList AS TABLE (Id int NOT NULL);
GO

CREATE PROCEDURE ws.lapsed_v1 @Cutoff datetimeoffset(6)
AS
    SELECT SubscriberId, Name, Tier FROM ws.Subscriber WHERE Lapses < @Cutoff ORDER BY SubscriberId;
GO

CREATE FUNCTION ws.count_subscribers_v1() RETURNS int
AS BEGIN
    RETURN (SELECT COUNT(*) FROM ws.Subscriber);
END;
GO

CREATE PROCEDURE ws.name_of_v1 @SubscriberId int
AS
    SELECT Name FROM ws.Subscriber WHERE SubscriberId = @SubscriberId;
GO

CREATE PROCEDURE ws.names_of_v1 @Ids ws.IdList READONLY, @Suffix nvarchar(10) = N'!'
AS
    SELECT Name + @Suffix FROM ws.Subscriber WHERE SubscriberId IN (SELECT Id FROM @Ids) ORDER BY SubscriberId;
GO

CREATE PROCEDURE ws.divide_v1 @Dividend int, @Divisor int, @Quotient int OUTPUT, @Remainder int OUTPUT
AS
    SET @Quotient = @Dividend / @Divisor;
    SET @Remainder = @Dividend % @Divisor;
GO

CREATE PROCEDURE ws.double_v1 @Amount bigint OUTPUT
AS
    SET @Amount = @Amount * 2;
GO

CREATE PROCEDURE ws.note_v1 @Action nvarchar(20)
AS
    INSERT INTO ws.Audit VALUES (@Action);
GO
