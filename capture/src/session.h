// One GPU's sampling session in the runtime.
#pragma once

#include <array>
#include <optional>

#include "driver.h"
#include "journal.h"

namespace wavelake {

// Calls on a Session must not overlap. Its callback touches only the journal, so a
// flush, which runs that callback on the caller's thread, waits for no caller.
class Session {
 public:
  explicit Session(const Device& device) : device_(&device) {}

  // Picks a way to sample that the GPU allows now, or warns why there is none.
  [[nodiscard]] std::optional<Sampling> choose(const Control& control) const;
  // Starts sampling into a journal that outlives the session, or warns why not.
  bool open(Sampling sampling, Journal& journal);
  // Returns once every sample taken so far is in the journal. Reports whether it worked.
  bool flush();
  // Stops, flushes and destroys: a session that is started twice delivers only when flushed.
  void close();
  [[nodiscard]] bool is_open() const { return handle_.has_value(); }

 private:
  [[nodiscard]] std::string obstacle(Sampling sampling) const;
  [[nodiscard]] bool check(const char* step, hsa_status_t status) const;

  const Device* device_;
  std::optional<hsa_ven_amd_pcs_t> handle_;
  // After a refused create, the runtime cannot use that method on this GPU again.
  std::array<bool, 3> refused_{};
};

}  // namespace wavelake
