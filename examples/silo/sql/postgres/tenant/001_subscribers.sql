CREATE SCHEMA ws;

CREATE TABLE ws.subscriber (
    subscriber_id integer PRIMARY KEY,
    name          text NOT NULL,
    balance       bigint NOT NULL,
    last_order    bigint NOT NULL
);

-- It has no unique key, so `./x cluster` would see a write that was applied twice.
CREATE TABLE ws.statement_line (
    subscriber_id integer NOT NULL REFERENCES ws.subscriber ON DELETE CASCADE,
    kind          text NOT NULL,
    reference     text NOT NULL,
    cents         bigint NOT NULL,
    written_at    timestamptz NOT NULL DEFAULT now()
);

-- A subscriber adds lines, and never needs to read them back.
CREATE FUNCTION ws.read_subscriber_v1(p_subscriber_id integer)
RETURNS TABLE (
    name text, balance bigint, last_order bigint,
    new_lines_kind text[], new_lines_reference text[], new_lines_cents bigint[])
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    SELECT s.name, s.balance, s.last_order, '{}'::text[], '{}'::text[], '{}'::bigint[]
    FROM ws.subscriber AS s WHERE s.subscriber_id = p_subscriber_id;
$$;

CREATE FUNCTION ws.write_subscriber_v1(
    p_subscriber_id integer,
    p_name text,
    p_balance bigint,
    p_last_order bigint,
    p_new_lines_kind text[],
    p_new_lines_reference text[],
    p_new_lines_cents bigint[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    INSERT INTO ws.subscriber (subscriber_id, name, balance, last_order)
    VALUES (p_subscriber_id, p_name, p_balance, p_last_order)
    ON CONFLICT (subscriber_id) DO UPDATE SET name = p_name, balance = p_balance, last_order = p_last_order;

    INSERT INTO ws.statement_line (subscriber_id, kind, reference, cents)
    SELECT p_subscriber_id, n.kind, n.reference, n.cents
    FROM unnest(p_new_lines_kind, p_new_lines_reference, p_new_lines_cents) AS n (kind, reference, cents);
END
$$;

CREATE FUNCTION ws.clear_subscriber_v1(p_subscriber_id integer)
RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
    DELETE FROM ws.subscriber AS s WHERE s.subscriber_id = p_subscriber_id;
$$;

GRANT USAGE ON SCHEMA ws TO orleans_writer;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ws FROM PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA ws TO orleans_writer;
