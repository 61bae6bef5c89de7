#include "binary/host_image.h"

#include "binary/debug_file.h"
#include "binary/names.h"

namespace symscope::binary {

HostImage::HostImage(const std::string& path, const ElfFile& elf, const std::vector<std::string>& debugRoots)
    : elf_(elf) {
  std::optional<std::string> separate;
  try {
    if (elf.findSection(".debug_info") == nullptr && elf.findSection(".zdebug_info") == nullptr) {
      separate = findDebugFile(path, elf, debugRoots);
    }
  } catch (const FormatError&) {
    separate.reset();
  }
  debugFile_.emplace(separate.value_or(path), MappedFile::Access::Scratch);
  try {
    std::vector<ElfSymbol> table = elf.symbols();
    if (table.empty() && separate) {
      table = ElfFile(debugFile_->bytes()).symbols();
    }
    symbols_.emplace(table.empty() ? elf.symbols(SHT_DYNSYM) : std::move(table), elf);
  } catch (const FormatError&) {
    symbols_.emplace(std::vector<ElfSymbol>{}, elf);
  }
  dwarf_.emplace(debugFile_->scratch());
}

std::string HostImage::sourceOf(const HostUnit& unit) {
  const auto [entry, isNew] = unitSources_.try_emplace(&unit);
  if (isNew && !unit.stem().empty()) {
    const std::optional<Dwarf_Die> die = unit.registration ? dwarf_->standInAt(*unit.registration) : std::nullopt;
    entry->second = die ? HostDwarf::unitSourceOf(*die, unit.stem()) : "";
    if (entry->second.empty()) {
      // The symbol table keeps the name without its folder and extension.
      entry->second = std::string(unit.stem()) + ".cu";
    }
  }
  return entry->second;
}

void HostImage::declareSymbol(CodeSymbol& symbol, HostUnit* moduleUnit, TypeTable& types) {
  HostUnit* unit = moduleUnit != nullptr ? moduleUnit : symbols_->unitOfName(symbol.elfName);
  Declaration& declaration = symbol.declaration;
  declaration.unitFile = unit == nullptr ? "" : sourceOf(*unit);
  const ElfSymbol* standIn = symbols_->standIn(symbol.elfName, STT_OBJECT, unit);
  if (standIn == nullptr) {
    return;
  }
  if (elf_.header().e_type != ET_REL) {
    declaration.hostAddress = standIn->value;
  }
  const std::optional<Dwarf_Die> variable = dwarf_->standInAt(standIn->value);
  if (!variable) {
    return;
  }
  declaration.source = sourceLineOf(*variable);
  // A managed symbol's stand-in is a pointer to it.
  std::optional<Dwarf_Die> holder = symbol.space == Space::Managed ? referenceOf(*variable, DW_AT_type) : variable;
  if (holder && symbol.space == Space::Managed &&
      (dwarf_peel_type(&*holder, &*holder) != 0 || dwarf_tag(&*holder) != DW_TAG_pointer_type)) {
    return;
  }
  declaration.type = holder ? types.addTypeOf(*holder) : std::nullopt;
}

void HostImage::declare(CodeModel& model, std::optional<std::uint64_t> fatbinAddress, Depth depth, TypeTable& types) {
  HostUnit* moduleUnit = fatbinAddress ? symbols_->unitOfFatbin(*fatbinAddress) : nullptr;
  if (moduleUnit == nullptr && fatbinAddress) {
    model.sourceFile = symbols_->onlyLinkedUnit() == nullptr ? model.sourceFile : sourceOf(*symbols_->onlyLinkedUnit());
  } else if (moduleUnit != nullptr && (hasDebugInfo() || model.sourceFile.empty())) {
    model.sourceFile = sourceOf(*moduleUnit);
  }
  for (CodeSymbol& symbol : model.symbols) {
    if (!symbol.hidden) {
      declareSymbol(symbol, moduleUnit, types);
    }
  }
  if (depth != Depth::Full || !hasDebugInfo()) {
    return;
  }
  for (CodeKernel& kernel : model.kernels) {
    HostUnit* unit = moduleUnit != nullptr ? moduleUnit : symbols_->unitOfName(kernel.elfName);
    const ElfSymbol* standIn = symbols_->standIn(kernel.elfName, STT_FUNC, unit);
    if (const auto function = standIn == nullptr ? std::nullopt : dwarf_->standInAt(standIn->value)) {
      kernel.declaration.source = sourceLineOf(*function);
      kernel.declaration.parameters = types.addParametersOf(*function);
    }
  }
}

std::vector<Frame> HostImage::framesReturningTo(std::uint64_t address) {
  const std::uint64_t call = address - 1;
  std::vector<Frame> frames = dwarf_->framesAt(call);
  if (frames.empty()) {
    frames.emplace_back();
  }
  // DWARF has no qualified name for a function with internal linkage. The compiler's copies end in `.cold` or the like.
  if (const ElfSymbol* symbol = symbols_->at(call)) {
    frames.back().function = displayName(symbol->name.substr(0, symbol->name.find('.')));
  }
  return frames;
}

} // namespace symscope::binary
