CREATE SCHEMA ws AUTHORIZATION dbo;
GO

CREATE TABLE ws.AppUser (
    UserId bigint        NOT NULL CONSTRAINT PK_AppUser PRIMARY KEY,
    Email  nvarchar(320) NOT NULL
);
GO

CREATE PROCEDURE ws.ReadUserV1 @UserId bigint
AS
    SELECT u.Email FROM ws.AppUser AS u WHERE u.UserId = @UserId;
GO

CREATE PROCEDURE ws.WriteUserV1 @UserId bigint, @Email nvarchar(320)
AS
BEGIN
    UPDATE ws.AppUser SET Email = @Email WHERE UserId = @UserId;
    IF @@ROWCOUNT = 0 INSERT INTO ws.AppUser (UserId, Email) VALUES (@UserId, @Email);
END;
GO

CREATE PROCEDURE ws.ClearUserV1 @UserId bigint
AS
    DELETE FROM ws.AppUser WHERE UserId = @UserId;
GO
