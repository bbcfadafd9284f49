CREATE FUNCTION ws.lapsed_v1(before timestamptz) RETURNS TABLE (subscriber_id integer, name text)
LANGUAGE sql STABLE AS $$
    SELECT s.subscriber_id, s.name::text FROM ws.subscriber AS s
    WHERE s.lapses < before
    ORDER BY s.lapses;
$$;
