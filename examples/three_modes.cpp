// Fetches the same rows in each of the three ways:
//
//     three_modes "dbname=shop"

#include <cstddef>
#include <exception>
#include <iostream>
#include <utility>
#include <vector>

#include <pgflume/pgflume.hpp>

int main(int argc, char** argv) try {
  pgflume::connection db{argc > 1 ? argv[1] : ""};
  db.execute("create temporary table item (name text, price float8)");
  db.execute("insert into item values ('bolt', 0.25), ('hinge', 4.5), ('drill', 89)");
  const pgflume::query cheap{"select name from item where price < $1 order by price", "9.99"};

  // The full result owns its bytes and has random access.
  const pgflume::result all = db.fetch(cheap);
  std::cout << "full result: " << all.size() << " rows, the second is " << all[1][0].bytes()
            << '\n';

  // A single row owns its bytes, so it may outlive the loop.
  std::vector<pgflume::row> kept;
  for (pgflume::row row : db.rows(cheap)) kept.push_back(std::move(row));
  std::cout << "single row: kept " << kept.front()["name"].bytes() << '\n';

  // A view copies nothing, and is valid until the callback returns.
  std::size_t bytes = 0;
  const pgflume::summary done = db.for_each(cheap, [&](pgflume::row_view row) {
    for (const pgflume::field_view field : row) bytes += field.bytes().size();
  });
  std::cout << "zero copy: " << bytes << " bytes in " << done.rows << " rows\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
