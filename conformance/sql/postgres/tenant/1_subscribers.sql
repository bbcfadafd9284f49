CREATE SCHEMA ws;
CREATE TYPE ws.tier AS ENUM ('Free', 'Paid');

CREATE TABLE ws.subscriber (
    subscriber_id integer PRIMARY KEY,
    name          varchar(40) NOT NULL CONSTRAINT subscriber_name_allowed CHECK (name <> 'forbidden'),
    tier          ws.tier NOT NULL,
    lapses        timestamptz,
    billing_city  text,
    billing_zip   text
);

CREATE TABLE ws.phone (
    subscriber_id integer NOT NULL REFERENCES ws.subscriber ON DELETE CASCADE,
    ordinal       integer NOT NULL,
    number        varchar(20) NOT NULL,
    extension     smallint,
    PRIMARY KEY (subscriber_id, ordinal)
);

-- A row for every write and clear, to count how often each was applied.
CREATE TABLE ws.audit (action text NOT NULL);

CREATE FUNCTION ws.read_subscriber_v1(p_subscriber_id integer)
RETURNS TABLE (
    name varchar(40), tier ws.tier, lapses timestamptz, billing_city text, billing_zip text,
    phones_number text[], phones_extension smallint[])
LANGUAGE sql STABLE AS $$
    SELECT s.name, s.tier, s.lapses, s.billing_city, s.billing_zip, p.numbers, p.extensions
    FROM ws.subscriber AS s,
    LATERAL (
        SELECT array_agg(number::text ORDER BY ordinal) AS numbers,
               array_agg(extension ORDER BY ordinal) AS extensions
        FROM ws.phone WHERE subscriber_id = s.subscriber_id) AS p
    WHERE s.subscriber_id = p_subscriber_id;
$$;

CREATE FUNCTION ws.write_subscriber_v1(
    p_subscriber_id integer, p_name varchar(40), p_tier ws.tier, p_lapses timestamptz,
    p_billing_city text, p_billing_zip text,
    p_phones_number varchar(20)[], p_phones_extension smallint[])
RETURNS void LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES ('write');
    INSERT INTO ws.subscriber
    VALUES (p_subscriber_id, p_name, p_tier, p_lapses, p_billing_city, p_billing_zip)
    ON CONFLICT (subscriber_id) DO UPDATE
    SET name = p_name, tier = p_tier, lapses = p_lapses,
        billing_city = p_billing_city, billing_zip = p_billing_zip;
    DELETE FROM ws.phone WHERE subscriber_id = p_subscriber_id;
    INSERT INTO ws.phone
    SELECT p_subscriber_id, p.ordinal, p.number, p.extension
    FROM unnest(p_phones_number, p_phones_extension) WITH ORDINALITY AS p (number, extension, ordinal);
$$;

CREATE FUNCTION ws.clear_subscriber_v1(p_subscriber_id integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES ('clear');
    DELETE FROM ws.subscriber WHERE subscriber_id = p_subscriber_id;
$$;

-- The parent and the children in two queries, between which another write could commit.
CREATE FUNCTION ws.read_subscriber_in_steps_v1(
    p_subscriber_id integer,
    OUT name varchar(40), OUT tier ws.tier, OUT lapses timestamptz,
    OUT billing_city text, OUT billing_zip text,
    OUT phones_number text[], OUT phones_extension smallint[])
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    SELECT s.name, s.tier, s.lapses, s.billing_city, s.billing_zip
    INTO name, tier, lapses, billing_city, billing_zip
    FROM ws.subscriber AS s WHERE s.subscriber_id = p_subscriber_id;
    PERFORM pg_sleep(0.005);
    phones_number := ARRAY(SELECT number FROM ws.phone WHERE subscriber_id = p_subscriber_id ORDER BY ordinal);
    phones_extension := ARRAY(SELECT extension FROM ws.phone WHERE subscriber_id = p_subscriber_id ORDER BY ordinal);
END
$$;

-- A second state on the same key.
CREATE FUNCTION ws.read_key_v1(subscriber_id integer) RETURNS TABLE (subscriber_id integer)
LANGUAGE sql STABLE AS $$
    SELECT s.subscriber_id FROM ws.subscriber AS s WHERE s.subscriber_id = $1;
$$;

CREATE PROCEDURE ws.touch_v1(subscriber_id integer) LANGUAGE sql AS $$
    INSERT INTO ws.audit VALUES ('touch');
$$;
