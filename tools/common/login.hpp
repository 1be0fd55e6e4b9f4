#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include <pgflume/connection.hpp>

namespace pgflume::tools {

enum class password_prompt { if_needed, never, always };

/// What psql's -d, -h, -p, -U, -w and -W say.
struct login {
  /// A name, a conninfo or a URI. What it holds overrides `keywords`.
  std::string database;
  std::map<std::string, std::string> keywords;
  password_prompt prompt = password_prompt::if_needed;
};

/// `utf8` overrides a database's encoding, but not SQL_ASCII and not the user's own choice.
enum class preferred_encoding { database, utf8 };

/// Gives connections that are all alike, and send their notices to standard error.
class connection_source {
 public:
  /// Makes the first one at once, as psql would. Only this may prompt. Throws `connect_error`.
  connection_source(const login& given, const std::string& program_name,
                    preferred_encoding encoding = preferred_encoding::database);

  /// Safe on any thread. Throws `connect_error`, and gives up if a `stop_watcher` asks to stop.
  connection take();

  /// For the next `take()`. It must be as it was made.
  void give_back(connection db);
  /// One more, for a short question. Its login gives up after a few seconds.
  connection connect_briefly() const;

 private:
  connection connect() const;
  connection connect_until_stopped() const;
  connection connect_with_prompt(password_prompt prompt);

  std::string database_;
  connection_options options_;
  std::mutex mutex_;
  std::optional<connection> first_;
};

}  // namespace pgflume::tools
