#include "session.h"

#include <vector>

#include "background.h"
#include "log.h"

namespace wavelake {
namespace {

constexpr size_t kLatencyMicroseconds = 1000;

using Offer = hsa_ven_amd_pcs_configuration_t;

hsa_ven_amd_pcs_method_kind_t kind_of(Method method) {
  return method == Method::kHostTrap ? HSA_VEN_AMD_PCS_METHOD_HOSTTRAP_V1 : HSA_VEN_AMD_PCS_METHOD_STOCHASTIC_V1;
}

hsa_ven_amd_pcs_units_t units_of(Method method) {
  return method == Method::kHostTrap ? HSA_VEN_AMD_PCS_INTERVAL_UNITS_MICRO_SECONDS
                                     : HSA_VEN_AMD_PCS_INTERVAL_UNITS_CLOCK_CYCLES;
}

uint64_t usual_interval(Method method) { return method == Method::kHostTrap ? 512 : 1 << 20; }

std::optional<Offer> find_offer(hsa_agent_t agent, Method method) {
  struct Search {
    Method method;
    std::optional<Offer> found;
  } search{method, std::nullopt};
  hsa().pcs.hsa_ven_amd_pcs_iterate_configuration_fn(
      agent,
      [](const Offer* offer, void* data) {
        auto& state = *static_cast<Search*>(data);
        if (offer->method == kind_of(state.method) && offer->units == units_of(state.method)) state.found = *offer;
        return HSA_STATUS_SUCCESS;
      },
      &search);
  return search.found;
}

void on_samples(void* data, size_t size, size_t lost, hsa_ven_amd_pcs_data_copy_callback_t copy, void* source) {
  auto& journal = *static_cast<Journal*>(data);
  const bool taken = guarded([&] {
    Buffer buffer = journal.buffer_for(size);
    if (size == 0 || copy(source, size, buffer.bytes.get()) == HSA_STATUS_SUCCESS) {
      journal.add_samples(std::move(buffer));
    } else {
      journal.shed(size / kRecordSize);
    }
  });
  if (!taken) journal.shed(size / kRecordSize);
  if (lost != 0) journal.add_lost(lost);
}

}  // namespace

std::string Session::obstacle(Sampling sampling) const {
  const std::string method = name_of(sampling.method);
  if (refused_[static_cast<size_t>(sampling.method)]) {
    return device_->identity + " refused " + method + " sampling earlier, and the runtime cannot retry until the job restarts";
  }
  const DriverVerdict verdict = ask_driver(*device_, sampling);
  if (!verdict.problem.empty()) return verdict.problem;
  const std::optional<Offer> offer = find_offer(device_->agent, sampling.method);
  if (!offer)
    return "the runtime offers no " + method + " sampling on " + device_->target + "; upgrade ROCm and the GPU's firmware";

  const uint64_t interval = sampling.interval;
  const bool powers = (offer->flags & HSA_VEN_AMD_PCS_CONFIGURATION_FLAGS_INTERVAL_POWER_OF_2) != 0;
  const bool fits =
      interval >= offer->min_interval && interval <= offer->max_interval && (!powers || (interval & (interval - 1)) == 0);
  if (fits || verdict.shared) return {};
  return device_->target + " cannot do " + sampling.str() + "; use " + (powers ? "a power of two from " : "") +
         std::to_string(offer->min_interval) + " to " + std::to_string(offer->max_interval);
}

std::optional<Sampling> Session::choose(const Control& control) const {
  std::string problem;
  for (const Method method : {Method::kStochastic, Method::kHostTrap}) {
    if (control.method.value_or(method) != method) continue;
    const Sampling sampling{method, control.interval != 0 ? control.interval : usual_interval(method)};
    problem = obstacle(sampling);
    if (problem.empty()) return sampling;
    note(problem);
  }
  warn(problem + "; running unprofiled");
  return std::nullopt;
}

bool Session::open(Sampling sampling, Journal& journal) {
  if (const std::string problem = obstacle(sampling); !problem.empty()) {
    warn(problem + "; running unprofiled");
    return false;
  }
  hsa_ven_amd_pcs_t handle{};
  const hsa_status_t status =
      hsa().pcs.hsa_ven_amd_pcs_create_fn(device_->agent, kind_of(sampling.method), units_of(sampling.method),
                                          sampling.interval, kLatencyMicroseconds, kBufferSize, on_samples, &journal, &handle);
  if (status != HSA_STATUS_SUCCESS) {
    refused_[static_cast<size_t>(sampling.method)] = true;
    warn(device_->identity + " refused " + sampling.str() + " (" + status_text(status) +
         "); another profiler may be using it; running unprofiled");
    return false;
  }
  handle_ = handle;
  if (check("start", hsa().pcs.hsa_ven_amd_pcs_start_fn(handle))) return true;
  close();
  return false;
}

bool Session::flush() { return !handle_ || check("flush", hsa().pcs.hsa_ven_amd_pcs_flush_fn(*handle_)); }

void Session::close() {
  if (!handle_) return;
  const hsa_ven_amd_pcs_t handle = *handle_;
  handle_.reset();
  const hsa_status_t stopped = hsa().pcs.hsa_ven_amd_pcs_stop_fn(handle);
  const hsa_status_t flushed = hsa().pcs.hsa_ven_amd_pcs_flush_fn(handle);
  const hsa_status_t destroyed = hsa().pcs.hsa_ven_amd_pcs_destroy_fn(handle);
  if (check("stop", stopped) && check("flush", flushed) && check("release", destroyed)) report_progress();
}

bool Session::check(const char* step, hsa_status_t status) const {
  if (status == HSA_STATUS_SUCCESS) return true;
  guarded([&] { warn(std::string("cannot ") + step + " sampling on " + device_->identity + ": " + status_text(status)); });
  return false;
}

}  // namespace wavelake
