#pragma once

// A program that is built for an Arrow prefix runs with that prefix's OpenSSL, which would look
// there for its policy and its trusted certificates. In other builds, these do nothing.
namespace pgflume::tools {

/// Names the system's in the environment, unless the user has named others. Call it first in
/// `main`, before any thread or connection.
void use_system_openssl_paths();

/// Takes them out again, for a program that this one is about to run.
void forget_system_openssl_paths();

}  // namespace pgflume::tools
