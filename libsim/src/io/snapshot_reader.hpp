#pragma once

#include <vector>

#include "sim/io/read.hpp"

#include "io/decoder.hpp"

namespace sim::detail {

/// Makes the edits that `options` asks for, and fills the decoder's snapshot.
void decode_store(Decoder& in, ObjectStore& store, const ReadOptions& options);

/// Empties the decoder's snapshot. The table of symbols stays, so that what is decoded next shares it.
Snapshot take_snapshot(Decoder& in);

/// Decodes objects that come later into a snapshot of their own, once the first has been taken.
Snapshot decode_applied(Decoder& in, const std::vector<RawObject>& objects);

}  // namespace sim::detail
