CREATE FUNCTION ws.lapsed_v1(cutoff timestamptz)
RETURNS TABLE (subscriber_id integer, name text, tier ws.tier)
LANGUAGE sql STABLE AS $$
    SELECT s.subscriber_id, s.name::text, s.tier FROM ws.subscriber AS s
    WHERE s.lapses < cutoff ORDER BY s.subscriber_id;
$$;

CREATE FUNCTION ws.count_subscribers_v1() RETURNS integer LANGUAGE sql STABLE AS $$
    SELECT count(*)::integer FROM ws.subscriber;
$$;

CREATE FUNCTION ws.name_of_v1(subscriber_id integer) RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT s.name::text FROM ws.subscriber AS s WHERE s.subscriber_id = name_of_v1.subscriber_id;
$$;

CREATE FUNCTION ws.names_of_v1(ids integer[], suffix text DEFAULT '!') RETURNS SETOF text
LANGUAGE sql STABLE AS $$
    SELECT s.name || suffix FROM ws.subscriber AS s WHERE s.subscriber_id = ANY (ids) ORDER BY s.subscriber_id;
$$;

CREATE PROCEDURE ws.divide_v1(dividend integer, divisor integer, OUT quotient integer, OUT remainder integer)
LANGUAGE plpgsql AS $$
BEGIN
    quotient := dividend / divisor;
    remainder := dividend % divisor;
END
$$;

CREATE PROCEDURE ws.double_v1(INOUT amount bigint) LANGUAGE plpgsql AS $$
BEGIN
    amount := amount * 2;
END
$$;

CREATE PROCEDURE ws.note_v1(action text) LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES (action);
$$;
