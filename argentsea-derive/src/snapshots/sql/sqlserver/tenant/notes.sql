CREATE PROCEDURE dbo.ClearNote @NoteId int AS RETURN;
