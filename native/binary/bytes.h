// Bounds-checked reads from untrusted bytes. Everything in this folder reads through these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace symscope::binary {

using Bytes = std::span<const std::uint8_t>;

/// The input is damaged, unsupported or past a limit. The message is a clause for the user, in lower case.
class FormatError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

inline bool fits(Bytes bytes, std::uint64_t offset, std::uint64_t sizeBytes) {
  return offset <= bytes.size() && sizeBytes <= bytes.size() - offset;
}

inline Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t sizeBytes, const char* what) {
  if (!fits(bytes, offset, sizeBytes)) {
    throw FormatError(std::string(what) + " runs past the end of the data");
  }
  return bytes.subspan(offset, sizeBytes);
}

template <typename T>
T load(Bytes bytes, std::uint64_t offset, const char* what) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof(T), what).data(), sizeof(T));
  return value;
}

inline std::string_view asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

inline Bytes asBytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// The longest name accepted. It also bounds the time that a table without terminators can take.
inline constexpr std::size_t kMaxNameBytes = std::size_t{64} * 1024;

/// The string at `offset`. Its terminator follows the view, so `data()` is a C string.
inline std::string_view loadString(Bytes bytes, std::uint64_t offset, const char* what) {
  const std::string_view rest = offset < bytes.size() ? asText(bytes).substr(offset, kMaxNameBytes) : "";
  const std::size_t length = rest.find('\0');
  if (length == std::string_view::npos) {
    throw FormatError(std::string(what) + " lies outside its string table or is too long");
  }
  return rest.substr(0, length);
}

} // namespace symscope::binary
