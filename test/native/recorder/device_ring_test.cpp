#include "addon/recorder/device_ring.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <array>

#include "addon/recorder/protocol.h"

namespace symscope::recorder {
namespace {

constexpr std::size_t kRingBytes = 4096;
constexpr std::size_t kCapacityUnits = kRingBytes / wire::kUnitBytes;
constexpr std::uint16_t kRecordUnits = 5;
using Record = std::array<wire::Unit, kRecordUnits>;

Record recordAt(std::uint64_t position) {
  Record record{std::bit_cast<wire::Unit>(wire::DeviceRecordHeader{0, wire::DeviceRecordType::Mark, kRecordUnits, 0})};
  std::uint64_t checksum = wire::unitChecksum(record[0], position);
  for (std::size_t index = 1; index < record.size(); ++index) {
    record.at(index) = {position, index};
    checksum += wire::unitChecksum(record.at(index), position + index);
  }
  record[0].low = checksum;
  return record;
}

struct Ring {
  wire::SharedMemory memory = wire::SharedMemory::create("test", wire::kRingHeaderBytes + kRingBytes);
  DeviceRing reader{wire::SharedMemory::adopt(wire::Descriptor(dup(memory.fd())), kMaxRingBytes)};

  void put(std::uint64_t position, const wire::Unit& unit) const {
    std::memcpy(&memory.bytes()[wire::kRingHeaderBytes + position % kCapacityUnits * wire::kUnitBytes], &unit,
                sizeof unit);
  }

  void putRecord(std::uint64_t position) const {
    for (const wire::Unit& unit : recordAt(position)) {
      put(position++, unit);
    }
  }

  [[nodiscard]] std::uint64_t consumedUnits() const {
    std::span<const std::byte> bytes = memory.bytes();
    return take<wire::DeviceRingHeader>(bytes).consumedUnits;
  }
};

TEST_CASE("a device record counts as written only when its last unit has landed, whichever that is") {
  for (std::size_t late = 0; late < kRecordUnits; ++late) {
    Ring ring;
    ring.putRecord(0);
    ring.putRecord(kRecordUnits);
    ring.put(late, {});
    CHECK(ring.reader.copy(1000).empty());
    CHECK(ring.consumedUnits() == 0);

    ring.put(late, recordAt(0).at(late));
    CHECK(ring.reader.copy(1000).size() == 2 * kRecordUnits);
    CHECK(ring.consumedUnits() == 2 * kRecordUnits);
  }
}

TEST_CASE("device records wrap around, and those of an earlier lap are not read again") {
  Ring ring;
  for (std::uint64_t position = 0; position < kRecordUnits * kCapacityUnits; position += kRecordUnits) {
    ring.putRecord(position);
    const auto copied = ring.reader.copy(1000);
    REQUIRE(copied.size() == kRecordUnits);
    CHECK(copied.back().low == position);
  }
  // A whole record that was valid at the start of the first lap.
  ring.putRecord(0);
  CHECK(ring.reader.copy(1000).empty());
}

TEST_CASE("a device ring whose size is no power of two is refused") {
  CHECK_THROWS_AS(DeviceRing(wire::SharedMemory::create("test", wire::kRingHeaderBytes + 3 * kRingBytes)),
                  ProtocolError);
}

} // namespace
} // namespace symscope::recorder
