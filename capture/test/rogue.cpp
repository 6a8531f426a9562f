// A tool that breaks the rule that ROGUE names, to show that the stand-in notices.
// With no rule to break, it is another profiler that hooks queues.
#include <hsa/hsa_api_trace.h>

#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

HsaApiTable* table = nullptr;
decltype(hsa_queue_create)* create_plain_queue = nullptr;
hsa_agent_t gpu{};
hsa_ven_amd_pcs_t session{};

bool breaks(std::string_view rule) {
  const char* chosen = secure_getenv("ROGUE");
  return chosen != nullptr && rule == chosen;
}

void on_samples(void* /*client*/, size_t size, size_t /*lost*/, hsa_ven_amd_pcs_data_copy_callback_t copy, void* source) {
  std::vector<char> buffer(size);
  if (breaks("flush-in-callback")) table->pc_sampling_ext_->hsa_ven_amd_pcs_flush_fn(session);
  if (!breaks("no-copy")) copy(source, breaks("short-copy") ? size - 64 : size, buffer.data());
}

void on_packets(const void* packets, uint64_t count, uint64_t /*index*/, void* /*data*/,
                hsa_amd_queue_intercept_packet_writer write) {
  if (breaks("repeat-packet")) {
    // A repeated signal would break a second rule, and either might be noticed first.
    auto copy = *static_cast<const hsa_kernel_dispatch_packet_t*>(packets);
    copy.completion_signal = {};
    write(&copy, 1);
  }
  amd_aql_intercept_marker_t marker{};
  marker.format = AMD_AQL_FORMAT_INTERCEPT_MARKER;
  if (breaks("bad-marker")) write(&marker, 1);
  write(packets, count);
}

hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* data, uint32_t private_size,
                          uint32_t group_size, hsa_queue_t** queue) {
  auto* create = breaks("plain-queue") ? create_plain_queue : table->amd_ext_->hsa_amd_queue_intercept_create_fn;
  create(agent, size, type, on_error, data, private_size, group_size, queue);
  return table->amd_ext_->hsa_amd_queue_intercept_register_fn(*queue, on_packets, nullptr);
}

void start_sampling(const PcSamplingExtTable& pcs) {
  table->core_->hsa_iterate_agents_fn(
      [](hsa_agent_t agent, void*) {
        gpu = agent;
        return HSA_STATUS_SUCCESS;
      },
      nullptr);
  if (!breaks("no-asking")) {
    pcs.hsa_ven_amd_pcs_iterate_configuration_fn(
        gpu, [](const hsa_ven_amd_pcs_configuration_t*, void*) { return HSA_STATUS_SUCCESS; }, nullptr);
  }
  pcs.hsa_ven_amd_pcs_create_fn(gpu, HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1, HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES,
                                breaks("bad-interval") ? 1000 : 1024, 0, breaks("bad-size") ? 192 : 1 << 20, on_samples,
                                nullptr, &session);
  pcs.hsa_ven_amd_pcs_start_fn(session);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): ROCr chooses these names.
extern "C" bool OnLoad(HsaApiTable* root, uint64_t /*version*/, uint64_t /*failures*/, const char* const* /*names*/) {
  table = root;
  create_plain_queue = root->core_->hsa_queue_create_fn;
  root->core_->hsa_queue_create_fn = create_queue;
  if (secure_getenv("ROGUE") != nullptr) start_sampling(*root->pc_sampling_ext_);
  return !breaks("hook-and-fail");
}

extern "C" void OnUnload() {
  if (session.handle == 0 || breaks("no-stop")) return;
  const PcSamplingExtTable& pcs = *table->pc_sampling_ext_;
  pcs.hsa_ven_amd_pcs_stop_fn(session);
  if (breaks("restart")) pcs.hsa_ven_amd_pcs_start_fn(session);
  if (!breaks("no-flush")) pcs.hsa_ven_amd_pcs_flush_fn(session);
  pcs.hsa_ven_amd_pcs_destroy_fn(session);
  if (breaks("flush-after-destroy")) pcs.hsa_ven_amd_pcs_flush_fn(session);
}
// NOLINTEND(readability-identifier-naming)
