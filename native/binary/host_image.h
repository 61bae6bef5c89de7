// What a host executable, library or object file knows about the device code that it carries.
#pragma once

#include "binary/host_dwarf.h"
#include "binary/host_symbols.h"
#include "binary/mapped_file.h"
#include "binary/type_table.h"

namespace symscope::binary {

/// Missing or damaged symbol tables and debug information leave answers empty: they never fail the file.
class HostImage {
public:
  /// `elf` is the file at `path`, and must outlive this.
  HostImage(const std::string& path, const ElfFile& elf, const std::vector<std::string>& debugRoots);

  void checkUnchanged() const { debugFile_->checkUnchanged(); }
  [[nodiscard]] bool hasDebugInfo() const { return dwarf_->present(); }
  /// Finds the declarations of visible symbols, with `Depth::Full` those of kernels too, and the source file.
  void declare(CodeModel& model, std::optional<std::uint64_t> fatbinAddress, Depth depth, TypeTable& types);
  /// Innermost first. One frame at least, which may be empty.
  std::vector<Frame> framesReturningTo(std::uint64_t address);
  const ElfSymbol* symbolAt(std::uint64_t address) { return symbols_->at(address); }

private:
  std::string sourceOf(const HostUnit& unit);
  void declareSymbol(CodeSymbol& symbol, HostUnit* moduleUnit, TypeTable& types);

  const ElfFile& elf_;
  /// The separate debug file, or else the file itself.
  std::optional<MappedFile> debugFile_;
  std::optional<HostSymbols> symbols_;
  std::optional<HostDwarf> dwarf_;
  std::unordered_map<const HostUnit*, std::string> unitSources_;
};

} // namespace symscope::binary
