include(GNUInstallDirs)

# Relative, so that the archive runs wherever it is unpacked. DT_RPATH also serves the bundled libraries' own needs.
set(bundle_dir lib/dictstorm)
set_target_properties(dictstorm PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle_dir}")
target_link_options(dictstorm PRIVATE LINKER:--disable-new-dtags)
install(TARGETS dictstorm RUNTIME DESTINATION bin)

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake.in" "${generated}/Bundle.cmake.configured" @ONLY)
file(GENERATE OUTPUT "${generated}/Bundle.cmake" INPUT "${generated}/Bundle.cmake.configured")
install(SCRIPT "${generated}/Bundle.cmake")

install(FILES README.md LICENSE DESTINATION share/doc/dictstorm)
install(DIRECTORY docs DESTINATION share/doc/dictstorm)
install(FILES docs/monitoring/dictstorm-watch.service DESTINATION lib/systemd/system)
install(FILES docs/monitoring/alerts.yml DESTINATION share/dictstorm)
install(FILES "${DICTSTORM_UPLOT_DIR}/LICENSE" DESTINATION share/doc/dictstorm/licenses/uplot)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_SOURCE_DIR}/build/packages")
set(CPACK_PACKAGE_FILE_NAME "dictstorm-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The dictstorm authors")
set(CPACK_STRIP_FILES OFF)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.17)")
include(CPack)
