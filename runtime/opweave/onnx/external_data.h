// Where a model's external data may lie. A model from a stranger must not reach the rest of the file system.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace opweave::runtime {

/// In the order in which they are searched.
using DataFolders = std::vector<std::filesystem::path>;

/// `data_root`, the file's folder, and the folder that the file leads to if it is a link. In the Hugging Face
/// cache, the last is where the links to the data lead as well.
DataFolders DataFoldersOf(const std::filesystem::path& file,
                          const std::optional<std::filesystem::path>& data_root = {});

/// The file that `location` names in the first folder that has it, with links followed. Throws if that lies
/// outside all the folders.
std::filesystem::path FindExternalData(const std::string& location, const DataFolders& folders);

}  // namespace opweave::runtime
