// Plays the agent's part on the real socket and rings, without CUDA. The host stands in for the GPU.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/channel.h"
#include "wire/device_records.h"
#include "wire/records.h"

namespace symscope::test {

struct RingSizes {
  std::size_t hostBytes = std::size_t{8} << 20;
  std::size_t deviceBytes = std::size_t{8} << 20;
};

// Writes wait for room. Once the recorder has gone they are dropped, as an agent's are.
class Producer {
public:
  // Throws if no recorder welcomes it.
  explicit Producer(const std::string& socket, RingSizes sizes = {});

  std::uint32_t newEntityId();
  [[nodiscard]] const std::string& settings() const { return settings_; }
  [[nodiscard]] int socket() const { return socket_.get(); }

  void writeRecord(wire::RecordType type, std::span<const std::byte> head, std::span<const std::byte> tail = {});
  template <typename Value>
  void write(wire::RecordType type, const Value& value) {
    writeRecord(type, std::as_bytes(std::span(&value, 1)));
  }
  void writeEntity(std::string_view json);

  // One whole record. Its checksum is filled in.
  void writeDevice(std::uint32_t context, std::span<const wire::Unit> record);
  void writeMark(std::uint32_t context, wire::Mark mark);
  // Consecutive units of one piece.
  void writeChanges(std::uint32_t context, std::uint32_t region, std::uint64_t firstUnit,
                    std::span<const wire::Unit> units);
  std::uint64_t devicePosition(std::uint32_t context) { return deviceRing(context).position; }

  void waitUntilDrained();

private:
  struct DeviceRing {
    wire::SharedMemory memory;
    std::uint64_t position = 0;

    [[nodiscard]] std::uint64_t consumed() const;
  };

  DeviceRing& deviceRing(std::uint32_t context);
  template <typename Condition>
  bool waitFor(Condition condition);

  RingSizes sizes_;
  wire::Descriptor socket_;
  wire::SharedMemory hostMemory_;
  std::optional<wire::SharedMemory> page_;
  std::string settings_;
  std::uint64_t hostPosition_ = 0;
  std::map<std::uint32_t, DeviceRing> deviceRings_;
  bool abandoned_ = false;
};

// From the environment. Throws if it is not there.
std::string recorderSocket();

} // namespace symscope::test
