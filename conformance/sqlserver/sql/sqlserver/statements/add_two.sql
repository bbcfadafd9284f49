INSERT INTO dbo.Note (Id, Body) VALUES (@First, @Body);
INSERT INTO dbo.Note (Id, Body) VALUES (@Second, N'second');
SELECT COUNT(*) FROM dbo.Note;
RETURN; -- which must not skip the commit
