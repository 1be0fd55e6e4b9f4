-- A table that is large enough to be loaded in shares, for half-done.tar.gz.
create table log (id int primary key, item bigint references item, line text);
create index log_by_item on log (item);
insert into log select i, i % 4 + 1, repeat('x', 1900) from generate_series(1, 600) i;
