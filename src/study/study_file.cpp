#include "dictstorm/study/study_file.h"

#include <toml++/toml.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "dictstorm/base/encoding.h"

namespace dictstorm {

namespace {

constexpr std::size_t kMostItems = 100;

std::string key_name(const toml::key& key) { return replace_all(to_lower(key.str()), "_", "-"); }

class StudyReader {
 public:
  StudyReader(const StudySource& source, const StudyOverrides& overrides) : source_(source), overrides_(overrides) {}

  Study read(const toml::table& root) {
    study_.name = study_.title = source_.name;
    // First, because a newer format may well have keys that this one refuses.
    if (const toml::node* format = find(root, "format")) at(*format, [&] { check_format(text_of(*format)); });
    apply(root, top_options(), {"dataset", "server", "step", "variant", "fit"});
    if (overrides_.repeats > 0) study_.repeats = overrides_.repeats;
    const std::vector<const toml::table*> steps = tables_in(root, "step");
    if (steps.empty()) throw usage_error("{}: there is no [[step]]", source_.label);
    const toml::table plain;
    std::vector<const toml::table*> variants = tables_in(root, "variant");
    if (variants.empty()) variants.push_back(&plain);
    for (const toml::table* variant : variants) read_variant(root, steps, *variant);
    if (const toml::table* fit = table_in(root, "fit")) read_fit(*fit);
    study_.identity =
        fmt::format("{:016x}", fingerprint(fmt::format("{} {} {} {} {}", source_.text, overrides_.scale, study_.repeats,
                                                       overrides_.mysqld.string(), overrides_.settings)));
    return std::move(study_);
  }

 private:
  /// Gives any complaint of `body` the node's line.
  void at(const toml::node& node, const std::function<void()>& body) const {
    try {
      body();
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with(source_.label + ":")) throw;
      throw usage_error("{}: line {}: {}", source_.label, std::max(node.source().begin.line, 1U), error.what());
    }
  }

  static void check_format(std::string_view text) {
    if (parse_count(text) > kStudyFormat)
      throw usage_error("it has format {}, and this dictstorm reads up to {}", text, kStudyFormat);
  }

  static const toml::node* find(const toml::table& table, std::string_view name) {
    for (const auto& [key, node] : table) {
      if (key_name(key) == name) return &node;
    }
    return nullptr;
  }

  const toml::table* table_in(const toml::table& table, std::string_view name) const {
    const toml::node* node = find(table, name);
    if (node != nullptr && !node->is_table())
      at(*node, [&] { throw usage_error("{0} should be a table, as in [{0}]", name); });
    return node != nullptr ? node->as_table() : nullptr;
  }

  std::vector<const toml::table*> tables_in(const toml::table& table, std::string_view name) const {
    std::vector<const toml::table*> tables;
    const toml::node* node = find(table, name);
    if (node == nullptr) return tables;
    at(*node, [&] {
      if (!node->is_array_of_tables()) throw usage_error("write each {0} under [[{0}]]", name);
      if (node->as_array()->size() > kMostItems)
        throw usage_error("a study has at most {} of [[{}]]", kMostItems, name);
    });
    for (const toml::node& item : *node->as_array()) tables.push_back(item.as_table());
    return tables;
  }

  static std::string text_of(const toml::node& node) {
    if (node.is_string()) return node.as_string()->get();
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (!node.is_floating_point()) throw usage_error("expected text, a number, or true or false");
    std::string digits = fmt::format("{:.12f}", node.as_floating_point()->get());
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits.ends_with('.') ? digits.substr(0, digits.size() - 1) : digits;
  }

  void set(const Option& option, const toml::node& node) const {
    try {
      if (!node.is_array() || !option.repeats) {
        option.set(text_of(node));
        return;
      }
      for (const toml::node& item : *node.as_array()) option.set(text_of(item));
    } catch (const Error& error) {
      throw usage_error("{}: {}", option.name, error.what());
    }
  }

  /// Sets the options that the table names. Its other keys must be among `others`.
  void apply(const toml::table& table, const Options& options, std::vector<std::string> others = {}) const {
    std::set<std::string> seen;
    for (const auto& entry : table) {
      const std::string name = key_name(entry.first);
      const auto option = std::ranges::find(options, name, &Option::name);
      at(entry.second, [&] {
        if (!seen.insert(name).second) throw usage_error("{} is given twice", name);
        if (std::ranges::count(others, name) > 0) return;
        if (option != options.end()) {
          set(*option, entry.second);
          return;
        }
        for (const Option& known : options) others.push_back(known.name);
        throw usage_error("'{}' is not one of {}", entry.first.str(), fmt::join(others, ", "));
      });
    }
  }

  Options top_options() {
    return {{"format", "N", "", check_format},
            text_option("title", "TEXT", "", study_.title),
            text_option("question", "TEXT", "", study_.question),
            count_option("repeats", "", study_.repeats, 1, 1000),
            {"scale", "schemas|tables|rows", "",
             [this](std::string_view text) {
               if (!is_one_of(text, {"schemas", "tables", "rows"}))
                 throw usage_error("'{}' is not one of schemas, tables, rows", text);
               scaled_ = to_lower(text);
             }},
            repeating({"metrics", "NAME", "",
                       [this](std::string_view text) { study_.metrics.push_back(&find_metric(text)); }}),
            repeating({"fail-if", "CONDITION", "", [this](std::string_view text) {
                         for (Gate& gate : parse_gates(text)) study_.gates.push_back(std::move(gate));
                       }})};
  }

  Option mysqld_option(fs::path& mysqld) const {
    return {"mysqld", "FILE", "", [this, &mysqld](std::string_view text) {
              mysqld = find_installation(contains(text, "/") ? source_.folder / text : text).mysqld;
            }};
  }

  Options server_options(Variant& variant) const {
    return {mysqld_option(variant.server.mysqld),
            choice_option("profile", "", variant.server.profile),
            repeating({"preload", "LIBRARY", "",
                       [&variant](std::string_view text) { variant.server.preload.emplace_back(text); }}),
            {"data-folder", "DIR", "", [this, &variant](std::string_view text) {
               variant.data_folder = source_.folder / text;
               if (!fs::is_directory(variant.data_folder)) throw usage_error("{} is not a folder", text);
             }}};
  }

  void read_settings(const toml::table& owner, ServerSettings& settings) const {
    const toml::table* table = table_in(owner, "settings");
    if (table == nullptr) return;
    for (const auto& entry : *table)
      at(entry.second, [&] { add_setting(settings, fmt::format("{}={}", entry.first.str(), text_of(entry.second))); });
  }

  static std::vector<std::string> names_in(const Options& options) {
    std::vector<std::string> names;
    for (const Option& option : options) names.push_back(option.name);
    return names;
  }

  static Option name_option(std::string& name) {
    return {"name", "TEXT", "", [&name](std::string_view text) {
              if (trim(text).empty() || text.size() > 60) throw usage_error("it needs from 1 to 60 characters");
              name = text;
            }};
  }

  /// A variant names server, dataset and run options side by side.
  void read_variant(const toml::table& root, const std::vector<const toml::table*>& steps, const toml::table& table) {
    Variant variant{.name = table.empty() ? "server" : ""};
    if (const toml::table* server = table_in(root, "server")) {
      apply(*server, server_options(variant), {"settings"});
      read_settings(*server, variant.server.settings);
    }
    const toml::table* dataset = table_in(root, "dataset");
    if (dataset != nullptr) apply(*dataset, create_options(variant.dataset), {});
    if (!overrides_.mysqld.empty()) variant.server.mysqld = overrides_.mysqld;
    for (const auto& [name, value] : overrides_.settings) variant.server.settings[name] = value;

    RunSpec checked_only;
    const Options own =
        Options{name_option(variant.name)} + server_options(variant) + shape_options(variant.dataset.shape);
    apply(table, own + run_options(checked_only), {"settings"});
    read_settings(table, variant.server.settings);
    at(table, [&] {
      if (variant.name.empty()) throw usage_error("this variant needs a name");
      if (std::ranges::count(study_.variants, variant.name, &Variant::name) > 0)
        throw usage_error("there is already a variant '{}'", variant.name);
    });
    at(table.empty() && dataset != nullptr ? *dataset : table, [&] { finish_dataset(variant.dataset.shape); });

    std::vector<std::string> not_for_runs = names_in(own);
    not_for_runs.emplace_back("settings");
    std::erase(not_for_runs, "write-triggers");
    for (const toml::table* step : steps) {
      StudyStep& added = variant.steps.emplace_back(read_step(*step, variant));
      if (added.action == Action::run) apply(table, run_options(added.run), not_for_runs);
      at(*step, [&] { added.run.check(); });
    }
    study_.variants.push_back(std::move(variant));
  }

  void finish_dataset(ShapeSpec& spec) const {
    std::uint64_t& count = scaled_ == "tables" ? spec.shape.tables
                           : scaled_ == "rows" ? spec.shape.rows
                                               : spec.shape.schemas;
    if (count > 0)
      count =
          static_cast<std::uint64_t>(std::clamp(std::round(static_cast<double>(count) * overrides_.scale), 1.0, 1e9));
    if (!spec.template_file.empty()) spec.template_file = source_.folder / spec.template_file;
    const ShapeRequest checked(spec);
  }

  StudyStep read_step(const toml::table& table, const Variant& variant) const {
    StudyStep step{.create = variant.dataset};
    step.run.dataset = step.drop.dataset = variant.dataset.shape.shape.name;
    const toml::node* action = find(table, "do");
    at(action != nullptr ? *action : table, [&] {
      if (action == nullptr)
        throw usage_error("a step needs do = \"create\", \"run\", \"restart\", \"footprint\" or \"drop\"");
      step.action = names_of(step.action).parse(text_of(*action));
      if (step.action == Action::create && !variant.steps.empty())
        throw usage_error("create can only be the first step");
      if (!variant.steps.empty() && variant.steps.back().action == Action::drop)
        throw usage_error("no step can follow drop");
    });
    step.name = names_of(step.action)[step.action];
    Options options{name_option(step.name)};
    if (step.action == Action::create) options = options + create_options(step.create);
    if (step.action == Action::run) options = options + run_options(step.run);
    if (step.action == Action::drop) options = options + drop_options(step.drop);
    if (step.action == Action::restart) options.push_back(mysqld_option(step.restart_with));
    // The shape is the same for every step: it belongs under [dataset].
    ShapeSpec unused;
    const std::vector<std::string> of_shape = names_in(shape_options(unused));
    std::erase_if(options, [&](const Option& option) {
      return std::ranges::count(of_shape, option.name) > 0 &&
             !(step.action == Action::run && option.name == "write-triggers");
    });
    apply(table, options, {"do"});
    if (std::ranges::count(variant.steps, step.name, &StudyStep::name) > 0)
      step.name += fmt::format(" {}", variant.steps.size() + 1);
    return step;
  }

  void read_fit(const toml::table& table) {
    Fit& fit = study_.fit.emplace(Fit{});
    apply(table, {text_option("metric", "NAME", "", fit.metric), text_option("held-out", "NAME", "", fit.held_out)});
    at(table, [&] {
      find_metric(fit.metric);
      if (std::ranges::count(study_.variants, fit.held_out, &Variant::name) == 0)
        throw usage_error("held_out should name a variant");
      if (study_.variants.size() < 3) throw usage_error("a fit needs three variants or more");
    });
  }

  const StudySource& source_;
  const StudyOverrides& overrides_;
  Study study_;
  std::string scaled_ = "schemas";
};

}  // namespace

StudySource find_study(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : built_in_studies()) {
    names.push_back(fs::path(file.name).stem());
    if (names.back() == name_or_path) return {name_or_path, name_or_path, std::string(file.text), "."};
  }
  const fs::path path = name_or_path;
  if (!fs::exists(path) && !path.has_extension())
    throw usage_error("'{}' is neither a file nor one of {}", name_or_path, fmt::join(names, ", "));
  return {path.stem(), name_or_path, decode_text(read_input(path, kMiB)), fs::absolute(path).parent_path()};
}

Study parse_study(const StudySource& source, const StudyOverrides& overrides) {
  try {
    return StudyReader(source, overrides).read(toml::parse(source.text));
  } catch (const toml::parse_error& error) {
    throw usage_error("{}: line {}: {}", source.label, error.source().begin.line, error.description());
  }
}

}  // namespace dictstorm
