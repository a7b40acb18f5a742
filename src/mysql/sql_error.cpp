#include "dictstorm/mysql/sql_error.h"

namespace dictstorm {

ErrorClass classify(unsigned code) {
  switch (code) {
    case 1205:
    case 1213:
    case 1317:
    case 3024:
    case 3101:  // Group Replication rolled it back over a conflict
      return ErrorClass::retry;
    case 1047:
    case 3100:
      return ErrorClass::not_ready;
    case 1290:
    case 1792:
    case 1836:
    case 1874:
      return ErrorClass::read_only;
    case 1053:
    case 1927:
    case 2002:
    case 2003:
    case 2006:
    case 2013:
    case 2055:
    case 4031:
      return ErrorClass::connection;
    case 1040:
    case 1203:
    case 1226:
      return ErrorClass::crowded;
    case 1007:
    case 1050:
    case 1813:
      return ErrorClass::exists;
    case 1008:
    case 1049:
    case 1109:
    case 1146:
    case 1812:
    case 3510:
      return ErrorClass::missing;
    case 1130:
    case 1524:  // what MySQL 8.4 can answer for an unknown user
    case 1044:
    case 1045:
    case 1142:
    case 1143:
    case 1227:
    case 1370:
    case 1419:
    case 1698:
      return ErrorClass::forbidden;
    case 3678:
    case 3681:
      return ErrorClass::orphan_directory;
    case 1021:
    case 1030:
    case 1114:
    case 1528:
    case 3664:
    case 3675:
    case 3680:
      return ErrorClass::storage;
    default:
      return ErrorClass::other;
  }
}

}  // namespace dictstorm
