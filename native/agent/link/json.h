// Just enough JSON writing for entities.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace symscope::agent {

// Written as a hexadecimal string, which JavaScript reads without rounding.
struct Address {
  std::uint64_t value;
};

inline std::uint64_t addressOf(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

class Json {
public:
  static Json object() { return Json("{}"); }
  static Json array() { return Json("[]"); }
  static Json entity(std::string_view type) { return object().set("t", type); }

  template <typename Value>
  Json& set(std::string_view key, const Value& value) {
    return append(quote(key) + ':' + encode(value));
  }

  template <typename Value>
  Json& push(const Value& value) {
    return append(encode(value));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

private:
  explicit Json(const char* brackets) : text_(brackets) {}

  Json& append(const std::string& item);
  static std::string quote(std::string_view text);
  static std::string encode(std::string_view text) { return quote(text); }
  static std::string encode(Address address);
  static std::string encode(const Json& json) { return json.text_; }

  template <std::integral Number>
  static std::string encode(Number number) {
    if constexpr (std::same_as<Number, bool>) {
      return number ? "true" : "false";
    } else {
      return std::to_string(number);
    }
  }

  std::string text_;
};

std::string hexOfBytes(std::string_view bytes);

} // namespace symscope::agent
