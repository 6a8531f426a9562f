// Learns when dispatches end, through completion signals of the library's own.
#pragma once

#include "stream.h"

namespace wavelake {

// One GPU's watched dispatches. It is safe for many threads.
class Timer {
 public:
  explicit Timer(hsa_agent_t agent) : agent_(agent) {}

  // Returns the signal that the dispatch must complete, and owes the stream its
  // row. If too many are in flight, it returns the null signal and owes nothing.
  hsa_signal_t watch(const std::shared_ptr<Stream>& stream, const Launch& row);
  // Adds the rows of finished dispatches to their streams.
  void collect();
  // Adds every row that is owed; those of unfinished dispatches have no times.
  void settle();
  // Gives the signals that no dispatch holds back to the runtime.
  void release_signals();

 private:
  struct Watched {
    hsa_signal_t signal;
    // Null once the row has been added.
    std::shared_ptr<Stream> stream;
    Launch row;
  };

  static void pay(Watched& watched);

  hsa_agent_t agent_;
  std::mutex mutex_;
  std::vector<Watched> watched_;
  std::vector<hsa_signal_t> idle_;
};

}  // namespace wavelake
