insert into item values
  (1, 'Schraubenschlüssel', 12.99, 0.30000000000000004, '2024-04-03', '2024-04-03 10:00:00.5+02',
   '-1 day -2 hours', '{gift,"two words",NULL}', '{"p": "C:\\temp"}', '\x00ff',
   'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'glad', '[1,5)', 'integer'),
  (2, e'tab\there,\n"quoted" C:\\new', 0, '-Infinity', '0044-03-15 BC', '1969-12-31 23:59:59+00',
   '1 year', '{}', '[1, 2]', '', null, 'sad', 'empty', 'mood'),
  (3, '', null, null, null, null, null, null, null, null, null, null, null, null),
  (4, null, -0.5, 1e-7, '2001-02-03', '1999-12-31 23:59:59+00', '0', '{""}', '"x"', 'abc',
   null, null, '(,3)', null);
insert into sale (item, at) select i % 4 + 1, date '2023-12-20' + i from generate_series(1, 30) i;
insert into note values (1, e'two\nlines'), (null, null), (2, '');
insert into "Urgent note" values (4, 'now', '2024-05-06 07:08:09');
select setval('item_id_seq', 900), nextval('ticket'), nextval('ticket');
