// What the capture library costs, beside the bare stand-in and plain writes to the same
// disk: standin-bench LIBRARY. Costs are CPU time of all threads, the writer's included,
// and each ratio is the median of rounds in which both sides were measured.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <thread>

#include "standin/standin.h"

namespace standin {
namespace {

namespace fs = std::filesystem;

constexpr int kRounds = 9;
constexpr uint64_t kDispatches = 200'000;
constexpr uint64_t kBuffers = 32;
constexpr size_t kBufferSize = 4 << 20;
constexpr size_t kRecord = 64;

double cpu_ns() {
  timespec now{};
  require(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0, "there is no clock");
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

// A real job gives the writer time. Every side of a comparison rests alike.
void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(15)); }

void set_variable(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread reads the environment.
}

// Returns the cost of count writes of size bytes to a file.
double plain_writes(const fs::path& file, uint64_t count, size_t size) {
  const std::string bytes(size, 'x');
  const int fd = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  const double before = cpu_ns();
  for (uint64_t i = 0; i < count; ++i) {
    require(write(fd, bytes.data(), size) == static_cast<ssize_t>(size), "a plain write failed");
    if (size == kBufferSize) rest();
  }
  const double cost = cpu_ns() - before;
  close(fd);
  if (fs::is_regular_file(file)) fs::remove(file);
  return cost;
}

void dispatch_many(hsa_queue_t* queue, const LoadedCode& code) {
  hsa_kernel_dispatch_packet_t packet{};
  packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
  for (uint32_t i = 1; i <= kDispatches; ++i) {
    packet.grid_size_y = i;
    packet.kernel_object = code.kernel_object(i % kKernelKinds);
    submit(queue, &packet, 1);
    if (i % 8192 == 0) rest();
  }
}

void deliver_many(hsa_queue_t* /*queue*/, const LoadedCode& code) {
  for (uint64_t i = 0; i < kBuffers; ++i) {
    deliver_buffer(gpu_agents()[0], code.base, kBufferSize);
    rest();
  }
}

// Returns the cost of work and of the shutdown that writes out its last bytes.
double job_cost(const fs::path& folder, const std::string& library, const std::string& control, uint64_t least_written,
                const std::function<void(hsa_queue_t*, const LoadedCode&)>& work) {
  const fs::path spool = folder / "spool";
  fs::create_directory(spool);
  std::ofstream(spool / "control") << "version=1\n" << control;
  set_variable("WAVELAKE_SPOOL", spool);
  set_variable("HSA_TOOLS_LIB", library);
  init();
  const LoadedCode code = load_code(gpu_agents()[0], 1, 4096);
  hsa_queue_t* queue = nullptr;
  check(api().hsa_queue_create_fn(gpu_agents()[0], 16384, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  const double before = cpu_ns();
  work(queue, code);
  check(api().hsa_queue_destroy_fn(queue));
  check(api().hsa_executable_destroy_fn(code.executable));
  shut_down();
  const double cost = cpu_ns() - before;

  uint64_t written = 0;
  for (const auto& entry : fs::recursive_directory_iterator(spool)) written += entry.is_regular_file() ? entry.file_size() : 0;
  fs::remove_all(spool);
  require(written >= least_written, "records were shed, so the cost would be too low; run on a quieter machine");
  return cost;
}

struct Row {
  const char* name;
  // The highest ratio that passes, or 0 if there is no target.
  double target;
  std::vector<double> costs{}, ratios{};

  void add(double cost, double peer, uint64_t count) {
    costs.push_back(cost / static_cast<double>(count));
    ratios.push_back(cost / peer);
  }

  // Reports whether the target holds.
  bool print() {
    std::sort(costs.begin(), costs.end());
    std::sort(ratios.begin(), ratios.end());
    const double ratio = ratios[ratios.size() / 2];
    std::printf("%-44s %8.1f ns %6.2f", name, costs[costs.size() / 2], ratio);
    if (target != 0) std::printf("   at most %.0f: %s", target, ratio <= target ? "holds" : "MISSED");
    std::printf("\n");
    return target == 0 || ratio <= target;
  }
};

bool run_bench(const fs::path& folder, const std::string& library) {
  std::vector<Row> rows = {{"a write of 64 bytes to a file", 0},
                           {"the same to /dev/null", 0},
                           {"a dispatch on the bare stand-in", 0},
                           {"  the library adds, when idle", 0},
                           {"  in a campaign", 1},
                           {"  with dispatch times", 0},
                           {"a sample, in plain writes of 4 MiB", 0},
                           {"a sample, through the library", 2}};
  const fs::path file = folder / "plain";
  const uint64_t samples = kBuffers * kBufferSize / kRecord;
  const uint64_t dispatch_bytes = kDispatches * 2 * kRecord;
  for (int round = 0; round < kRounds; ++round) {
    const double small = plain_writes(file, kDispatches, kRecord);
    const double bare = job_cost(folder, "", "", 0, dispatch_many);
    rows[0].add(small, small, kDispatches);
    rows[1].add(plain_writes("/dev/null", kDispatches, kRecord), small, kDispatches);
    rows[2].add(bare, small, kDispatches);
    rows[3].add(job_cost(folder, library, "", 0, dispatch_many) - bare, small, kDispatches);
    rows[4].add(job_cost(folder, library, "campaign=bench\n", dispatch_bytes, dispatch_many) - bare, small, kDispatches);
    rows[5].add(job_cost(folder, library, "campaign=bench\ndispatch_times=1\n", dispatch_bytes, dispatch_many) - bare, small,
                kDispatches);
    // The first to use pages pays more for them, so each side is rehearsed.
    plain_writes(file, kBuffers, kBufferSize);
    const double large = plain_writes(file, kBuffers, kBufferSize);
    rows[6].add(large, large, samples);
    job_cost(folder, library, "campaign=bench\n", 0, deliver_many);
    rows[7].add(job_cost(folder, library, "campaign=bench\n", samples * kRecord, deliver_many), large, samples);
  }
  require(times_read() == kRounds * kDispatches, "some dispatches were not timed, so the cost would be too low");
  std::printf("%-44s %11s %6s\n", "", "CPU time", "writes");
  bool holds = true;
  for (Row& row : rows) holds = row.print() && holds;
  return holds;
}

}  // namespace
}  // namespace standin

int main(int count, char** arguments) try {
  standin::require(count == 2, "usage: standin-bench LIBRARY");
  standin::set_option("gpus=gfx942");
  standin::set_option("hurry=1");
  standin::set_variable("HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1");
  std::string folder = std::filesystem::temp_directory_path() / "wavelake-bench-XXXXXX";
  standin::require(mkdtemp(folder.data()) != nullptr, "cannot make a temporary folder");
  const bool holds = standin::run_bench(folder, arguments[1]);
  std::filesystem::remove_all(folder);
  return holds ? 0 : 1;
} catch (const std::exception& error) {
  standin::breach(error.what());
}
