// The table of functions that a driver manager asks for.

#include <cstring>

#include "failure.hpp"

namespace {

AdbcDriver driver_table() {
  AdbcDriver all{};
  all.release = [](AdbcDriver* driver, AdbcError* /*error*/) -> AdbcStatusCode {
    if (driver == nullptr) return ADBC_STATUS_INVALID_ARGUMENT;
    driver->release = nullptr;
    return ADBC_STATUS_OK;
  };
  all.ConnectionCancel = AdbcConnectionCancel;
  all.ConnectionCommit = AdbcConnectionCommit;
  all.ConnectionGetInfo = AdbcConnectionGetInfo;
  all.ConnectionGetObjects = AdbcConnectionGetObjects;
  all.ConnectionGetOption = AdbcConnectionGetOption;
  all.ConnectionGetOptionBytes = AdbcConnectionGetOptionBytes;
  all.ConnectionGetOptionDouble = AdbcConnectionGetOptionDouble;
  all.ConnectionGetOptionInt = AdbcConnectionGetOptionInt;
  all.ConnectionGetStatisticNames = AdbcConnectionGetStatisticNames;
  all.ConnectionGetStatistics = AdbcConnectionGetStatistics;
  all.ConnectionGetTableSchema = AdbcConnectionGetTableSchema;
  all.ConnectionGetTableTypes = AdbcConnectionGetTableTypes;
  all.ConnectionInit = AdbcConnectionInit;
  all.ConnectionNew = AdbcConnectionNew;
  all.ConnectionReadPartition = AdbcConnectionReadPartition;
  all.ConnectionRelease = AdbcConnectionRelease;
  all.ConnectionRollback = AdbcConnectionRollback;
  all.ConnectionSetOption = AdbcConnectionSetOption;
  all.ConnectionSetOptionBytes = AdbcConnectionSetOptionBytes;
  all.ConnectionSetOptionDouble = AdbcConnectionSetOptionDouble;
  all.ConnectionSetOptionInt = AdbcConnectionSetOptionInt;
  all.DatabaseGetOption = AdbcDatabaseGetOption;
  all.DatabaseGetOptionBytes = AdbcDatabaseGetOptionBytes;
  all.DatabaseGetOptionDouble = AdbcDatabaseGetOptionDouble;
  all.DatabaseGetOptionInt = AdbcDatabaseGetOptionInt;
  all.DatabaseInit = AdbcDatabaseInit;
  all.DatabaseNew = AdbcDatabaseNew;
  all.DatabaseRelease = AdbcDatabaseRelease;
  all.DatabaseSetOption = AdbcDatabaseSetOption;
  all.DatabaseSetOptionBytes = AdbcDatabaseSetOptionBytes;
  all.DatabaseSetOptionDouble = AdbcDatabaseSetOptionDouble;
  all.DatabaseSetOptionInt = AdbcDatabaseSetOptionInt;
  all.ErrorFromArrayStream = AdbcErrorFromArrayStream;
  all.ErrorGetDetail = AdbcErrorGetDetail;
  all.ErrorGetDetailCount = AdbcErrorGetDetailCount;
  all.StatementBind = AdbcStatementBind;
  all.StatementBindStream = AdbcStatementBindStream;
  all.StatementCancel = AdbcStatementCancel;
  all.StatementExecutePartitions = AdbcStatementExecutePartitions;
  all.StatementExecuteQuery = AdbcStatementExecuteQuery;
  all.StatementExecuteSchema = AdbcStatementExecuteSchema;
  all.StatementGetOption = AdbcStatementGetOption;
  all.StatementGetOptionBytes = AdbcStatementGetOptionBytes;
  all.StatementGetOptionDouble = AdbcStatementGetOptionDouble;
  all.StatementGetOptionInt = AdbcStatementGetOptionInt;
  all.StatementGetParameterSchema = AdbcStatementGetParameterSchema;
  all.StatementNew = AdbcStatementNew;
  all.StatementPrepare = AdbcStatementPrepare;
  all.StatementRelease = AdbcStatementRelease;
  all.StatementSetOption = AdbcStatementSetOption;
  all.StatementSetOptionBytes = AdbcStatementSetOptionBytes;
  all.StatementSetOptionDouble = AdbcStatementSetOptionDouble;
  all.StatementSetOptionInt = AdbcStatementSetOptionInt;
  all.StatementSetSqlQuery = AdbcStatementSetSqlQuery;
  all.StatementSetSubstraitPlan = AdbcStatementSetSubstraitPlan;
  return all;
}

}  // namespace

/// The name that a manager derives from the file's.
extern "C" AdbcStatusCode AdbcDriverPgflumeInit(int version, void* driver, AdbcError* error) {
  using namespace pgflume::adbc;
  return guarded(error, [&] {
    if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
      throw failure{ADBC_STATUS_NOT_IMPLEMENTED, "pgflume implements ADBC 1.0 and 1.1"};
    const AdbcDriver all = driver_table();
    std::memcpy(required(driver, "the driver"), &all,
                version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  });
}

extern "C" AdbcStatusCode AdbcDriverInit(int version, void* driver, AdbcError* error) {
  return AdbcDriverPgflumeInit(version, driver, error);
}
