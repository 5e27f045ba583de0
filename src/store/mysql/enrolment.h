#pragma once

#include <vector>

#include "store/mysql/catalog.h"
#include "store/mysql/open.h"

// Which databases make a store. These throw a Failure.
namespace orderbase::mysql {

// Creates the store if all are empty. Refuses a database of another store, an empty one beside
// others, and one that is given twice. The identities are in the order of the locations.
std::vector<Identity> identify_databases(const Options& options);

// Makes an empty database one of the store's, without a shard. One that is so already stays so.
Identity enrol_database(const Location& location, const Identity& store, Members members);

}  // namespace orderbase::mysql
