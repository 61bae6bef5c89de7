#include "addon/recorder/recorder.h"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "addon/recorder/protocol.h"
#include "producer.h"
#include "wire/host_ring.h"

namespace symscope::recorder {
namespace {

using test::Producer;

constexpr test::RingSizes kSmallRings{.hostBytes = 4096, .deviceBytes = 4096};
constexpr std::uint32_t kContext = 1;

struct Recording {
  std::string socket = "@symscope-test-" + std::to_string(getpid()) + "-" + std::to_string(nowNs());
  Recorder recorder{{.capture = {.file = wire::Descriptor(memfd_create("capture", MFD_CLOEXEC)), .startJson = "{}"},
                     .socket = socket,
                     .settings = "every=2",
                     .flushIntervalNs = 1'000'000}};

  // Every entity, joined.
  std::string finish() {
    recorder.finish("{}");
    std::string all;
    for (const std::string& json : recorder.takeEntities()) {
      all += json;
    }
    return all;
  }
};

void launch(Producer& producer, std::uint32_t region, std::uint64_t id) {
  producer.write(wire::RecordType::Op, wire::Op{.id = id, .kind = wire::OpKind::Launch, .context = kContext});
  const std::vector<wire::Unit> units(1 + id % wire::kPieceUnits, {id, id});
  producer.writeChanges(kContext, region, 0, units);
  producer.writeMark(kContext, {.tag = wire::snapshotTag(id, wire::Side::After), .blockCount = 1});
}

std::uint32_t addRegion(Producer& producer) {
  const std::uint32_t region = producer.newEntityId();
  producer.write(wire::RecordType::Region, wire::Region{region, kContext, 0, wire::kPieceBytes});
  return region;
}

TEST_CASE("several processes at once lose nothing through rings that are always full") {
  constexpr std::uint64_t kLaunches = 2000;
  constexpr std::size_t kProcesses = 3;
  Recording recording;
  std::vector<std::jthread> threads(kProcesses);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&recording] {
      Producer producer(recording.socket, kSmallRings);
      const std::uint32_t region = addRegion(producer);
      for (std::uint64_t id = 1; id <= kLaunches; ++id) {
        launch(producer, region, id);
      }
    });
  }
  while (recording.recorder.status().launches < kLaunches) {
    recording.recorder.annotate("1");
    recording.recorder.sendCommand(getpid() + 1, "nobody=1");
    usleep(1000);
  }
  threads.clear();

  CHECK(recording.finish().find("notice") == std::string::npos);
  const RecorderStatus status = recording.recorder.status();
  CHECK(status.processes == kProcesses);
  CHECK(status.launches == kProcesses * kLaunches);
  CHECK(status.steps == kProcesses * kLaunches);
  CHECK(status.error.empty());
}

TEST_CASE("an agent gets the settings, and ids that no other has") {
  const Recording recording;
  Producer first(recording.socket, kSmallRings);
  Producer second(recording.socket, kSmallRings);
  CHECK(first.settings() == "every=2");
  CHECK(first.newEntityId() == 1);
  CHECK(second.newEntityId() == 2);
}

TEST_CASE("an agent of another version is refused with both versions named") {
  Recording recording;
  const wire::Descriptor socket = wire::connectTo(recording.socket);
  const wire::MessageHeader hello{.version = 77, .type = wire::MessageType::Hello};
  REQUIRE(send(socket.get(), &hello, sizeof hello, 0) == sizeof hello);
  CHECK_FALSE(wire::receiveMessage(socket.get()).has_value());

  const std::string expected = "version 77, but this recorder has version " + std::to_string(wire::kVersion);
  CHECK(recording.finish().find(expected) != std::string::npos);
  CHECK(recording.recorder.status().processes == 0);
}

TEST_CASE("a host ring whose position was overwritten ends only its own connection") {
  Recording recording;
  const wire::Descriptor socket = wire::connectTo(recording.socket);
  const auto memory = wire::SharedMemory::create("ring", 2 * wire::kRingHeaderBytes);
  wire::HostRing(memory.bytes()).header().writtenBytes = 1 << 20;
  wire::sendMessage(socket.get(), wire::MessageType::Hello, 0, {}, memory.fd());
  while (wire::receiveMessage(socket.get())) {
  }
  Producer sound(recording.socket, kSmallRings);
  launch(sound, addRegion(sound), 1);

  CHECK(recording.finish().find("position is impossible") != std::string::npos);
  CHECK(recording.recorder.status().steps == 1);
}

TEST_CASE("a change beyond the end of its region ends the connection") {
  Recording recording;
  Producer producer(recording.socket, kSmallRings);
  const wire::Unit unit{1, 1};
  producer.writeChanges(kContext, addRegion(producer), wire::kPieceUnits, {&unit, 1});
  CHECK(recording.finish().find("outside its region") != std::string::npos);
}

// Worth running under sanitizers, with SYMSCOPE_FUZZ_ROUNDS raised.
TEST_CASE("garbled records never stop the recording") {
  const char* given = std::getenv("SYMSCOPE_FUZZ_ROUNDS");
  const std::uint64_t rounds = given == nullptr ? 300 : std::stoull(given);
  Recording recording;
  for (std::uint64_t seed = 0; seed < rounds; ++seed) {
    std::mt19937_64 random(seed);
    const auto garble = [&random](auto value) {
      const auto bytes = std::as_writable_bytes(std::span(&value, 1));
      for (std::uint64_t left = random() % 3; left > 0; --left) {
        bytes[random() % bytes.size()] = static_cast<std::byte>(random() % 2 == 0 ? random() % 4 : random());
      }
      return value;
    };
    Producer producer(recording.socket, kSmallRings);
    const std::uint32_t region = producer.newEntityId();
    producer.write(wire::RecordType::Region, garble(wire::Region{region, kContext, random() % 16, 70000}));
    for (std::uint64_t id = 1; id <= 4; ++id) {
      producer.write(wire::RecordType::Op, garble(wire::Op{.id = id, .kind = wire::OpKind::GraphLaunch}));
      const wire::Changes changes{{0, wire::DeviceRecordType::Changes, 4, region}, random() % 35, 0, {1U << id}};
      std::array<wire::Unit, 4> record{};
      record.back() = {random(), random()};
      std::ranges::copy(std::bit_cast<std::array<wire::Unit, 3>>(garble(changes)), record.begin());
      producer.writeDevice(kContext, record);
      producer.writeMark(kContext, garble(wire::Mark{.tag = 2 * id, .blockCount = 1}));
      producer.write(wire::RecordType::Timings, garble(wire::Timing{id, id, id}));
    }
    producer.write(wire::RecordType::Entity, garble(wire::Fragment{}));
    producer.write(wire::RecordType::Blob, garble(wire::Fragment{.blob = 1}));
  }

  CHECK(recording.finish().find("badStream") != std::string::npos);
  const RecorderStatus status = recording.recorder.status();
  CHECK(status.processes == rounds);
  CHECK(status.steps > rounds / 10);
  CHECK(status.error.empty());
}

} // namespace
} // namespace symscope::recorder
