#pragma once

// CLI11 compiles slowly: include this in only one source file of a tool.

#include <string>

#include <CLI/CLI.hpp>

#include "common/login.hpp"

namespace pgflume::tools {

/// Adds psql's connection flags, which fill `given` when `app` parses. Frees -h from meaning help.
inline void add_login_flags(CLI::App& app, login& given) {
  const std::string group = "Connection";
  const auto add_keyword = [&](const char* flags, const char* keyword, const char* help) {
    const auto store = [&given, keyword](const std::string& value) {
      given.keywords[keyword] = value;
    };
    return app.add_option_function<std::string>(flags, store, help)->group(group);
  };
  const auto add_prompt = [&](const char* flags, password_prompt prompt, const char* help) {
    const auto store = [&given, prompt] {
      if (given.prompt != password_prompt::if_needed) {
        throw CLI::ValidationError{"give only one of -w and -W"};
      }
      given.prompt = prompt;
    };
    app.add_flag_callback(flags, store, help)->group(group);
  };

  app.set_help_flag("-?,--help", "Show this help");
  app.add_option("-d,--dbname", given.database, "Database name, conninfo or URI")
      ->type_name("DBNAME")
      ->take_last()
      ->group(group);
  add_keyword("-h,--host", "host", "Server's host or socket directory")
      ->type_name("HOST")
      ->take_last();
  add_keyword("-p,--port", "port", "Server's port")->type_name("PORT")->take_last();
  add_keyword("-U,--username", "user", "User to log in as")->type_name("USER")->take_last();
  add_prompt("-w,--no-password", password_prompt::never, "Never ask for a password");
  add_prompt("-W,--password", password_prompt::always, "Ask for a password before connecting");
}

}  // namespace pgflume::tools
