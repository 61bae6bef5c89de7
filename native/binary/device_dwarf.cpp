#include "binary/device_dwarf.h"

namespace symscope::binary {

DeviceDwarf::DeviceDwarf(Bytes cubin) {
  if (!isCubin(cubin) || ElfFile(cubin).findSection(".debug_info") == nullptr) {
    return;
  }
  image_.assign(cubin.begin(), cubin.end());
  for (const Dwarf_Die& unit : file_.emplace(image_).compileUnits()) {
    walk(unit, [&](Dwarf_Die die) {
      const int tag = dwarf_tag(&die);
      const bool isDefinition = (tag == DW_TAG_variable && dwarf_hasattr(&die, DW_AT_location) != 0) ||
                                (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_low_pc) != 0);
      if (isDefinition && !linkageNameOf(die).empty()) {
        byName_.emplace(linkageNameOf(die), die);
      }
      return tag != DW_TAG_inlined_subroutine;
    });
  }
}

std::optional<Dwarf_Die> DeviceDwarf::find(const std::string& elfName) const {
  const auto found = byName_.find(elfName);
  return found == byName_.end() ? std::nullopt : std::optional(found->second);
}

void DeviceDwarf::complete(CodeModel& model, Depth depth, TypeTable& types) const {
  for (CodeSymbol& symbol : model.symbols) {
    Declaration& known = symbol.declaration;
    const std::optional<Dwarf_Die> die = symbol.hidden ? std::nullopt : find(symbol.elfName);
    if (die && (!known.type || types.sizeBytes(*known.type) != symbol.sizeBytes)) {
      known.type = types.addTypeOf(*die);
      known.source = sourceLineOf(*die);
    }
  }
  for (CodeKernel& kernel : model.kernels) {
    if (const std::optional<Dwarf_Die> die = depth == Depth::Full ? find(kernel.elfName) : std::nullopt) {
      kernel.declaration.source = sourceLineOf(*die);
      kernel.declaration.parameters = types.addParametersOf(*die);
    }
  }
}

} // namespace symscope::binary
