#pragma once

#include "binary/bytes.h"
#include "binary/truncation_guard.h"

#include <optional>
#include <sys/stat.h>

namespace symscope::binary {

/// A regular file, mapped privately: writes never reach the disk. Throws FormatError if it cannot be read.
class MappedFile {
public:
  enum class Access : std::uint8_t { Read, Scratch };

  MappedFile(const std::string& path, Access access);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  /// Only for `Scratch` access.
  [[nodiscard]] std::span<std::uint8_t> scratch() const { return bytes_; }
  /// Call before reading and after it: see TruncationGuard.
  void checkUnchanged() const;
  /// Takes the pages read so far out of the resident set. Only for `Read` access.
  void release() const;

private:
  int descriptor_;
  struct stat status_ {};
  std::span<std::uint8_t> bytes_;
  std::optional<TruncationGuard> guard_;
};

} // namespace symscope::binary
