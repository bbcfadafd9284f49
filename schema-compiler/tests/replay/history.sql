-- A shop's migrations, for sqlcmd.
:setvar Shop "Shop"
:on error exit
CREATE SCHEMA [$(shop)]
GO
ALTER TABLE Shop.Item ADD CONSTRAINT PK_Item PRIMARY KEY CLUSTERED (Id ASC)
go 1 -- the table comes later, as in a database project
CREATE TABLE $(Shop).Item (
    Id int, [La]]bel] nvarchar(40) NOT NULL DEFAULT N'it''s', Code Shop.Code, Gone int,
    Parent int REFERENCES Shop.Item ON DELETE SET NULL ON UPDATE NO ACTION, Twice AS Id * 2,
    Since datetime2 GENERATED ALWAYS AS ROW START HIDDEN,)
CREATE TYPE Shop.Code FROM varchar(8)
CREATE TYPE Shop.Lines AS TABLE (No int IDENTITY, Amount decimal(9, 2) NOT NULL, Note sysname NULL)
GRANT CREATE PROCEDURE, ALTER ON SCHEMA::Shop TO Clerk
IF COL_LENGTH('Shop.Item', 'Weight') IS NULL ALTER TABLE Shop.Item WITH CHECK ADD Weight float(10), Made date
ELSE DROP TABLE Shop.Item
ALTER TABLE Shop.Item DROP CONSTRAINT Made, COLUMN IF EXISTS Gone
ALTER TABLE Shop.Item ALTER COLUMN Made datetime NOT NULL
EXEC sp_rename 'Shop.Item.Weight', 'Mass', 'COLUMN'
GO
IF OBJECT_ID(N'[Shop].[Place]', N'P') IS NULL
BEGIN
    EXEC dbo.sp_executesql @statement = N'CREATE PROCEDURE Shop.Place AS'
END
GO
ALTER PROC shop.Place @Lines Shop.Lines READONLY, @Fee AS money = -$1.5, @Id integer = NULL OUT
WITH EXECUTE AS OWNER, RECOMPILE
AS
/*
GO
*/
SELECT 1
GO
IF NOT EXISTS (SELECT * FROM sys.procedures WHERE name = 'Place') EXEC ('CREATE PROC Shop.Place AS')
IF @@VERSION LIKE '%Azure%' EXEC ('CREATE PROC Shop.Place AS')
IF OBJECT_ID('Shop.Absent') IS NOT NULL DROP PROCEDURE Shop.Place
BEGIN TRY EXEC ('CREATE PROC Draft (@Text ' + 'varchar(MAX)) AS PRINT ''x''') END TRY
BEGIN CATCH DROP PROC Draft END CATCH
EXEC sp_rename @newname = 'Final', @objname = 'Draft'
ALTER SCHEMA Shop TRANSFER dbo.Final
GO
CREATE OR ALTER FUNCTION Price(@Id int = 0x01) RETURNS numeric(9, 2) WITH SCHEMABINDING BEGIN RETURN 1 END
GO
CREATE FUNCTION Parts() RETURNS @Parts TABLE (Part char(2) PRIMARY KEY, Size int) AS BEGIN RETURN END
GO
CREATE PROCEDURE #Scratch AS RETURN
GO
CREATE PROCEDURE Old AS RETURN
GO
DECLARE c CURSOR FOR SELECT 1 OPEN c FETCH NEXT FROM c INTO @n
DROP PROCEDURE IF EXISTS Absent, OLD
