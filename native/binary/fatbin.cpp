#include "binary/fatbin.h"

#include "binary/code_model.h"

#include <lz4.h>
#include <zstd.h>

namespace symscope::binary {
namespace {

constexpr std::uint32_t kMagic = 0xBA55ED50;

struct FileHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t headerBytes;
  std::uint64_t entriesBytes;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t headerBytes;
  std::uint64_t payloadBytes;
  std::uint32_t compressedBytes;
  std::uint32_t optionsOffset;
  std::uint32_t codeVersion;
  std::uint32_t sm;
  std::uint32_t identifierOffset;
  std::uint32_t identifierBytes;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t rawBytes;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr std::uint16_t kPtxKind = 1;
constexpr std::uint16_t kCubinKind = 2;
constexpr std::uint16_t kLtoKind = 8;
constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kArchitectureSpecificFlag = 0x100000;
constexpr std::uint64_t kFamilySpecificFlag = 0x200000;

FatbinEntry makeEntry(const EntryHeader& header, Bytes headerBytes, Bytes payload) {
  FatbinEntry entry{
      FatbinEntry::Kind::Other, FatbinEntry::Compression::None, header.sm, "lto_", {}, payload, payload.size()};
  if (header.kind == kPtxKind) {
    entry.kind = FatbinEntry::Kind::Ptx;
    entry.architecture = "compute_";
  } else if (header.kind == kCubinKind) {
    entry.kind = FatbinEntry::Kind::Cubin;
    entry.architecture = "sm_";
  }
  entry.architecture += std::to_string(header.sm);
  if ((header.flags & (kArchitectureSpecificFlag | kFamilySpecificFlag)) != 0) {
    entry.architecture += (header.flags & kArchitectureSpecificFlag) != 0 ? 'a' : 'f';
  }
  if (fits(headerBytes, header.identifierOffset, header.identifierBytes)) {
    entry.identifier = asText(headerBytes.subspan(header.identifierOffset, header.identifierBytes));
  }
  if ((header.flags & (kLz4Flag | kZstdFlag)) != 0) {
    entry.compression =
        (header.flags & kZstdFlag) != 0 ? FatbinEntry::Compression::Zstd : FatbinEntry::Compression::Lz4;
    entry.payload = slice(payload, 0, header.compressedBytes, "compressed code in a fatbin");
    entry.rawSizeBytes = header.rawBytes;
  }
  return entry;
}

Fatbin readFatbin(Bytes bytes) {
  const auto header = load<FileHeader>(bytes, 0, "a fatbin's header");
  if (header.version != 1 || header.headerBytes < sizeof(FileHeader)) {
    throw FormatError("fatbin version " + std::to_string(header.version) + " with this header is not supported");
  }
  Bytes rest = slice(bytes, header.headerBytes, header.entriesBytes, "a fatbin");
  Fatbin fatbin{bytes.first(header.headerBytes + rest.size())};
  while (!rest.empty()) {
    const char* what = "an entry of a fatbin";
    const auto entry = load<EntryHeader>(rest, 0, what);
    if (entry.headerBytes < sizeof(EntryHeader)) {
      throw FormatError("an entry of a fatbin has too short a header");
    }
    const Bytes payload = slice(rest, entry.headerBytes, entry.payloadBytes, what);
    if (entry.kind == kPtxKind || entry.kind == kCubinKind || entry.kind == kLtoKind) {
      fatbin.entries.push_back(makeEntry(entry, rest.first(entry.headerBytes), payload));
    }
    rest = rest.subspan(entry.headerBytes + payload.size());
  }
  return fatbin;
}

} // namespace

bool isFatbin(Bytes bytes) { return fits(bytes, 0, 4) && load<std::uint32_t>(bytes, 0, "a fatbin") == kMagic; }

std::vector<Fatbin> readFatbins(Bytes bytes) {
  std::vector<Fatbin> fatbins;
  while (!bytes.empty()) {
    if (bytes[0] == 0) {
      bytes = bytes.subspan(1);
    } else if (isFatbin(bytes)) {
      fatbins.push_back(readFatbin(bytes));
      bytes = bytes.subspan(fatbins.back().bytes.size());
    } else {
      throw FormatError("a fatbin's signature is missing");
    }
  }
  return fatbins;
}

Bytes unpack(const FatbinEntry& entry, std::vector<std::uint8_t>& storage) {
  if (entry.compression == FatbinEntry::Compression::None) {
    return entry.payload;
  }
  if (entry.rawSizeBytes > kMaxCodeBytes || entry.payload.size() > kMaxCodeBytes) {
    throw FormatError("the code for " + entry.architecture + " is larger than 1 GiB");
  }
  // Check the claimed size before reserving that much memory.
  constexpr std::uint64_t kBestLz4Ratio = 256;
  const bool isZstd = entry.compression == FatbinEntry::Compression::Zstd;
  const std::uint64_t mostBytes = isZstd ? ZSTD_getFrameContentSize(entry.payload.data(), entry.payload.size())
                                         : entry.payload.size() * kBestLz4Ratio;
  if (entry.rawSizeBytes > 0 && entry.rawSizeBytes <= mostBytes && mostBytes != ZSTD_CONTENTSIZE_ERROR) {
    storage.resize(entry.rawSizeBytes);
    const std::size_t producedBytes =
        isZstd ? ZSTD_decompress(storage.data(), storage.size(), entry.payload.data(), entry.payload.size())
               : static_cast<std::size_t>(
                     LZ4_decompress_safe(asText(entry.payload).data(), reinterpret_cast<char*>(storage.data()),
                                         static_cast<int>(entry.payload.size()), static_cast<int>(storage.size())));
    if (producedBytes == storage.size()) {
      return storage;
    }
  }
  throw FormatError("the code for " + entry.architecture + " does not decompress as " + (isZstd ? "zstd" : "LZ4"));
}

} // namespace symscope::binary
