#pragma once

#include <cstdint>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

inline std::vector<std::uint8_t> readFixture(const std::string& name) {
  std::ifstream file(SYMSCOPE_FIXTURES_DIR "/binaries/built/" + name, std::ios::binary);
  if (!file) {
    throw std::runtime_error("Missing fixture " + name);
  }
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}
