// Reading and writing another process, through /proc. It needs the same rights as ptrace.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "wire/channel.h"

namespace symscope::attach {

// `code` is for electron/core/live, which words the message.
class AttachError : public std::runtime_error {
public:
  AttachError(const char* code, const std::string& detail) : std::runtime_error(detail), code(code) {}

  const char* code;
};

// With the code that fits errno.
[[noreturn]] void failWithErrno(const char* doing);

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t fileOffset = 0;
  bool executable = false;
  bool writable = false;
  std::string path;

  [[nodiscard]] std::string_view name() const { return std::string_view(path).substr(path.rfind('/') + 1); }
};

class RemoteProcess {
public:
  explicit RemoteProcess(int pid);

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] std::vector<Mapping> mappings() const;
  // A file under /proc/PID; empty if it has gone.
  [[nodiscard]] std::string readFile(const std::string& name) const;

  // As many bytes as can be read.
  [[nodiscard]] std::string read(std::uint64_t address, std::size_t sizeBytes) const;
  // Also to code: the process gets a private copy of the page.
  void write(std::uint64_t address, std::span<const std::byte> bytes) const;

  template <typename Value>
  [[nodiscard]] Value load(std::uint64_t address) const {
    Value value{};
    if (read(address, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value) != sizeof value) {
      throw AttachError("failed", "its memory cannot be read");
    }
    return value;
  }

private:
  int pid_;
  wire::Descriptor memory_;
};

} // namespace symscope::attach
