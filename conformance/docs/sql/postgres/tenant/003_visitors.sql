CREATE FUNCTION ws.busiest_v1(at_least bigint) RETURNS SETOF text
LANGUAGE sql STABLE AS $$ SELECT name FROM ws.visitor WHERE visits >= at_least $$;

CREATE FUNCTION ws.regulars_v1(at_least integer) RETURNS TABLE (visitor_id integer, name text)
LANGUAGE sql STABLE AS $$ SELECT visitor_id, name FROM ws.visitor WHERE visits >= at_least $$;
