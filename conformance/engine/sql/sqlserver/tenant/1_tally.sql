CREATE SCHEMA ws;
GO

CREATE TABLE ws.Tally (Id bigint PRIMARY KEY, Total bigint NOT NULL CONSTRAINT not_negative CHECK (Total >= 0));
GO

CREATE PROCEDURE ws.read_tally_v1 @Id bigint
AS
    SELECT Total FROM ws.Tally WHERE Id = @Id;
GO

CREATE PROCEDURE ws.write_tally_v1 @Id bigint, @Total bigint
AS
    UPDATE ws.Tally SET Total = @Total WHERE Id = @Id;
    IF @@ROWCOUNT = 0 INSERT INTO ws.Tally VALUES (@Id, @Total);
GO

CREATE PROCEDURE ws.clear_tally_v1 @Id bigint
AS
    DELETE FROM ws.Tally WHERE Id = @Id;
GO
