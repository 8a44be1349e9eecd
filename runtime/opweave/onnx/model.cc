#include "opweave/onnx/model.h"

#include <fcntl.h>

#include <climits>
#include <cstring>
#include <utility>

#include "opweave/base/error.h"
#include "opweave/memory/pages.h"
#include "opweave/onnx/model_reader.h"
#include "opweave/onnx/wire_fields.h"
#include "opweave/platform/files.h"

namespace opweave::runtime {
namespace {

template <class Read>
auto ReadMessage(std::string_view bytes, const char* what, const TensorStorage& storage, const Read& read) {
  if (bytes.starts_with("version https://git-lfs"))
    Fail("this is a Git LFS pointer, not ", what, "; run git lfs pull");
  if (bytes.size() > INT_MAX) Fail("protobuf cannot read more than 2 GiB; save the weights as external data");
  try {
    return read(WireMessage(bytes), storage);
  } catch (const protozero::exception&) {
    Fail("this is not ", what, ", or it is truncated or damaged");
  }
}

template <class Read>
auto ReadMessageFile(const std::filesystem::path& path, const char* what, DataFolders folders,
                     const Read& read) {
  const platform::File file(path, O_RDONLY);
  const std::shared_ptr<void> mapped = file.size() > 0 ? file.Map(0, file.size()) : nullptr;
  const std::string_view bytes(static_cast<const char*>(mapped.get()), file.size());
  const auto copy_large = [&](std::string_view part, std::span<std::byte> target) {
    // Reading one byte of a header may map a whole huge page, anywhere in the file.
    DiscardPages({static_cast<std::byte*>(mapped.get()), bytes.size()});
    file.ReadAt(part.data() - bytes.data(), target);
  };
  return WithPlace(path.string(), [&] {
    return ReadMessage(bytes, what, {std::move(folders), copy_large}, read);
  });
}

auto ModelWithin(const Limits& limits) {
  limits.Validate();
  return [&limits](const WireMessage& source, const TensorStorage& storage) {
    return ReadModel(source, storage, limits);
  };
}

}  // namespace

std::vector<std::pair<std::string, const Graph*>> SubgraphsOf(const Node& node) {
  std::vector<std::pair<std::string, const Graph*>> subgraphs;
  for (const auto& [name, value] : node.attributes) {
    const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&value);
    if (graph != nullptr && *graph != nullptr && !IsPrivateAttribute(name))
      subgraphs.emplace_back(name, graph->get());
  }
  return subgraphs;
}

Model ParseModel(std::string_view bytes, const std::optional<std::filesystem::path>& folder,
                 const Limits& limits, const DataFolders& other_folders) {
  TensorStorage storage{other_folders, [](std::string_view part, std::span<std::byte> target) {
                          std::memcpy(target.data(), part.data(), part.size());
                        }};
  if (folder) storage.folders.insert(storage.folders.begin(), *folder);
  return ReadMessage(bytes, "an ONNX model", storage, ModelWithin(limits));
}

Model LoadModel(const std::filesystem::path& path, const Limits& limits,
                const std::optional<std::filesystem::path>& data_root) {
  return ReadMessageFile(path, "an ONNX model", DataFoldersOf(path, data_root), ModelWithin(limits));
}

std::pair<std::string, Tensor> LoadNamedTensor(const std::filesystem::path& path) {
  return ReadMessageFile(path, "an ONNX tensor", DataFoldersOf(path),
                         [](const WireMessage& source, const TensorStorage& storage) {
                           return std::pair(source.Text(fields::tensor::kName),
                                            DecodeTensor(source, storage));
                         });
}

}  // namespace opweave::runtime
