#include "opweave/ops/common/equation.h"

#include <map>

#include "opweave/base/error.h"

namespace opweave::ops {
namespace {

using routines::Labels;

constexpr std::string_view kEllipsis = "...";
static_assert(kMaxRank < 'A', "The axes under an ellipsis are labelled with their distance from its end.");

bool IsLetter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

/// A term as it is written.
struct WrittenTerm {
  explicit WrittenTerm(std::string_view text) : letters(text), ellipsis(text.find(kEllipsis)) {
    if (has_ellipsis()) letters.erase(ellipsis, kEllipsis.size());
    if (!std::ranges::all_of(letters, IsLetter))
      Fail("the term '", text, "' of the equation may have only letters and one '...'");
  }

  bool has_ellipsis() const { return ellipsis != std::string_view::npos; }

  Labels With(size_t ellipsis_axes) const {
    Labels labels = letters;
    for (size_t distance = 1; distance <= ellipsis_axes; ++distance)
      labels.insert(ellipsis, 1, static_cast<char>(distance));
    return labels;
  }

  std::string letters;
  size_t ellipsis;
};

/// Adds the lengths of one input. Between inputs, a length of 1 broadcasts.
void BroadcastLabelLengths(const Labels& labels, Dims shape, size_t input, std::map<char, int64_t>& lengths) {
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const char label = labels[axis];
    const int64_t length = shape[axis];
    if (!MayEqual(shape[labels.find(label)], length))
      Fail("the diagonal '", label, "' of input ", input, " needs equal lengths, but it has shape ",
           DimsText(shape));
    FixedShape merged;
    merged.Append(lengths.try_emplace(label, 1).first->second);
    if (!BroadcastDims(merged, {&length, 1}))
      Fail("'", IsLetter(label) ? std::string_view(&label, 1) : kEllipsis, "' has length ", length,
           " in input ", input, " ", DimsText(shape), ", but ", lengths[label], " before it");
    lengths[label] = merged.view()[0];
  }
}

/// The ellipsis, and then the letters that occur once, in the order of ASCII.
std::string ImplicitResult(std::string_view terms) {
  std::string letters;
  std::ranges::copy_if(terms, std::back_inserter(letters),
                       [&](char label) { return IsLetter(label) && std::ranges::count(terms, label) == 1; });
  std::ranges::sort(letters);
  return Concat(kEllipsis, letters);
}

}  // namespace

Equation::Equation(std::string_view text, const Inputs& inputs) {
  std::string compact(text);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  std::string_view terms = std::string_view(compact).substr(0, arrow);
  const WrittenTerm last(arrow != std::string::npos ? compact.substr(arrow + 2) : ImplicitResult(terms));
  if (const size_t count = std::ranges::count(terms, ',') + 1; count != inputs.size())
    Fail("the equation '", text, "' has ", count, " terms, but there are ", inputs.size(), " inputs");
  std::map<char, int64_t> lengths;
  size_t ellipsis_axes = 0;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const std::string_view written = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(written.size() + 1, terms.size()));
    const WrittenTerm term(written);
    const Dims shape = inputs[input].shape();
    if (shape.size() < term.letters.size() || (shape.size() > term.letters.size() && !term.has_ellipsis()))
      Fail("the term '", written, "' does not fit input ", input, ", which has shape ", DimsText(shape));
    ellipsis_axes = std::max(ellipsis_axes, shape.size() - term.letters.size());
    BroadcastLabelLengths(operands.emplace_back(term.With(shape.size() - term.letters.size())), shape, input,
                          lengths);
  }
  result = last.With(last.has_ellipsis() ? ellipsis_axes : 0);
  if (result.size() > kMaxRank)
    Fail("the result would have rank ", result.size(), ", and the most is ", kMaxRank);
  for (const char label : result) {
    if (!lengths.contains(label) || std::ranges::count(result, label) > 1)
      Fail("'", label, "' in the result of '", text, "' must occur once there, and in an input");
    shape.Append(lengths[label]);
  }
}

}  // namespace opweave::ops
