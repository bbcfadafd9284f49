CREATE SCHEMA ws;

CREATE PROCEDURE ws.cancel_line(order_id integer, line_no smallint) LANGUAGE plpgsql AS $$ BEGIN END $$;
CREATE PROCEDURE ws.cancel_order(order_id integer) LANGUAGE plpgsql AS $$ BEGIN END $$;
