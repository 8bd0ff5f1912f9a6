// Precompiled, since fmt 9 would compile its whole formatter anew in each unit that logs.
#pragma once

#include <fmt/format.h>

#if FMT_VERSION / 10000 == 9
extern template void fmt::detail::vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
