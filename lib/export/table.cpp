#include <pgflume/table.hpp>

#include <string>

namespace pgflume {

query select_all(connection& db, std::string_view table) {
  // The identity is quoted and has its schema. Casting from text keeps a name made of digits from
  // being taken for an OID.
  const result found =
      db.fetch({"select identity from pg_catalog.pg_identify_object("
                "'pg_catalog.pg_class'::pg_catalog.regclass, "
                "$1::pg_catalog.text::pg_catalog.regclass, 0)",
                table});
  return "select * from " + std::string{found[0][0].bytes()};
}

}  // namespace pgflume
