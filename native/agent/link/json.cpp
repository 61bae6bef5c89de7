#include "agent/link/json.h"

#include <array>
#include <charconv>

namespace symscope::agent {

std::string hexOfBytes(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  for (const unsigned char byte : bytes) {
    result += kDigits[byte >> 4];
    result += kDigits[byte & 15];
  }
  return result;
}

Json& Json::append(const std::string& item) {
  text_.insert(text_.size() - 1, text_.size() > 2 ? ',' + item : item);
  return *this;
}

std::string Json::quote(std::string_view text) {
  std::string result = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\' || static_cast<unsigned char>(character) < ' ') {
      result += "\\u00" + hexOfBytes({&character, 1});
    } else {
      result += character;
    }
  }
  return result + '"';
}

std::string Json::encode(Address address) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), address.value, 16).ptr;
  return "\"0x" + std::string(digits.begin(), end) + '"';
}

} // namespace symscope::agent
