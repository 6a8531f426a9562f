// Writes the bytes of code that ran, in parts between a stream's chunks.
#pragma once

#include <deque>
#include <set>

#include "code.h"
#include "spool.h"

namespace wavelake {

class CodeSender {
 public:
  explicit CodeSender(SpoolFolder& spool) : spool_(&spool) {}

  // Queues the code's bytes, unless this stream or this node has sent them.
  void add(const Code& code);
  // Writes up to a segment's worth, so that samples do not wait long. Reports whether it wrote any.
  bool send_some(uint64_t next_sequence, bool last);

 private:
  bool send_part(uint64_t next_sequence);

  SpoolFolder* spool_;
  std::set<Sha256> seen_;
  std::deque<std::shared_ptr<const CodeBytes>> waiting_;
  uint64_t offset_ = 0;
};

}  // namespace wavelake
