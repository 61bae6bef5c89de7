#include "agent/agent.h"

#include <sys/eventfd.h>

namespace symscope::agent {

std::atomic<Agent*> theAgent = nullptr;

namespace {
std::atomic<std::uint64_t> agentsMade = 0;
} // namespace

Gate& processGate() {
  static auto* gate = new Gate([] {
    if (const Agent* recording = theAgent) {
      eventfd_write(recording->wake.get(), 1);
    }
  });
  return *gate;
}

Agent::Agent(Connection opened, bool attached)
    : connection(std::move(opened)), attached(attached), serial(++agentsMade),
      wake(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      journal(connection.hostRing.bytes(),
              *reinterpret_cast<wire::SessionPage*>(connection.sessionPage.bytes().data())),
      process(journal.newId()), host(lock, journal, process), memory(journal) {}

void Agent::notify(const std::string& code, const std::string& message) {
  const std::lock_guard guard(lock);
  if (noticesGiven.insert(code).second) {
    journal.writeEntity(Json::entity("notice").set("process", process).set("code", code).set("message", message));
  }
}

std::vector<Context*> Agent::liveContexts() {
  const std::lock_guard guard(lock);
  std::vector<Context*> live;
  live.reserve(contexts.size());
  for (const auto& [handle, context] : contexts) {
    live.push_back(context);
  }
  return live;
}

void Agent::announceRetirements(std::uint32_t context) {
  std::erase_if(unannouncedRetirements, [&](const wire::Region& region) {
    if (region.context == context) {
      journal.writeRegion(region);
    }
    return region.context == context;
  });
}

} // namespace symscope::agent
