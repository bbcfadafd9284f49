-- Records that structs of different ages read and write.
CREATE TABLE ws.team (
    id        integer PRIMARY KEY,
    visits    integer NOT NULL,
    plan      text NOT NULL,
    spare     text,
    rank      smallint NOT NULL,
    history   text[] NOT NULL,
    home_name text,
    home_plan text,
    away_name text,
    away_plan text
);

CREATE TABLE ws.seat (
    id      integer NOT NULL REFERENCES ws.team ON DELETE CASCADE,
    ordinal integer NOT NULL,
    name    text NOT NULL,
    plan    text NOT NULL,
    notes   json,
    PRIMARY KEY (id, ordinal)
);

CREATE FUNCTION ws.read_team_v1(p_id integer)
RETURNS TABLE (
    visits integer, plan text, spare text, rank smallint, history text[],
    home_name text, home_plan text, away_name text, away_plan text,
    seats_name text[], seats_plan text[], seats_notes json[])
LANGUAGE sql STABLE AS $$
    SELECT t.visits, t.plan, t.spare, t.rank, t.history, t.home_name, t.home_plan, t.away_name, t.away_plan,
           s.names, s.plans, s.notes
    FROM ws.team AS t,
    LATERAL (
        SELECT array_agg(name ORDER BY ordinal) AS names, array_agg(plan ORDER BY ordinal) AS plans,
               array_agg(notes ORDER BY ordinal) AS notes
        FROM ws.seat WHERE id = t.id) AS s
    WHERE t.id = p_id;
$$;

CREATE FUNCTION ws.write_team_v1(
    p_id integer, p_visits integer, p_plan text, p_spare text, p_rank smallint, p_history text[],
    p_home_name text, p_home_plan text, p_away_name text, p_away_plan text,
    p_seats_name text[], p_seats_plan text[], p_seats_notes json[])
RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.team WHERE id = p_id;
    INSERT INTO ws.team
    VALUES (p_id, p_visits, p_plan, p_spare, p_rank, p_history, p_home_name, p_home_plan, p_away_name, p_away_plan);
    INSERT INTO ws.seat
    SELECT p_id, s.ordinal, s.name, s.plan, s.notes
    FROM unnest(p_seats_name, p_seats_plan, p_seats_notes) WITH ORDINALITY AS s (name, plan, notes, ordinal);
$$;

CREATE FUNCTION ws.clear_team_v1(p_id integer) RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.team WHERE id = p_id;
$$;

-- One document in a type that respells it, and one in a type that does not.
CREATE TABLE ws.paper (id integer PRIMARY KEY, visits integer NOT NULL, parsed jsonb, exact text);

CREATE FUNCTION ws.read_paper_v1(p_id integer) RETURNS TABLE (visits integer, parsed jsonb, exact text)
LANGUAGE sql STABLE AS $$
    SELECT p.visits, p.parsed, p.exact FROM ws.paper AS p WHERE p.id = p_id;
$$;

CREATE FUNCTION ws.write_paper_v1(p_id integer, p_visits integer, p_parsed jsonb, p_exact text)
RETURNS void LANGUAGE sql AS $$
    INSERT INTO ws.paper VALUES (p_id, p_visits, p_parsed, p_exact)
    ON CONFLICT (id) DO UPDATE SET visits = p_visits, parsed = p_parsed, exact = p_exact;
$$;

CREATE FUNCTION ws.clear_paper_v1(p_id integer) RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.paper WHERE id = p_id;
$$;

CREATE FUNCTION ws.count_papers_v1(p_exact text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT count(*) FROM ws.paper WHERE exact = p_exact;
$$;

CREATE FUNCTION ws.next_page_v1(p_page integer) RETURNS TABLE (page integer) LANGUAGE sql STABLE AS $$
    SELECT p_page + 1;
$$;

CREATE FUNCTION ws.twice_v1(p_price numeric) RETURNS TABLE (total numeric, digits text)
LANGUAGE sql STABLE AS $$
    SELECT sum(p_price), sum(p_price)::text FROM (VALUES (1), (2)) AS two (n);
$$;
