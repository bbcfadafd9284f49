CREATE SCHEMA ws;
CREATE TYPE ws.plan AS ENUM ('Free', 'Paid');

CREATE TABLE ws.subscriber (
    subscriber_id integer PRIMARY KEY,
    name          varchar(255) NOT NULL,
    plan          ws.plan NOT NULL,
    lapses        timestamptz,
    billing_city  text NOT NULL
);

CREATE TABLE ws.subscriber_phone (
    subscriber_id integer NOT NULL REFERENCES ws.subscriber ON DELETE CASCADE,
    ordinal       integer NOT NULL,
    number        text NOT NULL,
    PRIMARY KEY (subscriber_id, ordinal)
);

CREATE FUNCTION ws.read_subscriber_v1(p_subscriber_id integer)
RETURNS TABLE (name varchar(255), plan ws.plan, lapses timestamptz, billing_city text, phones_number text[])
LANGUAGE sql STABLE AS $$
    SELECT s.name, s.plan, s.lapses, s.billing_city,
           ARRAY(SELECT p.number FROM ws.subscriber_phone AS p
                 WHERE p.subscriber_id = s.subscriber_id ORDER BY p.ordinal)
    FROM ws.subscriber AS s
    WHERE s.subscriber_id = p_subscriber_id;
$$;

CREATE FUNCTION ws.write_subscriber_v1(
    p_subscriber_id integer,
    p_name          varchar(255),
    p_plan          ws.plan,
    p_lapses        timestamptz,
    p_billing_city  text,
    p_phones_number text[])
RETURNS void LANGUAGE sql AS $$
    INSERT INTO ws.subscriber (subscriber_id, name, plan, lapses, billing_city)
    VALUES (p_subscriber_id, p_name, p_plan, p_lapses, p_billing_city)
    ON CONFLICT (subscriber_id) DO UPDATE
    SET name = p_name, plan = p_plan, lapses = p_lapses, billing_city = p_billing_city;

    DELETE FROM ws.subscriber_phone WHERE subscriber_id = p_subscriber_id;
    INSERT INTO ws.subscriber_phone (subscriber_id, ordinal, number)
    SELECT p_subscriber_id, p.ordinal, p.number
    FROM unnest(p_phones_number) WITH ORDINALITY AS p (number, ordinal);
$$;

CREATE FUNCTION ws.clear_subscriber_v1(p_subscriber_id integer) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM ws.subscriber WHERE subscriber_id = p_subscriber_id;
$$;
