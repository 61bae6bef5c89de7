// Finds the file to which a program's debug information was moved. Only the local disk is searched.
#pragma once

#include "binary/elf_file.h"

namespace symscope::binary {

/// By build id under each of `roots`, then by debug link. Only a file of the very same build is returned.
std::optional<std::string> findDebugFile(const std::string& path, const ElfFile& elf,
                                         const std::vector<std::string>& roots);

} // namespace symscope::binary
