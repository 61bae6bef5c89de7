// An executable or library as another process has it loaded. Its file may have been replaced since.
#pragma once

#include <elf.h>

#include "addon/attach/remote_process.h"

namespace symscope::attach {

class RemoteImage {
public:
  // Empty unless a 64-bit x86 ELF image starts at the mapping.
  static std::optional<RemoteImage> at(const RemoteProcess& process, const Mapping& mapping);

  // The address of a function that it exports, or 0.
  [[nodiscard]] std::uint64_t function(std::string_view name) const;
  // The start of that many bytes at the end of its code's last page which the image does not use, or 0.
  [[nodiscard]] std::uint64_t spareCode(std::size_t sizeBytes) const;

private:
  RemoteImage(const RemoteProcess& process, std::uint64_t loadBias, std::vector<Elf64_Phdr> segments)
      : process_(&process), loadBias_(loadBias), segments_(std::move(segments)) {}

  [[nodiscard]] std::uint64_t table(Elf64_Sxword tag) const;

  const RemoteProcess* process_;
  std::uint64_t loadBias_;
  std::vector<Elf64_Phdr> segments_;
};

} // namespace symscope::attach
