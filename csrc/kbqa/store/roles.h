#pragma once

// Works out what each relation is for. In these functions `schema` is the graph's own.

#include <string>
#include <utility>
#include <vector>

#include "kbqa/store/graph.h"

namespace kbqa {

// What the user says of the graph, by relations' and classes' ids or names.
struct Declarations {
  std::vector<std::pair<std::string, Role>> roles;
  std::vector<std::string> cvts;  // Relations whose objects, or classes whose members, are CVTs.
  bool detect_cvts = true;
};

SchemaItem make_item(std::string key, Role role);

// Gives a role to the relations from `first` on. Those before keep theirs.
void choose_roles(const Graph& graph, Schema& schema, ItemId first, const Declarations& declared);

// At most `most` of the nodes that have the edge, evenly spread.
Nodes sample_sources(const Graph& graph, Edge edge, size_t most);

}  // namespace kbqa
