#include "binary/debug_file.h"

#include "binary/mapped_file.h"

#include <cstdlib>
#include <memory>
#include <zlib.h>

namespace symscope::binary {
namespace {

/// In hexadecimal. Empty if there is none.
std::string buildIdOf(const ElfFile& elf) {
  const ElfSection* section = elf.findSection(".note.gnu.build-id");
  if (section == nullptr) {
    return "";
  }
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  const Bytes note = elf.contents(*section);
  const auto header = load<Elf64_Nhdr>(note, 0, "the build id");
  std::string id;
  for (const std::uint8_t byte :
       slice(note, sizeof header + ((header.n_namesz + 3) & ~3U), header.n_descsz, "the build id")) {
    id.append({kHexDigits[byte >> 4], kHexDigits[byte & 15U]});
  }
  return id;
}

bool isSameBuild(const std::string& candidate, const std::string& buildId, std::optional<std::uint32_t> checksum) {
  try {
    const MappedFile file(candidate, MappedFile::Access::Read);
    const std::string otherId = buildIdOf(ElfFile(file.bytes()));
    if (!buildId.empty() && !otherId.empty()) {
      return buildId == otherId;
    }
    return checksum && *checksum == crc32_z(0, file.bytes().data(), file.bytes().size());
  } catch (const FormatError&) {
    return false;
  }
}

std::string realPath(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr), &std::free);
  return real ? real.get() : path;
}

} // namespace

std::optional<std::string> findDebugFile(const std::string& path, const ElfFile& elf,
                                         const std::vector<std::string>& roots) {
  const std::string buildId = buildIdOf(elf);
  std::vector<std::string> candidates;
  for (const std::string& root : roots) {
    if (buildId.size() > 2) {
      candidates.push_back(root + "/.build-id/" + buildId.substr(0, 2) + '/' + buildId.substr(2) + ".debug");
    }
  }
  const std::string self = realPath(path);
  std::optional<std::uint32_t> checksum;
  if (const ElfSection* link = elf.findSection(".gnu_debuglink")) {
    const std::string name(loadString(elf.contents(*link), 0, "the debug link"));
    checksum = load<std::uint32_t>(elf.contents(*link), (name.size() + 4) & ~std::size_t{3}, "the debug link");
    const std::string folder = self.substr(0, self.rfind('/') + 1);
    candidates.push_back(folder + name);
    candidates.push_back(folder + ".debug/" + name);
    for (const std::string& root : roots) {
      candidates.push_back(std::string(root).append(folder).append(name));
      candidates.push_back(std::string(root).append("/").append(name));
    }
  }
  for (const std::string& candidate : candidates) {
    if (candidate != self && isSameBuild(candidate, buildId, checksum)) {
      return candidate;
    }
  }
  return std::nullopt;
}

} // namespace symscope::binary
