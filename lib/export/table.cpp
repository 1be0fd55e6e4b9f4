#include <pgflume/table.hpp>

#include "export/catalog.hpp"

namespace pgflume {

query select_all(connection& db, std::string_view table) {
  return "select * from " + transfer::identify_table(db, table);
}

}  // namespace pgflume
