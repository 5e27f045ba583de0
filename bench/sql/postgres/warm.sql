VACUUM ANALYZE;

CREATE EXTENSION pg_prewarm;
SELECT pg_prewarm(oid) FROM pg_class
WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i');

CHECKPOINT;
