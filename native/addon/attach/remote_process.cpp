#include "addon/attach/remote_process.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cinttypes>
#include <fstream>
#include <sstream>
#include <system_error>

namespace symscope::attach {

void failWithErrno(const char* doing) {
  const int error = errno;
  const char* code = error == EPERM || error == EACCES ? "denied" : "failed";
  throw AttachError(error == ESRCH || error == ENOENT ? "gone" : code,
                    std::string(doing) + ": " + std::generic_category().message(error));
}

RemoteProcess::RemoteProcess(int pid)
    : pid_(pid), memory_(open(("/proc/" + std::to_string(pid) + "/mem").c_str(), O_RDWR | O_CLOEXEC)) {
  if (!memory_) {
    failWithErrno("opening its memory");
  }
}

std::string RemoteProcess::readFile(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(pid_) + "/" + name).rdbuf();
  return text.str();
}

std::vector<Mapping> RemoteProcess::mappings() const {
  std::vector<Mapping> all;
  std::istringstream lines(readFile("maps"));
  for (std::string line; std::getline(lines, line);) {
    Mapping mapping;
    std::array<char, 5> mode{};
    int pathAt = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start, &mapping.end,
                    mode.data(), &mapping.fileOffset, &pathAt) == 4) {
      mapping.writable = mode[1] == 'w';
      mapping.executable = mode[2] == 'x';
      mapping.path = line.substr(pathAt);
      all.push_back(std::move(mapping));
    }
  }
  return all;
}

std::string RemoteProcess::read(std::uint64_t address, std::size_t sizeBytes) const {
  std::string bytes(sizeBytes, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(memory_.get(), bytes.data(), sizeBytes, static_cast<off_t>(address))));
  return bytes;
}

void RemoteProcess::write(std::uint64_t address, std::span<const std::byte> bytes) const {
  if (pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) != std::ssize(bytes)) {
    failWithErrno("writing its memory");
  }
}

} // namespace symscope::attach
