#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include "recording.h"
#include "wire/host_ring.h"

namespace symscope::recorder {
namespace {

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

} // namespace
} // namespace symscope::recorder
