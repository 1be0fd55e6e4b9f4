#pragma once

#include <string>

namespace pgflume {

/// An error or a notice from the server, with every field that it sent. An absent field is empty
/// or 0.
struct diagnostic {
  std::string severity;  ///< "ERROR", "FATAL", "NOTICE" and so on, never translated.
  std::string localized_severity;
  std::string sqlstate;
  std::string message;
  std::string detail;
  std::string hint;
  int position = 0;           ///< In the SQL, in characters from 1.
  int internal_position = 0;  ///< In `internal_query`.
  std::string internal_query;
  std::string context;
  std::string schema;
  std::string table;
  std::string column;
  std::string data_type;
  std::string constraint;
  std::string source_file;
  int source_line = 0;
  std::string source_function;
};

}  // namespace pgflume
