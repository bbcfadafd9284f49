CREATE SCHEMA ws;
GO

CREATE TABLE ws.Subscriber (
    SubscriberId int NOT NULL PRIMARY KEY,
    Name         nvarchar(40) NOT NULL CONSTRAINT subscriber_name_allowed CHECK (Name <> N'forbidden'),
    Tier         varchar(4) NOT NULL,
    Lapses       datetimeoffset(6) NULL,
    BillingCity  nvarchar(max) NULL,
    BillingZip   nvarchar(max) NULL
);

CREATE TABLE ws.Phone (
    SubscriberId int NOT NULL REFERENCES ws.Subscriber (SubscriberId) ON DELETE CASCADE,
    Ordinal      int NOT NULL,
    Number       nvarchar(20) NOT NULL,
    Extension    smallint NULL,
    PRIMARY KEY (SubscriberId, Ordinal)
);

CREATE TYPE ws.PhoneList AS TABLE (Ordinal int NOT NULL, Number nvarchar(20) NOT NULL, Extension smallint NULL);

-- A row for every write and clear, to count how often each was applied.
CREATE TABLE ws.Audit (Action nvarchar(20) NOT NULL);
GO

CREATE PROCEDURE ws.read_subscriber_v1 @SubscriberId int
AS
    SELECT Name, Tier, Lapses, BillingCity, BillingZip FROM ws.Subscriber WHERE SubscriberId = @SubscriberId;
    SELECT Number, Extension FROM ws.Phone WHERE SubscriberId = @SubscriberId ORDER BY Ordinal;
GO

CREATE PROCEDURE ws.write_subscriber_v1
    @SubscriberId int, @Name nvarchar(40), @Tier varchar(4), @Lapses datetimeoffset(6),
    @BillingCity nvarchar(max), @BillingZip nvarchar(max), @Phones ws.PhoneList READONLY
AS
    INSERT INTO ws.Audit VALUES (N'write');
    UPDATE ws.Subscriber
    SET Name = @Name, Tier = @Tier, Lapses = @Lapses, BillingCity = @BillingCity, BillingZip = @BillingZip
    WHERE SubscriberId = @SubscriberId;
    IF @@ROWCOUNT = 0
        INSERT INTO ws.Subscriber VALUES (@SubscriberId, @Name, @Tier, @Lapses, @BillingCity, @BillingZip);
    DELETE FROM ws.Phone WHERE SubscriberId = @SubscriberId;
    INSERT INTO ws.Phone SELECT @SubscriberId, Ordinal, Number, Extension FROM @Phones;
GO

CREATE PROCEDURE ws.clear_subscriber_v1 @SubscriberId int
AS
    INSERT INTO ws.Audit VALUES (N'clear');
    DELETE FROM ws.Subscriber WHERE SubscriberId = @SubscriberId;
GO

-- The parent and the children with a pause between them, in which another write could commit.
CREATE PROCEDURE ws.read_subscriber_in_steps_v1 @SubscriberId int
AS
    SELECT Name, Tier, Lapses, BillingCity, BillingZip FROM ws.Subscriber WHERE SubscriberId = @SubscriberId;
    DECLARE @Turns int = 0;
    WHILE @Turns < 200 SET @Turns = @Turns + 1;
    SELECT Number, Extension FROM ws.Phone WHERE SubscriberId = @SubscriberId ORDER BY Ordinal;
GO

-- A second state on the same key.
CREATE PROCEDURE ws.read_key_v1 @SubscriberId int
AS
    SELECT SubscriberId FROM ws.Subscriber WHERE SubscriberId = @SubscriberId;
GO

CREATE PROCEDURE ws.touch_v1 @SubscriberId int
AS
    INSERT INTO ws.Audit VALUES (N'touch');
GO
