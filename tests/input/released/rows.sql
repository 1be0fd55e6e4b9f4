-- The table from which rowdump 0.1 wrote the files beside this one. Never change them.
create table item (id bigint, name text, price numeric(8, 2), ratio float8, added date,
                   seen timestamptz, took interval, tags text[], extra jsonb, raw bytea);
insert into item values
  (1, 'Schraubenschlüssel', 12.99, 0.30000000000000004, '2024-04-03', '2024-04-03 10:00:00.5+02',
   '-1 day -2 hours', '{gift,"two words",NULL}', '{"p": "C:\\temp"}', '\x00ff'),
  (2, e'tab\there,\n"quoted" C:\\new', 0, '-Infinity', '0044-03-15 BC', 'infinity', '1 year',
   '{}', '[1, 2]', ''),
  (3, '', null, null, null, null, null, null, null, null),
  (4, null, 'NaN', 1e-7, '2001-02-03', '1999-12-31 23:59:59+00', '0', '{{a},{b}}', '"x"', 'abc');
