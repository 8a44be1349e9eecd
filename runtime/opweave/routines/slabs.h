// Shares work on whole channels among threads, in either layout.
#pragma once

#include <algorithm>

#include "opweave/op/context.h"
#include "opweave/routines/interval.h"

namespace opweave::routines {

/// [batch, channels, pixels], or [batch, pixels, channels].
struct ChannelLayout {
  int64_t batch;
  int64_t channels;
  int64_t pixels;
  bool is_channels_last;
};

/// Some whole channels of one image, which are consecutive in memory. With channels last, that is all of
/// them.
struct Slab {
  /// How far into the tensor it starts, in elements.
  int64_t offset() const { return first * pixels; }

  int64_t first;          ///< Counted through the channels of all images.
  int64_t first_channel;  ///< Counted within its image.
  int64_t channels;
  int64_t pixels;
  bool is_channels_last;
  runtime::Team team;  ///< The threads that are left for the slab itself.
};

/// Team::ForRanges for items of this many elements, in pieces between which the run can be stopped.
template <class Body>
void ForPieces(const ops::Context& context, runtime::Team team, int64_t count, int64_t elements,
               const Body& body) {
  constexpr int64_t kPieceElements = 1 << 18;
  const int64_t piece = kPieceElements / std::max<int64_t>(elements, 1) + 1;
  team.ForRanges(count, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += piece) {
      context.CheckStop();
      body(begin, std::min(begin + piece, end));
    }
  });
}

/// Calls visit(slab) for slabs of whole groups of channels, which are small enough to stay in the cache if
/// they can be. Where there are enough, each has a thread to itself. The layout must not be empty.
template <class Visit>
void ForEachSlab(runtime::Team team, const ChannelLayout& layout, int64_t group_size, const Visit& visit) {
  constexpr int64_t kSlabElements = 1 << 16;
  const int64_t groups = layout.channels / group_size;
  const int64_t wanted = std::max(team.tasks / layout.batch, layout.channels * layout.pixels / kSlabElements);
  // With one pixel, both layouts are the same, and lanes along the channels are the quicker.
  const bool is_channels_last = layout.is_channels_last || layout.pixels == 1;
  const int64_t parts = layout.is_channels_last ? 1 : std::clamp<int64_t>(wanted, 1, groups);
  const int64_t slabs = layout.batch * parts;
  const bool shares_slabs = slabs % team.threads() == 0 || slabs >= 4 * team.threads();
  (shares_slabs ? team : runtime::Team()).ForRanges(slabs, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Interval part = PartOf(groups, parts, index % parts);
      const int64_t channel = part.begin * group_size;
      visit(Slab{index / parts * layout.channels + channel, channel, part.size() * group_size, layout.pixels,
                 is_channels_last, shares_slabs ? runtime::Team() : team});
    }
  });
}

}  // namespace opweave::routines
