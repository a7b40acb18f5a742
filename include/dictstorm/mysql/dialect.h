#pragma once

#include <cstdint>
#include <string_view>

namespace dictstorm {

/// What one kind of server has, reports and allows. Other code asks these questions, and not which product it is.
struct Dialect {
  unsigned version = 80400;
  bool mariadb = false;

  constexpr std::string_view product() const { return mariadb ? "MariaDB" : "MySQL"; }

  /// MariaDB accepts a TABLESPACE clause and silently ignores it.
  constexpr bool has_general_tablespaces() const { return !mariadb; }

  /// Whether DROP TABLE sorts out the foreign keys among its own tables, and refuses to break any other.
  constexpr bool checks_foreign_keys_on_drop() const { return !mariadb; }

  /// Whether information_schema answers from a data dictionary. Otherwise most of its columns open each table.
  constexpr bool has_data_dictionary() const { return !mariadb && version >= 80000; }

  /// Whether dictstorm has a way to count the tables that opens none of them.
  constexpr bool can_count_without_opening() const { return mariadb || has_data_dictionary(); }

  /// Whether information_schema has INNODB_TEMP_TABLE_INFO.
  constexpr bool lists_temporary_tables() const { return !mariadb; }

  /// Otherwise one read-write latch guards the whole dictionary.
  constexpr bool has_dict_sys_mutex() const { return !mariadb; }

  /// The seconds between a busy server's passes over its dictionary cache.
  constexpr double eviction_period_s() const { return mariadb ? 1 : 47; }

  /// Whether it evicts in every second without writes, and in no other.
  constexpr bool evicts_only_when_idle() const { return mariadb; }
  /// Whether freeing an entry searches a list of all the others, so that a pass grows with the square.
  constexpr bool has_quadratic_eviction() const { return !mariadb; }

  /// Whether its statements and columns say SOURCE and REPLICA, and not MASTER and SLAVE.
  constexpr bool says_source_and_replica() const { return !mariadb && version >= 80023; }

  /// Whether SHOW SLAVE STATUS leaves out the named sources unless it is asked for all.
  constexpr bool hides_named_sources() const { return mariadb; }

  constexpr bool has_set_persist() const { return !mariadb && version >= 80000; }

  constexpr std::uint64_t default_open_cache() const { return mariadb ? 2000 : 4000; }

  constexpr std::uint64_t largest_definition_cache() const { return mariadb ? 2'097'152 : 524'288; }

  /// Whether the text of `/*!NNNNN ... */`, or with `mariadb_only` of `/*M!NNNNN ... */`, is run.
  constexpr bool runs_version_comment(unsigned from_version, bool mariadb_only) const {
    const bool mysql_only = !mariadb_only && from_version >= 50700 && from_version <= 99999;
    return from_version <= version && !(mariadb ? mysql_only : mariadb_only);
  }

  /// Whether sql_mode still takes the values that MySQL 8 removed.
  constexpr bool has_old_sql_modes() const { return mariadb; }

  /// Whether the server program has --initialize, --validate-config and the X plugin.
  constexpr bool has_mysql_8_options() const { return !mariadb; }

  /// Whether this server can start on data that `earlier` wrote. Within one series some downgrades work.
  constexpr bool can_open_data_of(const Dialect& earlier) const {
    return mariadb == earlier.mariadb && version / 100 >= earlier.version / 100;
  }
};

/// 80402 for `8.4.2-log`.
unsigned version_number(std::string_view version);

/// From the text of @@version.
Dialect dialect_of(std::string_view version);

}  // namespace dictstorm
