// What the parts of the recorder share in reading an agent, which they do not trust.
#pragma once

#include <bit>
#include <chrono>
#include <cstring>
#include <span>
#include <stdexcept>

#include "wire/device_records.h"

namespace symscope::recorder {

// The agent sent something that docs/wire.md rules out. Its connection ends, and the recording goes on.
class ProtocolError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, const char* problem) {
  if (!condition) {
    throw ProtocolError(problem);
  }
}

// Takes a value off the front of `bytes`.
template <typename Value>
Value take(std::span<const std::byte>& bytes) {
  require(bytes.size() >= sizeof(Value), "a record is too short");
  Value value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.subspan(sizeof value);
  return value;
}

inline constexpr std::size_t kMaxRingBytes = (std::size_t{1} << 32) + wire::kRingHeaderBytes;

inline void requireRingSize(std::size_t mappingBytes) {
  require(mappingBytes >= 2 * wire::kRingHeaderBytes && std::has_single_bit(mappingBytes - wire::kRingHeaderBytes),
          "a ring's size is not a power of two");
}

// CLOCK_MONOTONIC, as the agent's times are.
inline std::uint64_t nowNs() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

} // namespace symscope::recorder
