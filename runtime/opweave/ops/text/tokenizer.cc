#include "opweave/ops/text/tokenizer.h"

#include <optional>
#include <utility>

#include "opweave/external/regex.h"
#include "opweave/external/unicode.h"
#include "opweave/ops/common/states.h"
#include "opweave/ops/common/tokens.h"

namespace opweave::ops {
namespace {

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

/// Where the character after the one at `at` starts. That is past the end if there is none at `at`.
size_t NextCharacter(std::string_view text, size_t at) {
  for (++at; at < text.size() && !StartsCharacter(text[at]);) ++at;
  return at;
}

}  // namespace

/// With neither kind of expression, each character is a token.
struct TokenizerOp::State {
  using Tokens = std::vector<std::string_view>;

  bool IsLongEnough(std::string_view token) const {
    return std::ranges::count_if(token, StartsCharacter) >= shortest;
  }

  void FindTokens(const Context& context, std::string_view text, Tokens& tokens) const {
    for (size_t start = 0; start < text.size();) {
      // Each search may read to the end of the text.
      context.CheckStop();
      const std::optional<std::string_view> match = token->Find(text, start);
      if (!match) return;
      const size_t first = match->data() - text.data();
      const bool is_kept = IsLongEnough(*match);
      if (is_kept) tokens.push_back(*match);
      start = is_kept ? first + match->size() : NextCharacter(text, first);
    }
  }

  void SplitAt(const Context& context, const external::Regex& separator, std::string_view text,
               Tokens& tokens) const {
    for (size_t start = 0; start < text.size();) {
      context.CheckStop();
      const std::string_view match = separator.Find(text, start).value_or(text.substr(text.size()));
      const size_t first = match.data() - text.data();
      if (const std::string_view part = text.substr(start, first - start); IsLongEnough(part))
        tokens.push_back(part);
      start = match.empty() ? NextCharacter(text, first) : first + match.size();
    }
  }

  Tokens Cut(const Context& context, std::string_view text) const {
    external::RequireUtf8(text);
    Tokens tokens;
    if (token) {
      FindTokens(context, text, tokens);
    } else if (separators.empty()) {
      for (size_t at = 0; at < text.size(); at += tokens.back().size())
        tokens.push_back(text.substr(at, NextCharacter(text, at) - at));
    } else {
      tokens = {text};
      for (const external::Regex& separator : separators) {
        for (const std::string_view part : std::exchange(tokens, {}))
          SplitAt(context, separator, part, tokens);
      }
    }
    return tokens;
  }

  int64_t shortest = 0;
  std::optional<external::Regex> token;
  std::vector<external::Regex> separators;
};

void TokenizerOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  const TensorView& x = inputs[kX];
  if (x.rank != 1 && x.rank != 2) Fail("x must have rank 1 or 2, but has shape ", DimsText(x.shape()));
  outputs.Set(kY, kString, FixedShape().Append(x.shape()).Append(kUnknown).view());
}

std::shared_ptr<const TokenizerOp::State> TokenizerOp::Prepare(InstructionSet /*instruction_set*/,
                                                               const Attributes& attributes,
                                                               const Inputs& /*constants*/) {
  const std::span<const std::string_view> separators = attributes.separators;
  if (separators.empty() && attributes.tokenexp.empty()) Fail("needs separators or tokenexp");
  const bool cuts_characters =
      separators.empty() ? attributes.tokenexp == "." : separators.size() == 1 && separators[0].empty();
  if (attributes.mincharnum < 1 || (cuts_characters && attributes.mincharnum > 1))
    Fail("mincharnum must be ", cuts_characters ? "1 if the tokens are characters" : "at least 1", ", not ",
         attributes.mincharnum);
  auto state = std::make_shared<State>();
  state->shortest = attributes.mincharnum;
  if (cuts_characters) return state;
  if (separators.empty()) state->token.emplace(attributes.tokenexp);
  for (const std::string_view separator : separators) state->separators.emplace_back(separator);
  return state;
}

void TokenizerOp::Run(const Context& context, const State* state, const Attributes& attributes,
                      const Inputs& inputs, Outputs& outputs) {
  const auto rules = StateOrNew<TokenizerOp>(context, state, attributes, inputs);
  TokenLists lists;
  bool has_tokens = false;
  ForEachString(context, inputs[kX], [&](int64_t /*at*/, std::string_view text) {
    if (attributes.mark) lists.Add("\2");
    for (const std::string_view token : rules->Cut(context, text)) {
      lists.Add(token);
      has_tokens = true;
    }
    if (attributes.mark) lists.Add("\3");
    lists.Close();
  });
  // Without any token there are no marks either.
  const TensorView y = outputs.Make(
      kY, kString, FixedShape().Append(inputs[kX].shape()).Append(has_tokens ? lists.longest() : 0).view());
  if (has_tokens) lists.Write(y, attributes.pad_value);
}

}  // namespace opweave::ops
