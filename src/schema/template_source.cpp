#include "dictstorm/base/lists.h"
#include "dictstorm/base/units.h"
#include "schema/template_parts.h"

namespace dictstorm {

TemplateSource read_template(const fs::path& path, const std::string& schema) {
  constexpr std::size_t kLargest = 256 * kMiB;
  if (!fs::is_directory(path)) return {{{"", read_input(path, kLargest)}}, schema};

  // How the names of the files with definitions go on after the schema's, in the order in which they are needed.
  const bool is_of_the_shell = fs::exists(path / "@.json");
  const auto endings = is_of_the_shell ? std::vector{"", R"(@[^.]+)", R"(@[^.]+\.triggers)"}
                                       : std::vector{"-schema-create", R"(\..+-schema)", "-schema-post",
                                                     R"(\..+-schema-view)", R"((\..+)?-schema-triggers)"};
  std::map<std::string, std::set<std::pair<std::size_t, std::string>>> by_schema;
  for (const fs::path& file : fs::directory_iterator(path)) {
    const std::string name = file.filename();
    const std::string owner =
        name.substr(0, is_of_the_shell ? name.find_first_of(".@") : std::min(name.find('.'), name.rfind("-schema")));
    for (std::size_t rank = 0; rank < endings.size() && !owner.empty(); ++rank) {
      if (has_match(name.substr(owner.size()), fmt::format(R"(\A{}\.sql(\.gz|\.zst)?\z)", endings[rank])))
        by_schema[owner].emplace(rank, name);
    }
  }
  if (by_schema.empty())
    throw usage_error("{} is not a dump by mydumper or MySQL Shell: no file in it defines a table", path.string());
  const auto chosen = schema.empty() && by_schema.size() == 1 ? by_schema.begin() : by_schema.find(schema);
  if (chosen == by_schema.end())
    throw usage_error("{}: {}", path.string(),
                      choose_a_schema(transformed(by_schema, [](const auto& entry) { return entry.first; })));
  TemplateSource source;
  std::size_t size = 0;
  for (const auto& [rank, name] : chosen->second) {
    // Before a routine, mydumper 0.10 sets the character set to the sql_mode, and the collation to the character set.
    const std::string script =
        replace_matches(normalise_text(read_input(path / name, kLargest)),
                        R"(SET character_set_client = [A-Z_,]*;\n[^\n]*\n[^\n]*)", [](const auto&) { return "\n\n"; });
    // A table's file can come before that of the table that it refers to.
    size += source.files.emplace_back(name, "SET foreign_key_checks=0; " + script).second.size();
    if (size > kLargest) throw usage_error("{} is larger than the limit of {} MiB", path.string(), kLargest / kMiB);
  }
  return source;
}

std::string choose_a_schema(std::span<const std::string> schemas) {
  const auto shown = schemas.first(std::min<std::size_t>(schemas.size(), 20));
  return fmt::format("it holds {}: {}{}\n  Choose one with --template-schema.", count_of(schemas.size(), "schema"),
                     on_one_line(joined(shown, ", ")), shown.size() < schemas.size() ? ", ..." : "");
}

}  // namespace dictstorm
