#include "agent/control/controller.h"

#include <charconv>

#include "agent/agent.h"
#include "agent/control/report.h"
#include "agent/control/settle.h"

namespace symscope::agent {
namespace {

constexpr std::chrono::milliseconds kSettleSlice{200};

std::string_view fieldOf(std::string_view body, std::string_view key) {
  while (!body.empty()) {
    const std::string_view field = body.substr(0, body.find('\0'));
    if (field.starts_with(key) && field.substr(key.size()).starts_with('=')) {
      return field.substr(key.size() + 1);
    }
    body.remove_prefix(std::min(body.size(), field.size() + 1));
  }
  return {};
}

std::uint64_t numberOf(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

void reportStop(const char* event, const Stop& stop) {
  constexpr std::array kReasons{"requested", "step", "before", "after"};
  sendReport(
      agent().connection.socket,
      {{"event", event}, {"reason", kReasons.at(static_cast<std::size_t>(stop.reason))}, {"kernel", stop.kernel}});
}

} // namespace

void Controller::obey(std::string_view body) {
  Gate& gate = agent().gate;
  const std::string_view command = fieldOf(body, "do");
  if (command == "pause") {
    gate.pause();
  } else if (command == "resume" || command == "step") {
    // Lets the recorder tell a late report of the old pause from a new one.
    sendReport(agent().connection.socket, {{"event", "running"}});
    command == "step" ? gate.step() : gate.resume();
  } else if (command == "breaks") {
    gate.setBreaks(Settings::parse(body).breaks);
  } else if (command == "verdict") {
    gate.giveVerdict(numberOf(fieldOf(body, "number")));
  } else if (command == "stage") {
    staged_.resize(std::min<std::size_t>(staged_.size(), numberOf(fieldOf(body, "at"))));
    stage(fieldOf(body, "hex"));
  } else if (command == "edit") {
    edit(body);
  } else if (command == "detach") {
    wantsDetach_ = true;
  }
}

void Controller::stage(std::string_view hex) {
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    staged_.push_back(static_cast<std::byte>(numberOf(hex.substr(0, 2), 16)));
  }
}

void Controller::edit(std::string_view body) {
  const std::vector<std::byte> bytes = std::exchange(staged_, {});
  std::string problem;
  try {
    if (const std::optional<Stop> stop = agent().gate.stop(); !stop || stop->serial != settledStop_) {
      throw std::runtime_error("The program is not paused");
    }
    if (bytes.size() != numberOf(fieldOf(body, "sizeBytes"))) {
      throw std::runtime_error("Not all of the bytes arrived");
    }
    editRegion(numberOf(fieldOf(body, "region")), numberOf(fieldOf(body, "offsetBytes")), bytes);
  } catch (const std::runtime_error& error) {
    problem = error.what();
  }
  sendReport(agent().connection.socket, {{"event", "edited"}, {"problem", problem}});
}

void Controller::advance() {
  Gate& gate = agent().gate;
  const std::optional<Stop> stop = gate.stop();
  if (!stop || stop->serial == settledStop_) {
    return;
  }
  if (gate.waitForOpenCalls(kSettleSlice) && settle(wire::CheckpointReason::Requested, kSettleSlice)) {
    settledStop_ = stop->serial;
    reportStop("paused", *stop);
  } else if (std::exchange(announcedStop_, stop->serial) != stop->serial) {
    reportStop("pausing", *stop);
  }
}

} // namespace symscope::agent
