CREATE SCHEMA ws;
GO

CREATE TABLE ws.Account (
    Realm   nvarchar(20) COLLATE Latin1_General_BIN2 NOT NULL,
    Number  bigint NOT NULL,
    Email   nvarchar(200) NULL,
    Balance bigint NOT NULL CHECK (Balance >= 0),
    PRIMARY KEY (Realm, Number)
);

-- A row for every write and clear, to count how often each was applied.
CREATE TABLE ws.Audit (Action nvarchar(20) NOT NULL);
GO

CREATE PROCEDURE ws.read_account_v1
    @Realm nvarchar(20) OUTPUT, @Number bigint OUTPUT, @Email nvarchar(200) OUTPUT, @Balance bigint OUTPUT
AS
    SELECT @Email = Email, @Balance = Balance FROM ws.Account WHERE Realm = @Realm AND Number = @Number;
GO

CREATE PROCEDURE ws.write_account_v1 @Realm nvarchar(20), @Number bigint, @Email nvarchar(200), @Balance bigint
AS
    INSERT INTO ws.Audit VALUES (N'write');
    UPDATE ws.Account SET Email = @Email, Balance = @Balance WHERE Realm = @Realm AND Number = @Number;
    IF @@ROWCOUNT = 0 INSERT INTO ws.Account VALUES (@Realm, @Number, @Email, @Balance);
GO

CREATE PROCEDURE ws.clear_account_v1 @Realm nvarchar(20), @Number bigint
AS
    INSERT INTO ws.Audit VALUES (N'clear');
    DELETE FROM ws.Account WHERE Realm = @Realm AND Number = @Number;
GO
