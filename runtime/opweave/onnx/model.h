// An ONNX model in memory, and how to load one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opweave/dispatch/node.h"
#include "opweave/onnx/external_data.h"
#include "opweave/onnx/limits.h"

namespace opweave::runtime {

struct Dimension {
  std::optional<int64_t> size = {};  ///< Absent if any size will do.
  std::string symbol = {};
};

/// What a graph declares about an input or output.
struct ValueInfo {
  std::string name;
  int32_t element_type = kUndefinedType;             ///< kUndefinedType if it is not declared.
  std::optional<std::vector<Dimension>> shape = {};  ///< Absent if not even the rank is declared.
  bool is_sequence = false;                          ///< The type and shape are then those of its tensors.
  bool is_optional = false;
  /// For a map, or with `is_sequence` a sequence of maps. The element type is then that of the values.
  int32_t key_type = kUndefinedType;
};

struct Graph {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
  std::map<std::string, Tensor> initializers;
  std::vector<Node> nodes;
};

/// An operator that a model defines by other operators.
struct Function {
  std::string domain;
  std::string name;
  std::string overload;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes defaults;
  std::vector<Node> nodes;
  std::map<std::string, int64_t> opsets;
};

/// A node's graph attributes, in the order of their names.
std::vector<std::pair<std::string, const Graph*>> SubgraphsOf(const Node& node);

/// What a model says about itself.
struct Metadata {
  std::string producer_name;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  int64_t version = 0;
  std::map<std::string, std::string> properties;
};

struct Model {
  std::map<std::string, int64_t> opsets;  ///< By domain; ONNX's own is "".
  Graph graph;
  std::vector<Function> functions = {};
  std::vector<std::string> warnings = {};  ///< What was odd about its file.
  Metadata metadata = {};
  uint64_t sparse_zero_bytes = 0;  ///< The part of its tensors that sparse ones left out of the file.
};

/// Reads an .onnx file. Its external data must lie inside DataFoldersOf(path, data_root).
Model LoadModel(const std::filesystem::path& path, const Limits& limits = {},
                const std::optional<std::filesystem::path>& data_root = {});

/// Reads a serialised ModelProto. Its external data must lie inside `folder` or one of the others.
Model ParseModel(std::string_view bytes, const std::optional<std::filesystem::path>& folder = {},
                 const Limits& limits = {}, const DataFolders& other_folders = {});

/// Reads a file with one serialised TensorProto, as ONNX's test data has.
std::pair<std::string, Tensor> LoadNamedTensor(const std::filesystem::path& path);

}  // namespace opweave::runtime
