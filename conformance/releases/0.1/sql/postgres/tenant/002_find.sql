CREATE FUNCTION ws.find_v1(least_id integer) RETURNS TABLE (order_id integer, title text, rank smallint)
LANGUAGE sql STABLE AS $$
    SELECT o.order_id, o.title::text, o.priority FROM ws.purchase AS o WHERE o.order_id >= least_id
$$;
