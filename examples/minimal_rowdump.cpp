// Writes a query's rows to standard output as COPY text:
//
//     minimal_rowdump "dbname=shop" "select * from item"

#include <exception>
#include <iostream>

#include <pgflume/pgflume.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: minimal_rowdump CONNINFO SQL\n";
    return 1;
  }
  pgflume::connection db{argv[1]};
  pgflume::output_file output = pgflume::output_file::standard_output();
  pgflume::export_query(db, argv[2], output);
  output.commit();
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
