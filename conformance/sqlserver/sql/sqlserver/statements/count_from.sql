SELECT COUNT(*) FROM dbo.Note WHERE Id >= @Least;
