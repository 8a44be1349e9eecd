#include "opweave/ops/image/non_max_suppression.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "opweave/ops/common/ranking.h"

namespace opweave::ops {
namespace {

struct SuppressionSettings {
  int64_t most_boxes;
  float iou_threshold;
  std::optional<float> score_threshold;
  bool has_centres;
};

/// The boxes that one class has selected so far, with an array for each edge, so that comparing vectorises.
class SelectedBoxes {
 public:
  SelectedBoxes(const Context& context, const SuppressionSettings& settings)
      : settings_(settings),
        room_(RoundUp(settings.most_boxes, kGroup)),
        values_(context.Scratch<float>(5 * room_)) {}

  int64_t size() const { return size_; }

  /// Adds a box unless it overlaps a selected one too much.
  bool TryAdd(const float* given) {
    const Box box = BoxOf(given);
    for (int64_t first = 0; first < size_; first += kGroup) {
      if (GroupSuppresses(first, box)) return false;
    }
    // The rest of a group is boxes without area, which suppress nothing.
    for (int64_t at = size_; size_ % kGroup == 0 && at < size_ + kGroup; ++at) Store(at, {});
    Store(size_++, box);
    return true;
  }

 private:
  static constexpr int64_t kGroup = 32;

  struct Box {
    float top;
    float left;
    float bottom;
    float right;
    float area;
  };

  Box BoxOf(const float* v) const {
    Box box =
        settings_.has_centres
            ? Box{v[1] - v[3] / 2, v[0] - v[2] / 2, v[1] + v[3] / 2, v[0] + v[2] / 2, 0}
            : Box{std::min(v[0], v[2]), std::min(v[1], v[3]), std::max(v[2], v[0]), std::max(v[3], v[1]), 0};
    box.area = (box.bottom - box.top) * (box.right - box.left);
    return box;
  }

  void Store(int64_t at, const Box& box) {
    for (const float value : {box.top, box.left, box.bottom, box.right, box.area}) {
      values_[at] = value;
      at += room_;
    }
  }

  bool GroupSuppresses(int64_t first, Box box) const {
    const float* tops = values_.data() + first;
    const float* lefts = tops + room_;
    const float* bottoms = lefts + room_;
    const float* rights = bottoms + room_;
    const float* areas = rights + room_;
    const float threshold = settings_.iou_threshold;
    int32_t suppressors = 0;
    for (int64_t at = 0; at < kGroup; ++at) {
      const float height = std::min(bottoms[at], box.bottom) - std::max(tops[at], box.top);
      const float width = std::min(rights[at], box.right) - std::max(lefts[at], box.left);
      const float shared = height * width;
      // With one negative side the ratio is negative or meaningless, and with two it would look right.
      suppressors |= static_cast<int32_t>(height > 0) & static_cast<int32_t>(width > 0) &
                     static_cast<int32_t>(shared / (areas[at] + box.area - shared) > threshold);
    }
    return suppressors != 0;
  }

  const SuppressionSettings& settings_;
  int64_t room_;
  int64_t size_ = 0;
  Context::Memory<float> values_;
};

/// Lists the boxes that one class selects, best first, and returns their count.
int64_t SelectBoxes(const Context& context, const SuppressionSettings& settings, const float* boxes,
                    const float* scores, int64_t count, uint32_t* chosen) {
  // A key sorts by score, and then puts the first of equals on top.
  const auto keys = context.Scratch<int64_t>(count);
  int64_t* end = keys.data();
  for (int64_t box = 0; box < count; ++box) {
    if (!settings.score_threshold || scores[box] > *settings.score_threshold)
      *end++ = int64_t{SortKey(scores[box])} * (int64_t{1} << 32) + (UINT32_MAX - box);
  }
  // Often only the first few are needed, so they are not sorted.
  std::make_heap(keys.data(), end);
  SelectedBoxes selected(context, settings);
  for (; end > keys.data() && selected.size() < settings.most_boxes; --end) {
    if ((end - keys.data()) % 64 == 0) context.CheckStop();
    std::pop_heap(keys.data(), end);
    const uint32_t box = ~static_cast<uint32_t>(end[-1]);
    if (selected.TryAdd(boxes + int64_t{4} * box)) *chosen++ = box;
  }
  return selected.size();
}

/// Exporters give an empty tensor for an input that they leave out.
bool HasSetting(const Inputs& inputs, size_t input) { return ListLength(inputs, input) != 0; }

SuppressionSettings ReadSuppressionSettings(bool has_centres, const Inputs& inputs) {
  using Op = NonMaxSuppressionOp;
  SuppressionSettings settings{0, 0, std::nullopt, has_centres};
  if (HasSetting(inputs, Op::kMaxOutputBoxesPerClass))
    settings.most_boxes =
        std::clamp<int64_t>(ReadInteger(inputs, Op::kMaxOutputBoxesPerClass), 0, inputs[Op::kBoxes].dims[1]);
  if (HasSetting(inputs, Op::kIouThreshold))
    settings.iou_threshold = static_cast<float>(ReadReal(inputs, Op::kIouThreshold));
  if (HasSetting(inputs, Op::kScoreThreshold))
    settings.score_threshold = static_cast<float>(ReadReal(inputs, Op::kScoreThreshold));
  if (!(settings.iou_threshold >= 0 && settings.iou_threshold <= 1))
    Fail("iou_threshold must be from 0 to 1, not ", settings.iou_threshold);
  return settings;
}

}  // namespace

void NonMaxSuppressionOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs,
                                OutputFacts& outputs) {
  const Dims boxes = inputs[kBoxes].shape();
  const Dims scores = inputs[kScores].shape();
  if (boxes.size() != 3 || scores.size() != 3 || !MayEqual(boxes[2], 4) || !MayEqual(boxes[0], scores[0]) ||
      !MayEqual(boxes[1], scores[2]))
    Fail("boxes must be [batch,count,4] and scores [batch,classes,count], but they are ", DimsText(boxes),
         " and ", DimsText(scores));
  const int64_t shape[] = {kUnknown, 3};
  outputs.Set(kSelectedIndices, kInt64, shape);
}

void NonMaxSuppressionOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                              Outputs& outputs) {
  const SuppressionSettings settings = ReadSuppressionSettings(attributes.center_point_box, inputs);
  const TensorView& scores = inputs[kScores];
  const int64_t classes = scores.dims[1];
  const int64_t count = scores.dims[2];
  const int64_t lists = scores.size() == 0 || settings.most_boxes == 0 ? 0 : scores.dims[0] * classes;
  if (lists > 0 && count > UINT32_MAX)
    Fail("cannot choose among ", count, " boxes: the limit is ", UINT32_MAX);
  const auto sizes = context.Scratch<int64_t>(lists);
  const auto chosen = context.Scratch<uint32_t>(lists * settings.most_boxes);
  context.TeamFor(scores).ForRanges(lists, [&](int64_t begin, int64_t end) {
    for (int64_t list = begin; list < end; ++list) {
      if (list % 64 == 0) context.CheckStop();
      sizes[list] =
          SelectBoxes(context, settings, inputs[kBoxes].as<float>() + list / classes * count * 4,
                      scores.as<float>() + list * count, count, &chosen[list * settings.most_boxes]);
    }
  });
  const int64_t shape[] = {std::accumulate(sizes.data(), sizes.data() + lists, int64_t{0}), 3};
  auto* next = outputs.Make(kSelectedIndices, kInt64, shape).as<int64_t>();
  for (int64_t list = 0; list < lists; ++list) {
    for (int64_t rank = 0; rank < sizes[list]; ++rank) {
      *next++ = list / classes;
      *next++ = list % classes;
      *next++ = chosen[list * settings.most_boxes + rank];
    }
  }
}

}  // namespace opweave::ops
