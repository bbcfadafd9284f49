-- The state as one value with its etag beside it, which is how actor frameworks usually store it.
CREATE TABLE ws.blob (
    state_name text NOT NULL,
    id         integer NOT NULL,
    etag       uuid NOT NULL,
    state      json NOT NULL,
    PRIMARY KEY (state_name, id)
);

CREATE FUNCTION ws.list_v1() RETURNS SETOF ws.plain LANGUAGE sql STABLE AS $$
    SELECT * FROM ws.plain;
$$;
