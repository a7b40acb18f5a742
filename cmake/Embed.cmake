# embed_files(TARGET FUNCTION FILE...) defines `std::span<const EmbeddedFile> dictstorm::FUNCTION()` in TARGET.
function(embed_files target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path)
    cmake_path(GET path FILENAME name)
    file(READ "${path}" text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(WRITE "${source}.new" "#include \"dictstorm/base/file.h\"
namespace dictstorm {
std::span<const EmbeddedFile> ${function}() {
static constexpr EmbeddedFile files[] = {\n${entries}};
return files;
}
}\n")
  file(COPY_FILE "${source}.new" "${source}" ONLY_IF_DIFFERENT)
  set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE "${source}")
endfunction()
