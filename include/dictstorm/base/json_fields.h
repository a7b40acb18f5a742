#pragma once

#include <boost/pfr.hpp>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

// Maps a struct to JSON and back. Each member is stored under its own name, unless the struct lists its fields, as in
// FIELDS(Bucket, KEYS(ms, count)).
// An empty optional is null. A missing key keeps the field's default, so keys can be added without a migration.
// An enumeration needs `names_of(Enum)`, which returns its EnumNames.
// A member that is renamed keeps its stored key with KEY_AS.
#define KEY_AS(key, member) field(key, it.member)
#define KEY(member) KEY_AS(#member, member)
#define KEY_AND_COMMA(member) KEY(member),
#define KEYS(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KEY_AND_COMMA, __VA_ARGS__)) void()
#define FIELDS(Struct, ...)                                    \
  template <>                                                  \
  struct Fields<Struct> {                                      \
    static void visit(auto& it, auto&& field) { __VA_ARGS__; } \
  }

namespace dictstorm {

using Json = nlohmann::ordered_json;

template <typename Struct>
struct Fields {
  static void visit(auto& it, auto&& field) { boost::pfr::for_each_field_with_name(it, field); }
};

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <typename... Args, template <typename...> typename Template>
inline constexpr bool kIsA<Template<Args...>, Template> = true;

template <typename T>
Json encode(const T& value) {
  if constexpr (kIsA<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIsA<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(encode(item));
    return array;
  } else if constexpr (kIsA<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else if constexpr (std::is_enum_v<T>) {
    return Json(to_name(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return Json(value);
  } else {
    Json object = Json::object();
    Fields<T>::visit(value, [&](std::string_view key, const auto& field) { object[key] = encode(field); });
    return object;
  }
}

/// Throws std::invalid_argument, naming the key, where a value has the wrong type.
template <typename T>
void decode(const Json& json, T& value, std::string_view key = "the top level") {
  const auto require = [&](bool holds, const char* what) {
    if (!holds) throw std::invalid_argument(std::string(key) + " should be " + what);
  };
  if constexpr (kIsA<T, std::optional>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace(typename T::value_type{}), key);
  } else if constexpr (kIsA<T, std::vector>) {
    require(json.is_array(), "a list");
    value.clear();
    for (const Json& item : json) decode(item, value.emplace_back(), key);
  } else if constexpr (kIsA<T, std::map>) {
    require(json.is_object(), "an object");
    for (const auto& item : json.items()) decode(item.value(), value[item.key()], key);
  } else if constexpr (std::is_enum_v<T>) {
    require(json.is_string(), "text");
    value = names_of(value).parse(json.get_ref<const std::string&>());
  } else if constexpr (std::is_same_v<T, std::string>) {
    require(json.is_string(), "text");
    value = json.get_ref<const std::string&>();
  } else if constexpr (std::is_same_v<T, bool>) {
    require(json.is_boolean(), "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    require(json.is_number() && (std::is_signed_v<T> || json.get<double>() >= 0), "a number");
    value = json.get<T>();
  } else {
    require(json.is_object(), "an object");
    Fields<T>::visit(value, [&](std::string_view name, auto& field) {
      if (const auto found = json.find(name); found != json.end()) decode(*found, field, name);
    });
  }
}

/// A server's text need not be valid UTF-8.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace dictstorm
