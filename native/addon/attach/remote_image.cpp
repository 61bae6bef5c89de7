#include "addon/attach/remote_image.h"

#include <algorithm>

namespace symscope::attach {
namespace {

constexpr std::uint64_t kPageBytes = 4096;
constexpr std::uint16_t kMaxSegments = 256;
constexpr std::uint64_t kMaxDynamicEntries = 4096;
constexpr std::uint32_t kMaxChainLength = 65536;

struct GnuHashHeader {
  std::uint32_t bucketCount;
  std::uint32_t firstSymbol;
  std::uint32_t bloomWords;
  std::uint32_t bloomShift;
};

std::uint32_t gnuHashOf(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char character : name) {
    hash = hash * 33 + static_cast<std::uint8_t>(character);
  }
  return hash;
}

} // namespace

std::optional<RemoteImage> RemoteImage::at(const RemoteProcess& process, const Mapping& mapping) {
  if (mapping.fileOffset != 0 || !mapping.path.starts_with('/') || mapping.path.starts_with("/dev/") ||
      process.read(mapping.start, SELFMAG) != ELFMAG) {
    return std::nullopt;
  }
  const auto header = process.load<Elf64_Ehdr>(mapping.start);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64 || header.e_phnum > kMaxSegments) {
    return std::nullopt;
  }
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  for (std::size_t index = 0; index < segments.size(); ++index) {
    segments[index] = process.load<Elf64_Phdr>(mapping.start + header.e_phoff + index * sizeof(Elf64_Phdr));
  }
  const auto first = std::ranges::find(segments, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
  if (first == segments.end()) {
    return std::nullopt;
  }
  const std::uint64_t loadBias = mapping.start - first->p_vaddr / kPageBytes * kPageBytes;
  return RemoteImage(process, loadBias, std::move(segments));
}

std::uint64_t RemoteImage::table(Elf64_Sxword tag) const {
  const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  for (std::uint64_t index = 0; dynamic != segments_.end() && index < kMaxDynamicEntries; ++index) {
    const auto entry = process_->load<Elf64_Dyn>(loadBias_ + dynamic->p_vaddr + index * sizeof(Elf64_Dyn));
    if (entry.d_tag == tag) {
      // Some loaders relocate these in place, and others do not.
      return entry.d_un.d_ptr < loadBias_ ? loadBias_ + entry.d_un.d_ptr : entry.d_un.d_ptr;
    }
    if (entry.d_tag == DT_NULL) {
      break;
    }
  }
  return 0;
}

std::uint64_t RemoteImage::function(std::string_view name) const {
  const std::uint64_t hashes = table(DT_GNU_HASH);
  const std::uint64_t symbols = table(DT_SYMTAB);
  const std::uint64_t names = table(DT_STRTAB);
  const auto header = hashes != 0 ? process_->load<GnuHashHeader>(hashes) : GnuHashHeader{};
  if (header.bucketCount == 0 || symbols == 0 || names == 0) {
    return 0;
  }
  const std::uint64_t buckets = hashes + sizeof header + std::uint64_t{header.bloomWords} * 8;
  const std::uint64_t chains = buckets + std::uint64_t{header.bucketCount} * 4;
  const auto first = process_->load<std::uint32_t>(buckets + std::uint64_t{gnuHashOf(name) % header.bucketCount} * 4);
  const std::string wanted = std::string(name) + '\0';
  for (std::uint64_t index = first; first >= header.firstSymbol && index - first < kMaxChainLength; ++index) {
    const auto symbol = process_->load<Elf64_Sym>(symbols + index * sizeof(Elf64_Sym));
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
        process_->read(names + symbol.st_name, wanted.size()) == wanted) {
      return loadBias_ + symbol.st_value;
    }
    if ((process_->load<std::uint32_t>(chains + (index - header.firstSymbol) * 4) & 1) != 0) {
      break;
    }
  }
  return 0;
}

std::uint64_t RemoteImage::spareCode(std::size_t sizeBytes) const {
  for (const Elf64_Phdr& code : segments_) {
    const std::uint64_t usedEnd = code.p_vaddr + code.p_memsz;
    const std::uint64_t pageEnd = (usedEnd + kPageBytes - 1) / kPageBytes * kPageBytes;
    const auto sharesPage = [&](const Elf64_Phdr& other) {
      return other.p_type == PT_LOAD && other.p_vaddr >= usedEnd && other.p_vaddr < pageEnd;
    };
    if (code.p_type == PT_LOAD && (code.p_flags & (PF_X | PF_W)) == PF_X && pageEnd - usedEnd >= sizeBytes &&
        std::ranges::none_of(segments_, sharesPage)) {
      return loadBias_ + pageEnd - sizeBytes;
    }
  }
  return 0;
}

} // namespace symscope::attach
