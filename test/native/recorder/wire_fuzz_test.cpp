// Whatever a process sends, the recorder must trip no sanitizer, and go on recording the others.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <random>

#include "../fuzzing.h"
#include "recording.h"
#include "wire/host_ring.h"

namespace symscope::recorder {
namespace {

/// Mostly small numbers, as the types, sizes and ids of real records are, so that it gets past the first check.
std::vector<std::byte> noise(std::mt19937_64& random, std::size_t sizeBytes) {
  std::vector<std::byte> bytes(sizeBytes);
  for (std::size_t at = 0; at < sizeBytes; ++at) {
    const bool isWild = random() % 16 == 0;
    bytes[at] = static_cast<std::byte>(isWild ? random() : at % 4 == 0 ? random() % 3 : 0);
  }
  return bytes;
}

void checkThatItStillRecords(Recording& recording) {
  Producer sound(recording.socket, kSmallRings);
  sound.writeEntity(R"({"t":"text","id":1,"text":"still here"})");
  const std::string entities = recording.finish();
  CHECK(entities.find("badStream") != std::string::npos);
  CHECK(entities.find("still here") != std::string::npos);
  CHECK(recording.recorder.status().error.empty());
}

TEST_CASE("garbled records never stop the recording") {
  const std::uint64_t rounds = test::fuzzRounds();
  Recording recording;
  std::mt19937_64 random(test::fuzzSeed());
  for (std::uint64_t round = 0; round < rounds; ++round) {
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

TEST_CASE("records of any type and length never stop the recording") {
  Recording recording;
  std::mt19937_64 random(test::fuzzSeed());
  for (std::uint64_t round = 0; round < test::fuzzRounds(); ++round) {
    Producer producer(recording.socket, kSmallRings);
    launch(producer, addRegion(producer), 1);
    for (int count = 0; count < 3; ++count) {
      if (random() % 2 == 0) {
        producer.writeRecord(static_cast<wire::RecordType>(random() % 7), noise(random, random() % 200));
        continue;
      }
      std::vector<wire::Unit> record(1 + random() % 12);
      std::ranges::copy(noise(random, record.size() * wire::kUnitBytes), reinterpret_cast<std::byte*>(record.data()));
      record[0] = std::bit_cast<wire::Unit>(wire::DeviceRecordHeader{
          0, static_cast<wire::DeviceRecordType>(random() % 4), static_cast<std::uint16_t>(record.size()),
          static_cast<std::uint32_t>(random() % 2 == 0 ? round + 1 : random() % 3)});
      producer.writeDevice(kContext, record);
    }
  }
  checkThatItStillRecords(recording);
}

TEST_CASE("messages out of turn, and rings of any size and content, never stop the recording") {
  Recording recording;
  std::mt19937_64 random(test::fuzzSeed());
  const wire::Descriptor notMemory(open("/dev/null", O_RDONLY | O_CLOEXEC));
  for (std::uint64_t round = 0; round < test::fuzzRounds(); ++round) {
    const wire::Descriptor socket = wire::connectTo(recording.socket);
    for (int count = 0; count < 4; ++count) {
      const std::size_t sizeBytes = random() % 4 == 0 ? 1 + random() % 9000 : wire::kRingHeaderBytes + 4096;
      const auto memory = wire::SharedMemory::create("ring", sizeBytes);
      std::ranges::copy(noise(random, sizeBytes), memory.bytes().begin());
      if (sizeBytes > wire::kRingHeaderBytes) {
        wire::HostRing(memory.bytes()).header().writtenBytes = 8 * (random() % 600);
      }
      const std::array attachments{memory.fd(), memory.fd(), memory.fd(), notMemory.get(), -1};
      const auto type = count == 0 && random() % 4 != 0 ? wire::MessageType::Hello : wire::MessageType(random() % 8);
      wire::sendMessage(socket.get(), type, random() % 3, std::string(random() % 40, '='),
                        attachments.at(random() % attachments.size()));
    }
    const std::vector<std::byte> scrap = noise(random, random() % 40);
    send(socket.get(), scrap.data(), scrap.size(), MSG_NOSIGNAL);
    shutdown(socket.get(), SHUT_WR);
    while (wire::receiveMessage(socket.get())) {
    }
  }
  checkThatItStillRecords(recording);
}

} // namespace
} // namespace symscope::recorder
