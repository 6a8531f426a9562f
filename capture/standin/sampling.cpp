// Sampling sessions. Each chiplet has a buffer and a thread of its own, and holds
// samples back for more than a lap of a ring unless it is flushed.
#include <algorithm>
#include <utility>

#include "machine.h"

namespace standin {

struct Chiplet {
  // Held while a callback runs, so that a flush waits for it.
  std::mutex delivering;
  std::vector<Sample> samples;
  std::thread thread;
};

struct Session {
  enum class State : uint8_t { kNew, kStarted, kStopped };

  uint64_t handle = 0;
  bool stochastic = false;
  size_t capacity = 0;
  hsa_ven_amd_pcs_data_ready_callback_t ready = nullptr;
  void* client = nullptr;
  // The GPU's sampler lock guards the state, the count and the samples.
  State state = State::kNew;
  // Whether it has sampled since its last flush while stopped. Its buffers may be empty by luck.
  std::atomic<bool> owes_flush{false};
  uint64_t taken = 0;
  std::condition_variable filled;
  std::array<Chiplet, 3> chiplets;
};

namespace {

constexpr size_t kDeliveryThreshold = 300;

// ROCr holds one lock for every call on any session.
std::mutex sessions_lock;
uint64_t last_session = 0;

struct Delivery {
  const Sample* samples;
  size_t size;
  bool copied;
};
thread_local Delivery* delivery = nullptr;

hsa_status_t copy_samples(void* source, size_t size, void* destination) {
  require(source == delivery && !delivery->copied && size == delivery->size,
          "the callback must copy exactly the size it is given, once, on its own thread");
  std::memcpy(destination, delivery->samples, size);
  delivery->copied = true;
  return HSA_STATUS_SUCCESS;
}

void call_ready(const Session& session, const Sample* samples, size_t count, size_t lost) {
  Delivery pending{samples, count * sizeof(Sample), false};
  delivery = &pending;
  session.ready(session.client, pending.size, lost, copy_samples, &pending);
  delivery = nullptr;
  require(pending.copied, "the callback must copy its samples");
}

void deliver(Gpu& gpu, Session& session, Chiplet& chiplet) {
  const std::lock_guard turn(chiplet.delivering);
  std::vector<Sample> samples;
  {
    const std::lock_guard lock(gpu.sampler);
    samples.swap(chiplet.samples);
  }
  for (const Sample& sample : samples) {
    const uint32_t place = sample.workgroup_id_y / kKernelSize;
    ++(place != 0 ? gpu.kernel_samples.at(place - 1) : *(sample.pc == 0 ? &gpu.invalid_samples : &gpu.own_samples));
  }
  std::this_thread::yield();
  for (size_t at = 0; at < samples.size(); at += session.capacity) {
    const size_t lost = samples.size() % 3;
    gpu.lost += lost;
    call_ready(session, &samples[at], std::min(session.capacity, samples.size() - at), number("misread_lost", lost));
  }
}

void run_chiplet(Gpu& gpu, Session& session, Chiplet& chiplet) {
  std::unique_lock lock(gpu.sampler);
  while (true) {
    session.filled.wait(
        lock, [&] { return session.state != Session::State::kStarted || chiplet.samples.size() >= kDeliveryThreshold; });
    if (session.state != Session::State::kStarted) return;
    lock.unlock();
    deliver(gpu, session, chiplet);
    lock.lock();
  }
}

std::vector<hsa_ven_amd_pcs_configuration_t> offers_of(const Gpu& gpu) {
  std::vector<hsa_ven_amd_pcs_configuration_t> offers = {
      {HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1, HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS, 1, SIZE_MAX, 0},
      {HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1, HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES, 256, 1U << 31,
       HSA_VEN_AMD_PCS_CONFIGURATION_FLAGS_INTERVAL_POWER_OF_2}};
  // A GPU in use lists only the running method, and ROCr drops its interval.
  if (const Rival rival = rival_on(gpu); rival.method != 0)
    return {{offers[rival.method - 1].method, offers[rival.method - 1].units, 0, 0, 0}};
  offers.resize(number("offers", gpu.target == "gfx90a" ? 1 : 2));
  return offers;
}

bool is_offered(const Gpu& gpu, hsa_ven_amd_pcs_method_kind_t method, hsa_ven_amd_pcs_units_t units, size_t interval) {
  const auto offers = offers_of(gpu);
  return std::any_of(offers.begin(), offers.end(), [&](const auto& offer) {
    const bool fits = interval >= offer.min_interval && interval <= offer.max_interval &&
                      (offer.flags == 0 || __builtin_popcountl(interval) == 1);
    return offer.method == method && offer.units == units &&
           (rival_on(gpu).method != 0 ? interval == rival_on(gpu).interval : fits);
  });
}

bool is_safe(const Gpu& gpu, bool stochastic) {
  const std::map<std::string, std::array<uint32_t, 2>> first = {
      {"gfx90a", {0x00001, UINT32_MAX}}, {"gfx942", {0x00003, 0x10003}}, {"gfx950", {0x10002, 0x10004}}};
  return first.count(gpu.target) != 0 && kfd_version() >= first.at(gpu.target)[stochastic ? 1 : 0];
}

hsa_status_t create_session(hsa_agent_t agent, hsa_ven_amd_pcs_method_kind_t method, hsa_ven_amd_pcs_units_t units,
                            size_t interval, size_t /*latency*/, size_t size, hsa_ven_amd_pcs_data_ready_callback_t ready,
                            void* client, hsa_ven_amd_pcs_t* out) {
  enter();
  Gpu& gpu = gpu_of(agent);
  const std::scoped_lock lock(sessions_lock, gpu.sampler);
  auto session = std::make_shared<Session>();
  session->stochastic = method == HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1;
  require(std::exchange(gpu.asked, false) && is_offered(gpu, method, units, interval),
          "a tool must ask first, and create only what is offered");
  require(is_safe(gpu, session->stochastic), "a tool must not sample with a driver that is too old for the GPU");
  require(size != 0 && size % 128 == 0, "the buffer's size must be a multiple of 128");
  require(!gpu.session, "a GPU has one session at a time");
  require(!gpu.refused, "a method that was refused stays unusable");
  gpu.refused = number("refuse_create", 0) != 0;
  if (gpu.refused) return static_cast<hsa_status_t>(HSA_STATUS_ERROR_RESOURCE_BUSY);
  out->handle = session->handle = ++last_session;
  session->capacity = size / sizeof(Sample);
  session->ready = ready;
  session->client = client;
  gpu.session = session;
  ++gpu.sessions;
  return HSA_STATUS_SUCCESS;
}

template <void (*Action)(Gpu&, Session&)>
hsa_status_t on_session(hsa_ven_amd_pcs_t handle) {
  enter();
  require(delivery == nullptr, "the callback must not flush, or make any other call on a session");
  const std::lock_guard lock(sessions_lock);
  for (Gpu& gpu : gpus()) {
    if (const auto session = gpu.session; session && session->handle == handle.handle) {
      Action(gpu, *session);
      return HSA_STATUS_SUCCESS;
    }
  }
  breach("a session must exist");
}

void start_session(Gpu& gpu, Session& session) {
  const std::lock_guard lock(gpu.sampler);
  require(session.state == Session::State::kNew, "a session that was stopped must be destroyed, not started again");
  session.state = Session::State::kStarted;
  session.owes_flush = true;
  for (Chiplet& chiplet : session.chiplets)
    chiplet.thread = std::thread(run_chiplet, std::ref(gpu), std::ref(session), std::ref(chiplet));
}

void stop_session(Gpu& gpu, Session& session) {
  {
    const std::lock_guard lock(gpu.sampler);
    if (std::exchange(session.state, Session::State::kStopped) != Session::State::kStarted) return;
  }
  session.filled.notify_all();
  for (Chiplet& chiplet : session.chiplets) chiplet.thread.join();
}

void flush_session(Gpu& gpu, Session& session) {
  ++gpu.flushes;
  for (Chiplet& chiplet : session.chiplets) deliver(gpu, session, chiplet);
  const std::lock_guard lock(gpu.sampler);
  session.owes_flush = session.state == Session::State::kStarted;
}

void destroy_session(Gpu& gpu, Session& session) {
  const std::lock_guard lock(gpu.sampler);
  require(!session.owes_flush, "a session must be stopped and then flushed before it is destroyed");
  gpu.session.reset();
}

}  // namespace

void take_sample(Gpu& gpu, Sample sample) {
  const std::lock_guard lock(gpu.sampler);
  if (!gpu.session || gpu.session->state != Session::State::kStarted) return;
  Session& session = *gpu.session;
  const uint64_t chiplet = session.taken++ % session.chiplets.size();
  if (sample.pc != 0) {
    sample.exec_mask = UINT64_MAX;
    sample.chiplet = chiplet & 7;
    sample.timestamp = boot_ns();
    // Valid, and either issued or waiting on a counter. Host trap leaves the word undefined.
    sample.perf_snapshot_data = session.stochastic ? 1 | ((sample.pc & 4) >> 1) | (2 << 7) : 0xdeadbeee;
  }
  std::vector<Sample>& samples = session.chiplets.at(chiplet).samples;
  samples.push_back(sample);
  if (samples.size() == kDeliveryThreshold) session.filled.notify_all();
}

size_t sampling_gpus() {
  return std::count_if(gpus().begin(), gpus().end(), [](Gpu& gpu) {
    const std::lock_guard lock(gpu.sampler);
    return gpu.session && gpu.session->state == Session::State::kStarted;
  });
}

void deliver_buffer(hsa_agent_t agent, uint64_t pc, size_t size) {
  static auto* const samples = new std::vector<Sample>;
  for (Sample sample{}; samples->size() < size / sizeof sample; samples->push_back(sample))
    sample.pc = pc + samples->size() % 1024 * 4;
  const std::lock_guard lock(sessions_lock);
  require(gpu_of(agent).session != nullptr, "the GPU is not being sampled");
  gpu_of(agent).invalid_samples += size / sizeof(Sample);
  call_ready(*gpu_of(agent).session, samples->data(), size / sizeof(Sample), 0);
}

void install_sampling(HsaApiTableContainer& tables) {
  PcSamplingExtTable& table = tables.pc_sampling_ext;
  table.hsa_ven_amd_pcs_iterate_configuration_fn = [](hsa_agent_t agent, hsa_ven_amd_pcs_iterate_configuration_callback_t visit,
                                                      void* data) {
    enter();
    const auto offers = offers_of(gpu_of(agent));
    for (const auto& offer : offers) visit(&offer, data);
    const std::lock_guard lock(gpu_of(agent).sampler);
    gpu_of(agent).asked = true;
    return offers.empty() ? HSA_STATUS_ERROR : HSA_STATUS_SUCCESS;
  };
  table.hsa_ven_amd_pcs_create_fn = create_session;
  table.hsa_ven_amd_pcs_start_fn = on_session<start_session>;
  table.hsa_ven_amd_pcs_stop_fn = on_session<stop_session>;
  table.hsa_ven_amd_pcs_flush_fn = on_session<flush_session>;
  table.hsa_ven_amd_pcs_destroy_fn = on_session<destroy_session>;
}

}  // namespace standin
