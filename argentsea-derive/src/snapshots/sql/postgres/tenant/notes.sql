CREATE FUNCTION read_note(note_id integer) RETURNS TABLE (body text, tags text[])
    LANGUAGE plpgsql STABLE AS 'BEGIN END';
CREATE PROCEDURE write_note(note_id integer, body varchar(80), tags text[])
    LANGUAGE plpgsql AS 'BEGIN END';
CREATE PROCEDURE clear_note(note_id integer) LANGUAGE plpgsql AS 'BEGIN END';
