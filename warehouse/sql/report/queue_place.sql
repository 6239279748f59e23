-- A reply's place in the random queue, between 0 and 1. It is the same on any machine, however the run grows.
CREATE OR REPLACE TEMP MACRO queue_place(case_id, repeat) AS
    (('0x' || left(sha256('0:' || case_id || '/' || repeat), 12))::BIGINT + 0.5) / 2 ** 48
