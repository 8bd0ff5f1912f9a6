// The program's allocator. A build under a sanitizer has that one's instead.
#ifdef REGENT_HAS_MIMALLOC

#include <mimalloc.h>

namespace regent::cli {
namespace {

/// An event touches a few scattered bytes of a large heap, and with small pages each touch misses
/// the TLB too. MIMALLOC_LARGE_OS_PAGES=0 turns this off.
[[gnu::constructor]] void prefer_large_pages() {
  mi_option_set_enabled_default(mi_option_large_os_pages, true);
}

} // namespace
} // namespace regent::cli

#endif
