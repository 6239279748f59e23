CREATE TEMP TABLE wanted AS SELECT suite, case_id, place FROM candidates WHERE shown
