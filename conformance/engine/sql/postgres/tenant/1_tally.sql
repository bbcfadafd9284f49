CREATE SCHEMA ws;

CREATE TABLE ws.tally (id bigint PRIMARY KEY, total bigint NOT NULL CONSTRAINT not_negative CHECK (total >= 0));

CREATE FUNCTION ws.read_tally_v1(id bigint) RETURNS TABLE (total bigint) LANGUAGE sql STABLE AS $$
    SELECT t.total FROM ws.tally AS t WHERE t.id = $1;
$$;

CREATE FUNCTION ws.write_tally_v1(id bigint, total bigint) RETURNS void LANGUAGE sql AS $$
    INSERT INTO ws.tally VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET total = $2;
$$;

CREATE FUNCTION ws.clear_tally_v1(id bigint) RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.tally AS t WHERE t.id = $1;
$$;
