CREATE TYPE Ids AS TABLE (Id int NOT NULL);
CREATE TYPE Flag FROM bit NOT NULL;
CREATE SEQUENCE Tickets AS smallint;
CREATE TABLE Customer (
    Id int IDENTITY PRIMARY KEY, Name nvarchar(40) NOT NULL, Code char(3), Born date, Doc xml, Active Flag,
    Shout AS (UPPER(Name) + N'!'));
CREATE TABLE Sale (
    Id bigint PRIMARY KEY, CustomerId int NOT NULL, Quantity tinyint NOT NULL, Price decimal(9, 2),
    Fee smallmoney NOT NULL, Made datetime2(3) NOT NULL, Note varchar(max));
GO
CREATE VIEW Spending (Id, Total) AS
    SELECT c.Id, SUM(s.Price) FROM Customer c LEFT JOIN Sale s ON s.CustomerId = c.Id GROUP BY c.Id
GO
CREATE FUNCTION SalesOf(@Id int) RETURNS TABLE AS RETURN (SELECT Id, Price FROM Sale WHERE CustomerId = @Id);
GO
CREATE FUNCTION Twice(@Value int) RETURNS bigint AS BEGIN RETURN @Value * 2 END
GO
CREATE PROC Find @Id int, @Most int = 10, @Found int = NULL OUTPUT AS
    SET NOCOUNT ON
    DECLARE @Seen TABLE (Id int NOT NULL, At datetime)
    INSERT @Seen (Id) SELECT Id FROM Customer WITH (NOLOCK) WHERE Id > @Id
    ;WITH Chain (Id, Depth) AS (SELECT @Id, 0 UNION ALL SELECT Id + 1, Depth + 1 FROM Chain WHERE Depth < 3)
    SELECT TOP (@Most) s.Id, CASE WHEN s.At IS NULL THEN 'new' ELSE 'old' END Age
    FROM @Seen s JOIN Chain c ON c.Id = s.Id OUTER APPLY dbo.SalesOf(s.Id) o
    SELECT @Found = @@ROWCOUNT
GO
CREATE PROC Save @Id bigint, @Price decimal(9, 2) AS
BEGIN TRY
    MERGE Sale AS t USING (VALUES (@Id)) AS s (Id) ON t.Id = s.Id
    WHEN MATCHED THEN UPDATE SET Price = @Price
    WHEN NOT MATCHED THEN INSERT VALUES (s.Id, 1, 1, @Price, 0, SYSUTCDATETIME(), NULL)
    OUTPUT $action, inserted.Id, deleted.Made;
END TRY
BEGIN CATCH
    SELECT ERROR_NUMBER() AS Number;
    THROW;
END CATCH
GO
-- argentsea: returns (Name sysname NOT NULL)
CREATE PROC Dynamic @Sql nvarchar(max) AS EXEC (@Sql)
GO
