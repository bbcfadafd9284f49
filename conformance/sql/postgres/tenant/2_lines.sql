CREATE TABLE ws.line (
    order_id          integer,
    line_no           smallint,
    quantity          integer,
    supplier_shard_id smallint,
    supplier_id       bigint,
    PRIMARY KEY (order_id, line_no)
);

CREATE FUNCTION ws.read_line_v1(
    p_order_id integer, p_line_no smallint,
    OUT quantity integer, OUT supplier_shard_id smallint, OUT supplier_id bigint)
LANGUAGE sql STABLE AS $$
    SELECT l.quantity, l.supplier_shard_id, l.supplier_id
    FROM ws.line AS l WHERE l.order_id = p_order_id AND l.line_no = p_line_no;
$$;

CREATE FUNCTION ws.write_line_v1(
    p_order_id integer, p_line_no smallint, p_quantity integer,
    p_supplier_shard_id smallint, p_supplier_id bigint)
RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.line WHERE order_id = p_order_id AND line_no = p_line_no;
    INSERT INTO ws.line VALUES (p_order_id, p_line_no, p_quantity, p_supplier_shard_id, p_supplier_id);
$$;

CREATE FUNCTION ws.clear_line_v1(p_order_id integer, p_line_no smallint) RETURNS void LANGUAGE sql AS $$
    DELETE FROM ws.line WHERE order_id = p_order_id AND line_no = p_line_no;
$$;
