#include "producer.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <stdexcept>

#include "wire/host_ring.h"

namespace symscope::test {

std::string recorderSocket() {
  const char* socket = std::getenv(wire::kSocketVariable);
  if (socket == nullptr) {
    throw std::runtime_error("No recorder is listening. Run this program under `symscope record`.");
  }
  return socket;
}

Producer::Producer(const std::string& socket, RingSizes sizes)
    : sizes_(sizes), socket_(wire::connectTo(socket)),
      hostMemory_(wire::SharedMemory::create("host-ring", wire::kRingHeaderBytes + sizes.hostBytes)) {
  wire::sendMessage(socket_.get(), wire::MessageType::Hello, static_cast<std::uint32_t>(getpid()), {},
                    hostMemory_.fd());
  auto welcome = wire::receiveMessage(socket_.get());
  if (!welcome || welcome->header.type != wire::MessageType::Welcome) {
    throw std::runtime_error("The recorder hung up.");
  }
  page_.emplace(wire::SharedMemory::adopt(std::move(welcome->attachment), wire::kRingHeaderBytes));
  settings_ = welcome->body;
}

std::uint32_t Producer::newEntityId() {
  return ++reinterpret_cast<wire::SessionPage*>(page_->bytes().data())->lastEntityId;
}

template <typename Condition>
bool Producer::waitFor(Condition condition) {
  while (!abandoned_ && !condition()) {
    pollfd hangUp{socket_.get(), POLLRDHUP, 0};
    const timespec pause{0, 100'000};
    abandoned_ = ppoll(&hangUp, 1, &pause, nullptr) > 0;
  }
  return !abandoned_;
}

void Producer::writeRecord(wire::RecordType type, std::span<const std::byte> head, std::span<const std::byte> tail) {
  const wire::HostRing ring(hostMemory_.bytes());
  const wire::RecordHeader header{type, static_cast<std::uint32_t>(sizeof header + head.size() + tail.size())};
  const std::uint64_t end = hostPosition_ + wire::paddedRecordBytes(header.sizeBytes);
  if (!waitFor([&] { return end - ring.header().consumedBytes.load() <= ring.capacityBytes(); })) {
    return;
  }
  ring.copyIn(hostPosition_, std::as_bytes(std::span(&header, 1)));
  ring.copyIn(hostPosition_ + sizeof header, head);
  ring.copyIn(hostPosition_ + sizeof header + head.size(), tail);
  hostPosition_ = end;
  ring.header().writtenBytes.store(end, std::memory_order_release);
}

void Producer::writeEntity(std::string_view json) {
  constexpr std::size_t kPieceBytes = 1024;
  for (std::size_t offset = 0; offset < json.size(); offset += kPieceBytes) {
    const wire::Fragment fragment{.offsetBytes = offset, .totalBytes = json.size()};
    const std::string_view piece = json.substr(offset, kPieceBytes);
    writeRecord(wire::RecordType::Entity, std::as_bytes(std::span(&fragment, 1)), std::as_bytes(std::span(piece)));
  }
}

std::uint64_t Producer::DeviceRing::consumed() const {
  return std::atomic_ref(reinterpret_cast<wire::DeviceRingHeader*>(memory.bytes().data())->consumedUnits).load();
}

Producer::DeviceRing& Producer::deviceRing(std::uint32_t context) {
  if (const auto found = deviceRings_.find(context); found != deviceRings_.end()) {
    return found->second;
  }
  auto memory = wire::SharedMemory::create("device-ring", wire::kRingHeaderBytes + sizes_.deviceBytes);
  reinterpret_cast<wire::DeviceRingHeader*>(memory.bytes().data())->capacityUnits =
      sizes_.deviceBytes / wire::kUnitBytes;
  wire::sendMessage(socket_.get(), wire::MessageType::DeviceRing, context, {}, memory.fd());
  return deviceRings_.emplace(context, DeviceRing{std::move(memory)}).first->second;
}

void Producer::writeDevice(std::uint32_t context, std::span<const wire::Unit> record) {
  DeviceRing& ring = deviceRing(context);
  const std::uint64_t capacity = sizes_.deviceBytes / wire::kUnitBytes;
  if (!waitFor([&] { return ring.position + record.size() - ring.consumed() <= capacity; })) {
    return;
  }
  std::uint64_t checksum = wire::unitChecksum({0, record[0].high}, ring.position);
  for (std::size_t index = 1; index < record.size(); ++index) {
    checksum += wire::unitChecksum(record[index], ring.position + index);
  }
  // The header goes first, so the recorder does meet records that are half written.
  auto* units = reinterpret_cast<wire::Unit*>(ring.memory.bytes().subspan(wire::kRingHeaderBytes).data());
  for (std::size_t index = 0; index < record.size(); ++index) {
    wire::Unit& target = units[(ring.position + index) & (capacity - 1)];
    std::atomic_ref(target.low).store(index == 0 ? checksum : record[index].low, std::memory_order_release);
    std::atomic_ref(target.high).store(record[index].high, std::memory_order_release);
  }
  ring.position += record.size();
}

void Producer::writeMark(std::uint32_t context, wire::Mark mark) {
  mark.header.type = wire::DeviceRecordType::Mark;
  mark.header.sizeUnits = wire::kMarkUnits;
  writeDevice(context, std::bit_cast<std::array<wire::Unit, wire::kMarkUnits>>(mark));
}

void Producer::writeChanges(std::uint32_t context, std::uint32_t region, std::uint64_t firstUnit,
                            std::span<const wire::Unit> units) {
  const auto sizeUnits = static_cast<std::uint16_t>(wire::kChangesHeaderUnits + units.size());
  wire::Changes changes{.header = {0, wire::DeviceRecordType::Changes, sizeUnits, region},
                        .piece = firstUnit / wire::kPieceUnits};
  for (std::size_t index = 0; index < units.size(); ++index) {
    const std::size_t unit = firstUnit % wire::kPieceUnits + index;
    changes.changedUnits[unit / 32] |= 1U << (unit % 32);
  }
  std::array<wire::Unit, wire::kChangesHeaderUnits + wire::kPieceUnits> record;
  std::memcpy(record.data(), &changes, sizeof changes);
  std::ranges::copy(units, record.begin() + wire::kChangesHeaderUnits);
  writeDevice(context, std::span(record).first(sizeUnits));
}

void Producer::waitUntilDrained() {
  waitFor([this] {
    return wire::HostRing(hostMemory_.bytes()).header().consumedBytes.load() == hostPosition_ &&
           std::ranges::all_of(deviceRings_,
                               [](const auto& entry) { return entry.second.consumed() == entry.second.position; });
  });
}

} // namespace symscope::test
