#include "opweave/ops/text/string_split.h"

#include "opweave/ops/common/tokens.h"

namespace opweave::ops {
namespace {

/// The bytes of the white space that a text starts with, by Python's list; 0 if it starts with another
/// character.
size_t LeadingBlank(std::string_view text) {
  constexpr std::string_view kWideBlanks[] = {
      "\u0085", "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
      "\u2007", "\u2008", "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"};
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return (first >= '\t' && first <= '\r') || (first >= 0x1C && first <= ' ') ? 1 : 0;
  for (const std::string_view blank : kWideBlanks) {
    if (text.starts_with(blank)) return blank.size();
  }
  return 0;
}

/// A negative number of splits never runs out.
void SplitAtBlanks(std::string_view text, int64_t splits, TokenLists& parts) {
  for (;; splits -= splits > 0 ? 1 : 0) {
    while (!text.empty() && LeadingBlank(text) > 0) text.remove_prefix(LeadingBlank(text));
    if (text.empty()) return;
    size_t length = splits == 0 ? text.size() : 1;
    while (length < text.size() && LeadingBlank(text.substr(length)) == 0) ++length;
    parts.Add(text.substr(0, length));
    text.remove_prefix(length);
  }
}

void SplitAtDelimiter(std::string_view text, std::string_view delimiter, int64_t splits, TokenLists& parts) {
  for (; splits != 0; splits -= splits > 0 ? 1 : 0) {
    const size_t length = text.find(delimiter);
    if (length == std::string_view::npos) break;
    parts.Add(text.substr(0, length));
    text.remove_prefix(length + delimiter.size());
  }
  parts.Add(text);
}

}  // namespace

void StringSplitOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  outputs.Set(kY, kString, FixedShape().Append(inputs[kX].shape()).Append(kUnknown).view());
  outputs.Set(kZ, kInt64, inputs[kX].shape());
}

void StringSplitOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                        Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const auto counts = context.Scratch<int64_t>(x.size());
  TokenLists parts;
  ForEachString(context, x, [&](int64_t at, std::string_view text) {
    attributes.delimiter.empty() ? SplitAtBlanks(text, attributes.maxsplit, parts)
                                 : SplitAtDelimiter(text, attributes.delimiter, attributes.maxsplit, parts);
    counts[at] = parts.Close();
  });
  parts.Write(outputs.Make(kY, kString, FixedShape().Append(x.shape()).Append(parts.longest()).view()), "");
  std::copy_n(counts.data(), x.size(), outputs.Make(kZ).as<int64_t>());
}

}  // namespace opweave::ops
