# The replay calls functions inside libmysqlclient that no header declares, so any release may change them silently.
function(require_checked_client_library include_folder)
  set(checked_versions 8.4.2)
  file(STRINGS "${include_folder}/mysql/mysql_version.h" definition REGEX "define +LIBMYSQL_VERSION +")
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${definition}")
  if(NOT version IN_LIST checked_versions AND NOT DICTSTORM_UNCHECKED_CLIENT)
    message(FATAL_ERROR
            "libmysqlclient '${version}' in ${include_folder} has not been checked with dictstorm, which calls the "
            "library's internal TLS functions. Checked: ${checked_versions}; ./dev build installs that. To check "
            "another, configure with -DDICTSTORM_UNCHECKED_CLIENT=ON, run the tests, and add it to "
            "cmake/ClientLibraryVersion.cmake.")
  endif()
endfunction()
