CREATE TABLE ws.Line (
    OrderId         int NOT NULL,
    [LineNo]        smallint NOT NULL,
    Quantity        int NULL,
    SupplierShardId smallint NULL,
    SupplierId      bigint NULL,
    PRIMARY KEY (OrderId, [LineNo])
);
GO

CREATE PROCEDURE ws.read_line_v1
    @OrderId int, @LineNo smallint,
    @Quantity int OUTPUT, @SupplierShardId smallint OUTPUT, @SupplierId bigint OUTPUT
AS
    SELECT @Quantity = Quantity, @SupplierShardId = SupplierShardId, @SupplierId = SupplierId
    FROM ws.Line WHERE OrderId = @OrderId AND [LineNo] = @LineNo;
GO

CREATE PROCEDURE ws.write_line_v1
    @OrderId int, @LineNo smallint, @Quantity int, @SupplierShardId smallint, @SupplierId bigint
AS
    DELETE FROM ws.Line WHERE OrderId = @OrderId AND [LineNo] = @LineNo;
    INSERT INTO ws.Line VALUES (@OrderId, @LineNo, @Quantity, @SupplierShardId, @SupplierId);
GO

CREATE PROCEDURE ws.clear_line_v1 @OrderId int, @LineNo smallint
AS
    DELETE FROM ws.Line WHERE OrderId = @OrderId AND [LineNo] = @LineNo;
GO
