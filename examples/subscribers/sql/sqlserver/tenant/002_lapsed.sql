CREATE PROCEDURE ws.LapsedV1 @Before datetimeoffset
AS
    SELECT s.SubscriberId, s.Name FROM ws.Subscriber AS s
    WHERE s.Lapses < @Before
    ORDER BY s.Lapses;
GO
