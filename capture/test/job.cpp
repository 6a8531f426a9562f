// A GPU job for the stand-in runtime: standin-job [OPTION=VALUE]... [STEP]...
//
// Each of its threads has a queue and a code object of its own, which it keeps replacing.
// The steps are run (the default), run-until-input, pause, sampled, idle, flood, fork, restart, exit and kill.
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <random>
#include <thread>

#include "standin/standin.h"

namespace standin {
namespace {

constexpr uint32_t kSharedVariant = 1;
constexpr uint32_t kUnusedVariant = 2;
constexpr size_t kSharedSize = 600'000;
constexpr size_t kSmallSize = 5'000;

std::atomic<uint32_t> last_ticket{0};

hsa_queue_t* create_queue(hsa_agent_t agent, uint32_t size) {
  hsa_queue_t* queue = nullptr;
  check(api().hsa_queue_create_fn(agent, size, number("queue_type", HSA_QUEUE_TYPE_MULTI), nullptr, nullptr, 0, 0, &queue));
  return queue;
}

class Worker {
 public:
  Worker(uint32_t index, hsa_agent_t agent, LoadedCode shared)
      : index_(index), agent_(agent), shared_(shared), random_(index), queue_(create_queue(agent, ring_)), own_(load_own()) {}

  // Laps the ring, with new code at every fifth lap, and then takes a new queue of another size.
  void run() {
    for (uint64_t lap = 1; lap <= number("laps", 4); ++lap) {
      dispatch(queue_->size * (1 + number("overrun", 0)));
      if (lap % 5 != 0) continue;
      check(api().hsa_executable_destroy_fn(own_.executable));
      own_ = load_own();
    }
    // The old doorbell stays free for a while, and then passes to a queue with a smaller ring.
    for (const uint32_t size : {ring_ * 2, ring_}) {
      hsa_queue_t* next = create_queue(agent_, size);
      check(api().hsa_queue_destroy_fn(queue_));
      queue_ = next;
      count_ = 0;
      dispatch(size + 8);
    }
  }

 private:
  LoadedCode load_own() { return load_code(agent_, 10 * (index_ + 1) + loads_++ % 3, kSmallSize); }

  // Leaves room in the ring, as a job that synchronizes does, unless it is to overrun it by some laps.
  void dispatch(uint32_t count) {
    const uint32_t most_ahead = number("overrun", 0) != 0 ? count : queue_->size / 4;
    for (uint32_t ahead = 0; count > 0;) {
      std::vector<hsa_kernel_dispatch_packet_t> burst(
          std::min<uint32_t>({count, most_ahead - ahead, 1 + static_cast<uint32_t>(random_() % 5)}));
      for (hsa_kernel_dispatch_packet_t& packet : burst) packet = next_packet();
      count -= burst.size();
      ahead += burst.size();
      const bool waits = count == 0 || ahead == most_ahead;
      if (waits) burst.back().completion_signal = done_;
      submit(queue_, burst.data(), burst.size());
      if (waits) await_signal(done_);
      if (waits) ahead = 0;
    }
  }

  hsa_kernel_dispatch_packet_t next_packet() {
    hsa_kernel_dispatch_packet_t packet{};
    packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH | (1 << HSA_PACKET_HEADER_BARRIER);
    packet.grid_size_x = ++last_ticket;
    packet.grid_size_y = ++count_;
    packet.grid_size_z = 3;
    packet.workgroup_size_x = 64;
    packet.workgroup_size_y = 2;
    packet.workgroup_size_z = 1;
    packet.kernel_object = (random_() % 4 == 0 ? shared_ : own_).kernel_object(random_() % kKernelKinds);
    if (vendor_packets_ && count_ % 7 == 0) {
      packet.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
      packet.setup = kLaterDispatchFormat;
    }
    return packet;
  }

  uint32_t index_;
  uint32_t ring_ = number("ring", 64);
  bool vendor_packets_ = number("vendor_packets", 0) != 0;
  uint32_t loads_ = 0;
  uint32_t count_ = 0;
  hsa_agent_t agent_;
  LoadedCode shared_;
  std::minstd_rand random_;
  hsa_signal_t done_ = create_signal();
  hsa_queue_t* queue_;
  LoadedCode own_;
};

std::vector<Worker> start_job() {
  init();
  const std::vector<hsa_agent_t> agents = gpu_agents();
  std::vector<LoadedCode> shared;
  for (const hsa_agent_t agent : agents) {
    shared.push_back(load_code(agent, kSharedVariant, number("code_size", kSharedSize)));
    load_code(agent, kUnusedVariant, kSmallSize);
  }
  std::vector<Worker> workers;
  for (uint32_t i = 0; i < number("threads", 4); ++i)
    workers.emplace_back(i, agents[i % agents.size()], shared[i % agents.size()]);
  return workers;
}

void run_all(std::vector<Worker>& workers) {
  std::vector<std::thread> threads;
  threads.reserve(workers.size());
  for (Worker& worker : workers) threads.emplace_back(&Worker::run, &worker);
  for (std::thread& thread : threads) thread.join();
}

void run_until_input(std::vector<Worker>& workers) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  do {
    run_all(workers);
  } while (poll(&input, 1, static_cast<int>(number("rest_ms", 0))) == 0);
}

void await_sampling(size_t gpus) {
  for (int tries = 0; sampling_gpus() != gpus; ++tries) {
    require(tries < 6000, "the tool must follow its control file");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// One child exits through the exit handlers. Another lives on until its input ends.
void fork_children() {
  if (const pid_t child = fork(); child != 0) {
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "the child of a fork must exit cleanly");
  } else {
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): the child has one thread.
  }
  if (fork() != 0) return;
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  for (char ignored = 0; read(static_cast<int>(number("child_input", STDIN_FILENO)), &ignored, 1) > 0;) continue;
  _exit(0);
}

void take_step(const std::string& step, std::vector<Worker>& workers) {
  if (step == "run") {
    run_all(workers);
  } else if (step == "run-until-input") {
    run_until_input(workers);
  } else if (step == "pause") {
    std::cout << "paused\n" << std::flush;
    std::cin.ignore();
  } else if (step == "sampled" || step == "idle") {
    await_sampling(step == "idle" ? 0 : gpu_agents().size());
  } else if (step == "flood") {
    for (int i = 0; i < 24; ++i) deliver_buffer(gpu_agents()[0], 1 << 20, 4 << 20);
  } else if (step == "fork") {
    fork_children();
  } else if (step == "restart") {
    shut_down();
    workers = start_job();
  } else if (step == "exit") {
    std::exit(static_cast<int>(number("status", 0)));  // NOLINT(concurrency-mt-unsafe): as real jobs do.
  } else {
    require(step == "kill" && raise(SIGKILL) == 0, "there is no such step");
  }
}

}  // namespace
}  // namespace standin

int main(int count, char** arguments) {
  std::vector<std::string> steps;
  for (int i = 1; i < count; ++i) {
    if (!standin::set_option(arguments[i])) steps.emplace_back(arguments[i]);
  }
  if (steps.empty()) steps.emplace_back("run");
  // It runs after any handler that a tool registers.
  standin::require(std::atexit(standin::report) == 0, "cannot register the report");
  std::vector<standin::Worker> workers = standin::start_job();
  for (const std::string& step : steps) standin::take_step(step, workers);
  standin::shut_down();
  return static_cast<int>(standin::number("status", 0));
}
