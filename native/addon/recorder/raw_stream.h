// A raw stream is what the recorder drained from the rings, kept so that it can be played back without a GPU.
// It is a RawStreamHeader, then chunks, all in one zstd stream.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wire/channel.h"

struct ZSTD_CCtx_s;

namespace symscope::recorder {

struct RawStreamHeader {
  std::array<char, 8> magic{'S', 'Y', 'M', 'R', 'A', 'W', '0', '1'};
  std::uint32_t wireVersion = wire::kVersion;
  std::uint32_t reserved = 0;
  std::uint64_t originNs = 0;
};
static_assert(sizeof(RawStreamHeader) == 24);

enum class ChunkType : std::uint32_t {
  HostRecords = 1,
  DeviceRecords = 2, // their checksums are 0, which compresses better
  Disconnect = 3,
};

// Followed by sizeBytes of whole records.
struct ChunkHeader {
  ChunkType type{};
  std::uint32_t connection = 0;
  std::uint32_t context = 0;
  std::uint32_t sizeBytes = 0;
  std::uint64_t timeNs = 0; // from the origin
};
static_assert(sizeof(ChunkHeader) == 24);

// After a failure to write it does nothing, and `error` says why.
class RawStreamWriter {
public:
  RawStreamWriter(wire::Descriptor file, std::uint64_t originNs);

  void write(ChunkType type, std::uint32_t connection, std::uint32_t context, std::span<const std::byte> records);
  void finish();

  [[nodiscard]] const std::string& error() const { return error_; }

private:
  void compress(std::span<const std::byte> bytes, bool last);

  wire::Descriptor file_;
  std::uint64_t originNs_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::vector<std::byte> output_;
  std::string error_;
};

} // namespace symscope::recorder
