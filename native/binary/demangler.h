// GCC's demangler, within limits. Back-references let a name of 200 bytes stand for more text than any disk holds.
#pragma once

#include <cstdint>
#include <string>

namespace symscope::binary {

struct Demangling {
  enum class Outcome : std::uint8_t { Done, NotMangled, TooCostly };

  Outcome outcome;
  std::string text;
};

Demangling demangleWithinLimits(const std::string& mangled);

} // namespace symscope::binary
