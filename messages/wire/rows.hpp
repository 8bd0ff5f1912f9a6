// Between flat lists of values and the nested rows of a message.
#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <type_traits>
#include <vector>

namespace regent::wire {

template <class Item, class Convert>
[[nodiscard]] auto convert_all(const std::vector<Item>& items, Convert convert) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Convert, const Item&>>> converted;
  converted.reserve(items.size());
  for (const Item& item : items) {
    converted.push_back(std::invoke(convert, item));
  }
  return converted;
}

/// Never empty. It points into the list that was grouped.
template <class Item>
using Group = std::vector<const Item*>;

/// Groups come in the order of their first items, and keep the order of the list.
template <class Item, class KeyOf>
[[nodiscard]] std::vector<Group<Item>> group_by(const std::vector<Item>& items, KeyOf key_of) {
  using Key = std::invoke_result_t<KeyOf, const Item&>;
  std::vector<Group<Item>> groups;
  absl::btree_map<Key, std::size_t, std::less<>> places;
  auto place = places.end();
  for (const Item& item : items) {
    // Most lists come topic by topic, and need one look-up for each.
    if (const Key key = key_of(item); place == places.end() || place->first != key) {
      place = places.try_emplace(key, groups.size()).first;
      groups.resize(places.size());
    }
    groups[place->second].push_back(&item);
  }
  return groups;
}

} // namespace regent::wire
