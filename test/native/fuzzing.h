// SYMSCOPE_FUZZ_ROUNDS and SYMSCOPE_FUZZ_SEED give a longer or different run.
#pragma once

#include <cstdlib>
#include <string>

namespace symscope::test {

inline unsigned long fuzzSetting(const char* name, unsigned long fallback) {
  const char* text = std::getenv(name);
  return text == nullptr ? fallback : std::stoul(text);
}

inline unsigned long fuzzRounds() { return fuzzSetting("SYMSCOPE_FUZZ_ROUNDS", 300); }
inline unsigned long fuzzSeed() { return fuzzSetting("SYMSCOPE_FUZZ_SEED", 1); }

} // namespace symscope::test
