// Copies a table's rows to a table of the same name on another server, all or none:
//
//     copy_table "host=old dbname=shop" "host=new dbname=shop" item

#include <exception>
#include <iostream>

#include <pgflume/pgflume.hpp>

namespace {

pgflume::summary copy(pgflume::connection& source, pgflume::connection& target, const char* table,
                      pgflume::wire_format format) {
  auto rows = source.stream(pgflume::select_all(source, table).with_result_formats({format}));
  auto load = target.copy_in(table, rows.columns());
  for (const pgflume::row_view row : rows) load.write(row);
  return load.finish();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: copy_table SOURCE TARGET TABLE\n";
    return 2;
  }
  pgflume::connection source{argv[1]};
  pgflume::connection target{argv[2]};
  pgflume::summary done;
  try {
    done = copy(source, target, argv[3], pgflume::wire_format::binary);
  } catch (const pgflume::type_error& refusal) {
    // Nothing has been sent. An enum, say, or a column of another width can still go as text.
    std::cerr << refusal.what() << "\ntrying text\n";
    done = copy(source, target, argv[3], pgflume::wire_format::text);
  }
  std::cout << "copied " << done.rows << " rows\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
