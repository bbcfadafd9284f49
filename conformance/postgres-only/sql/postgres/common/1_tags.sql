CREATE FUNCTION count_tags(tags text[]) RETURNS integer
LANGUAGE sql STABLE AS $$ SELECT cardinality(tags) $$;
