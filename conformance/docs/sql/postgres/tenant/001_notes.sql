CREATE SCHEMA ws;
CREATE TABLE ws.note (note_id integer PRIMARY KEY, body text NOT NULL);

CREATE FUNCTION ws.read_note_v1(note_id integer) RETURNS TABLE (body text)
    LANGUAGE sql STABLE
    AS $$ SELECT n.body FROM ws.note AS n WHERE n.note_id = $1 $$;

CREATE FUNCTION ws.write_note_v1(note_id integer, body text) RETURNS void
    LANGUAGE sql
    AS $$ INSERT INTO ws.note VALUES ($1, $2) ON CONFLICT (note_id) DO UPDATE SET body = $2 $$;

CREATE FUNCTION ws.clear_note_v1(note_id integer) RETURNS void
    LANGUAGE sql
    AS $$ DELETE FROM ws.note AS n WHERE n.note_id = $1 $$;

CREATE FUNCTION ws.find_notes_v1(containing text) RETURNS SETOF ws.note
    LANGUAGE sql STABLE
    AS $$ SELECT * FROM ws.note WHERE strpos(body, containing) > 0 $$;
