// Fatbins: one module's code for several architectures.
#pragma once

#include "binary/bytes.h"

#include <vector>

namespace symscope::binary {

struct FatbinEntry {
  enum class Kind : std::uint8_t { Other, Ptx, Cubin };
  enum class Compression : std::uint8_t { None, Lz4, Zstd };

  Kind kind;
  Compression compression;
  std::uint32_t sm;
  /// `sm_90a`, `compute_90`, or `lto_90` for code that only the linker can read.
  std::string architecture;
  /// The source or object files, where the compiler noted them.
  std::string_view identifier;
  Bytes payload;
  std::uint64_t rawSizeBytes;
};

struct Fatbin {
  Bytes bytes;
  std::vector<FatbinEntry> entries;
};

bool isFatbin(Bytes bytes);

/// The fatbins that follow one another in a file or section, with any padding between. Reads only their headers.
std::vector<Fatbin> readFatbins(Bytes bytes);

/// The entry's cubin or PTX: a view into the file, or into `storage` if it had to be decompressed.
Bytes unpack(const FatbinEntry& entry, std::vector<std::uint8_t>& storage);

} // namespace symscope::binary
